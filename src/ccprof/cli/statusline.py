import click


# `ccprof.__main__` runs the status line without click; this is its help and completion.
@click.command("statusline")
@click.option("--segments", metavar="LIST", help="Which, in order. Default: context,warning,reply,cache,files.")
@click.option("--after", metavar="TEXT", help="Print this first, such as another status line's output.")
def command(**options: str | None) -> None:
    """Print one line for Claude Code's status bar.

    Context used and left before compaction, a warning when one is near, the last first-reply time, until when the
    cache is warm, and files in context. It takes the client's JSON on standard input. `ccprof setup` installs it.

    \b
    Examples:
      ccprof statusline < status.json
      ccprof statusline --segments context,warning --after main < status.json
    """
    from ccprof.integration.statusline import serve

    serve([f"--{name}={value}" for name, value in options.items() if value is not None])
