"""A session in Chrome's Trace Event Format, which Perfetto opens.

The main thread and each subagent are a process with a context counter. Slices on one track must nest, so whatever
overlaps goes on further tracks.
"""

import os
from datetime import datetime
from typing import Any

import msgspec

from ccprof import __version__, units
from ccprof.export.target import write_exports
from ccprof.model import SHELL_TOOLS
from ccprof.render.waterfall import step_name
from ccprof.reports.timeline import SessionTimeReport, TimeRun, TimeSpan, TurnTimeline

Event = dict[str, Any]
_OPENING = b'{"otherData":{"ccprof":'


def write_trace(report: SessionTimeReport, path: str) -> None:
    write_exports({os.path.expanduser(path): to_trace(report)}, _OPENING)


def to_trace(report: SessionTimeReport) -> bytes:
    threads = [(f"Session {units.short_id(report.session)}", report.timeline)]
    for agent in report.agents:
        kind = "Background agent" if agent.background else "Subagent"
        threads.append((" ".join(filter(None, (kind, agent.agent_type, units.short_id(agent.agent)))), agent.timeline))
    starts = [turn.started_at for _, turns in threads for turn in turns]
    starts += [run.started_at for _, turns in threads for turn in turns for run in turn.runs[:1]]
    origin = min(starts, key=datetime.timestamp, default=None)
    trace = _Trace(origin.timestamp() if origin else 0.0)
    for name, turns in threads:
        trace.add_thread(name, turns)
    about = {"ccprof": __version__, "session": report.session, "started_at": origin}
    return msgspec.json.encode({"otherData": about, "displayTimeUnit": "ms", "traceEvents": trace.events}) + b"\n"


class _Trace:
    def __init__(self, origin: float) -> None:
        self.events: list[Event] = []
        self._origin = origin
        self._process = 0
        self._last_id = 0  # processes and tracks are numbered together, as an operating system does it
        self._free_at: dict[str, dict[int, int]] = {}  # by kind: when each of the process's tracks is free again

    def add_thread(self, name: str, turns: list[TurnTimeline]) -> None:
        self._process = self._last_id = self._last_id + 1
        self._free_at = {}
        self._describe("process", self._process, name)
        for turn in sorted(turns, key=lambda turn: turn.started_at.timestamp()):
            track = self._track_for("turns", turn)
            totals = {key: value for key, value in msgspec.structs.asdict(turn.totals).items() if key.endswith("_s")}
            self._slice(track, turn, f"Turn {turn.turn}", "turn", totals)
            for span in turn.spans:
                about = {"part": span.part, "label": span.label}
                self._slice(track, span, step_name(span.part, span.label), span.bucket, about)
            for point in turn.context:
                self._add("C", self._process, "context", ts=self._time(point.at), args={"tokens": point.tokens})
        for run in sorted((run for turn in turns for run in turn.runs), key=lambda run: run.started_at.timestamp()):
            name = f"{run.name}: {run.subject}" if run.name in SHELL_TOOLS and run.subject else run.name
            details = {"subject": run.subject, "call": run.call}
            self._slice(self._track_for("runs", run), run, step_name(run.kind, name), run.kind, details)

    def _track_for(self, kind: str, item: TurnTimeline | TimeRun) -> int:
        tracks, start = self._free_at.setdefault(kind, {}), self._time(item.started_at)
        track = next((track for track, free_at in tracks.items() if free_at <= start), None)
        if track is None:
            track = self._last_id = self._last_id + 1
            self._describe("thread", track, kind)
        tracks[track] = max(self._time(item.ended_at), start + 1)
        return track

    def _slice(self, track: int, item: TurnTimeline | TimeSpan | TimeRun, name: str, kind: str, details: Event) -> None:
        start, end = self._time(item.started_at), self._time(item.ended_at)
        if end > start or not isinstance(item, TimeSpan):
            self._add("X", track, name, cat=kind, ts=start, dur=end - start, args=details)

    def _describe(self, kind: str, track: int, name: str) -> None:
        self._add("M", track, f"{kind}_name", args={"name": name})
        self._add("M", track, f"{kind}_sort_index", args={"sort_index": track})

    def _add(self, phase: str, track: int, name: str, **fields: Any) -> None:
        self.events.append({"ph": phase, "pid": self._process, "tid": track, "name": name, **fields})

    def _time(self, moment: datetime) -> int:
        """Microseconds since the trace began."""
        return round((moment.timestamp() - self._origin) * 1000) * 1000
