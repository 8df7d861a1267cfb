"""A whole thread on one axis, compact enough to draw thousands of requests.

Positions (`start`, `end`, `position`) are seconds of activity: the time between turns, and time away, are cut out.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from ccprof import units
from ccprof.analysis.timing.spans import Interval
from ccprof.analysis.timing.turns import TimedTurn, timed_turns
from ccprof.analysis.turns import first_reply_s
from ccprof.analysis.usage import usage_slices
from ccprof.analysis.window import Window
from ccprof.model import IDLE_S, Thread
from ccprof.reports.base import Report
from ccprof.reports.curve import ContextCurve, context_curve
from ccprof.reports.history import History
from ccprof.reports.session import OpenSession
from ccprof.reports.time import BucketRow, bucket_rows
from ccprof.reports.usage import UsageRow, added_up

_SHORTEST_S = 0.001


class Bar(Struct, array_like=True, gc=False):
    start: float
    end: float
    seconds: float  # its real length, which for time away is not its width
    kind: str  # a span's part or a run's kind
    label: str
    turn: int
    call: str = ""


class ProfileTurn(Struct, gc=False):
    number: int
    at: datetime
    start: float
    end: float
    first_reply_s: float | None
    requests: int
    rewound: bool
    inherited: bool


class AgentBars(Struct):
    agent: str
    agent_type: str
    start: float
    end: float
    spans: list[Bar]


class SessionProfile(Report, kw_only=True):
    session: str
    title: str | None
    project: str
    models: list[str]  # the most used first
    length: float
    wall_s: float  # of this thread's turns
    buckets: list[BucketRow]
    compactions: int
    usage: UsageRow  # of the session, with its subagents
    turns: list[ProfileTurn]
    spans: list[Bar]  # these never overlap
    runs: list[Bar]
    agents: list[AgentBars]
    curve: ContextCurve
    positions: list[float]  # of the curve's points
    drop_positions: list[float]

    def main_table(self) -> str:
        return "turns"


class _ActiveClock:
    """Runs only while something is going on."""

    def __init__(self, busy: Iterable[Interval]) -> None:
        self._starts: list[float] = []
        self._ends: list[float] = []
        self._before: list[float] = []
        self.length = 0.0
        for start, end in sorted(busy):
            if not self._ends or start > self._ends[-1]:
                self._starts.append(start)
                self._ends.append(start)
                self._before.append(self.length)
            if end > self._ends[-1]:
                self.length += end - self._ends[-1]
                self._ends[-1] = end

    def __call__(self, at: float) -> float:
        index = bisect_right(self._starts, at) - 1
        if index < 0:
            return 0.0
        return round(self._before[index] + min(at, self._ends[index]) - self._starts[index], 3)


def session_profile(history: History, session: OpenSession, agent: str | None = None) -> SessionProfile:
    """The main thread with its subagents, or one subagent alone. It never opens the store."""
    part, thread = session.thread(agent)
    subagents = [each for _, each in session.threads() if each.kind == "subagent" and each is not thread]
    timed = list(timed_turns(thread, IDLE_S, subagents))
    helpers = [] if agent else [(each, list(timed_turns(each, IDLE_S, subagents))) for each in subagents]
    everything = [*timed, *(turn for _, turns in helpers for turn in turns)]
    clock = _ActiveClock((span.start, span.end) for turn in everything for span in turn.spans if span.part != "away")
    spans = _spans(timed, clock)
    parts: dict[str, float] = defaultdict(float)
    for span in spans:
        if span.kind != "away":
            parts[span.kind] += span.seconds
    curve = context_curve(history, session, part, thread)
    slices = (piece for each in (session.main, *session.others) for piece in usage_slices(each.transcript))
    agents = [
        AgentBars(each.agent, each.agent_type, bars[0].start, bars[-1].end, bars)
        for each, turns in helpers
        if (bars := _spans(turns, clock))
    ]
    copied = sum(turn.inherited for turn in thread.turns)
    return SessionProfile(
        session=session.id,
        title=session.main.transcript.title or None,
        project=session.main.transcript.project,
        models=[model for model, _ in Counter(request.model for request in thread.requests).most_common()],
        length=clock.length,
        wall_s=sum(parts.values()),
        buckets=bucket_rows(parts),
        compactions=sum(drop.kind == "compaction" for drop in curve.drops),
        usage=added_up(session.id, slices, history.prices),
        turns=_turns(history, thread, timed, clock),
        spans=spans,
        runs=_runs(timed, clock),
        agents=sorted(agents, key=lambda bars: bars.start),
        curve=curve,
        positions=_positions(curve, clock),
        drop_positions=[clock(drop.at.timestamp()) for drop in curve.drops],
        notes=[f"Not counted: {units.counted(copied, 'turn')} copied from the session that this forks."] * bool(copied),
        warnings=session.warnings(),
    )


def _positions(curve: ContextCurve, clock: _ActiveClock) -> list[float]:
    """The request after a drop stands where the drop is, so that the curve falls at its mark."""
    positions = [clock(point.at.timestamp()) for point in curve.points]
    for drop in curve.drops:
        if drop.kind == "compaction" and drop.request <= len(positions):
            positions[drop.request - 1] = clock(drop.at.timestamp())
    return positions


def _turns(history: History, thread: Thread, timed: list[TimedTurn], clock: _ActiveClock) -> list[ProfileTurn]:
    ends = {each.turn.number: each.spans[-1].end for each in timed if each.spans}
    requests = Counter(map(thread.turn_of, thread.requests))
    live = Window(thread).branches
    return [
        ProfileTurn(
            number=turn.number,
            at=history.calendar.moment(turn.at),
            start=clock(turn.at),
            end=clock(ends.get(turn.number, turn.at)),
            first_reply_s=first_reply_s(turn),
            requests=requests[turn.number],
            rewound=turn.branch not in live,
            inherited=turn.inherited,
        )
        for turn in thread.turns
    ]


def _spans(timed: list[TimedTurn], clock: _ActiveClock) -> list[Bar]:
    return [
        Bar(
            clock(span.start), clock(span.end), round(span.end - span.start, 3), span.part, span.label, each.turn.number
        )
        for each in timed
        for span in each.spans
        if span.end - span.start >= _SHORTEST_S
    ]


def _runs(timed: list[TimedTurn], clock: _ActiveClock) -> list[Bar]:
    bars = []
    for each in timed:
        for run in each.runs:
            label = f"{run.name} {units.base_name(run.subject)}".strip()
            times = (clock(run.start), clock(run.end), round(run.seconds, 3))
            bars.append(Bar(*times, run.kind, label, each.turn.number, run.call))
    return sorted(bars, key=lambda bar: bar.start)
