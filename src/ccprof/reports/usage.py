"""How much was used, and what it would cost at list price."""

import math
from collections.abc import Iterable
from datetime import date

from msgspec import Struct

from ccprof import units
from ccprof.analysis.prices import Prices
from ccprof.analysis.usage import UsageSlice, is_band_edge, unrolled, usage_slices
from ccprof.reports.agents import agent_types
from ccprof.reports.base import Period, Report
from ccprof.reports.grouping import COMMON_GROUPINGS, KeyFunction, arranged, check_choice, grouped, key_function
from ccprof.reports.history import History
from ccprof.store.digest import Digest
from ccprof.store.sources import Source

USAGE = Digest("usage", 1, UsageSlice, usage_slices)
GROUPINGS = (*COMMON_GROUPINGS, "effort", "agent", "skill")
_ROLE_NAMES = {"main": "(main)", "side_call": "(side call)", "declined": "(declined attempt)"}


class UsageRow(Struct):
    key: str
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_hit_rate: float | None = None  # the share of all input that was read from the cache
    cost_usd: float | None = 0.0  # of what has a price; None if nothing does
    share: float | None = None  # of the total cost
    unpriced_requests: int = 0
    unfinished_requests: int = 0  # whose output count is only a lower bound
    web_searches: int = 0
    advisor_calls: int = 0
    advisor_cost_usd: float | None = 0.0  # part of `cost_usd`; None if no advisor call has a price


class UsageReport(Report):
    period: Period
    by: str
    totals: UsageRow
    rows: list[UsageRow]
    unpriced_models: list[str]
    prices_as_of: date


def usage(history: History, *, by: str = "day", limit: int = 0) -> UsageReport:
    """Tokens by class and their cost at list price, in all and for each key of `by`."""
    check_choice("--by", by, GROUPINGS)
    prices = history.prices
    slices = usage_in(history)
    key_of = _agent_key(history) if by == "agent" else key_function(by, history.calendar)
    rows = [added_up(key, group, prices) for key, group in grouped(slices, key_of).items()]
    totals = _total(rows)
    for row in (*rows, totals):
        if row.cost_usd is not None and totals.cost_usd:
            row.share = row.cost_usd / totals.cost_usd
    shown = arranged(rows, by, limit, size=lambda row: (row.cost_usd or 0, row.requests))
    models = sorted({part.model for _, part in slices})
    unpriced = [model for model in models if prices.price_of(model) is None]
    # A request and its advisor call can be in different rows.
    totals.unpriced_requests = _requests_behind(part for _, part in slices if part.model in unpriced)
    times = [part.at for _, part in slices] + [part.last_at for _, part in slices]
    return UsageReport(
        period=history.period(times),
        by=by,
        totals=totals,
        rows=shown,
        unpriced_models=unpriced,
        prices_as_of=prices.as_of,
        rows_left_out=len(rows) - len(shown),
        notes=_notes(totals, models, unpriced, prices),
        warnings=history.warnings(),
    )


def usage_in(history: History) -> list[tuple[Source, UsageSlice]]:
    """The slices that pass the filters. Where a filter or a price tier cuts through one, single requests."""
    edges = [edge for edge in (history.since, history.until) if math.isfinite(edge)]
    tiers = [tier for tier in history.prices.tier_limits() if not is_band_edge(tier)]
    found = []
    for source, slices in history.unfiltered_rows(USAGE):
        cut_in_time = any(part.at < edge <= part.last_at for edge in edges for part in slices)
        cut_in_size = any(part.least_context <= tier < part.most_context for tier in tiers for part in slices)
        exact = unrolled(history.transcript(source)) if cut_in_time or cut_in_size else slices
        found += [(source, part) for part in history.passing(exact)]
    return found


def added_up(key: str, slices: Iterable[UsageSlice], prices: Prices) -> UsageRow:
    row = UsageRow(key)
    costs = []
    advisor_costs = []
    unpriced = []
    for part in slices:
        row.requests += part.requests
        row.input_tokens += part.input_tokens
        row.output_tokens += part.output_tokens
        row.cache_read_tokens += part.cache_read_tokens
        row.cache_write_tokens += part.cache_write_tokens
        row.unfinished_requests += part.unfinished
        row.web_searches += part.web_searches
        cost = prices.cost(part)
        if cost is None:
            unpriced.append(part)
        else:
            costs.append(cost)
        if part.role == "advisor":
            row.advisor_calls += part.charges
            advisor_costs += [] if cost is None else [cost]
    row.unpriced_requests = _requests_behind(unpriced)
    return _finished(row, costs, advisor_costs)


def _requests_behind(slices: Iterable[UsageSlice]) -> int:
    """A charge follows its request's slice, and counts only if that request has not been counted yet."""
    count, last = 0, None
    for part in slices:
        if part.requests or last is None or last.agent != part.agent or not last.at <= part.at <= last.last_at:
            count, last = count + (part.requests or 1), part
    return count


def _total(rows: list[UsageRow]) -> UsageRow:
    total = UsageRow("total")
    for field in UsageRow.__struct_fields__:
        if field not in ("key", "cache_hit_rate", "cost_usd", "share", "advisor_cost_usd"):
            setattr(total, field, sum(getattr(row, field) for row in rows))
    costs = [row.cost_usd for row in rows if row.cost_usd is not None]
    advisor_costs = [row.advisor_cost_usd for row in rows if row.advisor_calls and row.advisor_cost_usd is not None]
    return _finished(total, costs, advisor_costs)


def _finished(row: UsageRow, costs: list[float], advisor_costs: list[float]) -> UsageRow:
    row.advisor_cost_usd = math.fsum(advisor_costs) if advisor_costs or not row.advisor_calls else None
    row.cost_usd = math.fsum(costs) if costs or not row.unpriced_requests else None
    all_input = row.input_tokens + row.cache_read_tokens + row.cache_write_tokens
    row.cache_hit_rate = row.cache_read_tokens / all_input if all_input else None
    return row


def _agent_key(history: History) -> KeyFunction:
    types = agent_types(history)

    def key(source: Source, part: UsageSlice) -> str:
        if part.role == "subagent":
            return types.get((source.session, part.agent), "(subagent)")
        return _ROLE_NAMES.get(part.role, f"({part.role})")

    return key


def _notes(totals: UsageRow, models: list[str], unpriced: list[str], prices: Prices) -> list[str]:
    notes = [f"Cost is recorded usage at the API's list prices of {prices.as_of}. Subscribers do not pay these."]
    if overridden := list(filter(prices.is_overridden, models)):
        notes.append(f"Your own prices in config.toml are used for {', '.join(overridden)}.")
    if unpriced:
        notes.append(
            f"The cost is partial: {units.counted(totals.unpriced_requests, 'request')} to"
            f" {', '.join(model or '(no model)' for model in unpriced)} unpriced. Add prices in config.toml."
        )
    if totals.unfinished_requests:
        notes.append(
            f"Output is a lower bound: the client recorded no final count for {totals.unfinished_requests:,} of"
            f" {units.counted(totals.requests, 'request')}."
        )
    return notes
