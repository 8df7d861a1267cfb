"""Print a report in the chosen format, and progress and warnings beside it."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

import click

from ccprof.errors import CcprofError
from ccprof.render.blocks import Block, Paragraph
from ccprof.render.suggestions import completed, completed_text
from ccprof.reports.base import Report
from ccprof.reports.history import Query

if TYPE_CHECKING:
    from rich.progress import Progress

AnyReport = TypeVar("AnyReport", bound=Report)
_WORTH_A_BAR = 50_000_000  # bytes


class ReaderLeft(SystemExit):
    """Standard output was a pipe, and its reader has seen enough."""


class Output(NamedTuple):
    format: str  # table, json, csv or markdown
    given_limit: int | None

    def limit(self, for_people: int) -> int:
        """Programs get every row unless they ask otherwise."""
        if self.given_limit is not None:
            return self.given_limit
        return 0 if self.format in ("json", "csv") else for_people

    def show(self, report: AnyReport, draw: Callable[[AnyReport], Sequence[Block]]) -> None:
        try:
            write(self._formatted(report, draw))
        finally:
            warn(report.warnings)

    def _formatted(self, report: AnyReport, draw: Callable[[AnyReport], Sequence[Block]]) -> str | bytes:
        if self.format in ("json", "csv"):
            from ccprof.render.data import to_csv, to_json

            return to_json(report) if self.format == "json" else to_csv(report)
        if self.format == "markdown":
            from ccprof.render.markdown import to_markdown

            return to_markdown(*_pasteable(draw(report), report.notes)).encode()
        return as_text(draw(report), report.notes)


def as_text(blocks: Sequence[Block], notes: Sequence[str] = (), is_terminal: bool | None = None) -> str:
    from ccprof.render.terminal import to_terminal

    is_terminal = sys.stdout.isatty() if is_terminal is None else is_terminal
    colour = is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return to_terminal(*_pasteable(blocks, notes), shutil.get_terminal_size().columns, colour)


def _pasteable(blocks: Sequence[Block], notes: Sequence[str]) -> tuple[list[Block], list[str]]:
    """With the options that the running command was given added to the commands that they name."""
    context = click.get_current_context(silent=True)
    query = (context and context.find_object(Query)) or Query()
    return completed(blocks, query), [completed_text(note, query) for note in notes]


def write(result: str | bytes) -> None:
    """Print to standard output. A reader that has seen enough, such as `head`, is no error."""
    try:
        if isinstance(result, bytes):
            sys.stdout.buffer.write(result)
        else:
            sys.stdout.write(result)
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else Python tries again at exit
        if isinstance(error, BrokenPipeError):
            raise ReaderLeft(0) from None
        raise CcprofError(f"Cannot write the output: {error.strerror or error}.") from error


def warn(warnings: Sequence[str]) -> None:
    if warnings:
        blocks = [Paragraph(warning, "orange", "! ", tight=True, is_hint=True) for warning in warnings]
        with suppress(OSError):  # there is nowhere else to say so
            sys.stderr.write(as_text(blocks, is_terminal=sys.stderr.isatty()))


def confirm(question: str) -> bool:
    try:
        agreed = input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        raise CcprofError("Nothing was changed: there is nobody to ask. Add --yes to go ahead.") from None
    if not agreed:
        write("Nothing was changed.\n")
    return agreed


class ScanProgress:
    """A progress bar on standard error, for a long scan in a terminal."""

    def __init__(self) -> None:
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def __call__(self, done: int, total: int) -> None:
        if done >= total:
            self.__exit__()
        elif total >= _WORTH_A_BAR and sys.stderr.isatty():
            self._bar = self._bar or _started_bar(total)
            self._bar.update(self._bar.task_ids[0], completed=done, refresh=True)


def _started_bar(total: int) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress

    columns = ("Reading transcripts", BarColumn(), DownloadColumn())
    # No refresh thread: with one running, workers would have to be spawned instead of forked.
    bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
    bar.add_task("", total=total)
    bar.start()
    return bar
