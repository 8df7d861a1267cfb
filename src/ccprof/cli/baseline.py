import click

from ccprof.cli.options import with_history, with_output
from ccprof.cli.output import Output
from ccprof.errors import UsageError
from ccprof.render.baseline import draw
from ccprof.reports.baseline import list_baselines, remove_baseline, save_baseline
from ccprof.reports.history import History


@click.command("baseline")
@click.argument("words", metavar="NAME | list | remove NAME", nargs=-1)
@click.option("--watch", multiple=True, type=click.Path(), help="Hash this file or folder too. Repeatable.")
@click.option("--force", is_flag=True, help="Replace a baseline of the same name.")
@with_history
@with_output
def command(history: History, output: Output, words: tuple[str, ...], watch: tuple[str, ...], force: bool) -> None:
    """Remember now, to compare later.

    Saves the time, the figures, the project's commit, the client's version, and hashes of the settings, hook,
    skill, MCP, memory and instruction files. `compare --baseline NAME` then uses the same filters.

    \b
    Examples:
      ccprof baseline before-hooks --project . --since 14d
      ccprof baseline list
      ccprof baseline remove before-hooks
    """
    match words:
        case () | ("list",):
            report = list_baselines(history, limit=output.limit(20))
        case ("remove", name):
            report = remove_baseline(history, name)
        case (name,) if name != "remove":
            report = save_baseline(history, name, watch=watch, force=force)
        case _:
            raise UsageError("Use `ccprof baseline NAME`, `ccprof baseline list` or `ccprof baseline remove NAME`.")
    output.show(report, draw)
