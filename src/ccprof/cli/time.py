from functools import partial

import click

from ccprof.cli.options import idle_option, session_argument, with_history, with_output
from ccprof.cli.output import Output
from ccprof.model import IDLE_S
from ccprof.render.time import draw
from ccprof.reports.history import History
from ccprof.reports.time import time
from ccprof.reports.timeline import session_time


@click.command("time")
@session_argument
@idle_option(IDLE_S)
@with_history
@with_output
def command(history: History, output: Output, reference: str | None, idle: float) -> None:
    """Where did the time go?

    Splits the length of turns between the model, tools, hooks, retries, compaction and waiting for you. With no
    SESSION it covers all history; with one it draws each turn, and with SESSION:TURN each step of that turn.

    \b
    Examples:
      ccprof time --since 7d
      ccprof time 3f2a91c0
      ccprof time 3f2a91c0:12
    """
    limit = output.limit(3)
    if reference is None and history.query.session and history.session_named(history.query.session):
        reference = history.query.session
    if reference is None:
        output.show(time(history, idle=idle, limit=limit), draw)
    else:
        report = session_time(history, reference, idle=idle, limit=limit, turn_limit=output.limit(12))
        output.show(report, partial(draw, most_steps=output.limit(30)))
