"""Time each way of using ccprof: commands, the Python API and the web pages."""

import json
import re
import shlex
import statistics
import subprocess
import sys
import time
from html import unescape
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

from measure import CCPROF, Bench

_COMMANDS = (
    "usage",
    "latency",
    "sessions",
    "overview",
    "compare",
    "time",
    "tools",
    "tools --match pytest",
    "compactions",
    "waste",
    "usage --since 7d",
    "files",
    "context",
    "show",
    "doctor",
    "sql 'SELECT count(*) FROM requests'",
    "baseline now --force",
    "report -o report.html",
    "export -o trace.json",
    "export -o tables",
    "forget --session none --yes",
    "completion bash",
    "statusline",
    "hook",
)
_API_CALLS = ("usage", "latency", "compare", "waste", "context")
_API_SCRIPT = """
import sys, time
from ccprof import api
for _ in range(2):
    started = time.perf_counter()
    with api.History() as history:
        getattr(api, sys.argv[1])(history)
    print(time.perf_counter() - started)
"""
_PAGES = ("", "compare", "turns", "compactions", "waste", "sessions")
_SESSION_PARTS = ("api/profile?{}", "api/moment?{}&turn=1", "api/conversation?{}&from=1&to=20")
_PANEL = re.compile(r'data-panel="([^"]+)"')


def time_commands(bench: Bench, only: list[str] | None) -> None:
    bench.heading("Commands: with an empty store, then again")
    largest = max(bench.history.rglob("*-*.jsonl"), key=lambda path: path.stat().st_size)
    event = {"session_id": largest.stem, "transcript_path": str(largest), "hook_event_name": "SessionEnd"}
    for command in _COMMANDS:
        if not only or command in only:
            _time_command(bench, command, shlex.split(command), json.dumps(event).encode())


def _time_command(bench: Bench, name: str, arguments: list[str], stdin: bytes) -> None:
    first, again, rivals = [], [], []
    for _ in range(bench.runs):
        bench.empty_store()
        first.append(bench.run([*CCPROF, *arguments], stdin))
        again.append(bench.run([*CCPROF, *arguments], stdin))
        rivals.append(bench.rival_s())
    peak = max(run.peak_mib for run in first + again)
    bench.row(name[:27], [run.seconds for run in first], [run.seconds for run in again], rivals, f"{peak:.0f}")


def time_api(bench: Bench) -> None:
    bench.heading("Python API: with an empty store, then again")
    for name in _API_CALLS:
        pairs, rivals = [], []
        for _ in range(bench.runs):
            bench.empty_store()
            command = [sys.executable, "-c", _API_SCRIPT, name]
            pairs.append(subprocess.check_output(command, env=bench.environment, cwd=bench.home, text=True).split())
            rivals.append(bench.rival_s())
        bench.row(f"api.{name}", [float(pair[0]) for pair in pairs], [float(pair[1]) for pair in pairs], rivals)


def time_pages(bench: Bench, what: str = "Web pages") -> None:
    bench.heading(f"{what}, as served with their panels: the first visit, then again")
    bench.empty_store()
    started = time.perf_counter()
    command = [*CCPROF, "web", "--no-browser"]
    with subprocess.Popen(command, env=bench.environment, cwd=bench.home, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            root = server.stdout.readline().strip()
            print(f"{'(start, with an empty store)':28}{time.perf_counter() - started:9.2f}")
            session = re.search(r'href="(session\?[^"]+)"', _fetch(urljoin(root, "sessions")))
            for page in (*_PAGES, *([unescape(session[1])] if session else [])):
                first, *again = (_visit(urljoin(root, page)) for _ in range(bench.runs + 1))
                bench.row(page.partition("?")[0] or "overview", [first], [statistics.median(again)], [bench.rival_s()])
        finally:
            server.terminate()


def _visit(url: str) -> float:
    started = time.perf_counter()
    parts = [unescape(panel) for panel in _PANEL.findall(_fetch(url))]
    if "/session?" in url:
        parts += [part.format(url.partition("?")[2]) for part in _SESSION_PARTS]
    for part in parts:
        _fetch(urljoin(url, part))
    return time.perf_counter() - started


def _fetch(url: str) -> str:
    with build_opener(ProxyHandler({})).open(url) as response:
        return str(response.read().decode())


def time_shape(name: str, bench: Bench) -> None:
    runs = []
    for _ in range(bench.runs):
        bench.empty_store()
        runs.append(bench.run([*CCPROF, "usage"]))
    seconds, peak = statistics.median(run.seconds for run in runs), max(run.peak_mib for run in runs)
    store, per_gb = bench.store_megabytes() / bench.megabytes, seconds / bench.megabytes * 1000
    print(f"{name:28}{bench.megabytes:7,.0f}{seconds:8.2f}{per_gb:10.1f}{peak:10.0f}{store:8.1%}")
