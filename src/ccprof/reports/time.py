"""Where the time went, over all history. `timeline` has the report on one session."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from operator import attrgetter

from msgspec import Struct

from ccprof import units
from ccprof.analysis.timing.rows import TimeRow, subagents, time_rows, waits_for_subagent
from ccprof.analysis.timing.spans import BUCKET_OF, Bucket
from ccprof.model import IDLE_S
from ccprof.reports.base import Period, Report, limited
from ccprof.reports.history import History
from ccprof.reports.time_runs import RunRow, SessionRow, background_agents, run_tables
from ccprof.store.digest import Digest
from ccprof.store.sources import Source

TIME = Digest("time", 2, TimeRow, time_rows)
_FIELD_OF = {part: f"{bucket}_s" for part, bucket in BUCKET_OF.items()}


class TimeTotals(Struct):
    """The seven buckets add up to `wall_s`; `away_s` is beside it."""

    wall_s: float = 0.0
    model_s: float = 0.0
    tools_s: float = 0.0
    hooks_s: float = 0.0
    retries_s: float = 0.0
    compaction_s: float = 0.0
    user_s: float = 0.0
    other_s: float = 0.0
    away_s: float = 0.0


class BucketRow(Struct):
    bucket: Bucket
    seconds: float
    share: float  # of `wall_s`


class PartRow(Struct):
    bucket: Bucket
    part: str
    seconds: float
    share: float  # of `wall_s`


class TurnTime(TimeTotals, kw_only=True):
    session: str
    turn: int
    started_at: datetime


class AwayRow(Struct):
    session: str
    turn: int
    started_at: datetime
    seconds: float
    pending: str  # the part that would otherwise have had the time
    label: str


class TimeReport(Report):
    period: Period
    idle_s: float
    session_count: int
    turn_count: int
    silence_count: int
    totals: TimeTotals
    buckets: list[BucketRow]  # those that took any time, the largest first
    rows: list[PartRow]
    tools: list[RunRow]
    commands: list[RunRow]
    mcp_servers: list[RunRow]
    hooks: list[RunRow]
    subagents: list[RunRow]
    background_agents: list[RunRow]
    waits: list[RunRow]
    turns: list[TurnTime]  # the longest first
    away: list[AwayRow]  # likewise


class LongestTurns(Report):
    turn_count: int  # that spent any time in the bucket
    total_s: float
    share: float | None  # of that, in `rows`
    rows: list[TurnTime]


def time(history: History, *, idle: float = IDLE_S, limit: int = 0) -> TimeReport:
    """Split the length of all turns into buckets. `limit` applies to each list but `rows`."""
    rows = [(source.session, row) for source, rows in time_in(history, idle) for row in rows]
    report = summed_up(history, rows, idle, limit)
    report.warnings = history.warnings()
    return report


def longest_turns(history: History, *, by: str = "wall", limit: int = 0) -> LongestTurns:
    """The turns that spent most in one bucket, or in all."""
    report, seconds_of = time(history), attrgetter(f"{by}_s")
    turns = sorted(filter(seconds_of, report.turns), key=seconds_of, reverse=True)
    shown, total = limited(turns, limit), seconds_of(report.totals)
    return LongestTurns(
        turn_count=len(turns),
        total_s=total,
        share=math.fsum(map(seconds_of, shown)) / total if total else None,
        rows=shown,
        rows_left_out=len(turns) - len(shown),
        notes=report.notes,
        warnings=report.warnings,
    )


def time_in(history: History, idle: float = IDLE_S) -> list[tuple[Source, list[TimeRow]]]:
    """Each transcript's rows that pass the filters."""
    cached = list(history.unfiltered_rows(TIME))
    agent_files: dict[str, dict[str, Source]] = defaultdict(dict)
    for source in history.library.snapshot().sources:
        if source.kind == "subagent":
            agent_files[source.session][os.path.basename(source.path)] = source
    found = []
    for source, rows in cached:
        # Cached rows know one file and the default `idle`. Few turns depend on more than that.
        files = list(agent_files[source.session].values())
        if idle == IDLE_S:
            files = _at_work(files, rows)
            is_stale = bool(files)
        else:
            is_stale = any(row.length_s > min(idle, IDLE_S) for row in rows)
        if is_stale:
            rows = _derived_anew(history, source, idle, files)
        found.append((source, history.passing(rows)))
    return found


def _derived_anew(history: History, source: Source, idle: float, agent_files: list[Source]) -> list[TimeRow]:
    transcript = history.transcript(source)
    if not any(map(waits_for_subagent, transcript.threads)):
        return time_rows(transcript, idle)
    others = (history.transcript(file) for file in agent_files if file is not source)
    return time_rows(transcript, idle, [thread for other in others for thread in subagents(other)])


def _at_work(files: list[Source], rows: list[TimeRow]) -> list[Source]:
    """The subagents' files that reach into a silence in which a subagent was waited for."""
    if not files:
        return []
    waits = [silence for row in rows for silence in row.silences if silence.part == "subagent"]
    return [
        file
        for file in files
        if any((file.first_at or 0) < wait.at + wait.seconds and (file.last_at or 0) > wait.at for wait in waits)
    ]


def summed_up(history: History, rows: list[SessionRow], idle: float, limit: int) -> TimeReport:
    turns = [(session, row) for session, row in rows if not row.agent]
    parts: dict[str, float] = defaultdict(float)
    for _, row in turns:
        for part, seconds in row.parts.items():
            parts[part] += seconds
    away = [(session, row, silence) for session, row in turns for silence in row.silences]
    away.sort(key=lambda found: -found[2].seconds)
    totals = TimeTotals(**_bucket_totals(parts), away_s=math.fsum(silence.seconds for _, _, silence in away))
    longest = limited(sorted(turns, key=lambda found: -found[1].wall_s), limit)
    runs = run_tables(turns, limit)
    moment = history.calendar.moment
    return TimeReport(
        period=history.period(row.at for _, row in turns),
        idle_s=idle,
        session_count=len({session for session, _ in turns}),
        turn_count=len(turns),
        silence_count=len(away),
        totals=totals,
        buckets=bucket_rows(parts),
        rows=[PartRow(BUCKET_OF[part], part, parts[part], parts[part] / totals.wall_s) for part in _used(parts)],
        tools=runs["tool"],
        commands=runs["command"],
        mcp_servers=runs["server"],
        hooks=runs["hook"],
        subagents=runs["subagent"],
        background_agents=background_agents(rows, limit),
        waits=runs["wait"],
        turns=[turn_time(history, session, row) for session, row in longest],
        away=[
            AwayRow(session, row.number, moment(silence.at), silence.seconds, silence.part, silence.label)
            for session, row, silence in limited(away, limit)
        ],
        notes=_notes(parts, [row for _, row in turns]) + _untimed_agents(rows),
    )


def turn_time(history: History, session: str, row: TimeRow) -> TurnTime:
    return TurnTime(
        **_bucket_totals(row.parts),
        away_s=math.fsum(silence.seconds for silence in row.silences),
        session=session,
        turn=row.number,
        started_at=history.calendar.moment(row.at),
    )


def bucket_rows(parts: dict[str, float]) -> list[BucketRow]:
    """From the seconds of each part, without time away."""
    seconds: dict[Bucket, float] = defaultdict(float)
    for part in _used(parts):
        seconds[BUCKET_OF[part]] += parts[part]
    wall = math.fsum(parts.values())
    rows = [BucketRow(bucket, spent, spent / wall) for bucket, spent in seconds.items()]
    return sorted(rows, key=lambda row: -row.seconds)


def _bucket_totals(parts: dict[str, float]) -> dict[str, float]:
    totals = {"wall_s": math.fsum(parts.values())}
    for part, seconds in parts.items():
        totals[_FIELD_OF[part]] = totals.get(_FIELD_OF[part], 0.0) + seconds
    return totals


def _used(parts: dict[str, float]) -> Iterable[str]:
    return (part for part in BUCKET_OF if parts.get(part))


def _notes(parts: dict[str, float], turns: list[TimeRow]) -> list[str]:
    notes = []
    if parts.get("thinking") or parts.get("writing"):
        notes.append(
            "Model time includes the network and the wait for a first byte; in older transcripts also hooks that"
            " leave no line."
        )
    if parts.get("tool_or_approval"):
        notes.append("Where no record marks a tool's start, its time includes any wait for approval and silent hooks.")
    if quiet := math.fsum(each.seconds for row in turns for each in row.silences if each.part == "subagent"):
        notes.append(f"Of the time away, {units.seconds(quiet)} was in subagents that left no record of work in it.")
    if compaction_after_s := math.fsum(row.compaction_after_s for row in turns):
        notes.append(f"Not counted: {units.seconds(compaction_after_s)} of compaction between turns.")
    return notes


def _untimed_agents(rows: list[SessionRow]) -> list[str]:
    launched = {(session, agent) for session, row in rows for agent in row.launched}
    untimed = launched - {(session, row.agent) for session, row in rows if row.agent}
    return [f"Not timed: {units.counted(len(untimed), 'background agent')} with no transcript here."] if untimed else []
