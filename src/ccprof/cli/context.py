import click

from ccprof.cli.options import session_argument, with_history, with_output
from ccprof.cli.output import Output
from ccprof.cli.thread_options import agent_option, at_option, warn_if_until_means_at
from ccprof.render.context import draw
from ccprof.reports.context import context
from ccprof.reports.history import History


@click.command("context")
@session_argument
@at_option
@agent_option
@with_history
@with_output
def command(history: History, output: Output, reference: str | None, at: str | None, agent: str | None) -> None:
    """What fills the context?

    The last request's context by kind and by item, below a chart of how it grew.

    \b
    Examples:
      ccprof context
      ccprof context --at 12 --limit 30
    """
    warn_if_until_means_at(history, at)
    output.show(context(history, reference, at=at, agent=agent, limit=output.limit(10)), draw)
