import click

from ccprof.cli.options import by_option, with_history, with_output
from ccprof.cli.output import Output
from ccprof.render.usage import draw
from ccprof.reports.history import History
from ccprof.reports.usage import GROUPINGS, usage


@click.command("usage")
@by_option(GROUPINGS)
@with_history
@with_output
def command(history: History, output: Output, by: str) -> None:
    """How much was used, and at what price?

    Tokens by class and what they would cost at the API's list prices, with subagents, advisor calls and
    recorded compaction calls.

    \b
    Examples:
      ccprof usage --since 7d
      ccprof usage --by agent --project .
    """
    output.show(usage(history, by=by, limit=output.limit(14)), draw)
