"""The fields of a transcript line that ccprof reads. The decoder skips all others without building them."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

Count = Annotated[int, Meta(ge=0, le=1_000_000_000)]
Milliseconds = Annotated[float, Meta(ge=0, le=30 * 86_400_000)]
ABSENT = Raw(b"")


class Fields(Struct, gc=False, rename="camel"):
    """The client's own fields are in camel case."""


class ApiFields(Struct, gc=False):
    """The API's fields are in snake case."""


class CacheWrites(ApiFields):
    ephemeral_1h_input_tokens: Count | None = 0


class OutputDetails(ApiFields):
    thinking_tokens: Count | None = None


class ServerTools(ApiFields):
    web_search_requests: Count | None = 0


class Usage(ApiFields):
    """A response's usage, or one of its iterations."""

    input_tokens: Count | None = 0
    cache_creation_input_tokens: Count | None = 0
    cache_read_input_tokens: Count | None = 0
    output_tokens: Count | None = 0
    output_tokens_details: OutputDetails | None = None
    server_tool_use: ServerTools | None = None
    cache_creation: CacheWrites | None = None
    inference_geo: str | None = None
    iterations: list[Raw] | None = None  # nearly always one, equal to the whole
    speed: str | None = None
    type: str | None = None
    model: str | None = None


class Part(ApiFields):
    """A piece of a tool's result."""

    type: str | None = None
    text: Raw = ABSENT


class Block(ApiFields):
    """Bulky values stay `Raw`: measuring them is far quicker than decoding them."""

    type: str | None = None
    id: str | None = None
    name: str | None = None
    input: Raw = ABSENT
    tool_use_id: str | None = None
    content: Raw = ABSENT
    is_error: bool | None = None
    text: str | None = None
    thinking: Raw = ABSENT


class Arguments(ApiFields):
    """The inputs of the built-in tools that name a file, a command, an agent or a skill."""

    command: str = ""
    file_path: str = ""
    notebook_path: str = ""
    subagent_type: str = ""
    skill: str = ""
    offset: Raw = ABSENT
    limit: Raw = ABSENT


class MissReason(ApiFields):
    type: str | None = None


class Diagnostics(ApiFields):
    cache_miss_reason: MissReason | None = None


class Message(ApiFields):
    model: str | None = None
    id: str | None = None
    content: str | list[Block] | None = None
    stop_reason: str | None = None
    usage: Usage | None = None
    diagnostics: Diagnostics | None = None


class FileExtent(Fields):
    start_line: Count | None = None
    num_lines: Count | None = None
    total_lines: Count | None = None


class Outcome(Fields):
    """The client's side copy of a tool's result. An MCP server may use the same names for anything."""

    type: Any = None
    file: FileExtent | str | None = None
    status: Any = None
    agent_id: Any = None
    background_task_id: Any = None
    return_code_interpretation: Any = None  # of a status that is not 0 and no error, as when grep finds nothing
    duration_ms: Any = None
    total_duration_ms: Any = None
    duration_seconds: Any = None
    search_count: Any = None


class Origin(Fields):
    kind: str | None = None


class Permission(Fields):
    source: str | None = None


class ModelCall(Fields):
    model: str | None = None
    request_id: str | None = None
    usage: Usage | None = None


class NamedFile(Fields):
    path: str | None = None


class Attachment(Fields):
    type: str | None = None
    content: Raw = ABSENT
    text: Raw = ABSENT
    snippet: Raw = ABSENT
    added_lines: Raw = ABSENT
    added_blocks: Raw = ABSENT
    skills: Raw = ABSENT
    files: Raw = ABSENT
    system_prompt: Raw = ABSENT
    tools: Raw = ABSENT
    filename: str | None = None
    path: str | None = None
    line_start: Count | None = None
    line_end: Count | None = None
    prompt: str | list[Block] | None = None
    command_mode: str | None = None
    origin: Origin | None = None
    hook_event: str | None = None
    command: str | None = None
    duration_ms: Milliseconds | None = None
    toolUseID: str | None = None
    added_names: list[str] | None = None
    names: list[str] | None = None
    skill_count: Count | None = None
    source: Any = None
    sent: ModelCall | None = None
    came: ModelCall | None = None


class Progress(Fields):
    type: str | None = None
    message: "Line | str | None" = None
    agent_id: str | None = None
    elapsed_time_seconds: Milliseconds | None = None


class PreservedMessages(Fields):
    uuids: list[str] = []


class PreservedSegment(Fields):
    head_uuid: str = ""
    tail_uuid: str = ""


class CompactMetadata(Fields):
    trigger: str | None = None
    pre_tokens: Count | None = None
    post_tokens: Count | None = None
    duration_ms: Milliseconds | None = None
    preserved_messages: PreservedMessages | None = None
    preserved_segment: PreservedSegment | None = None


class MicrocompactMetadata(Fields):
    tokens_saved: Count | None = None
    compacted_tool_ids: list[str] = []
    clearedAttachmentUUIDs: list[str] = []


class HookInfo(Fields):
    command: str | None = None
    duration_ms: Milliseconds | None = None


class Shape(Fields):
    system: Raw = ABSENT
    tools: Raw = ABSENT


class Line(Fields):
    """Any line. The decoder finds a field soonest when they stand in the order in which they are written."""

    parent_uuid: str | None = None
    is_sidechain: bool | None = False
    message: Message | None = None
    request_id: str | None = None
    type: str = ""
    uuid: str | None = None
    timestamp: Annotated[datetime, Meta(tz=True)] | None = None
    tool_use_result: Outcome | str | list[Raw] | None = None
    cwd: str | None = None
    session_id: str | None = None
    version: str | None = None
    git_branch: str | None = None
    agent_id: str | None = None
    data: Progress | None = None
    parentToolUseID: str | None = None
    attachment: Attachment | None = None
    rendered: Raw = ABSENT
    # Assistant lines
    effort: str | int | None = None
    request_ref: str | None = None
    attribution_skill: str | None = None
    thinking_duration_ms: Milliseconds | None = None
    is_api_error_message: bool | None = None
    api_error_status: int | None = None
    # User lines
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    plan_content: Raw = ABSENT
    origin: Origin | None = None
    permission_decision: Permission | None = None
    tool_denial_kind: str | None = None
    forked_from: Raw = ABSENT
    # System lines
    subtype: str | None = None
    content: Raw = ABSENT
    duration_ms: Milliseconds | None = None
    retry_in_ms: Milliseconds | None = None
    hook_infos: list[HookInfo] | None = None
    logical_parent_uuid: str | None = None
    compact_metadata: CompactMetadata | None = None
    microcompact_metadata: MicrocompactMetadata | None = None
    # Lines outside the conversation
    id: str | None = None
    tool_use_id: str | None = None
    shape: Shape | None = None
    custom_title: str | None = None
    ai_title: str | None = None
    summary: str | None = None
    leaf_uuid: str | None = None


class AgentMeta(Fields):
    """The `.meta.json` file beside a subagent's transcript."""

    agent_type: str | None = None
    tool_use_id: str | None = None
