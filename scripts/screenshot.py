"""Make docs/session.png: the session page on the sample history. Needs the `dev` extra, and Chromium on PATH."""

import os
import shutil
import sys
import tempfile
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

from ccprof.reports.history import History, Query
from ccprof.reports.session import open_session
from ccprof.web.server import Server

TARGET = Path(__file__).parent.parent / "docs" / "session.png"
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


def use_scratch_folders(folder: str) -> None:
    """So that nobody's own settings or transcripts can show in the picture."""
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "ANTHROPIC_"))]:
        del os.environ[name]
    os.environ.update(HOME=folder, USERPROFILE=folder, CLAUDE_CONFIG_DIR=folder, CCPROF_HOME=folder)


def telling_turn(query: Query) -> tuple[str, int]:
    """The last edit, when files are read, edited and stale."""
    with History(query) as history:
        session = open_session(history)
    _, thread = session.thread()
    edits = [call for call in thread.calls if call.name == "Edit"]
    return session.id, thread.turn_of(edits[-1])


def photograph(url: str, chromium: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1360, "height": 900}, device_scale_factor=1.5, color_scheme="dark")
        page.goto(url)
        page.wait_for_selector(".file")
        for _ in range(5):
            page.keyboard.press("s")
        page.wait_for_timeout(1000)
        page.screenshot(path=TARGET)
        browser.close()


def main() -> None:
    chromium = next(filter(None, map(shutil.which, BROWSERS)), None)
    if chromium is None:
        sys.exit(f"None of {', '.join(BROWSERS)} is on PATH.")
    with tempfile.TemporaryDirectory() as folder:
        use_scratch_folders(folder)
        query = Query(demo=True, timezone="UTC")
        session, turn = telling_turn(query)
        server = Server(query)
        serving = threading.Thread(target=server.run)
        serving.start()
        try:
            photograph(server.url(session, turn), chromium)
        finally:
            server.stop()
            serving.join()
    print(f"Wrote {TARGET.stat().st_size / 1000:.0f} kB to {TARGET}")


if __name__ == "__main__":
    main()
