"""The same work under another trigger line: each request adds what it did, and compactions fall where they must."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec import Struct

from ccprof.analysis.bills import FIVE_MINUTES_S, ONE_HOUR_S, lifetime_after
from ccprof.analysis.prices import Prices
from ccprof.analysis.steps import Step, steps
from ccprof.model import Record, Thread, Transcript


class Hop(Record):
    """A request of a main thread, with the compaction before it if there was one."""

    at: float
    model: str
    fast: bool
    us_only: bool
    hour_cache: bool
    seq: int
    context: int
    written: int  # not read from the cache
    output: int
    parent: int = -1  # the `seq` of the request that it goes on from
    base: int = 0  # that one's context
    growth: int = 0  # since then, had nothing been compacted
    cold: bool = False  # the cache had been lost, as it would have been at any size
    reset: Literal["", "full", "chosen"] = ""  # "chosen": a manual or idle compaction, which no window prevents
    wait_s: float | None = None


class Typical(NamedTuple):
    """A compaction, as the history shows them."""

    prefix_tokens: int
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
    for hop in hops:
        if hop.reset:
            _compact(hop, hop.base + hop.growth, hop.reset == "full", typical, prices, outcome)
        outcome.cost_usd += _cost(hop, hop.context, hop.written, hop.output, prices)


def replayed(
    hops: list[Hop], line_for: Callable[[str], int], typical: Typical, prices: Prices, outcome: Outcome
) -> None:
    # A thread that is seen only from its middle does not show its prefix.
    prefix = min(2 * typical.prefix_tokens, *(hop.context for hop in hops))
    sizes: dict[int, int] = {}
    for hop in hops:
        base = sizes.get(hop.parent, hop.base)
        # What left the real context can leave only in part from a smaller one.
        size = base + (hop.growth if hop.growth >= 0 else hop.growth * base // hop.base)
        if hop.reset == "chosen":
            _compact(hop, size, False, typical, prices, outcome)
            size, written = hop.context, hop.written
        elif size < line_for(hop.model):
            written = max(hop.growth, 0) if hop.reset else hop.written
            if hop.cold:
                written = size - (hop.context - hop.written)
        else:
            _compact(hop, size, True, typical, prices, outcome)
            size = hop.context if hop.reset else prefix + typical.kept_tokens
            written = hop.written if hop.reset else typical.kept_tokens
        sizes[hop.seq] = size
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
    lifetime_s = FIVE_MINUTES_S
    ways: dict[int, Step] = {}  # to each compaction
    for step in steps(thread):
        request, after = step.request, step.after
        if step.compaction is not None:
            ways[step.compaction.seq] = step
        if request is None:
            continue
        lifetime_s = lifetime_after(request, lifetime_s)
        written = min(max(request.context - request.cache_read_tokens, request.cache_write_tokens), request.context)
        hop = Hop(
            request.at, request.model, request.fast, request.us_only, lifetime_s == ONE_HOUR_S, request.seq,
            request.context, written, request.output_tokens, growth=request.context,
        )  # fmt: skip
        way = step if after is None else ways[after.seq]
        if way.previous is not None:
            hop.parent, hop.base = way.previous.seq, way.previous.context
            if after is None:
                hop.growth = request.context - hop.base
                hop.cold = (written - max(hop.growth, 0)) * 2 > min(hop.base, request.context)
            else:
                hop.growth = way.reply_tokens + sum(part.tokens for part in way.inputs)
                hop.reset = "full" if after.trigger == "auto" and not after.idle else "chosen"
                hop.wait_s = after.duration_s
        if not request.inherited:
            hops.append(hop)
    return hops
