"""How long until Claude answers."""

from datetime import datetime

from msgspec import Struct

from ccprof import units
from ccprof.analysis.distribution import histogram, summarise
from ccprof.analysis.turns import TurnRow, turn_rows
from ccprof.model import IDLE_S
from ccprof.reports.base import Period, Report, limited
from ccprof.reports.grouping import COMMON_GROUPINGS, arranged, check_choice, grouped, key_function
from ccprof.reports.history import History
from ccprof.store.digest import Digest
from ccprof.store.sources import Source

TURNS = Digest("turns", 1, TurnRow, turn_rows)
GROUPINGS = (*COMMON_GROUPINGS, "effort", "speed")
_EDGES_S = (2, 4, 8, 15, 30, 60, 120)


class LatencyRow(Struct):
    """Figures of the first reply, and of the same turns' whole length."""

    key: str
    n: int
    mean_s: float | None
    p50_s: float | None
    p90_s: float | None
    p99_s: float | None
    max_s: float | None
    turn_p50_s: float | None
    turn_p90_s: float | None


class Bin(Struct):
    from_s: float
    below_s: float | None
    turns: int


class SlowTurn(Struct):
    session: str
    turn: int
    started_at: datetime
    first_reply_s: float
    turn_s: float
    prompt_chars: int
    reply_chars: int
    tool_calls: int
    context_tokens: int | None
    model: str
    cache_hit: bool | None
    version: str
    project: str
    path: str
    line: int


class LatencyReport(Report):
    period: Period
    by: str
    summary: LatencyRow
    sessions: int
    histogram: list[Bin]
    rows: list[LatencyRow]
    idle_s: float
    left_out_idle: int
    left_out_unanswered: int
    left_out_untimed: int
    slow_s: float | None
    slow: list[SlowTurn]

    def main_table(self) -> str:
        return "rows" if self.slow_s is None else "slow"


def latency(
    history: History, *, by: str = "day", idle: float = IDLE_S, slow: float | None = None, limit: int = 0
) -> LatencyReport:
    """Percentiles of the first reply. With `slow`, also the turns that waited at least that many seconds."""
    check_choice("--by", by, GROUPINGS)
    turns = history.rows(TURNS)
    timed = [(source, turn) for source, turn in turns if turn.first_reply_s is not None]
    counted = [(source, turn) for source, turn in timed if _wait(turn) <= idle]
    key_of = _speed if by == "speed" else key_function(by, history.calendar)
    rows = [_row(key, group) for key, group in grouped(counted, key_of).items()]
    slowest = [] if slow is None else [(source, turn) for source, turn in timed if _wait(turn) >= slow]
    slowest.sort(key=lambda pair: (-_wait(pair[1]), pair[1].at))
    shown_rows = arranged(rows, by, limit if slow is None else 0, size=lambda row: row.n)
    shown_slow = limited(slowest, limit)
    unanswered = sum(not turn.answered for _, turn in turns)
    counts = histogram((_wait(turn) for _, turn in counted), _EDGES_S)
    report = LatencyReport(
        period=history.period(turn.at for _, turn in counted),
        by=by,
        summary=_row("all", [turn for _, turn in counted]),
        sessions=len({source.session for source, _ in counted}),
        histogram=list(map(Bin, (0, *_EDGES_S), (*_EDGES_S, None), counts)),
        rows=shown_rows,
        idle_s=idle,
        left_out_idle=len(timed) - len(counted),
        left_out_unanswered=unanswered,
        left_out_untimed=len(turns) - len(timed) - unanswered,
        slow_s=slow,
        slow=[_slow_turn(history, source, turn) for source, turn in shown_slow],
        rows_left_out=len(rows) - len(shown_rows) + len(slowest) - len(shown_slow),
        warnings=history.warnings(),
    )
    report.notes = _notes(report)
    return report


def _wait(turn: TurnRow) -> float:
    return turn.first_reply_s or 0.0


def _speed(source: Source, turn: TurnRow) -> str:
    return "fast" if turn.fast else "standard"


def _row(key: str, turns: list[TurnRow]) -> LatencyRow:
    waits, lengths = summarise(map(_wait, turns)), summarise(turn.length_s for turn in turns)
    return LatencyRow(key, waits.n, waits.mean, waits.p50, waits.p90, waits.p99, waits.max, lengths.p50, lengths.p90)


def _slow_turn(history: History, source: Source, turn: TurnRow) -> SlowTurn:
    return SlowTurn(
        session=source.session,
        turn=turn.number,
        started_at=history.calendar.moment(turn.at),
        first_reply_s=_wait(turn),
        turn_s=turn.length_s,
        prompt_chars=turn.prompt_chars,
        reply_chars=turn.reply_chars,
        tool_calls=turn.tool_calls,
        context_tokens=turn.context or None,
        model=turn.model,
        cache_hit=turn.cache_hit,
        version=turn.version,
        project=source.project,
        path=source.path,
        line=turn.line,
    )


def _notes(report: LatencyReport) -> list[str]:
    notes = ["First reply runs from the prompt to the end of the reply's first block, so it includes thinking."]
    left_out = {
        f"that waited over {report.idle_s:g} s (--idle)": report.left_out_idle,
        "with no reply": report.left_out_unanswered,
        "with impossible timestamps": report.left_out_untimed,
    }
    parts = [f"{units.counted(count, 'turn')} {reason}" for reason, count in left_out.items() if count]
    return [*notes, f"Left out of the figures: {', '.join(parts)}."] if parts else notes
