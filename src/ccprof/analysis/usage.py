"""Requests added up into slices that can still be priced, filtered and grouped in any way."""

from collections.abc import Iterable

from ccprof.model import Charge, Record, Request, Thread, Transcript

SLOT_S = 900  # every time zone's midnight falls between two quarters of an hour
_BAND = 100_000  # list prices change at multiples of this context size


class UsageSlice(Record):
    """Requests of one thread that agree in everything that a report can ask about."""

    at: float
    last_at: float
    role: str  # a thread's kind, or a charge's role
    agent: str
    model: str
    version: str
    git_branch: str
    effort: str
    skill: str
    fast: bool
    us_only: bool
    least_context: int
    most_context: int
    requests: int = 0  # 0 for charges, which are part of a request that is counted elsewhere
    charges: int = 0
    unfinished: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0
    web_searches: int = 0


def is_band_edge(context: int) -> bool:
    """Whether no slice can hold requests on both sides of this size."""
    return context % _BAND == 0


def usage_slices(transcript: Transcript) -> list[UsageSlice]:
    return [part for thread in transcript.threads for part in roll_up(thread, thread.requests)]


def unrolled(transcript: Transcript) -> list[UsageSlice]:
    """A slice for each request, for when a filter or a price tier cuts through a rolled-up one."""
    return [part for thread in transcript.threads for one in thread.requests for part in roll_up(thread, [one])]


def roll_up(thread: Thread, requests: Iterable[Request]) -> list[UsageSlice]:
    """The billable slices of some of a thread's requests. Copies and lines without usage are left out."""
    slices: list[UsageSlice] = []
    last_key = None
    for request in requests:
        at, context = request.at, request.context
        if request.inherited or not (context or request.output_tokens):
            continue
        key = (
            at // SLOT_S, (context - 1) // _BAND, request.model, request.version, request.git_branch,
            request.effort, request.skill, request.fast, request.us_only,
        )  # fmt: skip
        if key != last_key:
            last_key = key
            current = _empty(thread, request, thread.kind, request.model, context)
            slices.append(current)
        elif at > current.last_at:
            current.last_at = at
        elif at < current.at:
            current.at = at
        if context > current.most_context:
            current.most_context = context
        elif context < current.least_context:
            current.least_context = context
        current.requests += 1
        _add_tokens(current, request)
        if not request.finished:
            current.unfinished += 1
        if request.web_searches or request.tool_searches:
            current.web_searches += request.web_searches or request.tool_searches
        if request.extras:
            slices += [_charged(thread, request, charge) for charge in request.extras]
    return slices


def _empty(thread: Thread, request: Request, role: str, model: str, context: int) -> UsageSlice:
    return UsageSlice(
        request.at, request.at, role, thread.agent, model, request.version, request.git_branch, request.effort,
        request.skill, request.fast, request.us_only, context, context,
    )  # fmt: skip


def _add_tokens(part: UsageSlice, used: Request | Charge) -> None:
    part.input_tokens += used.input_tokens
    part.output_tokens += used.output_tokens
    part.cache_read_tokens += used.cache_read_tokens
    part.cache_write_tokens += used.cache_write_tokens
    part.cache_write_1h_tokens += used.cache_write_1h_tokens


def _charged(thread: Thread, request: Request, charge: Charge) -> UsageSlice:
    context = charge.input_tokens + charge.cache_read_tokens + charge.cache_write_tokens
    part = _empty(thread, request, charge.role, charge.model, context)
    part.charges = 1
    part.fast = request.fast and charge.model == request.model and charge.role != "advisor"
    _add_tokens(part, charge)
    return part
