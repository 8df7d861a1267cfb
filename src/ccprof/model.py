"""What a transcript says, in ccprof's words: numbers, ids and names, never the text itself.

The store keeps a `Transcript` as it is, field by position. Add fields at the end of a class, with a default;
any other change needs a store migration.

Times are Unix seconds. `seq` orders everything in a transcript. `offset` is the byte at which an item's line
starts, so that its text can be read on demand. `size` is UTF-8 bytes of what the model saw, the basis of token
estimates. `inherited` marks a copy that another transcript owns: it is context here, but not cost or time.
"""

from datetime import date
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct, field

ThreadKind = Literal["main", "subagent", "compaction", "side_call"]
TurnKind = Literal["prompt", "command", "shell", "automatic"]
FileAccess = Literal[
    "read",
    "edit",
    "write",
    "shell",
    "mention",
    "selection",
    "outside_change",
    "instructions",
    "nested_memory",
]
AdditionKind = Literal[
    "prompt",  # typed by a person, as are the next three
    "command",
    "shell",
    "queued",  # typed while a tool ran
    "task",  # a subagent's prompt, or an approved plan
    "notification",
    "command_output",
    "summary",
    "injected",  # skill bodies, reminders and other text that the client adds
    "instructions",  # this and the next two describe the set-up, and belong to the fixed prefix
    "skills",
    "tool_definitions",
    "attachment",  # any other
]
MarkKind = Literal["resume", "error", "retry", "interrupt", "cleared", "model_fallback"]

IDLE_S = 600.0  # by default, a longer silence is time away and not waiting
SLOT_S = 900  # every time zone's midnight falls between two quarters of an hour
SHELL_TOOLS = frozenset({"Bash", "PowerShell"})
EDIT_TOOLS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
AGENT_TOOLS = frozenset({"Agent", "Task"})
ASKING_TOOLS = frozenset({"AskUserQuestion", "ExitPlanMode", "EnterPlanMode"})  # they wait for a person
TYPED_KINDS = frozenset({"prompt", "command", "shell", "queued"})


class Record(Struct, array_like=True, gc=False):
    """Compact when stored, and left alone by the garbage collector, since none is part of a cycle."""


_Kind = TypeVar("_Kind", bound=Record)


def _often_changed(record: type[_Kind]) -> type[_Kind]:
    """Python assigns a field twice as fast without msgspec's own setter, which only serves the garbage collector."""
    for name in ("__setattr__", "__delattr__"):
        setattr(record, name, getattr(object, name))
    return record


class Charge(Record):
    """Tokens that a request is billed for beside its own: an advisor's, or a declined attempt's."""

    role: Literal["advisor", "declined", "compaction"]
    model: str
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int


@_often_changed
class Request(Record):
    """One API response, however many lines hold it."""

    seq: int
    branch: int
    id: str
    at: float  # the end of its first block
    ended_at: float  # the end of its last block
    asked_at: float  # the last input before it
    sent_at: float | None  # recorded by newer clients only
    model: str
    version: str
    git_branch: str
    effort: str
    skill: str
    text_offsets: tuple[int, ...]
    opening_context: int = 0  # on its first line; tells apart responses to which a gateway gave one id
    context: int = 0  # 0 where no usage is recorded, as in a fork's zeroed copy
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0  # both lifetimes
    cache_write_1h_tokens: int = 0
    finished: bool = False  # if not, `output_tokens` is only a lower bound
    fast: bool = False
    us_only: bool = False
    web_searches: int = 0  # as the API counts them
    tool_searches: int = 0  # as the client's search tool does; billed if the API counts none
    extras: tuple[Charge, ...] = ()
    reported_size: int = 0  # context as the client adds it up; about double after an advisor call
    advisor_calls: int = 0
    miss_reason: str = ""  # the server's reason for a cache miss
    text_chars: int = 0
    text_size: int = 0
    thinking_blocks: int = 0
    thinking_size: int = 0  # 0 where the client hides the text
    thinking_tokens: int | None = None
    thinking_s: float = 0.0  # time in thinking blocks; includes the wait for a first block, unless recorded
    call_count: int = 0
    inherited: bool = False


class FileUse(Record):
    """Some of a file's text entering the context. Lines are None where unknown or the whole file."""

    path: str
    how: FileAccess
    first_line: int | None = None
    last_line: int | None = None
    total_lines: int | None = None
    partial: bool = False


@_often_changed
class ToolCall(Record):
    seq: int
    branch: int
    request_seq: int
    offset: int
    id: str
    name: str
    at: float  # when the model finished writing it
    input_size: int
    input_number: int = 0  # equal for calls of one transcript with the same tool and input; 0 for edits
    subject: str = ""  # the file, shell program, skill or agent type
    files: tuple[FileUse, ...] = ()  # empty if it failed
    waits: bool = False  # a shell command that sleeps
    result_seq: int | None = None
    result_size: int = 0
    result_images: int = 0
    result_number: int = 0  # equal for equal results, as above
    ended_at: float | None = None
    started_at: float | None = None  # after approval, where a record shows it
    active_until: float | None = None  # the last progress record
    own_s: float | None = None  # the duration that the tool itself reports
    approval: Literal["", "automatic", "asked", "rule_or_asked"] = ""
    error: bool = False
    denied: bool = False  # refused or stopped by a person
    background: bool = False
    agent: str = ""  # the subagent that it started
    inherited: bool = False
    quiet: tuple[tuple[float, float], ...] = ()  # long gaps between its progress records, as when a laptop sleeps


class Addition(Record):
    """Input to the model other than a tool's result."""

    seq: int
    branch: int
    offset: int
    at: float
    kind: AdditionKind
    size: int
    subject: str = ""  # an attachment's type, a command's name, or the id of the task that reports
    images: int = 0
    files: tuple[FileUse, ...] = ()


@_often_changed
class Turn(Record):
    number: int  # from 1, in every command
    seq: int
    branch: int
    line: int
    id: str
    kind: TurnKind
    at: float
    ended_at: float
    version: str
    git_branch: str
    prompt_chars: int = 0
    replied_at: float | None = None
    timed: bool = True  # False if the prompt or first reply has no usable timestamp
    interrupted: bool = False
    client_s: float | None = None  # the client's own figure for its length
    inherited: bool = False


class Compaction(Record):
    seq: int
    branch: int
    line: int
    offset: int
    id: str
    at: float  # when it finished
    version: str
    trigger: Literal["auto", "manual"]
    pre_tokens: int | None
    post_tokens: int | None  # the summary and kept messages, without the fixed prefix
    duration_s: float | None
    kept: tuple[int, ...]  # `seq` of the messages that stay in context
    idle: bool = False
    inherited: bool = False


class Mark(Record):
    """An event that is no message."""

    seq: int
    branch: int
    id: str
    at: float
    kind: MarkKind
    detail: str = ""  # an error's status or type
    wait_s: float = 0.0  # of a retry: the pause before the next attempt
    tokens: int = 0  # of a clearing: tokens saved
    cleared: tuple[int, ...] = ()  # of a clearing: `seq` of the attachments removed
    cleared_calls: tuple[int, ...] = ()  # and of the calls whose results were
    inherited: bool = False


class HookRun(Record):
    branch: int
    at: float  # when it was logged, which is after it ended
    event: str
    name: str  # its program or script
    duration_s: float | None
    call_id: str = ""


class Branch(Record):
    """A stretch of a thread that starts at a prompt or a compaction. A rewind leaves some without heirs."""

    parent: int | None
    seq: int
    turn: int  # 0 before the first turn


class Thread(Record):
    """One context window's timeline: a session's main conversation, or a subagent's."""

    kind: ThreadKind
    agent: str
    agent_type: str = ""
    launched_by: str = ""  # the id of the call that started it
    embedded: bool = False  # pieced together from progress lines in its parent's file
    leaf: int = 0  # the branch that was last written to
    branches: list[Branch] = []
    turns: list[Turn] = []
    requests: list[Request] = []
    calls: list[ToolCall] = []
    additions: list[Addition] = []
    compactions: list[Compaction] = []
    marks: list[Mark] = []
    hooks: list[HookRun] = []
    system_prompt_size: int | None = None
    tool_definitions_size: int | None = None

    def turn_of(self, item: "Request | ToolCall | Addition | Compaction | Mark | HookRun") -> int:
        return self.branches[item.branch].turn


class Problem(Record):
    line: int
    reason: str


class ReadLog(Record):
    """What reading a transcript came across."""

    line_types: dict[str, int] = {}  # "type" or "type/subtype"
    unknown_types: dict[str, dict[str, int]] = {}  # type -> client version -> lines
    unreadable: int = 0
    problems: list[Problem] = []  # the first few unreadable lines
    odd_values: int = 0  # lines with an impossible value or timestamp, which was left out
    repeated: int = 0
    broken_links: int = 0  # lines whose parent is missing, taken in file order
    reused_ids: int = 0
    pending: bool = False  # the last line is still being written


class Transcript(Record):
    """One file."""

    session: str = ""
    kind: ThreadKind = "main"
    project: str = ""
    cwd: str = ""  # where it started; `project` folds a worktree into its repository
    title: str = ""
    opened_at: float | None = None  # its first timestamp in file order: later in a fork than in its original
    first_at: float | None = None
    last_at: float | None = None
    marked_copy: bool = False
    threads: list[Thread] = []
    skills: list[str] = []
    skill_count: int | None = None
    mcp_servers: list[str] = []
    log: ReadLog = field(default_factory=ReadLog)

    @property
    def main(self) -> Thread | None:
        return next((thread for thread in self.threads if thread.kind == "main"), None)


Amount = Annotated[float, Meta(ge=0, le=1e6)]


class LongContext(Struct, forbid_unknown_fields=True):
    """Factors for the whole of a request whose context is above a size."""

    above: int
    input: Amount
    output: Amount
    ended: date | None = None  # the first UTC day without them


class Price(Struct, forbid_unknown_fields=True):
    """A model's prices, in US dollars per million tokens."""

    input: Amount
    output: Amount
    cache_read: Amount
    cache_write_5m: Amount | None = None
    cache_write_1h: Amount | None = None
    fast: Amount = 1  # this and the next are factors
    us_only: Amount = 1
    long_context: LongContext | None = None
    window: int = 1_000_000


def mcp_server(tool: str) -> str | None:
    """The server in a tool name of the form `mcp__server__tool`."""
    return tool.split("__")[1] if tool.startswith("mcp__") else None
