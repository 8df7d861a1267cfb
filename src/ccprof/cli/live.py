"""What `--follow` needs of a terminal: a loop that waits for changes, and a screen to redraw."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ccprof.cli.output import write

_POLL_S = 0.2
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l"  # the alternate screen, with no cursor


def repeat(action: Callable[[], None], has_changed: Callable[[], bool]) -> None:
    """Run `action` now and after each change, until Ctrl-C."""
    with suppress(KeyboardInterrupt):
        action()
        while True:
            time.sleep(_POLL_S)
            if has_changed():
                action()


def can_redraw() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


class Screen:
    def __init__(self) -> None:
        self.size = shutil.get_terminal_size()

    def was_resized(self) -> bool:
        before, self.size = self.size, shutil.get_terminal_size()
        return before != self.size

    def draw(self, text: str, footer: str) -> None:
        """Write over the last frame, which does not flicker as clearing it first would."""
        lines = [*text.splitlines()[: max(self.size.lines - 2, 1)], "", footer[: self.size.columns - 1]]
        write("\x1b[H" + "\n".join(f"\x1b[2K{line}" for line in lines) + "\x1b[J")


@contextmanager
def full_screen() -> Iterator[Screen]:
    import signal

    # Without this, being terminated would leave the terminal on the alternate screen with no cursor.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    write(_ENTER)
    try:
        yield Screen()
    finally:
        write(_LEAVE)
        signal.signal(signal.SIGTERM, before)
