import click


# `ccprof.__main__` runs the hook without click; this is its help.
@click.command("hook")
def command() -> None:
    """Serve a Claude Code hook event from standard input.

    SessionEnd adds the session to the store. PreCompact notes the time and, if config.toml asks for it, saves a copy
    of the transcript. It prints nothing and always exits 0; `ccprof doctor` shows its failures. `ccprof setup`
    installs it.

    \b
    Examples:
      ccprof hook < event.json
    """
    from ccprof.integration.hook import serve

    serve([])
