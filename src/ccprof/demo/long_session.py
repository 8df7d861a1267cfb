"""One very long session, for benchmarks."""

from datetime import UTC, datetime
from pathlib import Path
from random import Random

from ccprof.demo.projects import STOREFRONT
from ccprof.demo.scene import Client, Scene

START = datetime(2026, 4, 8, 9, tzinfo=UTC)
TURNS_PER_TASK = 5
MOST_REQUESTS_PER_TURN = 10


def generate_long_session(config_dir: Path, *, requests: int, seed: int = 1) -> Path:
    """Write a session of exactly `requests` requests, summarising calls aside, and return its file."""
    scene = Scene.open(STOREFRONT, STOREFRONT.tasks[0], Client("2.1.358"), START, Random(f"{seed}:long"), 0)
    while scene.writer.request_count + MOST_REQUESTS_PER_TURN <= requests:
        if scene.turns % TURNS_PER_TASK == 0:
            scene.investigate(scene.next_task())
        else:
            scene.change()
    while scene.writer.request_count < requests:
        scene.discuss()
    return scene.writer.save(config_dir)
