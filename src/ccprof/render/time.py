"""The `time` report as text."""

from ccprof import units
from ccprof.render.blocks import (
    Block,
    Cell,
    Column,
    Headline,
    Lines,
    Paragraph,
    Span,
    Suggestion,
    Table,
    bar,
    period_text,
)
from ccprof.render.waterfall import MARKS, PART_NAMES, SHORTEST_SHOWN_S, step_name, waterfalls
from ccprof.reports.time import BucketRow, PartRow, TimeReport
from ccprof.reports.time_runs import RunRow
from ccprof.reports.timeline import SessionTimeReport

_GOES_TO = {
    "model": "the model",
    "tools": "tools",
    "hooks": "hooks",
    "retries": "retries",
    "compaction": "compaction",
    "user": "waiting for you",
    "other": "what no record explains",
}
_WORTH_A_LINE = 0.005


def draw(report: TimeReport, most_steps: int = 0) -> list[Block]:
    if not report.totals.wall_s and not report.totals.away_s:
        return [Headline(headline(report)), *_away(report)]
    turns = units.counted(report.turn_count, "turn")
    if isinstance(report, SessionTimeReport):
        scope = f"{turns} of session {units.short_id(report.session)}"
        pictures = waterfalls(report, most_steps)
    else:
        scope = f"{turns} in {units.counted(report.session_count, 'session')}"
        pictures = []
    blocks: list[Block] = [
        Headline(headline(report)),
        Paragraph(f"{scope}, {period_text(report.period)}.", "dim", tight=True),
        *_buckets(report),
        *_away(report),
        *pictures,
        *_runs(report),
    ]
    if report.turn_count > 1:
        longest = report.turns[0]
        command = f"ccprof time {units.turn_name(longest.session, longest.turn)}"
        blocks.append(Suggestion(f"The longest turn took {units.seconds(longest.wall_s)}:", command))
    return blocks


def headline(report: TimeReport) -> str:
    if not report.buckets:
        return "No turn took any time that a record shows." if report.turn_count else "No turns match."
    return shares_text(report.totals.wall_s, report.buckets[:2])


def shares_text(wall_s: float, buckets: list[BucketRow]) -> str:
    first, *others = buckets
    text = f"Of {units.seconds(wall_s)} in turns, {units.percent(first.share)} went to {_GOES_TO[first.bucket]}"
    return text + "".join(f" and {units.percent(row.share)} to {_GOES_TO[row.bucket]}" for row in others) + "."


def _buckets(report: TimeReport) -> list[Block]:
    lines: list[list[Cell]] = []
    for whole in report.buckets:
        if whole.seconds < SHORTEST_SHOWN_S:
            continue
        bucket = whole.bucket
        parts = [row for row in report.rows if row.bucket == bucket]
        lines.append([_figures(bucket, whole.seconds, whole.share), Span(bar(whole.share, 36), MARKS[bucket].style)])
        if len(parts) > 1 or PART_NAMES[parts[0].part] not in bucket:
            lines += [[_part(row)] for row in parts if row.share >= _WORTH_A_LINE]
    return [Lines(lines)] if lines else []


def _part(row: PartRow) -> Span:
    return Span(_figures(f"  {PART_NAMES[row.part]}", row.seconds, row.share), "dim")


def _figures(name: str, seconds: float, share: float) -> str:
    return f"{name:<26}{units.seconds(seconds):>9} {units.percent(share):>4}  "


def _away(report: TimeReport) -> list[Block]:
    if not report.away:
        return []
    longest = report.away[0]
    silences = units.counted(report.silence_count, "silence")
    place = f"{units.turn_name(longest.session, longest.turn)} ({step_name(longest.pending, longest.label)})"
    text = f"Left out as time away: {units.seconds(report.totals.away_s)} in {silences} of over {report.idle_s:g} s"
    return [Paragraph(f"{text} (--idle). The longest, {units.seconds(longest.seconds)}, is in {place}.")]


def _runs(report: TimeReport) -> list[Block]:
    """One table with a section for each kind, so that the figures line up."""
    sections = {
        "Tools": report.tools,
        "Shell commands": report.commands,
        "MCP servers": report.mcp_servers,
        "Subagents": report.subagents,
        "Background agents": report.background_agents,
        "Hooks": report.hooks,
        "Waits for you": report.waits,
    }
    columns = [
        Column("runs (may overlap)", "left", cut="end"),
        *map(Column, ("n", "total", "p50", "p90", "max")),
        Column("longest in", "left", optional=True),
    ]
    rows: list[list[Cell]] = []
    for title, runs in sections.items():
        if runs:
            rows.append([Span(title, "bold"), *[""] * (len(columns) - 1)])
            rows += map(_run_cells, runs)
    return [Table(columns, rows)] if rows else []


def _run_cells(row: RunRow) -> list[Cell]:
    times = map(units.seconds, (row.total_s, row.p50_s, row.p90_s, row.max_s))
    return [f"  {row.key}", units.number(row.n), *times, Span(units.turn_name(row.session, row.turn), "dim")]
