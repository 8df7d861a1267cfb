"""Blocks as lines for a terminal, measured in columns so that Korean text stays aligned."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len, chop_cells, set_cell_size

from ccprof.render.blocks import (
    MENTION,
    Block,
    Cell,
    Column,
    Heading,
    Headline,
    Lines,
    Paragraph,
    Span,
    Suggestion,
    Table,
    one_line,
    safe,
)

_CODES = {
    "bold": "1",
    "dim": "2",
    "red": "31",
    "green": "32",
    "blue": "38;5;33",
    "magenta": "35",
    "cyan": "36",
    "orange": "38;5;208",
}
_GAP = 2
_ASIDE = 18
_NARROWEST_CUT = 14
_WIDEST_PROSE = 100


def to_terminal(blocks: Sequence[Block], notes: Sequence[str], width: int, colour: bool) -> str:
    footnotes = [Paragraph(note, "dim", "* ", tight=number > 0, is_hint=True) for number, note in enumerate(notes)]
    lines: list[Sequence[Span]] = []
    previous: Block | None = None
    for block in (*blocks, *footnotes):
        tight = isinstance(block, Paragraph | Suggestion | Lines) and block.tight
        if previous is not None and not tight and not isinstance(previous, Heading):
            lines.append([])
        lines += _lines_of(block, width)
        previous = block
    return "".join(_painted(line, colour) + "\n" for line in lines)


def shorten(text: str, width: int, cut: str | None = "end") -> str:
    if cell_len(text) <= width:
        return text
    if cut == "start":
        return "…" + set_cell_size(text[::-1], width - 1)[::-1]
    return set_cell_size(text, width - 1) + "…"


def wrap(text: str, width: int, keeps_commands: bool = False) -> Iterator[str]:
    for row in text.split("\n"):
        line, used = None, 0
        for word in _words_and_commands(row) if keeps_commands else row.split(" "):
            length = cell_len(word)
            if line is not None and used + 1 + length <= width:
                line, used = f"{line} {word}", used + 1 + length
                continue
            if line is not None:
                yield line
            is_command = keeps_commands and MENTION.search(word)
            *full, line = chop_cells(word, width) if length > width and not is_command else [word]
            yield from full
            used = cell_len(line)
        yield line or ""


def _words_and_commands(row: str) -> list[str]:
    """A null stands in for a command's spaces, since `safe` lets none through."""
    joined = MENTION.sub(lambda found: found[0].replace(" ", "\0"), row)
    return [word.replace("\0", " ") for word in joined.split(" ")]


def _painted(line: Sequence[Span], colour: bool) -> str:
    parts = (f"\x1b[{_CODES[span.style]}m{span.text}\x1b[0m" if colour and span.style else span.text for span in line)
    return "".join(parts).rstrip()


def _lines_of(block: Block, width: int) -> list[Sequence[Span]]:
    if isinstance(block, Headline | Heading):
        block = Paragraph(block.text, "bold")
    if isinstance(block, Paragraph):
        return _paragraph(block, min(width, _WIDEST_PROSE))
    if isinstance(block, Suggestion):
        return _suggestion(block, min(width, _WIDEST_PROSE))
    if isinstance(block, Table):
        return _table(block, width)
    return [list(map(one_line, line)) if block.whole else _cropped(line, width) for line in block.lines]


def _paragraph(block: Paragraph, width: int) -> list[Sequence[Span]]:
    bullet = safe(block.bullet)
    indent = cell_len(bullet)
    room = max(width - indent - (_ASIDE + _GAP if block.aside else 0), 20)
    first, *rest = wrap(safe(block.text), room, block.is_hint)
    aside = [Span(" " * (room + _GAP - cell_len(first))), Span(block.aside, "cyan")] if block.aside else []
    return [[Span(bullet + first, block.style), *aside], *([Span(" " * indent + row, block.style)] for row in rest)]


def _suggestion(block: Suggestion, width: int) -> list[Sequence[Span]]:
    *rows, last = wrap(safe(block.text), width)
    command = one_line(block.command).text
    together = f"{last} {command}"
    rows += [together] if cell_len(together) <= width else [last, f"  {command}"]
    return [[Span(row, block.style)] for row in rows]


def _cropped(line: Sequence[Cell], width: int) -> list[Span]:
    spans = []
    for span in map(one_line, line):
        if width > 0:
            spans.append(Span(shorten(span.text, width), span.style))
            width -= cell_len(span.text)
    return spans


def _table(table: Table, width: int) -> list[Sequence[Span]]:
    rows = [[Span(column.title, "dim") for column in table.columns]]
    rows += [list(map(one_line, row)) for row in table.rows]
    if table.footer is not None:
        rows.append([Span(one_line(cell).text, "bold") for cell in table.footer])
    natural = [max(cell_len(row[index].text) for row in rows) for index in range(len(table.columns))]
    widths = _fitted(table.columns, natural, width)
    lines: list[Sequence[Span]] = []
    for row in rows:
        line = []
        for index, room in widths.items():
            column, text = table.columns[index], shorten(row[index].text, room, table.columns[index].cut)
            padding = " " * (room - cell_len(text))
            before, after = (padding, "") if column.align == "right" else ("", padding)
            line += [Span(before), Span(text, row[index].style), Span(after + " " * _GAP)]
        lines.append(line)
    return lines


def _fitted(columns: Sequence[Column], natural: list[int], width: int) -> dict[int, int]:
    """The width of each column that stays: optional ones go only where shortening text is not enough."""
    widths = {index: min(room, columns[index].widest or room) for index, room in enumerate(natural)}
    least = {index: min(room, _NARROWEST_CUT) if columns[index].cut else room for index, room in widths.items()}
    for index in reversed(range(len(columns))):
        if columns[index].optional and sum(least.values()) + _GAP * (len(least) - 1) > width:
            del widths[index], least[index]
    room = width - _GAP * (len(widths) - 1)
    widths = {index: max(min(natural, room), least[index]) for index, natural in widths.items()}
    while sum(widths.values()) > room and (spare := [index for index in widths if widths[index] > least[index]]):
        widths[max(spare, key=widths.__getitem__)] -= 1
    return widths
