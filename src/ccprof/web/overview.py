"""The overview's four panels. Each holds only numbers, fixed words and what its audience admits."""

from bisect import bisect_right
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from msgspec import Struct

from ccprof import units
from ccprof.render import compare_words
from ccprof.render import latency as latency_text
from ccprof.render import time as time_text
from ccprof.render import usage as usage_text
from ccprof.render import waste as waste_text
from ccprof.render.blocks import period_text
from ccprof.reports.compare import compare
from ccprof.reports.comparison import FoundChange
from ccprof.reports.first_seen import first_seen
from ccprof.reports.history import History
from ccprof.reports.latency import LatencyRow, latency
from ccprof.reports.time import time
from ccprof.reports.usage import usage
from ccprof.reports.waste import Finding, waste
from ccprof.web import charts, words
from ccprof.web.audience import Audience
from ccprof.web.charts import BarRow, Chart, Mark

Context = dict[str, Any]
_MOST_DAYS = 70  # beyond that, a column is a week
_MOST_ROWS = 5


class FindingRow(Struct):
    kind: str
    what: str
    where: str
    tokens: int
    cost_usd: float | None
    advice: str
    link: str | None


class _Columns:
    """The days or weeks that have something, side by side, so that a month's holiday takes no room."""

    def __init__(self, by: str, keys: list[str], audience: Audience) -> None:
        self._by, self._audience = by, audience
        self._days = [date.fromisoformat(key) for key in keys]

    def column(self, index: int, tops: list[float], figures: str, page: str, **parameters: str) -> charts.Column:
        first = self._days[index]
        last = first + timedelta(6 if self._by == "week" else 0)
        name = f"{'Week of ' if self._by == 'week' else ''}{first.day} {first:%b %Y}"
        link = self._audience.link(page, since=first, until=last, **parameters)
        return charts.column(index, len(self._days), tops, f"{name}\n{figures}", link)

    def edge_of(self, day: date) -> float:
        return charts.edge(max(bisect_right(self._days, day) - 1, 0), len(self._days))

    def ticks(self, gap: float) -> list[Mark]:
        with_year = (self._days[-1] - self._days[0]).days > 300
        labels = [f"{day.day} {day:%b}" + (f" ’{day:%y}" if with_year else "") for day in self._days]
        return charts.spaced((Mark(charts.edge(i + 0.5, len(labels)), label) for i, label in enumerate(labels)), gap)


def _grain(history: History) -> str:
    days = {source.first_at // 86_400 for source in history.sources if source.first_at}
    return "week" if len(days) > _MOST_DAYS else "day"


def latency_panel(history: History, audience: Audience) -> Context:
    by = _grain(history)
    report = latency(history, by=by)
    if not report.rows:
        return {"chart": None}
    search = compare(history)  # explained, or a move to another model would read as a slowdown
    columns = _Columns(by, [row.key for row in report.rows], audience)
    scale = charts.seconds_scale([value or 0 for row in report.rows for value in (row.p50_s, row.p90_s)])
    chart = Chart([], scale.levels, columns.ticks(9))
    for index, row in enumerate(report.rows):
        tops = [scale.top_of(row.p50_s or 0), scale.top_of(row.p90_s or 0)]
        chart.columns.append(columns.column(index, tops, _latency_figures(row), "turns"))
    chart.versions = _version_marks(history, audience, columns)
    changes = (_change_mark(change, audience, columns) for change in search.changes)
    chart.changes = charts.spaced(changes, 10)
    turns, sessions = units.counted(report.summary.n, "turn"), units.counted(report.sessions, "session")
    return {
        "chart": chart,
        "by": by,
        "verdict": search.verdict,
        "verdict_text": compare_words.headline(search),
        "headline": latency_text.headline(report),
        "scope": f"{turns} in {sessions}, {period_text(report.period)}",
        "notes": report.notes,
    }


def _latency_figures(row: LatencyRow) -> str:
    return f"Median {units.seconds(row.p50_s)}, p90 {units.seconds(row.p90_s)}\n{units.counted(row.n, 'turn')}"


def _version_marks(history: History, audience: Audience, columns: _Columns) -> list[Mark]:
    """One for each column in which a version was first used."""
    marks: dict[float, Mark] = {}
    for seen in first_seen(history, "version"):
        name, position = audience.name("version", seen.name), columns.edge_of(seen.at.date())
        link = audience.link("compare", by="cutoff", cutoff=f"{seen.at:%Y-%m-%d %H:%M}")
        mark = marks.setdefault(position, Mark(position, name, link, f"First used on {units.day(seen.at)}"))
        mark.tip += f"\n{name}: {units.counted(seen.turns, 'turn')}"
    return charts.spaced(marks.values(), 6)


def _change_mark(change: FoundChange, audience: Audience, columns: _Columns) -> Mark:
    label = f"{'▲' if change.verdict == 'slower' else '▼'} {change.verdict}, {compare_words.ratio_text(change.ratio)}"
    figures = f"{change.decided_by} from {units.seconds(change.before)} to {units.seconds(change.after)}"
    times = {name: getattr(change, name).isoformat(timespec="seconds") for name in ("cutoff", "since", "until")}
    link = audience.link("compare", by="cutoff", **times)
    return Mark(
        columns.edge_of(change.cutoff.date()), label, link, f"{units.day(change.cutoff)}\n{figures}", change.verdict
    )


def time_panel(history: History, audience: Audience) -> Context:
    report = time(history, limit=_MOST_ROWS)
    buckets = [
        BarRow(
            words.BUCKETS[row.bucket],
            row.share,
            [units.seconds(row.seconds), units.percent(row.share)],
            audience.link("turns", by=row.bucket),
            row.bucket,
        )
        for row in report.buckets
        if row.seconds >= 1
    ]
    most = max((row.total_s for row in report.tools), default=0) or 1
    tools = [
        BarRow(
            audience.name("tool", row.key),
            row.total_s / most,
            [units.seconds(row.total_s), f"{row.n:,}×"],
            audience.turn(row.session, row.turn),
            "tools",
        )
        for row in report.tools
    ]
    return {"headline": time_text.headline(report), "buckets": buckets, "tools": tools}


def cost_panel(history: History, audience: Audience) -> Context:
    by = _grain(history)
    report = usage(history, by=by)
    if not report.rows:
        return {"headline": "No requests match.", "chart": None}
    columns = _Columns(by, [row.key for row in report.rows], audience)
    scale = charts.linear_scale(max(row.cost_usd or 0 for row in report.rows), lambda dollars: f"${dollars:,g}")
    chart = Chart([], scale.levels, columns.ticks(19))
    for index, row in enumerate(report.rows):
        figures = (
            f"{usage_text.cost_text(row.cost_usd, row.unpriced_requests)}, {units.counted(row.requests, 'request')}"
        )
        chart.columns.append(columns.column(index, [scale.top_of(row.cost_usd or 0)], figures, "sessions", sort="cost"))
    models = [
        BarRow(
            audience.name("model", row.key),
            row.share or 0,
            [usage_text.cost_text(row.cost_usd, row.unpriced_requests), units.percent(row.share)],
            audience.link("sessions", model=row.key, sort="cost"),
        )
        for row in usage(history, by="model", limit=_MOST_ROWS).rows
    ]
    return {"headline": usage_text.headline(report), "chart": chart, "models": models, "as_of": report.prices_as_of}


def findings_panel(history: History, audience: Audience) -> Context:
    report = waste(history, limit=_MOST_ROWS)
    rows = [finding_row(finding, audience) for finding in report.findings]
    return {"headline": waste_text.headline(report), "findings": rows}


def finding_row(finding: Finding, audience: Audience) -> FindingRow:
    row = FindingRow(
        kind=words.FINDINGS[finding.kind],
        what="",
        where=units.day(finding.at),
        tokens=finding.tokens,
        cost_usd=finding.cost_usd,
        advice=finding.advice,
        link=audience.turn(finding.session, finding.turn),
    )
    if audience.sees_names:
        if finding.subject_kind != "project":
            row.where = f"{units.base_name(finding.project)} · {row.where}"
        # A command's arguments are for the user's own screen, even where names may be shared.
        is_private = finding.subject_kind not in (None, "file", "project") or finding.kind == "polling"
        row.what = "" if is_private and not audience.is_live else waste_text.finding_text(finding)
    return row


PANELS: dict[str, Callable[[History, Audience], Context]] = {
    "time": time_panel,
    "cost": cost_panel,
    "findings": findings_panel,
}
