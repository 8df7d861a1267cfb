"""What a report's text is made of. The terminal and Markdown writers both take these."""

import os
import re
import shlex
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ccprof import units
from ccprof.reports.base import Period, Report

Style = Literal["", "bold", "dim", "blue", "orange", "green", "red", "cyan", "magenta"]
CHART_WIDTH = 78
LEVELS = " ▁▂▃▄▅▆▇█"  # a column, in eighths of a line
MENTION = re.compile(r"`(?P<command>ccprof (?P<name>[a-z]+)[^`\n]*)`")

# Control characters and the marks that reorder text, any of which could take over a terminal.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_EIGHTHS = " ▏▎▍▌▋▊▉"


class Span(Struct, frozen=True):
    text: str
    style: Style = ""


Cell = str | Span


class Headline(Struct):
    """The sentence that answers the report's question."""

    text: str


class Heading(Struct):
    text: str


class Paragraph(Struct):
    """Text that is wrapped to the width. `bullet` stands before its first line, and the rest is indented."""

    text: str
    style: Style = ""
    bullet: str = ""
    tight: bool = False  # no blank line above it
    aside: str = ""  # a command, in a column of its own at the right
    is_hint: bool = False  # ccprof's own words: a command in backticks is treated as a `Suggestion`'s is


class Suggestion(Struct):
    """A command to paste, so never broken over lines. The command line adds options such as `--demo` to it."""

    text: str
    command: str
    style: Style = "dim"
    tight: bool = False
    keeps_filters: bool = False  # it is about the same part of history, not about one session


class Column(Struct):
    title: str
    align: Literal["left", "right"] = "right"
    cut: Literal["start", "end"] | None = None  # where its text may be shortened to fit
    optional: bool = False  # dropped, from the right, when the table is too wide
    widest: int | None = None  # in a terminal's columns


class Table(Struct):
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    footer: Sequence[Cell] | None = None


class Lines(Struct):
    """Laid-out lines, such as a chart or a tree. They are cut at the width unless `whole`."""

    lines: Sequence[Sequence[Cell]]
    whole: bool = False
    tight: bool = False


Block = Headline | Heading | Paragraph | Suggestion | Table | Lines


def safe(text: str) -> str:
    """Transcript text as plain characters. Line breaks stay."""
    return _UNSAFE.sub(lambda found: {"\t": "    ", "\r": ""}.get(found[0], "\ufffd"), text)


def one_line(cell: Cell) -> Span:
    span = cell if isinstance(cell, Span) else Span(cell)
    return Span(safe(span.text).replace("\n", " "), span.style)


def quoted(word: str) -> str:
    """One argument for this system's shell."""
    if os.name == "nt":
        return word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"'
    return shlex.quote(word)


def bar(share: float, width: int) -> str:
    """A bar of `share` times `width` columns; a sliver for anything above zero."""
    eighths = max(round(min(share, 1) * width * 8), 1) if share > 0 else 0
    return ("█" * (eighths // 8) + _EIGHTHS[eighths % 8]).rstrip()


def period_text(period: Period) -> str:
    first, last = units.day(period.first), units.day(period.last)
    return f"on {first}" if first == last else f"from {first} to {last}"


def key_column(by: str, period: Period) -> Column:
    """The first column of a table with `--by`."""
    title = f"{by} ({period.timezone})" if by in ("day", "week", "month") else by
    return Column(title, "left", cut="start" if by == "project" else "end")


def key_text(by: str, key: str) -> str:
    if by == "session":
        return units.short_id(key)
    return units.model_name(key) if by == "model" else key


def left_out(report: Report, noun: str = "row") -> list[Block]:
    if not report.rows_left_out:
        return []
    return [
        Paragraph(f"{units.counted(report.rows_left_out, 'more ' + noun)}; --limit 0 shows all.", "dim", tight=True)
    ]
