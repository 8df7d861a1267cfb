"""Assistant lines: one request a response, its usage, and the turn that it answers."""

from typing import Literal

import msgspec

from ccprof.model import Charge, Request
from ccprof.transcript.calls import read_call
from ccprof.transcript.decode import REFUSALS
from ccprof.transcript.records import Block, Line, Message, Usage
from ccprof.transcript.state import OpenBranch, Response, State, size_of

_decode_usage = msgspec.json.Decoder(Usage).decode
_OWN_ITERATIONS = ("message", "fallback_message")


def read_assistant(state: State, branch: OpenBranch, line: Line, at: float) -> OpenBranch:
    message = line.message
    if message is None:
        return branch
    if message.model == "<synthetic>":
        _read_notice(state, branch, line, at)
        return branch

    identity = message.id or line.uuid or f"{line.session_id}:{state.seq}"
    usage = message.usage
    finished = message.stop_reason is not None
    response = state.responses.get(identity)
    if response is None:
        response = state.responses[identity] = _open_response(state, branch, line, message, identity, at)
    elif (
        response is state.last_response
        and usage == state.last_usage
        and finished is response.request.finished
        and line.request_ref == response.reference
    ):
        usage = None  # nothing new
    elif _is_new(response, branch, line, usage):
        state.transcript.log.reused_ids += 1
        distinct = f"{identity}#{line.request_ref}" if line.request_ref else identity
        response = state.responses[identity] = _open_response(state, branch, line, message, distinct, at)
    request = response.request
    if usage is not None:
        state.last_response, state.last_usage = response, usage
        take_usage(request, usage, finished)
    if message.diagnostics is not None and message.diagnostics.cache_miss_reason is not None:
        request.miss_reason = message.diagnostics.cache_miss_reason.type or ""

    content = message.content or ""
    for block in [Block("text", text=content)] if isinstance(content, str) else content:
        if block.type == "tool_use":
            read_call(state, branch, request, block, line.cwd or "", at)
        else:
            _read_block(state, line, request, block, at)
    if at > request.ended_at:
        request.ended_at = at
    if at > branch.turn.ended_at:
        branch.turn.ended_at = at
    branch.thread.leaf = branch
    return branch


def _open_response(
    state: State, branch: OpenBranch, line: Line, message: Message, identity: str, at: float
) -> Response:
    thread, turn = branch.thread, branch.turn
    if turn.replied_at is None:
        _count_answered(state, branch, line, at)
        turn.replied_at = at
        turn.timed = turn.timed and state.undated_seq != state.seq
    asked_at = thread.input_at if 0 < thread.input_at <= at else at
    sent_at = state.sent_at.pop(line.request_ref, None) if line.request_ref else None
    request = Request(
        state.seq, branch.index, identity, at, at, asked_at, sent_at, message.model or "", line.version or "",
        line.git_branch or "", str(line.effort) if line.effort else "", line.attribution_skill or "", [],
    )  # fmt: skip
    thread.model.requests.append(request)
    thread.awaiting = False
    return Response(request, line.request_id, line.request_ref)


def _count_answered(state: State, branch: OpenBranch, line: Line, at: float) -> None:
    turn = branch.turn
    if not turn.id:
        turn.id, turn.line = line.uuid or "", state.line_number
        turn.version, turn.git_branch = line.version or "", line.git_branch or ""
        turn.at = turn.ended_at = min(branch.thread.input_at or at, at)
    if not turn.number:
        branch.thread.count_turn(turn)


def _read_notice(state: State, branch: OpenBranch, line: Line, at: float) -> None:
    """A line that the client wrote in the model's name: an error, or filler when a session is resumed."""
    branch.thread.awaiting = False
    if not line.is_api_error_message:
        state.mark(branch, line, at, "resume")
        return
    _count_answered(state, branch, line, at)
    state.mark(branch, line, at, "error").detail = str(line.api_error_status or "")
    branch.turn.ended_at = max(branch.turn.ended_at, at)


def _is_new(response: Response, branch: OpenBranch, line: Line, usage: Usage | None) -> bool:
    """Whether a known id belongs to another response, as behind a gateway that gives all the same one."""
    if line.request_ref and response.reference:
        return line.request_ref != response.reference
    if usage is None or not response.request.context or len(usage.iterations or ()) > 1:
        return False
    request = response.request
    is_streaming = not request.finished and request.branch == branch.index
    if is_streaming and line.request_id and line.request_id == response.request_id:
        return False  # the final usage may revise the counts that the stream opened with
    counts = (usage.input_tokens or 0, usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0)
    return any(counts) and counts != (request.input_tokens, request.cache_read_tokens, request.cache_write_tokens)


def _read_block(state: State, line: Line, request: Request, block: Block, at: float) -> None:
    kind = block.type
    if kind == "text" and block.text:
        request.text_chars += len(block.text)
        request.text_size += size_of(block.text)
        if state.offset not in request.text_offsets:
            request.text_offsets.append(state.offset)
    elif kind == "thinking" or kind == "redacted_thinking":
        request.thinking_blocks += 1
        if len(block.thinking) > len("null"):
            request.thinking_size += len(block.thinking)
        began = request.ended_at if request.seq != state.seq else request.sent_at or request.asked_at
        if line.thinking_duration_ms is not None:
            request.thinking_s += line.thinking_duration_ms / 1000
        elif at > began:
            request.thinking_s += at - began
    elif kind == "server_tool_use" and block.name == "advisor":
        request.advisor_calls += 1


def take_usage(request: Request, usage: Usage, finished: bool) -> None:
    """Keep one whole usage object: a finished one, else the one with most output, else the last."""
    fresh = usage.input_tokens or 0
    read = usage.cache_read_input_tokens or 0
    written = usage.cache_creation_input_tokens or 0
    output = usage.output_tokens or 0
    size = fresh + read + written
    if request.reported_size:
        if not size or (finished, output) < (request.finished, request.output_tokens):
            return
    elif size:
        request.opening_context = size
    elif output < request.output_tokens:
        return
    request.finished = finished
    request.input_tokens = fresh
    request.cache_read_tokens = read
    request.cache_write_tokens = written
    request.output_tokens = output
    request.context = request.reported_size = size
    if usage.cache_creation is not None:
        request.cache_write_1h_tokens = _written_for_an_hour(usage)
    if usage.speed == "fast":
        request.fast = True
    if usage.inference_geo == "us":
        request.us_only = True
    if usage.server_tool_use is not None and usage.server_tool_use.web_search_requests:
        request.web_searches = usage.server_tool_use.web_search_requests
    if usage.output_tokens_details is not None:
        request.thinking_tokens = usage.output_tokens_details.thinking_tokens
    if usage.iterations and len(usage.iterations) > 1:
        _take_iterations(request, usage.iterations)


def _written_for_an_hour(usage: Usage) -> int:
    hour = (usage.cache_creation.ephemeral_1h_input_tokens or 0) if usage.cache_creation else 0
    written = usage.cache_creation_input_tokens or 0
    return hour if hour < written else written


def _take_iterations(request: Request, entries: list[msgspec.Raw]) -> None:
    """Go by the entries, since what the top level holds of them differs from case to case."""
    try:
        iterations = list(map(_decode_usage, entries))
    except REFUSALS:
        return
    served_by_fallback = any(entry.type == "fallback_message" for entry in iterations)
    own, extras = [], []
    for entry in iterations:
        if entry.type == "advisor_message":
            extras.append(_charge("advisor", entry, request))
        elif entry.type == "compaction":
            extras.append(_charge("compaction", entry, request))
        elif entry.type == "message" and served_by_fallback:
            if entry.output_tokens:  # an attempt that is declined before any output is free
                extras.append(_charge("declined", entry, request))
        elif entry.type in _OWN_ITERATIONS:
            own.append(entry)
    request.extras = tuple(extras)
    if not own:
        return
    request.input_tokens = sum(entry.input_tokens or 0 for entry in own)
    request.output_tokens = sum(entry.output_tokens or 0 for entry in own)
    request.cache_read_tokens = sum(entry.cache_read_input_tokens or 0 for entry in own)
    request.cache_write_tokens = sum(entry.cache_creation_input_tokens or 0 for entry in own)
    if any(entry.cache_creation for entry in own):
        request.cache_write_1h_tokens = sum(map(_written_for_an_hour, own))
    request.cache_write_1h_tokens = min(request.cache_write_1h_tokens, request.cache_write_tokens)
    last = own[-1]
    cached = (last.cache_read_input_tokens or 0) + (last.cache_creation_input_tokens or 0)
    request.context = (last.input_tokens or 0) + cached


def _charge(role: Literal["advisor", "declined", "compaction"], entry: Usage, request: Request) -> Charge:
    return Charge(
        role,
        entry.model or request.model,
        entry.input_tokens or 0,
        entry.output_tokens or 0,
        entry.cache_read_input_tokens or 0,
        entry.cache_creation_input_tokens or 0,
        _written_for_an_hour(entry),
    )
