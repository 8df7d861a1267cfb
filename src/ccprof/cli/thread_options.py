"""The options of the commands that look into one session's context."""

import click

from ccprof.cli.output import warn
from ccprof.reports.history import History

at_option = click.option("--at", metavar="TURN|TIME", help="The end of a turn, or a time such as 14:30 or 2h.")
agent_option = click.option("--agent", metavar="ID", help="A subagent's own context, by its id or the id's beginning.")
follow_option = click.option("--follow", "-f", is_flag=True, help="Keep up with the session until Ctrl-C.")


def warn_if_until_means_at(history: History, at: str | None) -> None:
    if history.query.until and at is None:
        warn(["--until only chooses the session. For an earlier moment of it, use --at."])
