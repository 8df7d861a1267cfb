"""Assistant lines: one request a response, its content, and the turn that it answers."""

from operator import attrgetter

from ccprof.model import Request
from ccprof.transcript.calls import read_call
from ccprof.transcript.records import Block, Line, Message
from ccprof.transcript.requests import request_in, revise
from ccprof.transcript.state import OpenBranch, State, size_of

_NULL_SIZE = len("null")
_input_counts = attrgetter("input_tokens", "cache_read_tokens", "cache_write_tokens")


def read_assistant(state: State, branch: OpenBranch, line: Line, at: float) -> OpenBranch:
    message = line.message
    if message is None:
        return branch
    heading = message.id or state.seq, message.usage, message.stop_reason, line.request_ref
    if heading == state.last_heading:  # a response's further lines mostly repeat all but the content
        request = state.last_request
    elif message.model == "<synthetic>":
        return _read_notice(state, branch, line, at)
    else:
        state.last_request = request = _request_of(state, branch, line, message, at)
        state.last_heading = heading
    if message.diagnostics is not None and message.diagnostics.cache_miss_reason is not None:
        request.miss_reason = message.diagnostics.cache_miss_reason.type or ""

    content = message.content
    for block in content if type(content) is list else [Block("text", text=str(content or ""))]:
        if block.type == "tool_use":
            read_call(state, branch, request, block, line, at)
        else:
            _read_block(state, line, request, block, at)
    if at > request.ended_at:
        request.ended_at = at
    if at > branch.turn.ended_at:
        branch.turn.ended_at = at
    branch.thread.leaf = branch
    return branch


def _request_of(state: State, branch: OpenBranch, line: Line, message: Message, at: float) -> Request:
    """A new request, or the one that the line goes on with."""
    request = request_in(line, message, state.seq, branch.index, at)
    identity = request.id
    if identity in state.requests:
        known = state.requests[identity]
        if not _is_another(state, known, request, line, message):
            if message.usage is not None:
                revise(known, request, message.usage)
            return known
        state.transcript.log.reused_ids += 1
        state.references.pop(identity, None)
        if line.request_ref:
            request.id = f"{identity}#{line.request_ref}"
    state.requests[identity] = request
    if line.request_ref:
        state.references[identity] = line.request_ref
        request.sent_at = state.sent_at.pop(line.request_ref, None)
    if not request.finished:
        state.streams[identity] = line.request_id
    if branch.turn.replied_at is None:
        _read_first_reply(state, branch, line, at)
    thread = branch.thread
    if thread.input_at and thread.input_at < at:
        request.asked_at = thread.input_at
    thread.model.requests.append(request)
    thread.awaiting = False
    return request


def _is_another(state: State, known: Request, new: Request, line: Line, message: Message) -> bool:
    """Whether a known id belongs to another response, as behind a gateway that gives all the same one."""
    if line.request_ref and new.id in state.references:
        return line.request_ref != state.references[new.id]
    if message.usage is None or len(message.usage.iterations or ()) > 1 or not (known.context and new.context):
        return False
    is_streaming = not known.finished and known.branch == new.branch
    if is_streaming and line.request_id and line.request_id == state.streams.get(new.id):
        return False  # the final usage may revise the counts that the stream opened with
    return _input_counts(new) != _input_counts(known)


def _read_first_reply(state: State, branch: OpenBranch, line: Line, at: float) -> None:
    _count_answered(state, branch, line, at)
    branch.turn.replied_at = at
    if state.undated_seq == state.seq:
        branch.turn.timed = False


def _count_answered(state: State, branch: OpenBranch, line: Line, at: float) -> None:
    turn = branch.turn
    if not turn.id:
        turn.id, turn.line = line.uuid or "", state.line_number
        turn.version, turn.git_branch = line.version or "", line.git_branch or ""
        turn.at = turn.ended_at = min(branch.thread.input_at or at, at)
    if not turn.number:
        branch.thread.count_turn(turn)


def _read_notice(state: State, branch: OpenBranch, line: Line, at: float) -> OpenBranch:
    """A line that the client wrote in the model's name: an error, or filler when a session is resumed."""
    branch.thread.awaiting = False
    if line.is_api_error_message:
        _count_answered(state, branch, line, at)
        state.mark(branch, line, at, "error").detail = str(line.api_error_status or "")
        branch.turn.ended_at = max(branch.turn.ended_at, at)
    else:
        state.mark(branch, line, at, "resume")
    return branch


def _read_block(state: State, line: Line, request: Request, block: Block, at: float) -> None:
    kind = block.type
    if kind == "text" and (text := block.text):
        request.text_chars += len(text)
        request.text_size += size_of(text)
        if state.offset not in request.text_offsets:
            request.text_offsets += (state.offset,)
    elif kind == "thinking" or kind == "redacted_thinking":
        request.thinking_blocks += 1
        if (size := len(block.thinking)) > _NULL_SIZE:
            request.thinking_size += size
        began = request.ended_at if request.seq != state.seq else request.sent_at or request.asked_at
        if line.thinking_duration_ms is not None:
            request.thinking_s += line.thinking_duration_ms / 1000
        elif at > began:
            request.thinking_s += at - began
    elif kind == "server_tool_use" and block.name == "advisor":
        request.advisor_calls += 1
