"""Which files' text Claude has, at a moment of a session."""

import os
from datetime import datetime
from typing import Literal

from msgspec import Struct

from ccprof.analysis.files import CHANGES, FileTokens, Sighting, is_whole, last_stay, line_ranges, sightings, state_of
from ccprof.analysis.files import FileState as FileState
from ccprof.analysis.window import Removal
from ccprof.model import Compaction, FileAccess, Thread
from ccprof.reports.base import limited
from ccprof.reports.calendar import Calendar
from ccprof.reports.history import History
from ccprof.reports.session import OpenSession, open_or_empty
from ccprof.reports.viewpoint import ThreadReport, Viewpoint, viewpoint

OnDisk = Literal["unchanged", "changed", "missing"]
_ORDER = {"edited": 0, "read": 1, "stale": 2}
_CLOCK_SLACK_S = 2.0  # some file systems round modification times this much


class Removed(Struct):
    """What took a file's text out of the context."""

    by: Literal["compaction", "clearing"]
    turn: int | None
    at: datetime


class FileRow(Struct):
    """Of a stale file, `how` to `total_lines` describe what the context held before it left."""

    path: str
    state: FileState
    how: FileAccess  # this and `turn` are of its coming in
    turn: int | None
    tokens: int | None  # estimated; every copy counts
    whole: bool
    lines: list[tuple[int, int]]  # of a part, where they are known
    total_lines: int | None
    last_turn: int | None
    last_seen_at: datetime
    ever_edited: bool
    removed: Removed | None
    on_disk: OnDisk | None  # None for a past moment, or if the project is not on this machine


class FileTotals(Struct):
    in_context: int  # the next two together
    read: int
    edited: int
    stale: int
    changed_on_disk: int  # of those in context, deleted ones included


class FilesReport(ThreadReport, kw_only=True):
    turn: int | None
    is_past: bool
    totals: FileTotals
    files: list[FileRow]  # edited, read, then stale; the latest first

    def main_table(self) -> str:
        return "files"


def files(
    history: History,
    session: str | None = None,
    *,
    at: int | str | None = None,
    agent: str | None = None,
    limit: int = 0,
) -> FilesReport:
    """The files that are, or were, in the context of a session: now, at the end of a turn, or at a time."""
    return files_in(history, open_or_empty(history, session), at=at, agent=agent, limit=limit)


def files_in(
    history: History,
    session: OpenSession,
    *,
    at: int | str | None = None,
    agent: str | None = None,
    limit: int = 0,
    with_tokens: bool = True,
) -> FilesReport:
    """As `files`, of a session that is open already."""
    view = viewpoint(session, history.calendar, at, agent)
    by_path = sightings(view.window)
    states = {path: state_of(seen) for path, seen in by_path.items()}
    ordered = sorted(by_path, key=lambda path: (_ORDER[states[path]], -by_path[path][-1].seq, path))
    stays = {path: last_stay(by_path[path]) for path in limited(ordered, limit)}
    held = [path for path in ordered if states[path] != "stale"]
    on_disk = disk_states(view, {path: by_path[path] for path in (*held, *stays)})
    rows = [file_row(view, history.calendar, by_path[path], on_disk.get(path)) for path in stays]
    notes = view.notes()
    if with_tokens and rows:
        tokens = FileTokens(view.window, (stay[0] for stay in stays.values()))
        for row in rows:
            row.tokens = sum(map(tokens.of, stays[row.path]))
        notes.append("Tokens are estimates, scaled to the measured growth between requests.")
    counts = list(states.values())
    changed = sum(on_disk.get(path) in ("changed", "missing") for path in held)
    read, edited, stale = counts.count("read"), counts.count("edited"), counts.count("stale")
    return FilesReport(
        **view.report_fields(),
        turn=view.turn,
        is_past=view.is_past,
        totals=FileTotals(read + edited, read, edited, stale, changed),
        files=rows,
        rows_left_out=len(ordered) - len(rows),
        notes=notes,
    )


def file_row(view: Viewpoint, calendar: Calendar, seen: list[Sighting], on_disk: OnDisk | None) -> FileRow:
    """A file's row, without its tokens."""
    stay, thread = last_stay(seen), view.thread
    uses = [sighting.use for sighting in stay]
    ranges = line_ranges(uses)
    total_lines = next((use.total_lines for use in reversed(uses) if use.total_lines), None)
    whole = any(map(is_whole, uses)) or ranges == [(1, total_lines)]
    return FileRow(
        path=seen[-1].use.path,
        state=state_of(seen),
        how=stay[0].use.how,
        turn=thread.turn_of(stay[0].source) or None,
        tokens=None,
        whole=whole,
        lines=[] if whole else ranges,
        total_lines=total_lines,
        last_turn=thread.turn_of(seen[-1].source) or None,
        last_seen_at=calendar.moment(seen[-1].at),
        ever_edited=any(sighting.use.how in CHANGES for sighting in seen),
        removed=described(stay[0].removed_by, thread, calendar),
        on_disk=on_disk,
    )


def described(removal: Removal | None, thread: Thread, calendar: Calendar) -> Removed | None:
    if removal is None:
        return None
    by: Literal["compaction", "clearing"] = "compaction" if isinstance(removal, Compaction) else "clearing"
    return Removed(by, thread.turn_of(removal) or None, calendar.moment(removal.at))


def disk_states(view: Viewpoint, by_path: dict[str, list[Sighting]]) -> dict[str, OnDisk | None]:
    """Whether each file was modified after Claude last saw it. No file is opened."""
    if view.is_past or not (_is_local(view.folder) and os.path.isdir(view.folder)):
        return {}
    return {path: _disk_state(path, seen[-1].at) for path, seen in by_path.items() if _is_local(path)}


def _is_local(path: str) -> bool:
    """Not in another system's style, and not a network share, which a mere look would connect to."""
    return os.path.isabs(path) and not path.replace("\\", "/").startswith("//")


def _disk_state(path: str, seen_at: float) -> OnDisk | None:
    try:
        return "changed" if os.stat(path).st_mtime > seen_at + _CLOCK_SLACK_S else "unchanged"
    except (FileNotFoundError, NotADirectoryError):
        return "missing"
    except (OSError, ValueError):
        return None
