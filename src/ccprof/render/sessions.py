"""The `sessions` report as text."""

from datetime import datetime, timedelta

from ccprof import units
from ccprof.render.blocks import (
    Block,
    Cell,
    Column,
    Headline,
    Span,
    Suggestion,
    Table,
    left_out,
    period_text,
)
from ccprof.render.usage import cost_text
from ccprof.reports.sessions import SessionRow, SessionsReport

_WIDEST_PROJECT = 10
_NEEDS_NO_YEAR = timedelta(days=300)


def draw(report: SessionsReport) -> list[Block]:
    if not report.rows:
        return [Headline(headline(report))]
    columns = [
        Column("session", "left"),
        Column("start", "left"),
        Column("project", "left", widest=_WIDEST_PROJECT),
        *map(Column, ("turns", "peak", "cmp", "cost")),
        Column("title", "left", cut="end"),
    ]
    command = f"ccprof show {units.short_id(report.rows[0].session)}"
    return [
        Headline(headline(report)),
        Table(columns, [_cells(row, report.period.last) for row in report.rows]),
        *left_out(report, "session"),
        Suggestion("peak: largest context; cmp: compactions. Read one:", command, tight=True),
    ]


def headline(report: SessionsReport) -> str:
    if not report.sessions:
        return "No sessions match."
    sessions, projects = units.counted(report.sessions, "session"), units.counted(report.projects, "project")
    return f"{sessions} in {projects}, {period_text(report.period)}."


def _cells(row: SessionRow, latest: datetime | None) -> list[Cell]:
    is_recent = latest is not None and latest - row.started_at < _NEEDS_NO_YEAR
    return [
        units.short_id(row.session),
        f"{row.started_at:%d %b}" if is_recent else f"{row.started_at:%Y-%m}",
        units.base_name(row.project),
        units.number(row.turns),
        units.tokens(row.peak_context_tokens),
        units.number(row.compactions),
        cost_text(row.cost_usd, row.unpriced_requests),
        row.title or Span(units.UNKNOWN if row.path else "(gone)", "dim"),
    ]
