import sys

import click

from ccprof.cli.options import session_argument, with_history, with_output
from ccprof.cli.output import Output, warn, write
from ccprof.cli.thread_options import agent_option, at_option, follow_option, warn_if_until_means_at
from ccprof.errors import UsageError
from ccprof.render.files import draw, draw_tree, plain
from ccprof.reports.files import files_in
from ccprof.reports.history import History
from ccprof.reports.session import open_or_empty


@click.command("files")
@session_argument
@click.option("--tree", is_flag=True, help="Draw the files as a tree.")
@click.option("--path", metavar="FILE", help="One file's story, and the other sessions that used it.")
@at_option
@agent_option
@follow_option
@with_history
@with_output
def command(
    history: History,
    output: Output,
    reference: str | None,
    tree: bool,
    path: str | None,
    at: str | None,
    agent: str | None,
    follow: bool,
) -> None:
    """Which files does Claude still have?

    Each file is read or edited (some of its text is in the context) or stale (a compaction or clearing removed it).
    Into a pipe, it prints one `state path` a line.

    \b
    Examples:
      ccprof files --tree --follow
      ccprof files --at 12
      ccprof files --path src/cart.py
    """
    if follow and (at is not None or path is not None):
        raise UsageError("--follow cannot be used with --at or --path.")
    if tree and path is not None:
        raise UsageError("Choose one of --tree and --path.")
    warn_if_until_means_at(history, at)
    if follow:
        from ccprof.cli.follow_files import follow_files

        follow_files(history, output, reference, agent, tree)
    elif path is not None:
        from ccprof.render import file_story as render
        from ccprof.reports.file_story import file_story

        output.show(file_story(history, path, reference, at=at, agent=agent, limit=output.limit(10)), render.draw)
    elif output.format == "table" and not tree and not sys.stdout.isatty():
        session = open_or_empty(history, reference)
        report = files_in(history, session, at=at, agent=agent, limit=output.limit(0), with_tokens=False)
        write(plain(report))
        warn(report.notes + report.warnings)
    else:
        limit = output.limit(0 if tree else 30)
        report = files_in(history, open_or_empty(history, reference), at=at, agent=agent, limit=limit)
        output.show(report, draw_tree if tree else draw)
