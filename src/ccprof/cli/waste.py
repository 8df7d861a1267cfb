import click

from ccprof.cli.options import with_history, with_output
from ccprof.cli.output import Output
from ccprof.render.waste import draw
from ccprof.reports.history import History
from ccprof.reports.waste import KINDS, waste


@click.command("waste")
@click.option("--kind", metavar="KIND", type=click.Choice(KINDS), help=f"Only one of {', '.join(KINDS)}.")
@with_history
@with_output
def command(history: History, output: Output, kind: str | None) -> None:
    """Where do tokens leak, and what do I do?

    Findings ranked by cost, each with its turn and a remedy. No dollar is counted twice.

    \b
    Examples:
      ccprof waste --since 7d
      ccprof waste --kind cache_rewrite --project .
    """
    output.show(waste(history, kind=kind, limit=output.limit(8 if kind is None else 20)), draw)
