"""Histories to time: a realistic one at any size, and awkward shapes at two sizes ten times apart."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random

from ccprof.demo.history import generate
from ccprof.demo.long_session import generate_long_session
from ccprof.transcript.writer import SessionWriter

_LINES_IN_MEMORY = 20_000


def realistic(folder: Path, scale: int) -> None:
    generate(folder, end=datetime.now(UTC), scale=scale)


def long_session(folder: Path) -> None:
    generate_long_session(folder, requests=5000)


def small_files(folder: Path, count: int) -> None:
    for number in range(count):
        session = SessionWriter(cwd=f"/home/demo/project-{number % 50}", rng=Random(number))
        session.prompt("Look at the cart.")
        session.read("cart.py")
        session.reply()
        session.save(folder)


def one_session(folder: Path, megabytes: int) -> None:
    session = SessionWriter(rng=Random(1), auto_compact_at=167_000)
    with session.save(folder).open("w", encoding="utf-8") as file:
        while file.tell() < megabytes * 1e6:
            session.prompt("Go on.")
            for number in range(8):
                session.read(f"part_{number}.py", tokens=1200)
            session.reply()
            if len(session.lines) > _LINES_IN_MEMORY or file.tell() + 3000 * len(session.lines) > megabytes * 1e6:
                file.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in session.lines)
                session.lines.clear()


def one_line(folder: Path, megabytes: int) -> None:
    session = SessionWriter(rng=Random(1))
    session.prompt("Take a screenshot.")
    session.add("progress", data={"type": "bash_progress", "output": "x" * (megabytes * 1_000_000)})
    session.reply()
    session.save(folder)


SHAPES: dict[str, Callable[[Path], None]] = {
    "2,000 small files": partial(small_files, count=2_000),
    "20,000 small files": partial(small_files, count=20_000),
    "one 100 MB session": partial(one_session, megabytes=100),
    "one 1 GB session": partial(one_session, megabytes=1000),
    "one 10 MB line": partial(one_line, megabytes=10),
    "one 100 MB line": partial(one_line, megabytes=100),
}
