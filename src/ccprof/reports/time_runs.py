"""The tools, commands, servers, hooks, subagents and waits behind the time buckets, by total and by tail."""

import math
from collections import defaultdict

from msgspec import Struct

from ccprof.analysis.distribution import percentile
from ccprof.analysis.timing.rows import TimeRow
from ccprof.model import SHELL_TOOLS, mcp_server
from ccprof.reports.base import limited

SessionRow = tuple[str, TimeRow]


class RunRow(Struct):
    """Runs may overlap each other and the model, so their totals are no share of anything."""

    key: str
    n: int
    total_s: float
    p50_s: float
    p90_s: float
    p99_s: float
    max_s: float
    session: str  # this and the next: where the longest one is
    turn: int


class _Sample:
    """Lengths of runs, and the turn that has the longest."""

    def __init__(self) -> None:
        self.lengths: list[float] = []
        self.longest = -1.0
        self.session = ""
        self.turn = 0

    def add(self, lengths: list[float], session: str, turn: int) -> None:
        self.lengths += lengths
        if (longest := max(lengths)) > self.longest:
            self.longest, self.session, self.turn = longest, session, turn


def run_tables(turns: list[SessionRow], limit: int) -> dict[str, list[RunRow]]:
    """The tables `tool`, `command`, `server`, `hook`, `subagent` and `wait`. A shell or MCP call is in two."""
    samples: dict[tuple[str, str, str], _Sample] = defaultdict(_Sample)
    for session, row in turns:
        for group in row.groups:
            samples[group.kind, group.name, group.subject].add(group.seconds, session, row.number)
    tables: dict[str, dict[str, _Sample]] = defaultdict(lambda: defaultdict(_Sample))
    for named, sample in samples.items():
        for table, key in _places(*named):
            tables[table][key].add(sample.lengths, sample.session, sample.turn)
    return defaultdict(list, {name: _run_rows(table, limit) for name, table in tables.items()})


def _places(kind: str, name: str, subject: str) -> list[tuple[str, str]]:
    if kind == "hook":
        return [("hook", f"{subject}: {name}")]
    if kind in ("approval", "answer"):
        return [("wait", f"{kind}: {name}")]
    if kind == "tool" and name in SHELL_TOOLS:
        return [("tool", name), ("command", subject or "(unknown)")]
    if kind == "tool" and (server := mcp_server(name)):
        return [("tool", name), ("server", server)]
    return [(kind, name)]


def background_agents(rows: list[SessionRow], limit: int) -> list[RunRow]:
    """The subagents that were left running, each timed by its own file."""
    worked: dict[tuple[str, str], float] = defaultdict(float)
    for session, row in rows:
        if row.agent:
            worked[session, row.agent] += row.wall_s
    table: dict[str, _Sample] = defaultdict(_Sample)
    for session, row in rows:
        for agent, name in row.launched.items():
            if (session, agent) in worked:
                table[name].add([worked.pop((session, agent))], session, 0 if row.agent else row.number)
    return _run_rows(table, limit)


def _run_rows(table: dict[str, _Sample], limit: int) -> list[RunRow]:
    """The largest totals first. Under a limit, the one with the longest run keeps a place."""
    rows = []
    for key, sample in table.items():
        lengths = sorted(sample.lengths)
        tail = (percentile(lengths, 0.5), percentile(lengths, 0.9), percentile(lengths, 0.99), sample.longest)
        rows.append(RunRow(key, len(lengths), math.fsum(lengths), *tail, sample.session, sample.turn))
    rows.sort(key=lambda row: (-row.total_s, row.key))
    shown = limited(rows, limit)
    if 1 < limit < len(rows) and (slowest := max(rows, key=lambda row: row.max_s)) not in shown:
        shown[-1] = slowest
    return shown
