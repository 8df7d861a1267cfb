"""The `waste` report as text."""

from ccprof import units
from ccprof.render.blocks import Block, Cell, Column, Heading, Headline, Paragraph, Span, Table, bar, period_text
from ccprof.render.subjects import short_subject
from ccprof.reports.waste import Finding, WasteReport

_KINDS = {
    "spike": "single large steps",
    "compaction": "compactions",
    "cache_rewrite": "context written to the cache again",
    "polling": "polling",
    "large_result": "large tool results",
    "agent_report": "long subagent reports",
    "reread": "files read again",
    "prefix": "a heavy prefix",
}
_MOST_SOURCES = 8


def draw(report: WasteReport) -> list[Block]:
    if report.period.first is None and not report.findings:
        return [Headline("No requests match.")]
    used = f"Out of {units.dollars(report.usage_cost_usd)} of usage {period_text(report.period)}"
    if report.unrecorded_cost_usd:
        used += f", and an estimated {units.dollars(report.unrecorded_cost_usd)} for unrecorded compaction summaries"
    blocks: list[Block] = [Headline(headline(report)), Paragraph(f"{used}.", "dim", tight=True)]
    if report.findings:
        blocks += [_summary(report), *_findings(report)]
    return blocks + _beside(report)


def headline(report: WasteReport) -> str:
    if not report.kinds:
        return "No waste was found."
    top = _KINDS[report.kinds[0].kind]
    if report.cost_usd is None:
        return f"{units.counted(report.finding_count, 'finding')}, none with a known price."
    amount = f"Up to {units.dollars(report.cost_usd)} ({units.percent(report.share)} of the cost)"
    return f"{amount} went on {top}." if len(report.kinds) == 1 else f"{amount} leaked; the largest part on {top}."


def finding_text(finding: Finding) -> str:
    """The thing itself, on one line."""
    subject = short_subject(finding.subject, finding.subject_kind)
    return ", ".join(filter(None, (subject, "in a subagent" if finding.agent else "", finding.detail)))


def _summary(report: WasteReport) -> Table:
    most = report.kinds[0].cost_usd
    rows: list[list[Cell]] = [
        [
            row.kind,
            units.number(row.findings),
            units.tokens(row.tokens),
            units.dollars(row.cost_usd),
            Span(bar((row.cost_usd or 0) / most, 30) if most else "", "blue"),
        ]
        for row in report.kinds
    ]
    return Table([Column("kind", "left"), *map(Column, ("findings", "tokens", "cost")), Column("", "left")], rows)


def _findings(report: WasteReport) -> list[Block]:
    remedies = {text: number for number, text in enumerate(dict.fromkeys(row.advice for row in report.findings), 1)}
    columns = [
        Column("cost"),
        Column("kind", "left"),
        Column("turn", "left"),
        Column("tokens"),
        Column("what", "left", cut="end"),
        Column("do"),
    ]
    rows = [
        [
            units.dollars(row.cost_usd),
            row.kind,
            units.turn_name(row.session, row.turn),
            units.tokens(row.tokens),
            finding_text(row),
            str(remedies[row.advice]),
        ]
        for row in report.findings
    ]
    blocks: list[Block] = [Table(columns, rows)]
    if report.rows_left_out:
        more = f"{units.counted(report.rows_left_out, 'more finding')}; --limit 0 shows all, and --kind one kind."
        blocks.append(Paragraph(more, "dim", tight=True))
    blocks.append(Heading("What to do"))
    for text, number in remedies.items():
        blocks.append(Paragraph(text, bullet=f"{number}. ", tight=True, is_hint=True))
    return blocks


def _beside(report: WasteReport) -> list[Block]:
    blocks: list[Block] = []
    if report.growth:
        shares = (f"{row.subject or row.kind} {units.percent(row.share)}" for row in report.growth[:_MOST_SOURCES])
        blocks.append(Paragraph(f"What makes context grow: {', '.join(shares)}."))
    if report.advisor.calls:
        advisor = report.advisor
        cost = f"{units.dollars(advisor.cost_usd)} ({units.percent(advisor.share)} of the cost)"
        calls = units.counted(advisor.calls, "call")
        blocks.append(Paragraph(f"The advisor took {cost} in {calls}; that is not counted above.", tight=True))
    return blocks
