"""The `compare` report as text."""

from ccprof import units
from ccprof.render.blocks import (
    LEVELS,
    Block,
    Cell,
    Column,
    Heading,
    Headline,
    Lines,
    Paragraph,
    Span,
    Style,
    Suggestion,
    Table,
    left_out,
)
from ccprof.render.compare_words import (
    amount,
    direction,
    extent_sentence,
    headline,
    interval_text,
    listed,
    ratio_text,
    side_name,
)
from ccprof.render.experiment import draw_experiment
from ccprof.reports.comparison import CompareReport, Ratio, SessionRow, Shift, Side, SideName

__all__ = ["FACTOR_TITLES", "draw", "headline", "shift_values"]

FACTOR_TITLES = {
    "version": "version",
    "model": "model",
    "effort": "effort",
    "speed": "fast mode",
    "project": "project mix",
    "skills": "skills loaded",
    "mcp_servers": "MCP servers loaded",
    "context": "context size",
    "prefix": "fixed prefix",
    "cache_misses": "cache misses",
    "thinking_share": "replies that think",
    "thinking": "thinking length",
    "generation_speed": "generation speed",
    "hooks": "hook time a turn",
    "retries": "retries a turn",
    "output": "output length",
    "requests": "requests a turn",
}
_MATCHED = {"speed": "fast mode"}
_ONSETS = {"skills": "skill", "mcp_servers": "MCP server"}
_STYLES: dict[str, Style] = {"before": "blue", "after": "orange"}
_CHART_ROWS = 2
_CHART_COLUMNS = 64
_WIDEST_BIN = 6
_WIDEST_LABEL = 12
_MOST_EARLIER_CHANGES = 3
_MOST_NAMES = 4


def draw(report: CompareReport) -> list[Block]:
    blocks: list[Block] = [Headline(headline(report))]
    if sentence := extent_sentence(report):
        blocks.append(Paragraph(sentence, tight=True))
    if report.before.n or report.after.n:
        if report.sides_by == "search" and report.verdict == "no_change_detected":
            blocks.append(Heading(f"Split where a change is likeliest, on {units.day(report.cutoff)}"))
        blocks += [_figures(report), *_dates(report)]
    if report.verdict != "too_few":
        blocks += [_chart(report), *_like_for_like(report), *_shifts(report)]
    blocks += _earlier_changes(report)
    if report.experiment:
        blocks += draw_experiment(report.experiment)
    if report.sessions:
        blocks += [_sessions(report), *left_out(report, "session")]
    return blocks + _next_steps(report)


def shift_values(shift: Shift) -> tuple[str, str]:
    return _shift_value(shift, shift.before, shift.share_before), _shift_value(shift, shift.after, shift.share_after)


def _shift_value(shift: Shift, value: str | float, share: float | None) -> str:
    if isinstance(value, str):
        name = units.model_name(value) if shift.factor == "model" else value
        return f"{name} ({units.percent(share)}{'' if shift.factor == 'project' else ' of turns'})"
    texts = {
        "tokens": f"{units.tokens(value)} tokens",
        "share": units.percent(value),
        "s": units.seconds(value),
        "tokens_per_s": f"{value:,.0f} tokens/s",
        "per_turn": f"{value:.2f}",
    }
    return texts.get(shift.unit, units.number(value))


def _figures(report: CompareReport) -> Table:
    def cells(side: Side) -> list[Cell]:
        figures = [amount(report.unit, value) for value in (side.mean, side.p50, side.p90, side.p99, side.max)]
        return [Span(side_name(side), _STYLES[side.side]), units.number(side.n), units.number(side.sessions), *figures]

    def interval(ratio: Ratio | None) -> Span:
        return Span(interval_text(ratio.low, ratio.high).replace(" to ", "-") if ratio else units.UNKNOWN, "dim")

    columns = [Column("", "left", cut="start"), *map(Column, ("n", "sessions", "mean", "p50", "p90", "p99", "max"))]
    if report.sides_by == "search" and report.cutoff is None:
        return Table(columns, [["all", *cells(report.before)[1:]]])
    rows = [cells(report.before), cells(report.after)]
    if report.p50 or report.p90:
        rows.append(
            ["ratio", "", "", "", Span(ratio_text(report.p50), "bold"), Span(ratio_text(report.p90), "bold"), "", ""]
        )
        rows.append([Span("95%", "dim"), "", "", "", interval(report.p50), interval(report.p90), "", ""])
    return Table(columns, rows)


def _dates(report: CompareReport) -> list[Block]:
    if report.cutoff is None or not report.before.n or not report.after.n:
        return []
    first, last = units.day(report.before.first), units.day(report.after.last)
    text = f"From {first} to {last}, split at {units.minute(report.cutoff)} {report.period.timezone}."
    return [Paragraph(text, "dim", tight=True)]


def _chart(report: CompareReport) -> Lines:
    """Each side's share of turns in every bin, on one scale, above an axis that both share."""
    width = min(_CHART_COLUMNS // len(report.histogram), _WIDEST_BIN)
    shares: dict[SideName, list[float]] = {
        "before": [part.before_share or 0 for part in report.histogram],
        "after": [part.after_share or 0 for part in report.histogram],
    }
    tallest = max(max(side) for side in shares.values())
    labels = {side.side: _label(side) for side in report.rows}
    margin = max(map(len, labels.values())) + 2
    lines: list[list[Cell]] = []
    for name, side in shares.items():
        heights = [max(round(share / tallest * 8 * _CHART_ROWS), 1) if share else 0 for share in side]
        for row in reversed(range(_CHART_ROWS)):
            marks = "".join(LEVELS[min(max(height - 8 * row, 0), 8)] * width for height in heights)
            lines.append([("" if row else labels[name]).ljust(margin), Span(marks, _STYLES[name])])
    axis = ""
    for position, part in enumerate(report.histogram):
        column = margin + position * width
        if position and column > len(axis) + 1:
            axis = axis.ljust(column) + _tick(report.unit, part.start)
    return Lines([*lines, [Span(axis, "dim")]])


def _label(side: Side) -> str:
    name = side_name(side)
    return name if len(name) <= _WIDEST_LABEL else f"…{name[1 - _WIDEST_LABEL :]}"


def _tick(unit: str, value: float) -> str:
    if unit == "tokens":
        return units.tokens(value).replace(".0", "")
    if unit == "usd":
        return f"${value:g}"
    return f"{value:g}s" if value < 600 else f"{value / 60:.0f}min" if value < 6000 else f"{value / 3600:.1f}h"


def _like_for_like(report: CompareReport) -> list[Block]:
    if not report.matched_on:
        return []
    same = [_MATCHED.get(factor, factor) for factor in report.matched_on if factor != "context"]
    alike = f"same {listed(same)}" + (", and similar context" if "context" in report.matched_on else "")
    like = report.like_for_like
    if like is None:
        return [Paragraph(f"Like for like: unknown. The sides have too few turns with the {alike}.")]
    size = f"{ratio_text(Ratio(like.ratio, like.low, like.high))} ({interval_text(like.low, like.high)})"
    used = f"{units.percent(like.coverage_before)} of turns before, {units.percent(like.coverage_after)} after"
    return [Paragraph(f"Like for like: {size} with the {alike} ({used}).")]


def _shifts(report: CompareReport) -> list[Block]:
    changed = report.verdict in ("slower", "faster")
    if not report.shifts:
        return [Paragraph("Nothing else that transcripts record differs clearly.", tight=True)] if changed else []
    title = "What else differs" + (" (suspects, not proof)" if changed else "")
    columns = [Column("", "left"), *(Column(_label(side), "left", cut="start") for side in report.rows)]
    rows = [[FACTOR_TITLES[shift.factor], *shift_values(shift)] for shift in report.shifts]
    blocks: list[Block] = [Heading(title), Table(columns, rows)]
    for shift in report.shifts:
        for verb, names in (("added", shift.added), ("removed", shift.removed)):
            if names:
                noun = "Skills" if shift.factor == "skills" else "MCP servers"
                blocks.append(Paragraph(f"{noun} {verb}: {_some(names)}.", tight=True))
    if report.began:
        names = [f"{_ONSETS.get(onset.factor, onset.factor)} {onset.name}" for onset in report.began]
        blocks.append(Paragraph(f"First seen at the cutoff: {_some(names)}.", "bold", tight=True))
    return blocks


def _some(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMES
    return listed([*names[:_MOST_NAMES], f"{rest} more"] if rest > 0 else names)


def _earlier_changes(report: CompareReport) -> list[Block]:
    earlier = report.changes[-2::-1]
    if not earlier:
        return []
    columns = [Column("since", "left"), Column("", "left"), Column("", "left"), *map(Column, ("from", "to", "ratio"))]
    rows = [
        [
            units.day(change.cutoff),
            direction(report.unit, change.verdict),
            change.decided_by,
            amount(report.unit, change.before),
            amount(report.unit, change.after),
            ratio_text(change.ratio),
        ]
        for change in earlier[:_MOST_EARLIER_CHANGES]
    ]
    blocks: list[Block] = [Heading("Earlier changes"), Table(columns, rows)]
    if len(earlier) > len(rows):
        blocks.append(Paragraph(f"{len(earlier) - len(rows)} more; --json lists all.", "dim", tight=True))
    return blocks


def _sessions(report: CompareReport) -> Table:
    def cells(row: SessionRow) -> list[Cell]:
        return [
            units.short_id(row.session),
            Span(row.side, _STYLES[row.side]),
            units.minute(row.started_at),
            units.number(row.n),
            *(amount(report.unit, value) for value in (row.p50, row.p90, row.max)),
            row.version,
            units.model_name(row.model),
            row.project,
        ]

    columns = [
        *(Column(title, "left") for title in ("session", "side", "started")),
        *map(Column, ("n", "p50", "p90", "max")),
        Column("version", "left", optional=True),
        Column("model", "left", cut="end", optional=True),
        Column("project", "left", cut="start", optional=True),
    ]
    return Table(columns, [cells(row) for row in report.sessions])


def _next_steps(report: CompareReport) -> list[Block]:
    steps: list[Paragraph | Suggestion] = []
    if report.verdict == "too_few" and report.before.name and not (report.before.n and report.after.n):
        command = f"ccprof latency --by {report.sides_by}"
        steps.append(Suggestion(f"The {report.sides_by}s that there are:", command, keeps_filters=True))
    if report.verdict == "slower" and report.metric == "first-reply" and report.cutoff and report.before.p90:
        command = f"ccprof latency --slow {report.before.p90:.0f} --since {report.cutoff:%Y-%m-%d}"
        steps.append(Suggestion("The slow turns:", command, keeps_filters=True))
    if report.sides_by == "search" and report.verdict != "too_few":
        steps.append(Paragraph("A search can miss a very recent change; test one with --cutoff 7d.", "dim"))
    for step in steps[1:]:
        step.tight = True
    return list(steps)
