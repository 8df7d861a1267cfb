"""The options that mean the same in every command."""

import functools
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
from msgspec.structs import replace

from ccprof.cli.output import Output, ScanProgress, warn
from ccprof.errors import CcprofError, UsageError
from ccprof.render.suggestions import completed_text
from ccprof.reports.history import History, Query
from ccprof.reports.selection import split_turn

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
_FORMATS = ("json", "csv", "markdown")


class Seconds(click.FloatRange):
    def __init__(self) -> None:
        super().__init__(min=0)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        seconds = super().convert(value, param, ctx)
        return seconds if math.isfinite(seconds) else self.fail(f"{value} is not a number of seconds.", param, ctx)


def complete_session(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
    from ccprof.reports.session import ids_on_disk

    return ids_on_disk(incomplete)


_QUERY_OPTIONS = {
    "since": click.option("--since", metavar="TIME", help="From this time: 2026-04-08, '2026-04-08 09:28', 7d, today."),
    "until": click.option("--until", metavar="TIME", help="Up to and including this time, such as 2026-04-08."),
    "project": click.option("--project", metavar="P", help="'.', a path or part of a name."),
    "session": click.option("--session", metavar="ID", shell_complete=complete_session, help="An id or its beginning."),
    "model": click.option("--model", metavar="NAME", help="Part of a model's id."),
    "dirs": click.option(
        "--dir", "dirs", multiple=True, type=click.Path(), help="Read this folder or file. Repeatable."
    ),
    "demo": click.option("--demo", is_flag=True, help="Use a generated sample history."),
    "timezone": click.option("--timezone", metavar="ZONE", help="Such as Asia/Seoul. Default: local."),
}
_OUTPUT_OPTIONS = (
    click.option("--limit", metavar="N", type=click.IntRange(min=0), help="Show at most N rows; 0 shows all."),
    click.option("--json", is_flag=True, help="Print JSON."),
    click.option("--csv", is_flag=True, help="Print the main table as CSV."),
    click.option("--markdown", is_flag=True, help="Print Markdown."),
)

session_argument = click.argument("reference", metavar="[SESSION]", required=False, shell_complete=complete_session)


def idle_option(default: float) -> Decorator:
    explanation = "A longer silence is time away, not waiting."
    return click.option("--idle", metavar="S", type=Seconds(), default=default, show_default=True, help=explanation)


def by_option(groupings: Sequence[str]) -> Decorator:
    explanation = f"Group by {', '.join(groupings)}. Default: {groupings[0]}."
    return click.option("--by", metavar="KEY", type=click.Choice(groupings), default=groupings[0], help=explanation)


def with_history_options(*names: str) -> Decorator:
    """Add the options for these fields of a `Query`, and pass the command an open `history`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def opened(**options: Any) -> Any:
            query = Query(**{name: options.pop(name) for name in names})
            hints = _hints_for(query, options.get("reference"))
            with hints, ScanProgress() as progress, History(query, progress) as history:
                status = command(history=history, **options)
                if sys.stderr.isatty():
                    warn(history.library.take_welcome())
                return status

        return _with_options(opened, [_QUERY_OPTIONS[name] for name in names])

    return decorate


with_history = with_history_options(*_QUERY_OPTIONS)


def with_output(command: Command) -> Command:
    """Add the options for formats and the limit, and pass the command an `output`."""

    @functools.wraps(command)
    def chosen(limit: int | None, **options: Any) -> Any:
        formats = [name for name in _FORMATS if options.pop(name)]
        if len(formats) > 1:
            raise UsageError(f"Choose one of --{' and --'.join(formats)}.")
        return command(output=Output(formats[0] if formats else "table", limit), **options)

    return _with_options(chosen, _OUTPUT_OPTIONS)


@contextmanager
def _hints_for(query: Query, reference: str | None) -> Iterator[None]:
    """Have the commands that output and errors name look at the same transcripts."""
    name, _ = split_turn(reference or "")
    if os.path.isfile(name):  # it may lie outside every folder that is searched
        query = replace(query, dirs=(name,), demo=False)
    click.get_current_context().obj = query
    try:
        yield
    except CcprofError as error:
        error.args = (completed_text(str(error), query),)
        raise


def _with_options(command: Command, options: Sequence[Decorator]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command
