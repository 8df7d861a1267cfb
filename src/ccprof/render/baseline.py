"""The `baseline` reports as text."""

from ccprof import units
from ccprof.render.blocks import Block, Column, Headline, Paragraph, Suggestion, Table, left_out, quoted
from ccprof.render.compare_words import amount
from ccprof.render.experiment import commit_text
from ccprof.reports.baseline import BaselineReport, BaselineRow

_METRICS = {"first-reply": "first reply", "turn": "whole turn", "cost": "cost per turn", "context": "context at start"}


def draw(report: BaselineReport) -> list[Block]:
    opening: list[Block] = [Headline(headline(report))]
    if report.action == "saved":
        return opening + _saved(report.rows[0])
    if not report.rows:
        first = Suggestion("Save one:", "ccprof baseline NAME", tight=True, keeps_filters=True)
        return opening if report.action == "removed" else [*opening, first]
    columns = [
        Column("name", "left"),
        Column("saved", "left"),
        Column("first reply"),
        Column("commit", "left"),
        Column("folder", "left", cut="start"),
        Column("version", "left", optional=True),
    ]
    return [*opening, Table(columns, [_cells(row) for row in report.rows]), *left_out(report, "baseline")]


def headline(report: BaselineReport) -> str:
    if report.action == "saved":
        return f"Saved the baseline {report.name} at {units.minute(report.rows[0].saved_at)}."
    if report.action == "removed":
        return f"Removed the baseline {report.name}."
    count = len(report.rows) + report.rows_left_out
    return f"{units.counted(count, 'baseline')}." if count else "No baselines yet."


def _cells(row: BaselineRow) -> list[str]:
    median = row.figures[0].p50 if row.figures else None
    commit = commit_text(row.commit, row.dirty)
    return [
        row.name,
        units.minute(row.saved_at),
        units.seconds(median),
        commit,
        row.folder,
        row.version or units.UNKNOWN,
    ]


def _saved(row: BaselineRow) -> list[Block]:
    figures = [
        [
            _METRICS[each.metric],
            units.number(each.n),
            units.number(each.sessions),
            *(amount(each.unit, value) for value in (each.mean, each.p50, each.p90)),
        ]
        for each in row.figures
    ]
    scope = [row.project or "all projects (--project . for this one alone)"]
    scope += [f"models with {row.model} in their id"] if row.model else []
    scope += [f"since {row.since[:10]}"] if row.since else []
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in sorted(row.files.items()))
    facts = {
        "Figures": ", ".join(scope),
        "Folder": row.folder,
        "Commit": commit_text(row.commit, row.dirty) if row.commit else "none found",
        "Client": row.version or "unknown",
        "Hashed": units.counted(row.file_count, "file") + (f" ({kinds})" if kinds else ""),
    }
    return [
        Table([Column("", "left"), *map(Column, ("n", "sessions", "mean", "p50", "p90"))], figures),
        *(Paragraph(text, bullet=f"{name:<9}", tight=name != "Figures") for name, text in facts.items()),
        Suggestion(
            "Make your change, work for five sessions or more, then run:",
            f"ccprof compare --baseline {quoted(row.name)}",
        ),
    ]
