"""Time ccprof beside ccusage, on generated history or your own. Run it as `.venv/bin/python scripts/benchmark`."""

import argparse
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from histories import SHAPES, long_session, realistic
from interfaces import time_api, time_commands, time_pages, time_shape
from measure import Bench

PARTS = ("commands", "api", "web", "shapes")


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument("--dir", type=Path, action="append", help="a config folder to time; default: generated ones")
    parser.add_argument("--scale", type=int, default=40, help="the large generated history, in units of 15 MB")
    parser.add_argument("--ccusage", default=shutil.which("ccusage"), help="its executable; default: from PATH")
    parser.add_argument("--only", nargs="+", metavar="COMMAND", help="time only these commands")
    parser.add_argument("--runs", type=int, default=3, help="runs of which the median is shown")
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    chosen.parts = chosen.parts or PARTS
    return chosen


def apart(build: Callable[[Path], None], folder: Path) -> None:
    """Build in another process, since a program's peak memory starts at that of the one that runs it."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(build, folder).result()


def histories(chosen: argparse.Namespace, scratch: Path) -> Iterator[Path]:
    yield from chosen.dir or ()
    for scale in () if chosen.dir else (1, chosen.scale):
        apart(partial(realistic, scale=scale), scratch / f"history-{scale}")
        yield scratch / f"history-{scale}"


def main() -> None:
    chosen = options()
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    if not chosen.ccusage:
        print("ccusage was not found, so there are times but no ratios.", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="ccprof-benchmark-") as folder:
        scratch = Path(folder)
        known = {"commands": partial(time_commands, only=chosen.only), "api": time_api, "web": time_pages}
        timers = [timer for part, timer in known.items() if part in chosen.parts]
        for history in histories(chosen, scratch) if timers else ():
            bench = Bench(history.resolve(), scratch / "home", chosen.ccusage, chosen.runs)
            for timer in timers:
                timer(bench)
        if "web" in chosen.parts and not chosen.dir:
            apart(long_session, scratch / "long")
            time_pages(Bench(scratch / "long", scratch / "home", None, chosen.runs), "Pages for 5,000 requests")
        if "shapes" in chosen.parts:
            print(f"\n{'first scan of':28}{'MB':>7}{'s':>8}{'s per GB':>10}{'peak MiB':>10}{'store':>8}")
            for name, build in SHAPES.items():
                apart(build, scratch / "shape")
                time_shape(name, Bench(scratch / "shape", scratch / "home", None, chosen.runs))
                shutil.rmtree(scratch / "shape")


if __name__ == "__main__":
    main()
