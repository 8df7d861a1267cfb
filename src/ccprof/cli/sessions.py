import click

from ccprof.cli.options import with_history, with_output
from ccprof.cli.output import Output
from ccprof.render.sessions import draw
from ccprof.reports.history import History
from ccprof.reports.sessions import SORTS, sessions


@click.command("sessions")
@click.option(
    "--sort",
    metavar="KEY",
    type=click.Choice(SORTS),
    default=SORTS[0],
    help=f"Sort by {', '.join(SORTS)}. Default: {SORTS[0]}.",
)
@with_history
@with_output
def command(history: History, output: Output, sort: str) -> None:
    """Which sessions are there?

    Newest or largest first. Any command that takes a SESSION takes the ids shown here.

    \b
    Examples:
      ccprof sessions --project .
      ccprof sessions --sort cost --since 30d
    """
    output.show(sessions(history, sort=sort, limit=output.limit(15)), draw)
