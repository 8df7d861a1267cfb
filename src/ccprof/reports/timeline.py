"""Where one session's time went, with the start and end of everything in it."""

from datetime import datetime

import msgspec
from msgspec import Struct

from ccprof import units
from ccprof.analysis.timing.rows import TimeRow, agent_rows, turn_row
from ccprof.analysis.timing.silences import was_started_by
from ccprof.analysis.timing.spans import BUCKET_OF, Bucket, RunKind
from ccprof.analysis.timing.turns import TimedTurn, timed_turns
from ccprof.errors import UsageError
from ccprof.model import AGENT_TOOLS, IDLE_S, Thread, ToolCall, TurnKind
from ccprof.reports.base import limited
from ccprof.reports.history import History
from ccprof.reports.session import OpenSession, open_session
from ccprof.reports.time import TimeReport, TurnTime, summed_up, turn_time


class TimeSpan(Struct):
    started_at: datetime
    ended_at: datetime
    seconds: float
    bucket: Bucket
    part: str
    label: str


class TimeRun(Struct):
    started_at: datetime
    ended_at: datetime
    seconds: float  # without time away
    kind: RunKind
    name: str
    subject: str
    call: str


class ContextPoint(Struct):
    at: datetime
    tokens: int


class TurnTimeline(Struct):
    turn: int
    kind: TurnKind
    started_at: datetime
    ended_at: datetime
    totals: TurnTime
    client_s: float | None  # the client's own figure, which leaves out waits for approval
    spans: list[TimeSpan]  # from the turn's start to its end, without gaps or overlaps
    runs: list[TimeRun]  # these overlap each other and the spans
    context: list[ContextPoint]  # one for each request


class AgentTimeline(Struct):
    agent: str
    agent_type: str
    background: bool
    call: str | None  # the one that started it
    turn: int | None  # of the main thread, if that holds the call
    timeline: list[TurnTimeline]


class SessionTimeReport(TimeReport):
    session: str
    turn: int | None  # as in `SESSION:TURN`
    project: str
    timeline: list[TurnTimeline]  # in order; under a limit, the longest turns
    agents: list[AgentTimeline]


def session_time(
    history: History, reference: str | None = None, *, idle: float = IDLE_S, limit: int = 0, turn_limit: int = 0
) -> SessionTimeReport:
    """One session, or with `SESSION:TURN` one turn. `limit` applies to the tables and `turn_limit` to the timeline."""
    session = open_session(history, reference)
    _, main = session.thread()
    if session.turn is not None and all(turn.number != session.turn for turn in main.turns):
        has = f"Its last turn is {main.turns[-1].number}." if main.turns else "It has no turns."
        raise UsageError(f"Session {units.short_id(session.id)} has no turn {session.turn}. {has}")
    agents = [thread for _, thread in session.threads() if thread.kind == "subagent" and thread is not main]
    asked_for = [timed for timed in timed_turns(main, idle, agents) if session.turn in (None, timed.turn.number)]
    turns = [(timed, row) for timed in asked_for for row in history.passing([turn_row(timed)])]
    rows = [row for _, row in turns] + [row for thread in agents for row in agent_rows(thread, idle, agents)]
    summary = summed_up(history, [(session.id, row) for row in rows], idle, limit)
    longest = limited(sorted(turns, key=lambda pair: -pair[1].wall_s), turn_limit)
    longest.sort(key=lambda pair: pair[1].number)
    summary.rows_left_out = len(turns) - len(longest)
    summary.warnings = session.warnings()
    if copies := sum(turn.inherited for turn in main.turns if session.turn in (None, turn.number)):
        summary.notes.append(f"Not counted: {units.counted(copies, 'turn')} copied from the session that this forks.")
    shown = None if len(longest) == len(main.turns) else {row.number for _, row in longest}
    return SessionTimeReport(
        **msgspec.structs.asdict(summary),
        session=session.id,
        turn=session.turn,
        project=session.main.transcript.project,
        timeline=[_timeline(history, session.id, timed, row) for timed, row in longest],
        agents=_agent_timelines(history, session, agents, idle, shown),
    )


def _agent_timelines(
    history: History, session: OpenSession, agents: list[Thread], idle: float, turns: set[int] | None
) -> list[AgentTimeline]:
    """The subagents that `turns` started; None means all."""
    _, main = session.thread()
    launches: list[tuple[ToolCall, int | None]] = [
        (call, thread.turn_of(call) if thread is main else None)
        for thread in (main, *agents)
        for call in thread.calls
        if call.name in AGENT_TOOLS
    ]
    found = []
    for thread in agents:
        call, turn = next((launch for launch in launches if was_started_by(thread, launch[0])), (None, None))
        if turns is not None and turn not in turns:
            continue
        timeline = [_timeline(history, session.id, each, turn_row(each)) for each in timed_turns(thread, idle, agents)]
        if timeline:
            name = thread.agent_type or (call.subject if call else "")
            background, call_id = (call.background, call.id) if call else (False, None)
            found.append(AgentTimeline(thread.agent, name, background, call_id, turn, timeline))
    return sorted(found, key=lambda agent: agent.timeline[0].started_at.timestamp())


def _timeline(history: History, session: str, timed: TimedTurn, row: TimeRow) -> TurnTimeline:
    turn, moment = timed.turn, history.calendar.moment
    spans: list[TimeSpan] = []
    for span in timed.spans:
        if spans and span.part != "away" and (spans[-1].part, spans[-1].label) == (span.part, span.label):
            spans[-1].ended_at = moment(span.end)
            spans[-1].seconds += span.end - span.start
        else:
            times = (moment(span.start), moment(span.end), span.end - span.start)
            spans.append(TimeSpan(*times, BUCKET_OF[span.part], span.part, span.label))
    return TurnTimeline(
        turn=turn.number,
        kind=turn.kind,
        started_at=moment(turn.at),
        ended_at=moment(turn.at + row.length_s),
        totals=turn_time(history, session, row),
        client_s=turn.client_s,
        spans=spans,
        runs=[
            TimeRun(moment(run.start), moment(run.end), run.seconds, run.kind, run.name, run.subject, run.call)
            for run in sorted(timed.runs, key=lambda run: run.start)
        ],
        context=[ContextPoint(moment(each.at), each.context) for each in timed.records.requests if each.context],
    )
