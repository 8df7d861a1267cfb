"""Context that had been cached and was written again, and why."""

from ccprof.analysis.bills import FIVE_MINUTES_S, Bill, excess_bill, lifetime_after, started_at
from ccprof.analysis.steps import Step
from ccprof.model import Record, Request, Thread

# The server's other answers mean that it compared nothing.
_SERVER_REASONS = frozenset({"model_changed", "system_changed", "tools_changed", "messages_changed"})


class Rewrite(Record):
    at: float
    model: str
    turn: int
    tokens: int
    cause: str
    gap_s: float
    lifetime_s: int
    from_server: bool
    bill: Bill


def rewrites(thread: Thread, thread_steps: list[Step], least_tokens: int) -> list[Rewrite]:
    found = []
    lifetime_s = FIVE_MINUTES_S
    last: Request | None = None
    for step in thread_steps:
        request, previous = step.request, step.previous
        if request is None:
            continue
        if previous and last and request.cache_write_tokens >= least_tokens and not request.inherited:
            tokens = rewritten_tokens(previous, request)
            if tokens >= least_tokens:
                gap_s = max(started_at(request) - started_at(last), 0.0)
                cause = "expired" if gap_s > lifetime_s else _change(step, last, request)
                found.append(
                    Rewrite(
                        request.at, request.model, thread.turn_of(request), tokens, cause, gap_s, lifetime_s,
                        cause == request.miss_reason, excess_bill(request, tokens),
                    )
                )  # fmt: skip
        last, lifetime_s = request, lifetime_after(request, lifetime_s)
    return found


def rewritten_tokens(previous: Request, request: Request) -> int:
    cached = min(previous.cache_read_tokens + previous.cache_write_tokens, previous.context)
    if request.reported_size > request.context:  # an advisor call's reads are summed, so go by the write
        lost = min(request.cache_write_tokens - max(request.context - cached, 0), cached)
    else:
        lost = cached - request.cache_read_tokens
    return max(min(lost, request.cache_write_tokens), 0)


def _change(step: Step, last: Request, request: Request) -> str:
    if request.model != last.model:
        return "model_changed"
    if request.version != last.version:
        return "version_changed"
    if request.miss_reason in _SERVER_REASONS:
        return request.miss_reason
    if (request.effort and last.effort and request.effort != last.effort) or (request.fast and not last.fast):
        return "settings_changed"
    return "messages_changed" if step.rewound or request.context < last.context else "unknown"
