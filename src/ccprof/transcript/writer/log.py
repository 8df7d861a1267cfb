"""The base of the writer: settings, a fake clock, ids, the chain of lines and the files."""

import json
import posixpath
import re
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

from ccprof.transcript.writer.context import ONE_HOUR_S, SimulatedContext

Line = dict[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


@dataclass(kw_only=True, eq=False, repr=False)
class LineLog:
    """One thread's lines. Every setting is a plain attribute, and may be changed between steps."""

    cwd: str = "/home/demo/shop"
    now: datetime = datetime(2026, 4, 8, 9, tzinfo=UTC)
    model: str = "claude-opus-5-6"
    effort: str | None = "medium"
    version: str = "2.1.358"
    branch: str = "main"
    prefix_tokens: int = 15_000  # system prompt and tools, which no line shows; read at the start
    cache_lifetime_s: int = ONE_HOUR_S
    auto_compact_at: int | None = None  # compact before any request of this size or more
    request_records: bool = False  # write what only new clients do: requests, approvals, summarising calls
    rng: Random = field(default_factory=Random)
    session_id: str = ""  # empty: made up
    agent_id: str | None = None
    agent_type: str | None = None

    lines: list[Line] = field(init=False, default_factory=list)
    leaf: str | None = field(init=False, default=None)  # the parent of the next line
    context: SimulatedContext = field(init=False)
    side_files: dict[str, list[Line]] = field(init=False, default_factory=dict)  # under <session>/subagents/

    def __post_init__(self) -> None:
        """Fill in what depends on other settings."""
        self.session_id = self.session_id or self.new_uuid()
        self.context = SimulatedContext(self.prefix_tokens)

    @property
    def timestamp(self) -> str:
        """The clock, as lines state it."""
        return self.now.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def wait(self, seconds: float) -> None:
        """Move the clock without writing anything."""
        self.now += timedelta(seconds=seconds)

    def new_uuid(self) -> str:
        """Make up an id for a line or a session."""
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def new_id(self, prefix: str) -> str:
        """Make up an API id such as `msg_…`."""
        return f"{prefix}_{self.rng.getrandbits(96):024x}"

    def absolute(self, path: str) -> str:
        """Resolve `path` against the session's folder."""
        return posixpath.join(self.cwd, path)

    def add(self, type: str, **fields: Any) -> Line:
        """Append a line of any type to the chain; `fields` extend or override the common ones."""
        line = self._build(type, **fields)
        self.lines.append(line)
        self.leaf = line["uuid"]
        return line

    def add_unchained(self, type: str, **fields: Any) -> Line:
        """Append a bookkeeping line: one with no uuid, and no timestamp unless given."""
        line = {"type": type, **fields, "sessionId": self.session_id}
        self.lines.append(line)
        return line

    def save(self, config_dir: Path) -> Path:
        """Write (or write again) the session's files under `config_dir`, and return the main one."""
        project_dir = config_dir / "projects" / re.sub(r"[^A-Za-z0-9]", "-", self._first_cwd())
        for name, lines in self.side_files.items():
            _write_lines(project_dir / self.session_id / "subagents" / name, lines)
        path = project_dir / f"{self.session_id}.jsonl"
        _write_lines(path, self.lines)
        return path

    def _first_cwd(self) -> str:
        """Return the folder that the session started in."""
        return next((line["cwd"] for line in self.lines if "cwd" in line), self.cwd)

    def _build(self, type: str, **fields: Any) -> Line:
        """Return a line that follows the leaf, without appending it."""
        line: Line = {"parentUuid": self.leaf, "isSidechain": self.agent_id is not None}
        if self.agent_id is not None:
            line["agentId"] = self.agent_id
        return line | {
            "type": type,
            "uuid": self.new_uuid(),
            "timestamp": self.timestamp,
            "userType": "external",
            "entrypoint": "cli",
            "cwd": self.cwd,
            "sessionId": self.session_id,
            "version": self.version,
            "gitBranch": self.branch,
            **fields,
        }


def _write_lines(path: Path, lines: list[Line]) -> None:
    """Write JSON Lines, with the same bytes on every platform."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(_encode(line) + "\n" for line in lines)
