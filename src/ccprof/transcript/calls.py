"""Tool calls, and what their inputs say."""

from sys import intern

import msgspec

from ccprof.model import AGENT_TOOLS, EDIT_TOOLS, SHELL_TOOLS, FileAccess, FileUse, Request, ToolCall
from ccprof.transcript.decode import REFUSALS
from ccprof.transcript.paths import LONGEST_PATH, absolute
from ccprof.transcript.records import Arguments, Block, Line
from ccprof.transcript.state import OpenBranch, State

_FILE_TOOLS: dict[str, FileAccess] = {
    "Read": "read",
    "NotebookRead": "read",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
    "Write": "write",
}
_UNDERSTOOD = frozenset({*_FILE_TOOLS, *SHELL_TOOLS, *AGENT_TOOLS, "Skill"})
_decode_arguments = msgspec.json.Decoder(Arguments).decode
_NO_ARGUMENTS = Arguments()
_LONGEST_NAME = 100


def read_call(state: State, branch: OpenBranch, request: Request, block: Block, line: Line, at: float) -> None:
    identity = block.id or f"{request.id}:{state.seq}"
    calls = state.calls
    if identity in calls and calls[identity].request_seq == request.seq:
        return
    name, raw = intern(block.name or ""), block.input
    call = calls[identity] = ToolCall(state.seq, branch.index, request.seq, state.offset, identity, name, at, len(raw))
    try:
        arguments = _decode_arguments(raw) if name in _UNDERSTOOD else _NO_ARGUMENTS
    except REFUSALS:  # the model wrote them wrongly, so the call fails
        arguments = _NO_ARGUMENTS
    command = ""  # a shell call stays the same when only its description changes
    if name in SHELL_TOOLS:
        command = arguments.command
        state.shell_calls.add_command(call, command, line.cwd or "")
    elif name in _FILE_TOOLS:
        path = arguments.file_path or arguments.notebook_path
        if path and len(path) <= LONGEST_PATH:
            call.subject = path = absolute(path, line.cwd or "")
            partial = name == "Read" and bool(arguments.offset or arguments.limit)
            call.files = (FileUse(path, _FILE_TOOLS[name], None, None, None, partial),)
    elif arguments is not _NO_ARGUMENTS:
        call.subject = _launched(name, arguments)
    if name not in EDIT_TOOLS:
        numbers = state.numbers
        call.input_number = numbers.setdefault(hash(command or (name, bytes(raw))), len(numbers) + 1)
    if state.started_at:
        call.started_at = state.started_at.pop(identity, None)
    request.call_count += 1
    thread = branch.thread
    thread.model.calls.append(call)
    thread.awaiting = True


def _launched(tool: str, arguments: Arguments) -> str:
    """The type of subagent, or the skill."""
    if tool in AGENT_TOOLS:
        return arguments.subagent_type[:_LONGEST_NAME] or "general-purpose"
    return "".join((arguments.skill or arguments.command).split(maxsplit=1)[:1])[:_LONGEST_NAME]
