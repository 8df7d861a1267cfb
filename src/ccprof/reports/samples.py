"""What `compare` can measure, and each turn's measurement."""

from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec import Struct

from ccprof.analysis.conditions import Conditions, Sample, SessionConditions, session_conditions
from ccprof.analysis.turn_costs import SessionCosts, Spending, session_costs, spending_rows
from ccprof.reports.history import History
from ccprof.reports.latency import TURNS
from ccprof.reports.time import TIME, time_in
from ccprof.store.digest import Digest

# Its rows extend those of `TURNS`, so they go stale together.
CONDITIONS = Digest("conditions", TURNS.version * 100 + 1, SessionConditions, session_conditions)
SPENDING = Digest("turn_spending", 1, Spending, spending_rows)

MetricUnit = Literal["s", "usd", "tokens"]
Reason = Literal["idle", "unanswered", "untimed", "unpriced", "no_opening"]


class Metric(NamedTuple):
    unit: MetricUnit
    whole_turn: bool
    unrelated: tuple[str, ...] = ()  # factors that cannot move it


_OF_TIME = ("generation_speed", "hooks", "retries")
_OF_REPLIES = ("cache_misses", "thinking_share", "thinking", "output")
METRICS = {
    "first-reply": Metric("s", whole_turn=False),
    "turn": Metric("s", whole_turn=True),
    "cost": Metric("usd", whole_turn=True, unrelated=_OF_TIME),
    "context": Metric("tokens", whole_turn=False, unrelated=("context", *_OF_TIME, *_OF_REPLIES)),
}


class Measured(Struct):
    samples: list[Sample]  # in time order
    left_out: Counter[Reason]
    unplaced_threads: int = 0  # subagents whose cost belongs to no turn


def measure(history: History, metric: str, idle: float) -> Measured:
    """The turns that pass the filters. For times, the same ones as in `latency`."""
    costs = _costs(history) if metric == "cost" else {}
    away = _time_away(history, idle) if metric == "turn" else {}
    value_of = _measurer(metric, idle, costs, away)
    measured = Measured([], Counter(), sum(session.unplaced_threads for session in costs.values()))
    for source, rows in history.unfiltered_rows(CONDITIONS):
        for setup in rows:
            for turn in history.passing(setup.turns[:1] if metric == "context" else setup.turns):
                value = value_of(source.session, turn)
                if isinstance(value, str):
                    measured.left_out[value] += 1
                else:
                    measured.samples.append(Sample(source.session, source.project, source.reader, setup, turn, value))
    measured.samples.sort(key=lambda sample: sample.turn.at)
    return measured


def _measurer(
    metric: str, idle: float, costs: dict[str, SessionCosts], away: dict[tuple[str, float], float]
) -> Callable[[str, Conditions], float | Reason]:
    def seconds(session: str, turn: Conditions) -> float | Reason:
        if turn.first_reply_s is None:
            return "untimed" if turn.answered else "unanswered"
        if turn.first_reply_s > idle:
            return "idle"
        if metric == "turn":
            return max(turn.length_s - away.get((session, turn.at), 0), turn.first_reply_s)
        return turn.first_reply_s

    def dollars(session: str, turn: Conditions) -> float | Reason:
        if not turn.answered:
            return "unanswered"
        cost = costs[session].turns.get(turn.at)
        return "unpriced" if cost is None else cost

    def tokens(session: str, turn: Conditions) -> float | Reason:
        return turn.opening_context or "no_opening"

    return {"cost": dollars, "context": tokens}.get(metric, seconds)


def _time_away(history: History, idle: float) -> dict[tuple[str, float], float]:
    """By session and the turn's start, as `time` finds it."""
    history.prepare(CONDITIONS, TIME)
    return {
        (source.session, row.at): row.length_s - row.wall_s
        for source, rows in time_in(history, idle)
        for row in rows
        if row.silences and not row.agent
    }


def _costs(history: History) -> dict[str, SessionCosts]:
    history.prepare(CONDITIONS, SPENDING)
    spending: dict[str, list[Spending]] = {source.session: [] for source in history.sources}
    # A turn inside the period is charged for its subagents even if they ran after the period's end.
    for source, rows in history.narrowed(until=None).unfiltered_rows(SPENDING):
        if source.session in spending:
            spending[source.session] += rows
    return {session: session_costs(rows, history.prices) for session, rows in spending.items()}
