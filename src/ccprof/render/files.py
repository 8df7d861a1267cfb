"""The files in a context, as a list, as a tree, or as plain lines for a pipe."""

from collections.abc import Iterator, Sequence

from ccprof import units
from ccprof.model import FileAccess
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
    left_out,
    one_line,
)
from ccprof.render.thread import arguments, relative, sentence, where, who
from ccprof.reports.files import FileRow, FilesReport, FileState, Removed

MARKS: dict[FileState, Span] = {"read": Span("●", "blue"), "edited": Span("◆", "orange"), "stale": Span("○", "dim")}
HOW: dict[FileAccess, str] = {
    "read": "Read",
    "edit": "Edit",
    "write": "Write",
    "shell": "shell",
    "mention": "attached",
    "selection": "selected",
    "outside_change": "diff",
    "instructions": "memory",
    "nested_memory": "memory",
}
_DISK = {"changed": "changed on disk", "missing": "deleted on disk"}
_Folder = dict[str, "_Folder | FileRow"]


def headline(report: FilesReport) -> str:
    totals = report.totals
    held = totals.in_context
    verb = "had" if report.is_past else "has"
    count = units.counted(held, "file") if held else "no files"
    text = f"{who(report)} {verb} {count} in context {where(report, report.turn)}"
    if totals.edited:
        text += f", {totals.edited:,} of them edited"
    if totals.stale:
        text += f"; {totals.stale:,} {'more ' if held else ''}{'is' if totals.stale == 1 else 'are'} stale"
    return sentence(text) + "."


def draw(report: FilesReport) -> list[Block]:
    return [Headline(headline(report)), *_tables(report), *left_out(report, "file"), *_advice(report)]


def draw_tree(report: FilesReport) -> list[Block]:
    return [Headline(headline(report)), *_tree(report), *left_out(report, "file"), *_advice(report)]


def draw_live(report: FilesReport, tree: bool) -> list[Block]:
    """Without the advice, which leaves a small pane to the files."""
    blocks: list[Block] = [Headline(headline(report)), *(_tree(report) if tree else _tables(report))]
    if report.rows_left_out:
        blocks.append(Paragraph(f"{units.counted(report.rows_left_out, 'more file')} not shown.", "dim", tight=True))
    return blocks


def plain(report: FilesReport) -> str:
    return "".join(f"{row.state} {one_line(row.path).text}\n" for row in report.files)


def lines_text(ranges: list[tuple[int, int]], most: int = 2) -> str:
    shown = [f"{first}-{last}" if last > first else str(first) for first, last in ranges[:most]]
    return "lines " + ", ".join(shown + ["…"] * (len(ranges) > most))


def removed_text(removed: Removed) -> str:
    return f"{removed.by}, turn {removed.turn}" if removed.turn else removed.by


def _once_edited(row: FileRow) -> str:
    return "+" if row.ever_edited and row.state != "edited" else ""


def _part_text(row: FileRow, most: int = 2) -> str:
    if row.whole:
        return ""
    return lines_text(row.lines, most) if row.lines else "part"


def _tables(report: FilesReport) -> list[Block]:
    held = [row for row in report.files if row.state != "stale"]
    stale = [row for row in report.files if row.state == "stale"]
    return [_table(report, rows) for rows in (held, stale) if rows]


def _table(report: FilesReport, rows: list[FileRow]) -> Table:
    columns = [Column("state", "left"), Column("file", "left", "start"), Column("tokens"), Column("turn")]
    columns.append(Column("how", "left", optional=True))
    cells: list[list[Cell]] = []
    for row in rows:
        mark = MARKS[row.state]
        state = Span(f"{mark.text} {row.state}{_once_edited(row)}", mark.style)
        turn = str(row.turn or units.UNKNOWN)
        cells.append([state, relative(row.path, report.folder), units.tokens(row.tokens), turn, HOW[row.how]])
    extras: dict[str, list[Cell]]
    if rows[0].removed:
        extras = {"removed by": [removed_text(row.removed) if row.removed else "" for row in rows]}
    else:
        extras = {
            "only": [_part_text(row, most=1) for row in rows],  # leaves room for the path
            "on disk": [Span(row.on_disk, "red") if row.on_disk in _DISK else "" for row in rows],
        }
    for title, values in extras.items():
        if any(values):
            columns.append(Column(title, "left"))
            cells = [[*line, value] for line, value in zip(cells, values, strict=True)]
    return Table(columns, cells)


def _advice(report: FilesReport) -> list[Block]:
    advice: list[Paragraph | Suggestion] = []
    if changed := report.totals.changed_on_disk:
        count = units.counted(changed, "file")
        advice.append(Paragraph(f"{count} changed on disk since Claude last looked. It may not know: tell it.", "red"))
    if any(map(_once_edited, report.files)):
        advice.append(Paragraph("+ marks a file that Claude edited earlier; the edit has left the context.", "dim"))
    if report.totals.stale and not report.is_past:
        advice.append(Paragraph("A stale file's text has left the context; mention it with @ to bring it back.", "dim"))
        advice.append(Suggestion("One file's story:", f"ccprof files {arguments(report)} --path FILE"))
    for paragraph in advice[1:]:
        paragraph.tight = True
    return list(advice)


def _tree(report: FilesReport) -> list[Block]:
    inside: _Folder = {}
    outside: _Folder = {}
    for row in report.files:
        path = relative(row.path, report.folder)
        _plant(outside if path == row.path else inside, path, row)
    lines: list[Sequence[Cell]] = []
    for title, folder in ((report.folder, inside), ("outside the project", outside)):
        if folder:
            lines += [[Span(title, "bold")], *_branches(folder, "")]
    legend = [cell for state, mark in MARKS.items() for cell in (mark, Span(f" {state}   ", "dim"))]
    return [Lines(lines), Lines([legend])] if lines else []


def _plant(folder: _Folder, path: str, row: FileRow) -> None:
    separator = "/" if row.path.startswith("/") else "\\"
    *names, name = path.split(separator)
    for each in names:
        below = folder.setdefault(each + separator, {})
        assert isinstance(below, dict)  # only a folder's name ends in the separator
        folder = below
    folder[name] = row


def _branches(folder: _Folder, indent: str) -> Iterator[list[Cell]]:
    entries = sorted(folder.items(), key=lambda entry: (isinstance(entry[1], FileRow), entry[0].casefold()))
    for position, (name, entry) in enumerate(entries, 1):
        is_last = position == len(entries)
        stem = Span(indent + ("└─ " if is_last else "├─ "), "dim")
        if isinstance(entry, FileRow):
            yield [stem, *_leaf(name, entry)]
            continue
        while len(entry) == 1 and isinstance(only := next(iter(entry.values())), dict):
            name, entry = name + next(iter(entry)), only
        yield [stem, name]
        yield from _branches(entry, indent + ("   " if is_last else "│  "))


def _leaf(name: str, row: FileRow) -> list[Cell]:
    mark = MARKS[row.state]
    facts = [removed_text(row.removed)] if row.removed else [units.tokens(row.tokens), _part_text(row)]
    flag = f"  {_DISK[row.on_disk]}" if row.on_disk in _DISK and not row.removed else ""
    details = "  " + ", ".join(filter(None, facts))
    return [Span(f"{mark.text} {name}{_once_edited(row)}", mark.style), Span(flag, "red"), Span(details, "dim")]
