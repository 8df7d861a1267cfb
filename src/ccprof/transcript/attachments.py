"""Attachment lines: files, queued prompts, hooks, listings and the record of side calls."""

import msgspec

from ccprof.model import AdditionKind, FileAccess, FileUse, HookRun, ThreadKind, mcp_server
from ccprof.transcript.decode import REFUSALS
from ccprof.transcript.inputs import is_from_a_person, kind_by_tag, task_id, text_and_images
from ccprof.transcript.paths import absolute
from ccprof.transcript.records import Attachment, FileExtent, Line, Message, NamedFile, Outcome
from ccprof.transcript.requests import request_in
from ccprof.transcript.results import take_extent
from ccprof.transcript.shell import programs
from ccprof.transcript.state import OpenBranch, State, size_of

_FILE_TEXT: dict[str, FileAccess] = {
    "file": "mention",
    "nested_memory": "nested_memory",
    "edited_text_file": "outside_change",
    "selected_lines_in_ide": "selection",
}
_SET_UP: dict[str, AdditionKind] = {
    "instructions": "instructions",
    "nested_memory": "instructions",
    "skill_listing": "skills",
    "invoked_skills": "skills",
    "deferred_tools_delta": "tool_definitions",
    "mcp_instructions_delta": "tool_definitions",
    "agent_listing_delta": "tool_definitions",
}
_HOOK_RUNS = frozenset({"hook_success", "hook_non_blocking_error", "hook_cancelled", "hook_blocking_error"})
_NOT_SENT = frozenset({"hook_system_message", "command_permissions", "deferred_tools_record"})
_decode_named_files = msgspec.json.Decoder(list[NamedFile]).decode
_decode_outcome = msgspec.json.Decoder(Outcome).decode


def read_attachment(state: State, branch: OpenBranch, line: Line, at: float) -> OpenBranch:
    attachment = line.attachment
    if attachment is None or attachment.type is None:
        return branch
    kind, thread = attachment.type, branch.thread.model
    if kind in _HOOK_RUNS:
        duration = None if attachment.duration_ms is None else attachment.duration_ms / 1000
        name, event = programs.script(attachment.command or ""), attachment.hook_event or ""
        thread.hooks.append(HookRun(branch.index, at, event, name, duration, attachment.toolUseID or ""))
    elif kind == "queued_command":
        _read_queued(state, branch, attachment, at)
    elif kind == "model_call":
        return _read_side_call(state, branch, line, attachment, at)
    elif kind == "prompt_snapshot":
        thread.system_prompt_size = len(attachment.system_prompt) or thread.system_prompt_size
        thread.tool_definitions_size = thread.tool_definitions_size or len(attachment.tools) or None
    elif kind not in _NOT_SENT:
        size = len(line.rendered) or _size(attachment)
        files = _files(attachment, line.cwd or "")
        if files or size > len("null"):
            state.add(branch, at, _SET_UP.get(kind, "attachment"), size, kind).files = files
        if kind in _SET_UP:
            _note_what_is_loaded(state, attachment)
    return branch


def _size(attachment: Attachment) -> int:
    """For clients that do not record the text that they sent."""
    text = len(attachment.content) + len(attachment.text) + len(attachment.snippet) + len(attachment.files)
    return text + len(attachment.added_lines) + len(attachment.added_blocks) + len(attachment.skills)


def _files(attachment: Attachment, cwd: str) -> tuple[FileUse, ...]:
    if attachment.type == "instructions":
        try:
            named = _decode_named_files(attachment.files)
        except REFUSALS:
            return ()
        return tuple(FileUse(absolute(file.path, cwd), "instructions") for file in named if file.path)
    path = attachment.filename or attachment.path
    if not path or attachment.type not in _FILE_TEXT:
        return ()
    use = FileUse(absolute(path, cwd), _FILE_TEXT[attachment.type], attachment.line_start, attachment.line_end)
    use.partial = use.how in ("selection", "outside_change")
    if use.how == "mention":
        try:
            extent = _decode_outcome(attachment.content).file
        except REFUSALS:
            extent = None
        if isinstance(extent, FileExtent):
            take_extent(use, extent)
    return (use,)


def _read_queued(state: State, branch: OpenBranch, attachment: Attachment, at: float) -> None:
    text, images = text_and_images(attachment.prompt)
    typed = attachment.command_mode in (None, "prompt") and is_from_a_person(attachment.origin)
    if typed and kind_by_tag(text) != "notification":
        state.add(branch, at, "queued", size_of(text)).images = images
    else:
        state.add(branch, at, "notification", size_of(text), task_id(text))


def _read_side_call(state: State, branch: OpenBranch, line: Line, attachment: Attachment, at: float) -> OpenBranch:
    """A request outside the conversation, such as the one that writes a compaction's summary."""
    if attachment.sent is not None:
        branch = branch.thread.branch(branch, state.seq, branch.turn)  # calls may overlap, so each has its own
        state.side_calls[branch] = (attachment.sent.model or "", at)
    came = attachment.came
    if came is None or came.usage is None:
        return branch
    model, sent_at = _sent(state, branch)
    answer = Message(came.model or model, line.uuid or came.request_id, stop_reason="end_turn", usage=came.usage)
    kind: ThreadKind = "compaction" if attachment.source == "compact" else "side_call"
    thread = state.thread(kind, f"{line.agent_id or 'model-calls'}:{kind}")
    request = request_in(line, answer, state.seq, thread.leaf.index, at)
    request.asked_at, request.sent_at = sent_at or at, sent_at or None
    thread.model.requests.append(request)
    return branch


def _sent(state: State, branch: OpenBranch) -> tuple[str, float]:
    """The side call that an answer on this branch belongs to. Its prompt may have opened one more branch."""
    if branch not in state.side_calls and branch.parent is not None:
        branch = branch.thread.branches[branch.parent]
    return state.side_calls.get(branch) or next(reversed(state.side_calls.values()), ("", 0.0))


def _note_what_is_loaded(state: State, attachment: Attachment) -> None:
    transcript = state.transcript
    if attachment.type == "skill_listing":
        transcript.skills = sorted({*transcript.skills, *(attachment.names or ())})
        transcript.skill_count = max(transcript.skill_count or 0, attachment.skill_count or 0, len(transcript.skills))
    elif attachment.type == "deferred_tools_delta":
        servers = filter(None, map(mcp_server, attachment.added_names or ()))
        transcript.mcp_servers = sorted({*transcript.mcp_servers, *servers})
