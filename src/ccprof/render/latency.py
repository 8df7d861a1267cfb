"""The `latency` report as text."""

from ccprof import units
from ccprof.render.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    Headline,
    Lines,
    Paragraph,
    Span,
    Suggestion,
    Table,
    bar,
    key_column,
    key_text,
    left_out,
    period_text,
)
from ccprof.reports.latency import Bin, LatencyReport, LatencyRow, SlowTurn

_CACHE: dict[bool | None, Cell] = {True: "hit", False: Span("miss", "orange"), None: units.UNKNOWN}


def draw(report: LatencyReport) -> list[Block]:
    if not report.summary.n:
        return [Headline(headline(report)), *(_slow(report) if report.slow else [])]
    turns = f"{units.counted(report.summary.n, 'turn')} in {units.counted(report.sessions, 'session')}"
    opening: list[Block] = [
        Headline(headline(report)),
        Paragraph(f"{turns}, {period_text(report.period)}.", "dim", tight=True),
    ]
    if report.slow_s is not None:
        return opening + _slow(report)
    columns = [
        key_column(report.by, report.period),
        *map(Column, ("n", "mean", "p50", "p90", "p99", "max", "turn p50")),
        Column("turn p90", optional=True),
    ]
    rows = [_cells(key_text(report.by, row.key), row) for row in report.rows]
    return [
        *opening,
        _histogram(report.histogram),
        Table(columns, rows, _cells("all", report.summary)),
        *left_out(report),
        Suggestion("The turns behind a figure:", "ccprof latency --slow 30", tight=True, keeps_filters=True),
    ]


def headline(report: LatencyReport) -> str:
    if not report.summary.n and report.left_out_idle:
        return f"No turn was answered within {report.idle_s:g} s."
    if not report.summary.n:
        return "No answered turns match."
    median, tail = units.seconds(report.summary.p50_s), units.seconds(report.summary.p90_s)
    return f"Half of first replies come within {median}, and 9 in 10 within {tail}."


def _cells(key: str, row: LatencyRow) -> list[str]:
    times = (row.mean_s, row.p50_s, row.p90_s, row.p99_s, row.max_s, row.turn_p50_s, row.turn_p90_s)
    return [key, units.number(row.n), *map(units.seconds, times)]


def _histogram(bins: list[Bin]) -> Lines:
    tallest = max(part.turns for part in bins)
    lines = []
    for part in bins:
        label = f"{part.from_s:g}+ s" if part.below_s is None else f"{part.from_s:g}-{part.below_s:g} s"
        lines.append(
            [
                Span(f"{label:>8} "),
                Span(bar(part.turns / tallest, 48), "blue"),
                Span(f" {part.turns:,}", "dim"),
            ]
        )
    return Lines(lines)


def _slow(report: LatencyReport) -> list[Block]:
    if not report.slow:
        return [Paragraph(f"No turn waited {report.slow_s:g} s or more.")]
    columns = [
        Column("turn", "left"),
        Column("day", "left", optional=True),
        *map(Column, ("wait", "prompt", "reply", "tools", "context")),
        Column("cache", "left"),
        Column("model", "left", cut="end"),
        Column("whole turn", optional=True),
        Column("project", "left", cut="start", optional=True),
    ]
    first = units.turn_name(report.slow[0].session, report.slow[0].turn)
    return [
        Heading(f"Turns that waited {report.slow_s:g} s or more (prompt and reply in characters)"),
        Table(columns, [_slow_cells(turn) for turn in report.slow]),
        *left_out(report, "turn"),
        Suggestion("Read one:", f"ccprof show {first}", tight=True),
    ]


def _slow_cells(turn: SlowTurn) -> list[Cell]:
    return [
        units.turn_name(turn.session, turn.turn),
        f"{turn.started_at:%m-%d}",
        units.seconds(turn.first_reply_s),
        units.tokens(turn.prompt_chars),
        units.tokens(turn.reply_chars),
        units.number(turn.tool_calls),
        units.tokens(turn.context_tokens),
        _CACHE[turn.cache_hit],
        units.model_name(turn.model),
        units.seconds(turn.turn_s),
        turn.project,
    ]
