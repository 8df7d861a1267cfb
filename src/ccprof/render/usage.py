"""The `usage` report as text."""

from ccprof import units
from ccprof.render.blocks import (
    Block,
    Column,
    Headline,
    Paragraph,
    Table,
    key_column,
    key_text,
    left_out,
    period_text,
)
from ccprof.reports.usage import UsageReport, UsageRow


def draw(report: UsageReport) -> list[Block]:
    totals = report.totals
    if not report.rows:
        return [Headline(headline(report))]
    columns = [
        key_column(report.by, report.period),
        *map(Column, ("requests", "input", "output", "read", "write")),
        Column("hit", optional=True),
        Column("cost"),
        Column("share", optional=True),
    ]
    rows = [_cells(key_text(report.by, row.key), row) for row in report.rows]
    blocks: list[Block] = [
        Headline(headline(report)),
        Table(columns, rows, _cells("total", totals)),
        *left_out(report),
        Paragraph(
            "Read and write are of the prompt cache; hit is the share of input read from it.",
            "dim",
            tight=True,
        ),
    ]
    if totals.advisor_calls:
        calls = units.counted(totals.advisor_calls, "advisor call")
        if totals.advisor_cost_usd is None:
            blocks.append(Paragraph(f"The cost leaves out {calls} with no known price."))
        else:
            blocks.append(Paragraph(f"Of the total, {calls} cost {units.dollars(totals.advisor_cost_usd)}."))
    return blocks


def headline(report: UsageReport) -> str:
    totals = report.totals
    if not report.rows:
        return "No requests match."
    count, noun = totals.requests, "request"
    if not count and totals.advisor_calls:  # a model that only ever advised
        count, noun = totals.advisor_calls, "advisor call"
    requests = f"{units.counted(count, noun)} {period_text(report.period)}"
    if totals.cost_usd is None:
        return f"{requests}, none with a known price."
    at_least = "at least " if totals.unpriced_requests else ""
    return f"{requests} would cost {at_least}{units.dollars(totals.cost_usd)} at list price."


def cost_text(cost: float | None, unpriced_requests: int) -> str:
    """A plus marks a cost that leaves out unpriced requests."""
    return "unpriced" if cost is None else units.dollars(cost) + ("+" if unpriced_requests else "")


def _cells(key: str, row: UsageRow) -> list[str]:
    counts = (row.input_tokens, row.output_tokens, row.cache_read_tokens, row.cache_write_tokens)
    return [
        key,
        units.number(row.requests),
        *map(units.tokens, counts),
        units.percent(row.cache_hit_rate),
        cost_text(row.cost_usd, row.unpriced_requests),
        units.percent(row.share),
    ]
