"""Each turn of a thread as spans that do not overlap, with the overlapping runs beside them."""

from collections.abc import Sequence

from msgspec import Struct

from ccprof.analysis.timing.claims import AWAY, Claims
from ccprof.analysis.timing.silences import signs_of_work, silences
from ccprof.analysis.timing.spans import Interval, Records, Run, Span, flatten, overlap, records_by_turn
from ccprof.model import IDLE_S, Thread, Turn


class TimedTurn(Struct, gc=False):
    turn: Turn
    records: Records
    spans: list[Span]  # from the turn's start to its end, in order and without gaps
    runs: list[Run]


def timed_turns(thread: Thread, idle_s: float = IDLE_S, agents: Sequence[Thread] = ()) -> list[TimedTurn]:
    """The thread's own turns. `agents` are the session's subagents, whose records show that work went on."""
    records = records_by_turn(thread)
    own = (turn for turn in thread.turns if not turn.inherited)
    return [timed_turn(turn, records.get(turn.number) or Records(), idle_s, agents) for turn in own]


def timed_turn(turn: Turn, records: Records, idle_s: float, agents: Sequence[Thread]) -> TimedTurn:
    claims = Claims(turn, records)
    away = time_away(turn, records, idle_s, agents)
    if away:
        claims.spans += [_away(claims.spans, start, end) for start, end in away]
        for run in claims.runs:
            run.away_s = overlap(run.start, run.end, away)
    return TimedTurn(turn, records, flatten(claims.spans, turn.at, turn.ended_at), claims.runs)


def time_away(turn: Turn, records: Records, idle_s: float, agents: Sequence[Thread]) -> list[Interval]:
    if turn.ended_at - turn.at <= idle_s:
        return []
    return silences(turn.at, turn.ended_at, signs_of_work(records, agents), idle_s)


def _away(claims: list[Span], start: float, end: float) -> Span:
    """A silence, named after what would have had most of it."""
    during = [claim for claim in claims if claim.start < end and claim.end > start]
    longest = max(flatten(during, start, end), key=lambda span: span.end - span.start)
    return Span(start, end, "away", longest.label, AWAY, longest.part)
