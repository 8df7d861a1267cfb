"""What to look at first: the latest week of activity, and whether latency has changed."""

from datetime import timedelta

from msgspec import Struct

from ccprof.reports.base import Period, Report
from ccprof.reports.compactions import CompactionsReport, compactions
from ccprof.reports.compare import compare
from ccprof.reports.comparison import CompareReport
from ccprof.reports.history import History
from ccprof.reports.latency import TURNS, LatencyReport, latency
from ccprof.reports.sessions import OUTLINES, SessionsReport, sessions
from ccprof.reports.time import TIME, TimeReport, time
from ccprof.reports.usage import UsageReport, usage
from ccprof.reports.waste import DIGESTS, WasteReport, waste

_WEEK = timedelta(days=6)  # before the latest day
_STILL_NEWS = timedelta(days=30)


class Figure(Struct):
    name: str
    value: float | None
    command: str  # that goes deeper


class OverviewReport(Report):
    period: Period
    since: str | None  # the `--since` that gives other commands the same period
    rows: list[Figure]
    compare: CompareReport  # a search of all history for a change in latency
    change_is_recent: bool
    sessions: SessionsReport
    latency: LatencyReport
    time: TimeReport
    usage: UsageReport
    compactions: CompactionsReport
    waste: WasteReport


def overview(history: History, *, limit: int = 3) -> OverviewReport:
    """The main reports on the last seven days with activity, or from `since` on. `limit` is for the findings."""
    searched = compare(history, explain=False)
    since = history.query.since or _start_of_latest_week(history)
    week = history.narrowed(since=since)
    week.prepare(TURNS, OUTLINES, TIME, *DIGESTS)
    used, listed = usage(week), sessions(week, sort="end", limit=1)
    changed = searched.verdict in ("slower", "faster")
    last, cutoff = listed.period.last, searched.cutoff
    report = OverviewReport(
        period=listed.period,
        since=since,
        rows=[],
        compare=searched,
        change_is_recent=changed and last is not None and cutoff is not None and last - cutoff < _STILL_NEWS,
        sessions=listed,
        latency=latency(week),
        time=time(week, limit=1),
        usage=used,
        compactions=compactions(week, limit=1),
        waste=waste(week, limit=limit),
        notes=history.library.take_welcome(),
        warnings=history.warnings(),
    )
    report.rows = _figures(report)
    return report


def _start_of_latest_week(history: History) -> str | None:
    turns = [turn.at for _, turn in history.rows(TURNS)]
    return (history.calendar.day(max(turns)) - _WEEK).isoformat() if turns else None


def _figures(report: OverviewReport) -> list[Figure]:
    ratio = report.compare.p50.ratio if report.compare.changes and report.compare.p50 else None
    return [
        Figure("sessions", report.sessions.sessions, "sessions"),
        Figure("first_reply_p50_s", report.latency.summary.p50_s, "latency"),
        Figure("first_reply_p90_s", report.latency.summary.p90_s, "latency"),
        Figure("latest_change_p50_ratio", ratio, "compare"),
        Figure("wall_s", report.time.totals.wall_s, "time"),
        Figure("cost_usd", report.usage.totals.cost_usd, "usage"),
        Figure("compactions", report.compactions.compactions, "compactions"),
        Figure("waste_usd", report.waste.cost_usd, "waste"),
    ]
