from contextlib import suppress

import click

from ccprof import units
from ccprof.cli.options import with_history_options
from ccprof.cli.output import ReaderLeft, as_text, confirm, write
from ccprof.render.forget import draw
from ccprof.reports.forget import forget, to_forget
from ccprof.reports.history import History


@click.command("forget")
@click.option("--yes", is_flag=True, help="Do not ask.")
@with_history_options("until", "project", "session", "dirs", "demo", "timezone")
def command(history: History, yes: bool) -> None:
    """Delete what ccprof kept, after asking.

    Removes stored numbers, archives, baselines and saved state for good, from every folder that was ever read unless
    --dir names some. Several filters must all match. Transcripts are never touched.

    \b
    Examples:
      ccprof forget --project old-client
      ccprof forget --until 2026-06-30 --yes
    """
    chosen = to_forget(history)
    with suppress(ReaderLeft):  # a closed pipe must not pass for success while nothing is forgotten
        write(as_text(draw(chosen)))
    if not chosen.sessions:
        forget(history, chosen)  # an earlier run may have been cut short before it wiped the traces
    elif yes or confirm("Forget them?"):
        forget(history, chosen)
        write(f"Forgot {units.counted(len(chosen.sessions), 'session')}.\n")
