"""A request as one line describes it, and which of several lines' usage to keep."""

from sys import intern
from typing import Literal

import msgspec

from ccprof.model import Charge, Request
from ccprof.transcript.decode import REFUSALS
from ccprof.transcript.records import Line, Message, Usage

_decode_usage = msgspec.json.Decoder(Usage).decode
_OWN_ITERATIONS = ("message", "fallback_message")
_NO_USAGE = Usage()


def request_in(line: Line, message: Message, seq: int, branch: int, at: float) -> Request:
    usage, finished = message.usage, message.stop_reason is not None
    if usage is None:
        usage, finished = _NO_USAGE, False
    fresh = usage.input_tokens or 0
    read = usage.cache_read_input_tokens or 0
    written = usage.cache_creation_input_tokens or 0
    size = fresh + read + written
    # By position, and all at once: this is a good part of a scan's time. Shared names save much of its memory.
    request = Request(
        seq, branch, message.id or line.uuid or f"{line.session_id}:{seq}", at, at, at, None,
        intern(message.model or ""), intern(line.version or ""), intern(line.git_branch or ""),
        intern(f"{line.effort}") if line.effort else "", line.attribution_skill or "", (),
        size, size, fresh, usage.output_tokens or 0, read, written, _written_for_an_hour(usage),
        finished, usage.speed == "fast", usage.inference_geo == "us", 0, 0, (), size,
    )  # fmt: skip
    if usage.server_tool_use is not None:
        request.web_searches = usage.server_tool_use.web_search_requests or 0
    if usage.output_tokens_details is not None:
        request.thinking_tokens = usage.output_tokens_details.thinking_tokens
    if usage.iterations and len(usage.iterations) > 1:
        _take_iterations(request, usage.iterations)
    return request


def revise(request: Request, later: Request, usage: Usage) -> None:
    """Keep one line's whole usage: a finished one, else the one with most output, else the last.

    `later` is the request as a further line describes it, with that line's `usage`.
    """
    if request.reported_size:
        is_behind = (later.finished, later.output_tokens) < (request.finished, request.output_tokens)
        if is_behind or not later.reported_size:
            return
    elif later.reported_size:
        request.opening_context = later.opening_context
    elif later.output_tokens < request.output_tokens:
        return
    request.finished = later.finished
    request.context, request.reported_size = later.context, later.reported_size
    request.input_tokens, request.output_tokens = later.input_tokens, later.output_tokens
    request.cache_read_tokens, request.cache_write_tokens = later.cache_read_tokens, later.cache_write_tokens
    # A stream's last usage may leave out what its first one said.
    hour = (request if usage.cache_creation is None else later).cache_write_1h_tokens
    request.cache_write_1h_tokens = min(hour, later.cache_write_tokens)
    request.fast, request.us_only = request.fast or later.fast, request.us_only or later.us_only
    request.web_searches = later.web_searches or request.web_searches
    request.extras = later.extras or request.extras
    if later.thinking_tokens is not None:
        request.thinking_tokens = later.thinking_tokens


def _written_for_an_hour(usage: Usage) -> int:
    if usage.cache_creation is None or not (hour := usage.cache_creation.ephemeral_1h_input_tokens):
        return 0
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
