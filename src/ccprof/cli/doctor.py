import click

from ccprof.cli.options import with_history, with_output
from ccprof.cli.output import Output
from ccprof.render.doctor import draw
from ccprof.reports.doctor import doctor
from ccprof.reports.history import History


@click.command("doctor")
@with_history
@with_output
def command(history: History, output: Output) -> None:
    """What was read, skipped or not understood?

    Where ccprof looked, the lines by type, each unreadable line, and the types that it does not know.

    \b
    Examples:
      ccprof doctor
      ccprof doctor --since 7d --limit 0
    """
    output.show(doctor(history, limit=output.limit(10)), draw)
