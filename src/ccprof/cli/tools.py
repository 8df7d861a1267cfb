import click

from ccprof.cli.options import idle_option, with_history, with_output
from ccprof.cli.output import Output
from ccprof.model import IDLE_S
from ccprof.render.tools import draw
from ccprof.reports.history import History
from ccprof.reports.tools import GROUPINGS, tools


@click.command("tools")
@click.option(
    "--by",
    metavar="KEY",
    type=click.Choice(GROUPINGS),
    help=f"Group by {', '.join(GROUPINGS)}. Default: tool; with --match, session.",
)
@click.option("--match", metavar="TEXT", help="Count the shell commands that contain this text.")
@click.option("--tool", metavar="NAME", help="Only this tool or MCP server; --match then searches its inputs.")
@idle_option(IDLE_S)
@with_history
@with_output
def command(history: History, output: Output, by: str | None, match: str | None, tool: str | None, idle: float) -> None:
    """What was really run, how often, how slowly?

    Calls, errors, time and result size by tool, MCP server or shell program. --match looks only at what was
    run, never at prompts, results or written files.

    \b
    Examples:
      ccprof tools --by program --since 7d
      ccprof tools --match pytest
    """
    output.show(tools(history, by=by, match=match, tool=tool, idle=idle, limit=output.limit(15)), draw)
