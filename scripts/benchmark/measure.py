"""Run a program in scratch folders, and take its time and memory."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

CCPROF = [sys.executable, "-m", "ccprof"]
_CCUSAGE_ARGUMENTS = ["claude", "daily", "--offline", "--json"]


class Run(NamedTuple):
    seconds: float
    peak_mib: float  # of its largest process


class Bench:
    """One history, and a home in which nothing of the user's own is read or changed."""

    def __init__(self, history: Path, home: Path, ccusage: str | None, runs: int) -> None:
        self.history, self.home, self.runs = history, home, runs
        self.megabytes = sum(path.stat().st_size for path in history.rglob("*.jsonl")) / 1e6
        self.environment = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(home),
            "CCPROF_HOME": str(home / "ccprof"),
            "CLAUDE_CONFIG_DIR": str(history),
        }
        home.mkdir(exist_ok=True)
        self._ccusage = [ccusage, *_CCUSAGE_ARGUMENTS] if ccusage else None

    def empty_store(self) -> None:
        shutil.rmtree(self.home / "ccprof", ignore_errors=True)

    def store_megabytes(self) -> float:
        return sum(path.stat().st_size for path in (self.home / "ccprof").glob("store.sqlite*")) / 1e6

    def rival_s(self) -> float | None:
        """Taken anew beside each figure, since a machine's speed drifts."""
        return self.run(self._ccusage).seconds if self._ccusage else None

    def run(self, command: list[str], stdin: bytes = b"") -> Run:
        started = time.perf_counter()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            command, env=self.environment, cwd=self.home, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
        )
        assert process.stdin is not None
        with suppress(BrokenPipeError), process.stdin:  # most commands do not read it
            process.stdin.write(stdin)
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{' '.join(command)} exited with {process.returncode}")
        return Run(seconds, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))

    def heading(self, what: str) -> None:
        print(f"\n{what}, {self.megabytes:,.0f} MB")
        print(f"{'':28}{'first s':>9}{'x ccusage':>11}{'again s':>9}{'x ccusage':>11}{'peak MiB':>10}")

    def row(
        self, name: str, first: list[float], again: list[float], rivals: list[float | None], peak: str = ""
    ) -> None:
        cells = ""
        for times in (first, again):
            ratios = [seconds / rival for seconds, rival in zip(times, rivals, strict=True) if rival]
            cells += f"{statistics.median(times):9.2f}" + (f"{statistics.median(ratios):11.2f}" if ratios else " " * 11)
        print(f"{name:28}{cells}{peak:>10}", flush=True)
