import click

from ccprof.cli.options import with_history, with_output
from ccprof.cli.output import Output
from ccprof.render.overview import draw
from ccprof.reports.history import History
from ccprof.reports.overview import overview


@click.command("overview")
@with_history
@with_output
def command(history: History, output: Output) -> None:
    """What should I look at first? (the default)

    The latest seven days of activity, with the command that goes deeper beside each line.

    \b
    Examples:
      ccprof
      ccprof --project . --since 30d
    """
    output.show(overview(history, limit=output.limit(3)), draw)
