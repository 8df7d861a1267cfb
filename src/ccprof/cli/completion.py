import click
from click.shell_completion import BashComplete, FishComplete, ShellComplete, ZshComplete

_SHELLS: dict[str, type[ShellComplete]] = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the completion script for bash, zsh or fish.

    It completes commands, options and session ids. Add the line for your shell to its start-up file.

    \b
    Examples:
      eval "$(ccprof completion bash)"   # ~/.bashrc
      eval "$(ccprof completion zsh)"    # ~/.zshrc, after compinit
      ccprof completion fish | source    # ~/.config/fish/config.fish
    """
    script = _SHELLS[shell](context.find_root().command, {}, "ccprof", "_CCPROF_COMPLETE").source()
    click.echo(script.encode())  # as bytes, so that Windows adds no carriage returns
