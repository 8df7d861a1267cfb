"""Tool calls, and the results that complete them."""

from bisect import bisect_left
from operator import attrgetter
from typing import Any, Literal

from msgspec.json import encode

from ccprof.model import AGENT_TOOLS, SHELL_TOOLS, FileAccess, FileUse, Request, ToolCall
from ccprof.transcript import shell
from ccprof.transcript.paths import absolute
from ccprof.transcript.records import Block, FileExtent, Line, Outcome, Part
from ccprof.transcript.state import OpenBranch, State, size_of

_FILE_TOOLS: dict[str, FileAccess] = {
    "Read": "read",
    "NotebookRead": "read",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
    "Write": "write",
}
_APPROVALS: dict[str | None, Literal["automatic", "asked", "rule_or_asked"]] = {
    "user_temporary": "asked",
    "user_reject": "asked",
    "user_permanent": "rule_or_asked",  # a saved rule gives the same value as "always allow"
}
_REFUSAL = "The user doesn't want to"
_LONGEST_NAME = 100
_LONGEST_PATH = 4096
_LONGEST_RUN_S = 30 * 86_400


def read_call(state: State, branch: OpenBranch, request: Request, block: Block, cwd: str, at: float) -> None:
    identity = block.id or f"{request.id}:{state.seq}"
    known = state.calls.get(identity)
    if known is not None and known.request_seq == request.seq:
        return
    name = block.name or ""
    arguments = block.input if type(block.input) is dict else {}
    encoded = encode(arguments)
    call = ToolCall(state.seq, branch.index, request.seq, state.offset, identity, name, at, len(encoded), 0)
    same_input: object = encoded
    if name in SHELL_TOOLS:
        same_input = command = _text(arguments.get("command"))  # its description changes from call to call
        call.subject = shell.program(command)
        call.files = shell.printed_files(command, cwd)
        call.waits = shell.sleeps(command)
    elif name in _FILE_TOOLS:
        path = _text(arguments.get("file_path") or arguments.get("notebook_path"))
        if 0 < len(path) <= _LONGEST_PATH:
            call.subject = absolute(path, cwd)
            call.files = (FileUse(call.subject, _FILE_TOOLS[name]),)
            if name == "Read":
                call.files[0].partial = "limit" in arguments or "offset" in arguments
    elif name in AGENT_TOOLS:
        call.subject = _text(arguments.get("subagent_type"))[:_LONGEST_NAME] or "general-purpose"
    elif name == "Skill":
        call.subject = _text(arguments.get("skill") or arguments.get("command")).partition(" ")[0][:_LONGEST_NAME]
    call.input_number = state.numbers.setdefault(hash((name, same_input)), len(state.numbers))
    if state.started_at:
        call.started_at = state.started_at.pop(identity, None)
    state.calls[identity] = call
    request.call_count += 1
    branch.thread.model.calls.append(call)
    branch.thread.awaiting = True


def read_result(state: State, branch: OpenBranch, line: Line, block: Block, at: float) -> None:
    text, images = result_text(block.content)
    call = state.calls.get(block.tool_use_id or "")
    if call is None:  # its call is in another file, or was lost; it fills the context all the same
        state.add(branch, at, "injected", size_of(text), "tool result").images = images
        return
    if call.result_seq is not None:
        return
    call.result_seq = state.seq
    call.ended_at = at
    call.result_size = size_of(text)
    call.result_images = images
    call.result_number = state.numbers.setdefault(hash(text), len(state.numbers))
    if line.permission_decision is not None:
        call.approval = _APPROVALS.get(line.permission_decision.source, "automatic")
    if block.is_error:
        call.error = True
        call.denied = line.tool_denial_kind == "user-rejected" or text.startswith(_REFUSAL)
        call.files = ()
    elif type(line.tool_use_result) is Outcome:
        _read_outcome(branch, call, line.tool_use_result)
    if call.files and call.name in SHELL_TOOLS:
        call.files = () if call.background else really_printed(call.files, text)


def result_text(content: str | list[Part] | Part | None) -> tuple[str, int]:
    """A result's text, and how many images come with it."""
    if isinstance(content, str):
        return content, 0
    parts = [content] if isinstance(content, Part) else content or []
    images = sum(part.type in ("image", "document") for part in parts)
    return "\n".join(part.text for part in parts if part.text), images


def really_printed(files: tuple[FileUse, ...], output: str) -> tuple[FileUse, ...]:
    """Leave out what the output shows to be missing: a later command can hide the exit status."""
    if not output.strip() or output.startswith("(Bash completed with no output)"):
        return ()
    if "No such file" not in output:
        return files
    complaints = " ".join(row for row in output.split("\n") if "No such file" in row)
    return tuple(use for use in files if use.path.replace("\\", "/").rpartition("/")[2] not in complaints)


def _read_outcome(branch: OpenBranch, call: ToolCall, outcome: Outcome) -> None:
    name = call.name
    if name in SHELL_TOOLS:
        call.background = outcome.background_task_id is not None
    elif name == "Read":
        if outcome.type == "file_unchanged":  # a stub that points to the earlier text
            call.files = ()
        elif call.files and type(outcome.file) is FileExtent:
            take_extent(call.files[0], outcome.file)
    elif name in AGENT_TOOLS:
        call.agent = _text(outcome.agent_id)
        call.background = outcome.status == "async_launched"
        call.own_s = _seconds(outcome.total_duration_ms, 1000)
    elif name == "WebSearch":
        call.own_s = _seconds(outcome.duration_seconds, 1)
        _count_searches(branch.thread.model.requests, call, outcome.search_count)
    elif name == "Glob" or name == "WebFetch":
        call.own_s = _seconds(outcome.duration_ms, 1000)


def take_extent(use: FileUse, extent: FileExtent) -> None:
    if extent.start_line is None or extent.num_lines is None or extent.total_lines is None:
        return
    use.total_lines = extent.total_lines
    use.partial = extent.num_lines < extent.total_lines
    if use.partial:
        use.first_line = max(extent.start_line, 1)
        use.last_line = use.first_line + extent.num_lines - 1


def _count_searches(requests: list[Request], call: ToolCall, count: Any) -> None:
    """The client's own search tool leaves the API's counter at zero, and reports the number here."""
    position = bisect_left(requests, call.request_seq, key=attrgetter("seq"))
    if type(count) is int and 0 < count < 1000 and position < len(requests):
        requests[position].tool_searches += count


def _text(value: Any) -> str:
    return value if type(value) is str else ""


def _seconds(value: Any, per_second: int) -> float | None:
    usable = type(value) in (int, float) and 0 <= value <= _LONGEST_RUN_S * per_second
    return value / per_second if usable else None
