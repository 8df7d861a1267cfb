import click

from ccprof.cli.options import idle_option, with_history, with_output
from ccprof.cli.output import Output
from ccprof.model import IDLE_S
from ccprof.render.sql import draw, draw_columns
from ccprof.reports.history import History
from ccprof.reports.sql import columns, sql


@click.command("sql")
@click.argument("query", required=False)
@idle_option(IDLE_S)
@with_history
@with_output
def command(history: History, output: Output, query: str | None, idle: float) -> None:
    """Ask your own question in SQL.

    Runs one SELECT, in SQLite's dialect, on the tables sessions, turns, requests, tool_calls and compactions. With no
    QUERY it lists their columns.

    \b
    Examples:
      ccprof sql
      ccprof sql "SELECT tool, count(*) FROM tool_calls GROUP BY 1" --since 7d
    """
    if query is None:
        output.show(columns(), draw_columns)
    else:
        output.show(sql(history, query, idle=idle, limit=output.limit(40)), draw)
