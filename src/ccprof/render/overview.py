"""The overview as text."""

from ccprof import units
from ccprof.render import compactions, compare, time, waste
from ccprof.render.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    Headline,
    Paragraph,
    Span,
    Suggestion,
    Table,
    period_text,
    quoted,
)
from ccprof.render.usage import cost_text
from ccprof.reports.overview import OverviewReport

_NO_CHANGE = {
    "no_change_detected": "No change in latency was detected.",
    "too_few": "Too few sessions to tell yet.",
}


def draw(report: OverviewReport) -> list[Block]:
    if not report.sessions.sessions:
        return [Headline("No sessions match.")]
    blocks: list[Block] = [Headline(headline(report))]
    if report.change_is_recent:
        why = Suggestion("Why:", "ccprof compare", "cyan", tight=True, keeps_filters=True)
        blocks += [why, Heading(_activity(report))]
    for topic, text, command in _topics(report):
        blocks.append(Paragraph(text, bullet=f"{topic:13}", tight=topic != "Latency", aside=f"ccprof {command}"))
    blocks += _findings(report)
    if report.since:
        blocks.append(Suggestion("For the same period, add", f"--since {quoted(report.since)}", keeps_filters=True))
    return [*blocks, Paragraph("All commands: ccprof --help", "dim", tight=bool(report.since))]


def headline(report: OverviewReport) -> str:
    return compare.headline(report.compare) if report.change_is_recent else _activity(report)


def _activity(report: OverviewReport) -> str:
    sessions = units.counted(report.sessions.sessions, "session")
    projects = units.counted(report.sessions.projects, "project")
    return f"{sessions} in {projects}, {period_text(report.period)}."


def _topics(report: OverviewReport) -> list[tuple[str, str, str]]:
    waits, used, newest = report.latency.summary, report.usage.totals, report.sessions.rows[0]
    first_reply = f"First reply: median {units.seconds(waits.p50_s)}, p90 {units.seconds(waits.p90_s)}."
    cost = cost_text(used.cost_usd, used.unpriced_requests)
    topics = [("Latency", first_reply if waits.n else "No answered turns.", "latency")]
    if not report.change_is_recent:
        since = f"{report.compare.verdict.capitalize()} since {units.day(report.compare.cutoff)}."
        topics.append(("Change", _NO_CHANGE.get(report.compare.verdict, since), "compare"))
    return [
        *topics,
        ("Time", time.headline(report.time), "time"),
        ("Usage", f"{units.counted(used.requests, 'request')}, {cost} at list price.", "usage"),
        ("Compactions", compactions.headline(report.compactions), "compactions"),
        ("Waste", waste.headline(report.waste), "waste"),
        ("Latest", f"{units.short_id(newest.session)} {(newest.title or '')[:36]}", "files"),
    ]


def _findings(report: OverviewReport) -> list[Block]:
    columns = [Column("cost"), Column("top findings", "left"), Column("turn", "left"), Column("", "left", cut="end")]
    rows: list[list[Cell]] = [
        [
            Span(units.dollars(finding.cost_usd), "orange"),
            finding.kind,
            units.turn_name(finding.session, finding.turn),
            waste.finding_text(finding),
        ]
        for finding in report.waste.findings
    ]
    return [Table(columns, rows)] if rows else []
