from contextlib import nullcontext, suppress

import click

from ccprof.cli.extras import require_extra
from ccprof.cli.options import session_argument, with_history_options
from ccprof.cli.output import write
from ccprof.reports.history import History
from ccprof.reports.selection import split_turn
from ccprof.reports.session import session_in_store


@click.command("web")
@session_argument
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), default=0, help="Default: any free port.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@with_history_options("since", "until", "project", "model", "dirs", "demo", "timezone")
def command(history: History, reference: str | None, port: int, no_browser: bool) -> None:
    """Explore your history in the browser.

    Opens the overview, or one session, which updates while it runs. Only this machine can connect, and only with
    the address that is printed.

    \b
    Examples:
      ccprof web
      ccprof web --since 30d --project .
      ccprof web 3f2a91c0:12
    """
    require_extra("web", "jinja2", "starlette", "uvicorn")
    from ccprof.web.pages import prepare
    from ccprof.web.server import Server, browser_at

    prepare(history)
    session, turn = None, None
    if reference is not None:
        session, turn = session_in_store(history, reference), split_turn(reference)[1]
    history.library.close()  # an open snapshot would keep the store's log from ever being reset
    server = Server(history.query, port)
    url = server.url(session, turn)
    write(f"{url}\nOpen that address, and keep it to yourself: it shows your transcripts. Ctrl-C stops ccprof.\n")
    with nullcontext() if no_browser else browser_at(url), suppress(KeyboardInterrupt):
        server.run()
