"""A running web view, and a real browser to drive it."""

import http.client
import os
import shutil
import threading
from urllib.parse import urlsplit

import pytest

from ccprof.reports.history import Query
from ccprof.web.server import Server

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


@pytest.fixture
def serve():
    """Starts a server on the scratch history, and returns its address."""
    running = []

    def start(**query):
        server = Server(Query(**query))
        thread = threading.Thread(target=server.run)
        thread.start()
        running.append((server, thread))
        return server.root

    yield start
    for server, thread in running:
        server.stop()
        thread.join()


def get(url, **headers):
    """The response, with its `text`. The path is sent as it is written."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    try:
        connection.request("GET", url.partition(parts.netloc)[2], headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
    finally:
        connection.close()
    return response


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    path = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"None of {', '.join(_BROWSERS)} is on PATH.")
    from playwright.sync_api import sync_playwright

    # This starts before the fixture that gives each test a scratch home.
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("CLAUDE", "ANTHROPIC_"))]:
            patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("browser")))
        playwright = sync_playwright().start()
        chromium = playwright.chromium.launch(executable_path=path, args=_QUIET)
    yield chromium
    chromium.close()
    playwright.stop()


@pytest.fixture
def page(browser):
    """A page that fails its test on a script's error, a dialog, a breach of the policy or a request elsewhere."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.set_default_timeout(15_000)
    troubles = []
    page.on("pageerror", lambda error: troubles.append(str(error)))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: "Content Security Policy" in message.text and troubles.append(message.text))

    def check(request):
        is_local = request.url.startswith(("http://127.0.0.1:", "file:"))
        if not is_local or request.headers.get("referer"):
            troubles.append(f"{request.url} from {request.headers.get('referer')}")

    page.on("request", check)
    yield page
    page.close()
    assert troubles == []
