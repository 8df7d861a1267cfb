"""Standard input and output as Claude Code uses them: UTF-8, whatever the locale."""

import os
import sys


def read_input() -> bytes:
    """Nothing when run by hand in a terminal, where reading would hang."""
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    return sys.stdin.buffer.read()


def write_line(line: str) -> None:
    if sys.stdout is None:
        return
    try:
        sys.stdout.buffer.write(line.encode(errors="replace") + b"\n")
        sys.stdout.buffer.flush()
    except OSError:  # the client no longer listens; Python's own flush at exit must not fail on that too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
