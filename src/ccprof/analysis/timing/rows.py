"""Timed turns added up into rows that are small enough to keep for a whole history."""

from collections.abc import Sequence

from msgspec import field

from ccprof.analysis.timing.spans import Records, RunKind, records_by_turn
from ccprof.analysis.timing.turns import TimedTurn, time_away, timed_turns
from ccprof.model import AGENT_TOOLS, IDLE_S, SHELL_TOOLS, Record, Thread, Transcript

_NOISE_S = 0.001  # timestamps have milliseconds


class RunGroup(Record):
    """A turn's runs of one tool, program, hook or type of subagent."""

    kind: RunKind
    name: str
    subject: str
    seconds: list[float]


class Silence(Record):
    at: float
    seconds: float
    part: str  # this and the next: what was pending
    label: str


class TimeRow(Record):
    """A turn of a main thread, or (with `agent`) of a subagent, of which only the length is kept."""

    at: float
    model: str
    number: int
    length_s: float  # with time away
    agent: str = ""
    parts: dict[str, float] = field(default_factory=dict)
    groups: list[RunGroup] = field(default_factory=list)
    silences: list[Silence] = field(default_factory=list)
    launched: dict[str, str] = field(default_factory=dict)  # the type of each subagent that it left running, by id
    compaction_after_s: float = 0.0  # `/compact` and idle compaction, which are part of no turn

    @property
    def wall_s(self) -> float:
        if not self.silences:
            return self.length_s
        return max(self.length_s - sum(silence.seconds for silence in self.silences), 0.0)


def time_rows(transcript: Transcript, idle_s: float = IDLE_S, agents: Sequence[Thread] = ()) -> list[TimeRow]:
    """`agents` are subagents in other files."""
    agents = [*agents, *subagents(transcript)]
    rows: list[TimeRow] = []
    for thread in transcript.threads:
        if thread.kind == "main":
            rows += map(turn_row, timed_turns(thread, idle_s, agents))
        elif thread.kind == "subagent" and not thread.embedded:
            rows += agent_rows(thread, idle_s, agents)
    return rows


def subagents(transcript: Transcript) -> list[Thread]:
    return [thread for thread in transcript.threads if thread.kind == "subagent"]


def waits_for_subagent(records: Records | Thread) -> bool:
    return any(call.name in AGENT_TOOLS and not call.background for call in records.calls)


def turn_row(timed: TimedTurn) -> TimeRow:
    turn = timed.turn
    row = TimeRow(turn.at, _model(timed.records), turn.number, max(turn.ended_at - turn.at, 0.0))
    row.launched = _launched(timed.records)
    parts = row.parts
    for span in timed.spans:
        if span.part == "away":
            row.silences.append(Silence(span.start, span.end - span.start, span.pending, span.label))
        else:
            parts[span.part] = parts.get(span.part, 0.0) + (span.end - span.start)
    groups: dict[tuple[RunKind, str, str], list[float]] = {}
    for run in timed.runs:
        if run.away_s and run.seconds < _NOISE_S:  # its length is unknown, not zero
            continue
        named = run.kind == "hook" or (run.kind == "tool" and run.name in SHELL_TOOLS)
        groups.setdefault((run.kind, run.name, run.subject if named else ""), []).append(run.seconds)
    row.groups = [RunGroup(*key, seconds) for key, seconds in groups.items()]
    for compaction in timed.records.compactions:
        if compaction.at > turn.ended_at and not compaction.inherited:
            row.compaction_after_s += compaction.duration_s or 0.0
    return row


def agent_rows(thread: Thread, idle_s: float, agents: Sequence[Thread]) -> list[TimeRow]:
    rows = []
    by_turn = records_by_turn(thread)
    for turn in thread.turns:
        if not turn.inherited:
            records = by_turn.get(turn.number) or Records()
            row = TimeRow(turn.at, _model(records), turn.number, max(turn.ended_at - turn.at, 0.0), thread.agent)
            away = time_away(turn, records, idle_s, agents)
            pending = "subagent" if away and waits_for_subagent(records) else ""
            row.silences = [Silence(start, end - start, pending, "") for start, end in away]
            row.launched = _launched(records)
            rows.append(row)
    return rows


def _model(records: Records) -> str:
    return records.requests[0].model if records.requests else ""


def _launched(records: Records) -> dict[str, str]:
    return {call.agent: call.subject for call in records.calls if call.background and call.agent}
