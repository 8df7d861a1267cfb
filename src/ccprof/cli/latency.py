import click

from ccprof.cli.options import Seconds, by_option, idle_option, with_history, with_output
from ccprof.cli.output import Output
from ccprof.model import IDLE_S
from ccprof.render.latency import draw
from ccprof.reports.history import History
from ccprof.reports.latency import GROUPINGS, latency


@click.command("latency")
@by_option(GROUPINGS)
@idle_option(IDLE_S)
@click.option("--slow", metavar="S", type=Seconds(), help="List the turns that waited S seconds or more.")
@with_history
@with_output
def command(history: History, output: Output, by: str, idle: float, slow: float | None) -> None:
    """How long until Claude answers?

    The time from each prompt to the first block of its reply, with the whole turn's length beside it.

    \b
    Examples:
      ccprof latency --by version
      ccprof latency --slow 30 --since 7d
    """
    output.show(latency(history, by=by, idle=idle, slow=slow, limit=output.limit(10 if slow is None else 20)), draw)
