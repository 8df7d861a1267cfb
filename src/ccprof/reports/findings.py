"""Turn each thread's candidates into priced findings, under the user's thresholds."""

import math
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from ccprof import units
from ccprof.analysis.bills import FIVE_MINUTES_S, ONE_HOUR_S, cost_of
from ccprof.analysis.causes import median
from ccprof.analysis.leaks import FLOORS, Arrival, Leaks, Load, Prefix
from ccprof.analysis.origins import Intake, Origin
from ccprof.analysis.rewrites import Rewrite
from ccprof.environment.folders import config_file
from ccprof.environment.thresholds import Thresholds
from ccprof.errors import CcprofError
from ccprof.reports import advice
from ccprof.reports.compaction_rows import Explained, Place
from ccprof.reports.history import History

Kind = Literal["spike", "compaction", "cache_rewrite", "polling", "large_result", "agent_report", "reread", "prefix"]

_PREFIX_SAMPLE = 5  # sessions at each end, to measure growth
_REWRITES = {
    "model_changed": "the model changed",
    "version_changed": "Claude Code was updated",
    "system_changed": "the system prompt changed",
    "tools_changed": "the tools changed",
    "messages_changed": "earlier messages changed",
    "settings_changed": "effort or fast mode changed",
    "unknown": "no reason on record",
}


class Lead(Struct, gc=False):
    """A finding whose subject is not yet named, since naming a command means reading its transcript."""

    kind: Kind
    place: Place
    agent: str
    turn: int
    at: float
    subject: Intake | str
    tokens: int
    cost: float | None
    advice: str
    detail: str = ""
    cause: str | None = None
    requests: int | None = None


def checked_thresholds(history: History) -> Thresholds:
    thresholds = history.config.thresholds
    for name, floor in FLOORS.items():
        if getattr(thresholds, name) < floor:
            raise CcprofError(
                f"Cannot use {config_file()}: thresholds.{name} must be at least {floor}, since ccprof keeps"
                " no record of smaller ones."
            )
    return thresholds


def thread_leads(history: History, place: Place, leaks: Leaks, thresholds: Thresholds) -> Iterator[Lead]:
    repeats: dict[str, list[tuple[Arrival, Load]]] = {}
    for arrival in history.passing(leaks.arrivals):
        for load in arrival.loads:
            if load.repeated:
                repeats.setdefault(load.origin.subject, []).append((arrival, load))
        for kind, loads in _new_inputs(arrival, thresholds):
            yield _carried(history, kind, place, leaks.agent, arrival, loads)
    for same in repeats.values():
        if sum(load.tokens for _, load in same) >= thresholds.reread:
            lead = _carried(history, "reread", place, leaks.agent, same[0][0], [load for _, load in same])
            lead.advice, lead.detail = advice.REREAD, f"read {len(same) + 1} times"
            yield lead
    for rewrite in history.passing(leaks.rewrites):
        if rewrite.tokens >= thresholds.cache_rewrite:
            yield _rewritten(history, place, leaks.agent, rewrite)
    for run in history.passing(leaks.polling):
        if run.requests >= thresholds.polling:
            yield Lead(
                "polling", place, leaks.agent, run.turn, run.at, _alone(run.origin), run.tokens,
                cost_of(run.bills, history.prices), advice.POLLING,
                f"{run.requests:,} requests in {units.seconds(run.seconds)}", requests=run.requests,
            )  # fmt: skip


def compaction_leads(drops: list[Explained]) -> Iterator[Lead]:
    for one in drops:
        if one.blame is not None:
            cause, culprit = one.blame
            drop, name = one.drop, f"{cause} compaction" if cause else "compaction of unknown cause"
            yield Lead(
                "compaction", one.place, drop.agent, one.turn, drop.at, culprit or name,
                drop.before or 0, one.cost, advice.for_compaction(cause, culprit.largest.kind if culprit else None),
                f"down to {units.tokens(drop.after)}" if drop.after else "", cause,
            )  # fmt: skip


def prefix_lead(history: History, sessions: list[tuple[Place, Prefix]], threshold: int) -> Lead | None:
    """One for a project whose latest sessions start above the threshold. Only the excess is priced."""
    sessions = sorted(sessions, key=lambda pair: (pair[1].at, pair[0]))
    sample = min(_PREFIX_SAMPLE, max(len(sessions) // 2, 1))
    first = median(prefix.tokens for _, prefix in sessions[:sample]) or 0
    now = median(prefix.tokens for _, prefix in sessions[-sample:]) or 0
    if now <= threshold:
        return None
    costs = []
    for _, prefix in sessions:
        for_one_token = cost_of(prefix.bills, history.prices)
        if for_one_token is not None:
            costs.append(for_one_token * max(prefix.tokens - threshold, 0))
    detail = f"over {units.tokens(threshold)}"
    if len(sessions) > 1:
        trend = (
            "steady"
            if abs(now - first) * 20 <= first
            else f"{'up' if now > first else 'down'} from {units.tokens(first)}"
        )
        detail = f"{trend} in {len(sessions):,} sessions"
    place, latest = sessions[-1]
    cost = math.fsum(costs) if costs else None
    return Lead("prefix", place, "", 1, latest.at, place.project, now, cost, advice.HEAVY_PREFIX, detail)


def _new_inputs(arrival: Arrival, thresholds: Thresholds) -> Iterator[tuple[Kind, list[Load]]]:
    loads = [load for load in arrival.loads if not load.repeated]
    if sum(load.tokens for load in loads) >= thresholds.spike:
        yield "spike", loads
        return
    for load in loads:
        if load.origin.kind == "report":
            if load.tokens >= thresholds.agent_report:
                yield "agent_report", [load]
        elif load.is_result and load.tokens >= thresholds.large_result:
            yield "large_result", [load]


def _carried(history: History, kind: Kind, place: Place, agent: str, arrival: Arrival, loads: list[Load]) -> Lead:
    largest = max(loads, key=lambda load: load.tokens)
    tokens = sum(load.tokens for load in loads)
    parts = sum(load.tokens * 20 >= tokens for load in loads) if kind == "spike" else 1
    requests = max(load.requests for load in loads)
    return Lead(
        kind, place, agent, arrival.turn, arrival.at, Intake(tokens, max(parts, 1), largest.origin, largest.tokens),
        tokens, cost_of((bill for load in loads for bill in load.bills), history.prices),
        advice.FOR_INPUT[largest.origin.kind],
        f"carried {units.counted(requests, 'time')}" if requests else "compacted away at once",
        requests=requests,
    )  # fmt: skip


def _rewritten(history: History, place: Place, agent: str, rewrite: Rewrite) -> Lead:
    remedy = rewrite.cause
    if rewrite.cause == "expired":
        lifetime = "5 min" if rewrite.lifetime_s == FIVE_MINUTES_S else "1 h"
        gap = f"{rewrite.gap_s / 86_400:.0f} days" if rewrite.gap_s >= 172_800 else units.seconds(rewrite.gap_s)
        subject, detail = f"{lifetime} cache, gap of {gap}", ""
        remedy = "expired_soon" if rewrite.gap_s <= ONE_HOUR_S else "expired"
    else:
        subject, detail = _REWRITES[rewrite.cause], "says the server" if rewrite.from_server else ""
    return Lead(
        "cache_rewrite", place, agent, rewrite.turn, rewrite.at, subject, rewrite.tokens,
        cost_of([rewrite.bill], history.prices), advice.FOR_REWRITE[remedy], detail, rewrite.cause,
    )  # fmt: skip


def _alone(origin: Origin) -> Intake:
    return Intake(0, 1, origin, 0)
