"""Tool results, which complete their calls."""

from bisect import bisect_left
from contextlib import suppress
from operator import attrgetter
from typing import Any, Literal
from zlib import crc32

import msgspec

from ccprof.model import AGENT_TOOLS, SHELL_TOOLS, FileUse, Request, ToolCall
from ccprof.transcript.decode import REFUSALS
from ccprof.transcript.records import Block, FileExtent, Line, Outcome, Part
from ccprof.transcript.state import OpenBranch, State

_APPROVALS: dict[str | None, Literal["automatic", "asked", "rule_or_asked"]] = {
    "user_temporary": "asked",
    "user_reject": "asked",
    "user_permanent": "rule_or_asked",  # a saved rule gives the same value as "always allow"
}
_REPORTING = frozenset({"Read", *AGENT_TOOLS, "WebSearch", "Glob", "WebFetch"})  # whose outcome says more
_QUOTE = ord('"')
_REFUSAL = b"\"The user doesn't want to"
_decode_parts = msgspec.json.Decoder(list[Part]).decode
_LONGEST_RUN_S = 30 * 86_400


def read_result(state: State, branch: OpenBranch, line: Line, block: Block, at: float) -> None:
    text, images = bytes(block.content), 0
    if not text or text[0] != _QUOTE:
        text, images = _joined_parts(text)
    if state.all_ascii:
        text = _unescaped(state, text)
    size = len(text) - 2
    if at > branch.turn.ended_at:
        branch.turn.ended_at = at
    call = state.calls.get(block.tool_use_id)
    if call is None:  # its call is in another file, or was lost; it fills the context all the same
        state.add(branch, at, "injected", size, "tool result").images = images
        return
    if call.result_seq is not None:
        return
    call.result_seq = state.seq
    call.ended_at = at
    call.result_size = size
    call.result_images = images
    if call.input_number:
        numbers = state.numbers
        call.result_number = numbers.setdefault(crc32(text, size), len(numbers) + 1)
    if line.permission_decision is not None:
        call.approval = _APPROVALS.get(line.permission_decision.source, "automatic")
    outcome = line.tool_use_result
    if block.is_error:
        call.error = True
        call.denied = line.tool_denial_kind == "user-rejected" or text.startswith(_REFUSAL)
        call.files = ()
    elif call.name in SHELL_TOOLS:
        if type(outcome) is not Outcome:
            state.shell_calls.add_output(call, text, True)
        elif outcome.background_task_id is None:
            state.shell_calls.add_output(call, text, outcome.return_code_interpretation is None)
        else:
            call.background = True
    elif call.name in _REPORTING and type(outcome) is Outcome:
        _read_outcome(branch, call, outcome)


def _joined_parts(content: bytes) -> tuple[bytes, int]:
    """A result that is a list, as one JSON string, and how many images come with it."""
    try:
        parts = _decode_parts(content)
    except REFUSALS:
        return b'""', 0
    images = sum(part.type in ("image", "document") for part in parts)
    return b'"%b"' % b"".join(bytes(part.text)[1:-1] for part in parts), images


def _unescaped(state: State, text: bytes) -> bytes:
    """A JSON string as the client spells it, in case another program saved the file and escaped all but ASCII."""
    state.all_ascii = text.isascii()
    if state.all_ascii and text.find(b"\\u") >= 0:
        with suppress(*REFUSALS):
            return msgspec.json.encode(msgspec.json.decode(text))
    return text


def _read_outcome(branch: OpenBranch, call: ToolCall, outcome: Outcome) -> None:
    name = call.name
    if name == "Read":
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
    else:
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
