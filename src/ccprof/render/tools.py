"""The `tools` report as text."""

from ccprof import units
from ccprof.render.blocks import Block, Column, Headline, Table, key_column, key_text, left_out, period_text
from ccprof.reports.tools import ToolRow, ToolsReport

_NOUNS = {"server": "MCP call", "program": "shell command"}


def draw(report: ToolsReport) -> list[Block]:
    if not report.rows:
        return [Headline(headline(report))]
    columns = [
        key_column(report.by, report.period),
        *map(Column, ("calls", "errors", "time", "p50", "p90")),
        Column("max", optional=True),
        Column("results"),
    ]
    rows = [_cells(key_text(report.by, row.key).removeprefix("mcp__"), row) for row in report.rows]
    return [Headline(headline(report)), Table(columns, rows, _cells("total", report.totals)), *left_out(report)]


def headline(report: ToolsReport) -> str:
    totals = report.totals
    usual = _NOUNS.get(report.by, "tool call") if report.match is None else "shell command"
    noun = f"{report.tool} call" if report.tool else usual
    if not totals.calls:
        return f"No {noun}s match." if report.match is None else f"No {noun} contains {report.match!r}."
    calls, sessions = units.counted(totals.calls, noun), units.counted(report.sessions, "session")
    if report.match is not None:
        return f"{report.match!r} is in {calls}, in {sessions}, {period_text(report.period)}."
    took = "" if totals.total_s is None else f" took {units.seconds(totals.total_s)}"
    return f"{calls} in {sessions}{took}, {period_text(report.period)}."


def _cells(key: str, row: ToolRow) -> list[str]:
    times = map(units.seconds, (row.total_s, row.p50_s, row.p90_s, row.max_s))
    return [key, units.number(row.calls), units.number(row.errors), *times, units.size(row.result_bytes)]
