import json
import shutil
import textwrap

import click

from ccprof.environment.folders import claude_folders
from ccprof.errors import CcprofError
from ccprof.integration.setup import Installation, Removal
from ccprof.render.blocks import safe


@click.command("setup")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--remove", is_flag=True, help="Take out what setup added.")
def command(yes: bool, remove: bool) -> None:
    """Add the hooks, status line and skill to Claude Code.

    Shows what it would change in the config folder's settings.json, and asks. Every other setting and hook is kept,
    and so is a status line that you already have.

    \b
    Examples:
      ccprof setup
      ccprof setup --remove --yes
    """
    folder = claude_folders()[0]
    plan = Removal(folder) if remove else Installation(folder)
    if plan.changes:
        click.echo(safe(f"Changes to {plan.settings.path}{'' if plan.settings.exists or remove else ' (new)'}:\n"))
        for change in plan.changes:
            click.echo(safe(f"  {change.action:<6} {change.what:<16}  {change.detail}"))
        click.echo()
        if not yes and not _agreed():
            click.echo("Nothing was changed.")
            return
        plan.apply()
    _say(_outcome(plan))
    for note in plan.notes:
        _say(note)
    if isinstance(plan, Installation) and plan.combined_status_line:
        _say('Your status line is left as it is. To show ccprof\'s after it, give "statusLine" this command:')
        click.echo(safe(f'\n  "command": {json.dumps(plan.combined_status_line, ensure_ascii=False)}'))


def _agreed() -> bool:
    try:
        return click.confirm("Make these changes?")
    except click.Abort:
        click.echo()
        raise CcprofError("Got no answer, so nothing was changed. --yes skips the question.") from None


def _outcome(plan: Installation | Removal) -> str:
    if isinstance(plan, Removal):
        if not plan.changes:
            return "There is nothing of ccprof's to remove."
        return "Removed. The history that ccprof kept is still there; `ccprof forget` deletes it."
    if not plan.changes:
        return "ccprof is already set up. Nothing was changed."
    done = "Done. `ccprof setup --remove` undoes it."
    if plan.settings.exists:
        return done
    return f"{done} The settings file is new, so it applies only from the next Claude Code session."


def _say(text: str) -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    click.echo(textwrap.fill(safe(text), width, break_long_words=False, break_on_hyphens=False))
