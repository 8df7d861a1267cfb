"""Listen on loopback, and show the browser the way."""

import os
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path

import uvicorn

from ccprof.errors import CcprofError
from ccprof.reports.history import Query
from ccprof.web.address import Address
from ccprof.web.app import make_app
from ccprof.web.guard import Guard

_LOOPBACK = "127.0.0.1"


class Server:
    """It takes its port when it is made, and answers once it runs."""

    def __init__(self, query: Query, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else error
            raise CcprofError(f"Cannot listen on port {port}: {reason}. Choose another with --port.") from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each answer waits 40 ms
        port = self._socket.getsockname()[1]
        token = secrets.token_hex(16)
        self.root = f"http://{_LOOPBACK}:{port}/{token}/"
        self._filters = Address.of_query(query)
        config = uvicorn.Config(
            Guard(make_app(query), token, port),
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)

    def url(self, session: str | None = None, turn: int | None = None) -> str:
        """Of the overview under the command line's filters, or of one session."""
        page = self._filters.turn(session, turn) if session else self._filters.to("./").removeprefix("./")
        return self.root + page

    def run(self) -> None:
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


@contextmanager
def browser_at(url: str) -> Iterator[None]:
    """Open `url` by way of a private file, since every user of a machine can read a program's arguments."""
    with tempfile.TemporaryDirectory(prefix="ccprof-") as folder:
        page = Path(folder, "open.html")
        page.write_text(
            f'<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url={escape(url)}">'
            f'<title>ccprof</title><a href="{escape(url)}">Open ccprof</a>',
            encoding="utf-8",
        )
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield
