"""Where the time went, over all history. `timeline` has the report on one session."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from ccprof import units
from ccprof.analysis.distribution import percentile
from ccprof.analysis.timing.rows import TimeRow, subagents, time_rows
from ccprof.analysis.timing.spans import BUCKET_OF, Bucket
from ccprof.analysis.timing.turns import IDLE_S
from ccprof.model import SHELL_TOOLS, mcp_server
from ccprof.reports.base import Period, Report, limited
from ccprof.reports.history import History
from ccprof.store.digest import Digest
from ccprof.store.snapshot import Source

TIME = Digest("time", 1, TimeRow, time_rows)
SessionRow = tuple[str, TimeRow]
_Sample = tuple[str, int, list[float]]  # a session, a turn, and lengths of runs in it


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


class PartRow(Struct):
    bucket: Bucket
    part: str
    seconds: float
    share: float  # of `wall_s`


class RunRow(Struct):
    """Runs may overlap each other and the model, so their totals are no share of anything."""

    key: str
    n: int
    total_s: float
    p50_s: float
    p90_s: float
    p99_s: float
    max_s: float
    session: str  # this and the next: where the longest one is
    turn: int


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


def time(history: History, *, idle: float = IDLE_S, limit: int = 0) -> TimeReport:
    """Split the length of all turns into buckets. `limit` applies to each list but `rows`."""
    report = summed_up(history, _rows_in(history, idle), idle, limit)
    report.warnings = history.warnings()
    return report


def _rows_in(history: History, idle: float) -> list[SessionRow]:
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
            others = (file for file in files if file is not source) if source.kind == "main" else ()
            agents = [thread for file in others for thread in subagents(history.transcript(file))]
            rows = time_rows(history.transcript(source), idle, agents)
        found += [(source.session, row) for row in history.passing(rows)]
    return found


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
    runs = _run_samples(turns)
    moment = history.calendar.moment
    return TimeReport(
        period=history.period(row.at for _, row in turns),
        idle_s=idle,
        session_count=len({session for session, _ in turns}),
        turn_count=len(turns),
        silence_count=len(away),
        totals=totals,
        rows=[PartRow(BUCKET_OF[part], part, parts[part], parts[part] / totals.wall_s) for part in _used(parts)],
        tools=_run_rows(runs["tool"], limit),
        commands=_run_rows(runs["command"], limit),
        mcp_servers=_run_rows(runs["server"], limit),
        hooks=_run_rows(runs["hook"], limit),
        subagents=_run_rows(runs["subagent"], limit),
        background_agents=_run_rows(_background_samples(rows), limit),
        waits=_run_rows(runs["wait"], limit),
        turns=[turn_time(history, session, row) for session, row in longest],
        away=[
            AwayRow(session, row.number, moment(silence.at), silence.seconds, silence.part, silence.label)
            for session, row, silence in limited(away, limit)
        ],
        notes=_notes(parts, math.fsum(row.compaction_after_s for _, row in turns)),
    )


def turn_time(history: History, session: str, row: TimeRow) -> TurnTime:
    return TurnTime(
        **_bucket_totals(row.parts),
        away_s=math.fsum(silence.seconds for silence in row.silences),
        session=session,
        turn=row.number,
        started_at=history.calendar.moment(row.at),
    )


_FIELD_OF = {part: f"{bucket}_s" for part, bucket in BUCKET_OF.items()}


def _bucket_totals(parts: dict[str, float]) -> dict[str, float]:
    totals = {"wall_s": math.fsum(parts.values())}
    for part, seconds in parts.items():
        totals[_FIELD_OF[part]] = totals.get(_FIELD_OF[part], 0.0) + seconds
    return totals


def _used(parts: dict[str, float]) -> Iterable[str]:
    return (part for part in BUCKET_OF if parts.get(part))


def _run_samples(turns: list[SessionRow]) -> dict[str, dict[str, list[_Sample]]]:
    """Each table's samples, by key. A shell call is in two tables, and so is an MCP call."""
    grouped: dict[tuple[str, str, str], list[_Sample]] = defaultdict(list)
    for session, row in turns:
        for group in row.groups:
            grouped[group.kind, group.name, group.subject].append((session, row.number, group.seconds))
    tables: dict[str, dict[str, list[_Sample]]] = defaultdict(lambda: defaultdict(list))
    for (kind, name, subject), samples in grouped.items():
        if kind == "hook":
            tables["hook"][f"{subject}: {name}"] += samples
        elif kind in ("approval", "answer"):
            tables["wait"][f"{kind}: {name}"] += samples
        else:
            tables[kind][name] += samples
        if kind == "tool" and name in SHELL_TOOLS:
            tables["command"][subject or "(unknown)"] += samples
        elif kind == "tool" and (server := mcp_server(name)):
            tables["server"][server] += samples
    return tables


def _background_samples(rows: list[SessionRow]) -> dict[str, list[_Sample]]:
    """A sample for each subagent that was left running: its length by its own file."""
    worked: dict[tuple[str, str], float] = defaultdict(float)
    for session, row in rows:
        if row.agent:
            worked[session, row.agent] += row.wall_s
    samples: dict[str, list[_Sample]] = defaultdict(list)
    for session, row in rows:
        for agent, name in row.launched.items():
            if (session, agent) in worked:
                samples[name].append((session, 0 if row.agent else row.number, [worked.pop((session, agent))]))
    return samples


def _run_rows(table: dict[str, list[_Sample]], limit: int) -> list[RunRow]:
    """The largest totals first. Under a limit, the one with the longest run is never left out."""
    rows = []
    for key, samples in table.items():
        lengths = sorted([length for _, _, seconds in samples for length in seconds])
        session, turn, _ = next(sample for sample in samples if lengths[-1] in sample[2])
        tail = (percentile(lengths, 0.5), percentile(lengths, 0.9), percentile(lengths, 0.99), lengths[-1])
        rows.append(RunRow(key, len(lengths), math.fsum(lengths), *tail, session, turn))
    rows.sort(key=lambda row: (-row.total_s, row.key))
    shown = limited(rows, limit)
    if 1 < limit < len(rows) and (slowest := max(rows, key=lambda row: row.max_s)) not in shown:
        shown[-1] = slowest
    return shown


def _notes(parts: dict[str, float], compaction_after_s: float) -> list[str]:
    notes = []
    if parts.get("thinking") or parts.get("writing"):
        notes.append(
            "Model time includes the network and the wait for a first byte; in older transcripts also hooks that"
            " leave no line."
        )
    if parts.get("tool_or_approval"):
        notes.append("Where no record marks a tool's start, its time includes any wait for approval and silent hooks.")
    if compaction_after_s:
        notes.append(f"Not counted: {units.seconds(compaction_after_s)} of compaction between turns.")
    return notes
