from contextlib import suppress
from typing import Any

import click

from ccprof.cli.options import idle_option, with_history, with_output
from ccprof.cli.output import Output, ReaderLeft
from ccprof.errors import UsageError
from ccprof.model import IDLE_S
from ccprof.render.compare import draw
from ccprof.reports.compare import compare
from ccprof.reports.history import History
from ccprof.reports.samples import METRICS

_SLOWER = 3
_SIDES = ("cutoff", "versions", "models", "projects", "baseline")


@click.command("compare")
@click.option("--cutoff", metavar="TIME", help="Compare the turns before TIME with those since.")
@click.option("--versions", metavar="A B", nargs=2, help="Two versions, series (2.0) or ranges (2.1.90..2.1.99).")
@click.option("--models", metavar="A B", nargs=2, help="Two models, by part of their ids.")
@click.option("--projects", metavar="A B", nargs=2, help="Two projects, named as in --project.")
@click.option("--baseline", metavar="NAME", help="Compare the turns before a saved baseline with those since.")
@click.option("--watch", multiple=True, type=click.Path(), help="With --baseline: flag commits and edits of this too.")
@click.option(
    "--metric",
    metavar="M",
    type=click.Choice(tuple(METRICS)),
    default="first-reply",
    help="first-reply (the default), turn (its whole length), cost (per turn) or context (at session start).",
)
@click.option("--per-session", is_flag=True, help="Add a table of the sessions, each with its side.")
@click.option("--fail-if-slower", is_flag=True, help="Exit with status 3 if the metric rose. Needs given sides.")
@idle_option(IDLE_S)
@with_history
@with_output
def command(history: History, output: Output, fail_if_slower: bool, **options: Any) -> int:
    """Did it get slower, since when, and why?

    Compares two sides, counting sessions rather than turns as evidence, and lists what else differs between
    them. With no sides given it searches for the latest change.

    \b
    Examples:
      ccprof compare
      ccprof compare --cutoff 2026-04-08 --per-session
      ccprof compare --models sonnet opus --metric cost
      ccprof compare --baseline before-hooks
      ccprof compare --cutoff 7d --since 30d --fail-if-slower
    """
    if fail_if_slower and all(options[name] is None for name in _SIDES):
        raise UsageError(
            "--fail-if-slower needs the sides to be given, such as --cutoff 7d. A search would go on failing"
            " for a slowdown of long ago."
        )
    report = compare(history, limit=output.limit(20), **options)
    with suppress(ReaderLeft):  # the exit status still counts
        output.show(report, draw)
    return _SLOWER if fail_if_slower and report.verdict == "slower" else 0
