"""The `doctor` report as text."""

from ccprof import units
from ccprof.render.blocks import Block, Column, Heading, Headline, Lines, Paragraph, Span, Table, left_out
from ccprof.reports.doctor import DoctorReport


def draw(report: DoctorReport) -> list[Block]:
    columns = [Column("type", "left", cut="end"), Column("subtype", "left", cut="end"), Column("lines")]
    return [
        Headline(headline(report)),
        _places(report),
        Table(columns, [[row.type, row.subtype or "", units.number(row.lines)] for row in report.rows]),
        *left_out(report, "type"),
        *_unknown(report),
        *_unreadable(report),
        *_listed("Could not be read", report.unreadable_files),
        *_listed("Handled", _oddities(report)),
        *_listed("Recent failures of ccprof's hooks", report.hook_failures),
    ]


def headline(report: DoctorReport) -> str:
    read = f"Read {units.counted(report.lines, 'line')} in {units.counted(report.transcripts, 'transcript')}"
    counts = {
        "unreadable line": report.unreadable_lines,
        "unreadable file": len(report.unreadable_files),
        "unknown line type": len({row.type for row in report.unknown_types}),
        "hook failure": len(report.hook_failures),
    }
    trouble = [units.counted(count, noun) for noun, count in counts.items() if count]
    return f"{read}; found {', '.join(trouble)}." if trouble else f"{read}, and understood them all."


def _places(report: DoctorReport) -> Lines:
    facts = [("Looked in", folder.path + ("" if folder.exists else " (missing)")) for folder in report.folders]
    gone = f"; {report.gone_transcripts:,} more are deleted, but kept in the store" if report.gone_transcripts else ""
    facts += [
        ("On disk", f"{units.size(report.transcript_bytes)} of transcripts{gone}"),
        ("Store", f"{report.store} ({units.size(report.store_bytes)})"),
        ("Config", report.config or "none"),
        ("Version", report.version),
    ]
    return Lines([[Span(f"{label:11}", "dim"), text] for label, text in facts], whole=True)


def _unknown(report: DoctorReport) -> list[Block]:
    if not report.unknown_types:
        return []
    columns = [Column("type", "left", cut="end"), Column("client", "left", cut="end"), Column("lines")]
    rows = [[row.type, row.version, units.number(row.lines)] for row in report.unknown_types]
    return [Heading("Types that ccprof does not know"), Table(columns, rows)]


def _unreadable(report: DoctorReport) -> list[Block]:
    if not report.unreadable:
        return []
    lines: list[list[str]] = []
    previous = None
    for row in report.unreadable:
        if row.path != previous:
            lines.append([row.path])
        lines.append([f"  line {row.line} {row.reason}"])
        previous = row.path
    if more := report.unreadable_lines - len(report.unreadable):
        lines.append([f"and {more:,} more"])
    return [Heading("Unreadable lines"), Lines(lines, whole=True)]


def _oddities(report: DoctorReport) -> list[str]:
    counts = {
        "still being written: read once finished": report.pending_lines,
        "written twice: counted once": report.repeated_lines,
        "whose parent is missing: taken in file order": report.broken_links,
        "with an impossible value or timestamp: read without it": report.odd_values,
        "that reused a response's id: counted apart": report.reused_ids,
    }
    return [f"{units.counted(count, 'line')} {what}" for what, count in counts.items() if count]


def _listed(title: str, items: list[str]) -> list[Block]:
    return [Heading(title), *(Paragraph(item, bullet="- ", tight=True) for item in items)] if items else []
