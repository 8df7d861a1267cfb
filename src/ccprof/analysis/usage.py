"""Requests added up into slices that can still be priced, filtered and grouped in any way."""

from collections.abc import Iterable

from ccprof.model import SLOT_S, Charge, Record, Request, Thread, Transcript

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


def context_band(context: int) -> int:
    """Requests in one band fall in the same tier of every list price."""
    return (context - 1) // _BAND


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
    runs: list[list[Request]] = []
    charged = []
    last_key = None
    for request in requests:
        if request.inherited or not (request.context or request.output_tokens):
            continue
        key = (
            request.at // SLOT_S, context_band(request.context), request.model, request.version,
            request.git_branch, request.effort, request.skill, request.fast, request.us_only,
        )  # fmt: skip
        if key == last_key:
            runs[-1].append(request)
        else:
            runs.append([request])
            last_key = key
        if request.extras:
            charged += [_charged(thread, request, charge) for charge in request.extras]
    return [_summed(thread, run) for run in runs] + charged


def _summed(thread: Thread, run: list[Request]) -> UsageSlice:
    unfinished = fresh = output = read = written = written_1h = searches = 0
    for request in run:
        unfinished += not request.finished
        fresh += request.input_tokens
        output += request.output_tokens
        read += request.cache_read_tokens
        written += request.cache_write_tokens
        written_1h += request.cache_write_1h_tokens
        searches += request.web_searches or request.tool_searches
    times, contexts = sorted([request.at for request in run]), sorted([request.context for request in run])
    return UsageSlice(
        times[0], times[-1], thread.kind, thread.agent, request.model, request.version, request.git_branch,
        request.effort, request.skill, request.fast, request.us_only, contexts[0], contexts[-1], len(run), 0,
        unfinished, fresh, output, read, written, written_1h, searches,
    )  # fmt: skip


def _charged(thread: Thread, request: Request, charge: Charge) -> UsageSlice:
    context = charge.input_tokens + charge.cache_read_tokens + charge.cache_write_tokens
    fast = request.fast and charge.model == request.model and charge.role != "advisor"
    return UsageSlice(
        request.at, request.at, charge.role, thread.agent, charge.model, request.version, request.git_branch,
        request.effort, request.skill, fast, request.us_only, context, context, 0, 1, 0, charge.input_tokens,
        charge.output_tokens, charge.cache_read_tokens, charge.cache_write_tokens, charge.cache_write_1h_tokens,
    )  # fmt: skip
