"""The same work under another trigger line: each request adds what it did, and compactions fall where they must."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec import Struct

from ccprof.analysis.bills import FIVE_MINUTES_S, ONE_HOUR_S, lifetime_after
from ccprof.analysis.prices import Prices
from ccprof.analysis.steps import steps
from ccprof.model import Record, Request, Thread, Transcript


class Hop(Record):
    """A request of a main thread, with the compaction before it if there was one."""

    at: float
    model: str
    fast: bool
    us_only: bool
    hour_cache: bool
    context: int
    growth: int  # since the last request, had nothing been compacted
    written: int  # not read from the cache
    output: int
    cold: bool  # the cache had been lost, as it would have been at any size
    reset: Literal["", "full", "chosen"]  # "chosen": a manual or idle compaction, which no window prevents
    wait_s: float | None


class Typical(NamedTuple):
    """A compaction, as the history shows them."""

    kept_tokens: int  # the floor less the prefix
    summary_tokens: int
    duration_s: float


class Outcome(Struct):
    compactions: int = 0  # of a full context
    cost_usd: float = 0.0
    waiting_s: float = 0.0


def courses(transcript: Transcript) -> list[list[Hop]]:
    return [hops for thread in transcript.threads if thread.kind == "main" and (hops := _hops(thread))]


def as_recorded(hops: list[Hop], typical: Typical, prices: Prices, outcome: Outcome) -> None:
    """Add what happened, priced just as a replay is, so that the two differ only by the window."""
    size = 0
    for hop in hops:
        if hop.reset:
            _compact(hop, size + hop.growth, hop.reset == "full", typical, prices, outcome)
        size = hop.context
        outcome.cost_usd += _cost(hop, size, hop.written, hop.output, prices)


def replayed(
    hops: list[Hop], line_for: Callable[[str], int], typical: Typical, prices: Prices, outcome: Outcome
) -> None:
    prefix = min(hop.context for hop in hops)
    size = None
    for hop in hops:
        if size is None or hop.reset == "chosen":
            if hop.reset:
                _compact(hop, (size or 0) + hop.growth, False, typical, prices, outcome)
            size, written = hop.context, hop.written
        elif size + hop.growth < line_for(hop.model):
            size = max(size + hop.growth, prefix)
            written = max(hop.growth, 0) if hop.reset else hop.written
            if hop.cold:
                written = size - (hop.context - hop.written)
        else:
            _compact(hop, size + hop.growth, True, typical, prices, outcome)
            size = hop.context if hop.reset else prefix + typical.kept_tokens
            written = hop.written if hop.reset else typical.kept_tokens
        outcome.cost_usd += _cost(hop, size, min(max(written, 0), size), hop.output, prices)


def _compact(hop: Hop, size: int, is_full: bool, typical: Typical, prices: Prices, outcome: Outcome) -> None:
    outcome.cost_usd += _cost(hop, size, size if hop.cold else 0, typical.summary_tokens, prices)
    if is_full:
        outcome.compactions += 1
        outcome.waiting_s += typical.duration_s if hop.wait_s is None else hop.wait_s


def _cost(hop: Hop, size: int, written: int, output: int, prices: Prices) -> float:
    rates = prices.rates(hop.model, hop.at, size, hop.fast, hop.us_only)
    if rates is None:
        return 0.0
    write_rate = rates.cache_write_1h if hop.hour_cache else rates.cache_write_5m
    return (size - written) * rates.cache_read + written * write_rate + output * rates.output


def _hops(thread: Thread) -> list[Hop]:
    hops = []
    last: Request | None = None
    lifetime_s, unsent = FIVE_MINUTES_S, 0
    for step in steps(thread):
        request, after = step.request, step.after
        if request is None:
            unsent = step.reply_tokens + sum(part.tokens for part in step.inputs)
            continue
        lifetime_s = lifetime_after(request, lifetime_s)
        written = max(request.context - request.cache_read_tokens, request.cache_write_tokens)
        hop = Hop(
            request.at, request.model, request.fast, request.us_only, lifetime_s == ONE_HOUR_S, request.context,
            0, min(written, request.context), request.output_tokens, False, "", None,
        )  # fmt: skip
        if last is not None and after is not None:
            hop.growth, hop.wait_s = unsent, after.duration_s
            hop.reset = "full" if after.trigger == "auto" and not after.idle else "chosen"
        elif last is not None:
            hop.growth = request.context - last.context
            hop.cold = (hop.written - max(hop.growth, 0)) * 2 > min(last.context, request.context)
        if not request.inherited:
            hops.append(hop)
        last = request
    return hops
