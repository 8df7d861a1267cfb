import sys
from collections.abc import Callable
from functools import partial

import click

from ccprof.cli.options import session_argument, with_history, with_output
from ccprof.cli.output import Output
from ccprof.cli.thread_options import agent_option, follow_option
from ccprof.errors import UsageError
from ccprof.render.show import draw
from ccprof.reports.history import History
from ccprof.reports.session import open_or_empty
from ccprof.reports.show import Conversation, show_in

_LATEST = 60  # messages


@click.command("show")
@session_argument
@click.option("--turns", metavar="N[-M]", help="One turn or a range: 7, 3-7 or 3-.")
@click.option("--prompts", is_flag=True, help="Only what you typed.")
@click.option("--search", metavar="TEXT", help="Only messages that contain this, in any case.")
@click.option("--abandoned", is_flag=True, help="Include turns that a rewind undid.")
@click.option("--summaries", is_flag=True, help="Include each compaction's summary.")
@agent_option
@follow_option
@with_history
@with_output
def command(
    history: History,
    output: Output,
    reference: str | None,
    turns: str | None,
    prompts: bool,
    search: str | None,
    abandoned: bool,
    summaries: bool,
    agent: str | None,
    follow: bool,
) -> None:
    """What was said?

    The conversation across compactions: prompts, replies and a line for each tool call. A terminal gets the latest
    messages unless you choose some; a pipe gets all.

    \b
    Examples:
      ccprof show --prompts
      ccprof show --turns 10-12
      ccprof show --search refund --since 2h
    """
    report: Callable[..., Conversation] = partial(
        show_in, history, prompts=prompts, search=search, abandoned=abandoned, summaries=summaries, agent=agent
    )
    if follow:
        from ccprof.cli.follow_show import follow_show
        from ccprof.reports.follow import follow as start_following

        if turns is not None or output.format == "csv":
            raise UsageError("--follow cannot be used with --turns or --csv.")
        follow_show(start_following(history, reference, agent), report, output, agent)
        return
    session = open_or_empty(history, reference)
    has_chosen = prompts or summaries or any((turns, search, session.turn, history.query.since, history.query.until))
    wants_all = has_chosen or output.format != "table" or not sys.stdout.isatty()
    output.show(report(session, turns=turns, limit=output.limit(0 if wants_all else _LATEST)), draw)
