"""One file: each time that it came into a session's context, and the other sessions that used it."""

import os
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from ccprof.analysis.files import FileTokens, is_whole, last_stay, line_ranges, path_key, sightings
from ccprof.analysis.touches import Touch, touches
from ccprof.errors import UsageError
from ccprof.model import FileAccess
from ccprof.reports.base import limited
from ccprof.reports.files import FileRow, Removed, described, disk_states, file_row
from ccprof.reports.history import History
from ccprof.reports.session import OpenSession, open_or_empty
from ccprof.reports.viewpoint import ThreadReport, viewpoint
from ccprof.store.digest import Digest
from ccprof.transcript.paths import absolute

TOUCHES = Digest("touches", 1, Touch, touches)


class FileEvent(Struct):
    turn: int | None
    at: datetime
    how: FileAccess
    whole: bool
    lines: list[tuple[int, int]]
    tokens: int  # estimated
    removed: Removed | None


class OtherUse(Struct):
    """What another session, or another thread of this one, did with the file."""

    session: str
    agent: str | None
    last_turn: int | None
    last_at: datetime
    reads: int
    edits: int


class FileStory(ThreadReport, kw_only=True):
    turn: int | None
    is_past: bool
    path: str
    file: FileRow | None  # None if it never came into this context
    events: list[FileEvent]
    others: list[OtherUse]  # the latest first
    others_left_out: int

    def main_table(self) -> str:
        return "events"


def file_story(
    history: History,
    path: str,
    session: str | None = None,
    *,
    at: int | str | None = None,
    agent: str | None = None,
    limit: int = 0,
) -> FileStory:
    """`path` is absolute, relative to the project or the current folder, or the end of a path."""
    return file_story_in(history, open_or_empty(history, session), path, at=at, agent=agent, limit=limit)


def file_story_in(
    history: History,
    session: OpenSession,
    path: str,
    *,
    at: int | str | None = None,
    agent: str | None = None,
    limit: int = 0,
) -> FileStory:
    """As `file_story`, of a session that is open already."""
    calendar = history.calendar
    view = viewpoint(session, calendar, at, agent)
    by_path = sightings(view.window)
    rows = []
    if history.library.is_open or history.library.files:  # a transcript given by its path may be the only one
        rows = [
            (source, touch)
            for source, found in history.narrowed(session=None).unfiltered_rows(TOUCHES)
            for touch in found
            if history.since <= touch.at < history.until
        ]
    known = (touch.path for _, touch in rows)
    path = _meant(path, view.folder, by_path) or _meant(path, view.folder, known) or absolute(path, view.folder)
    seen = by_path.get(path, [])

    tokens, file = FileTokens(view.window, seen), None
    if seen:
        file = file_row(view, calendar, seen, disk_states(view, {path: seen}).get(path))
        file.tokens = sum(map(tokens.of, last_stay(seen)))
    events = [
        FileEvent(
            turn=view.thread.turn_of(sighting.source) or None,
            at=calendar.moment(sighting.at),
            how=sighting.use.how,
            whole=is_whole(sighting.use),
            lines=line_ranges([sighting.use]),
            tokens=tokens.of(sighting),
            removed=described(sighting.removed_by, view.thread, calendar),
        )
        for sighting in limited(seen, limit, keep_last=True)
    ]
    key = path_key(path)
    matching = [(source.session, touch) for source, touch in rows if path_key(touch.path) == key]
    # An archive beside the live file, or progress lines beside a subagent's own, tell of one thread twice.
    by_thread = {(name, touch.agent): touch for name, touch in sorted(matching, key=lambda row: row[1].at)}
    by_thread.pop((session.id, view.thread.agent), None)
    others = [
        OtherUse(name, touch.agent or None, touch.turn or None, calendar.moment(touch.at), touch.reads, touch.edits)
        for (name, _), touch in sorted(by_thread.items(), key=lambda row: -row[1].at)
    ]
    shown = limited(others, limit)
    return FileStory(
        **view.report_fields(),
        turn=view.turn,
        is_past=view.is_past,
        path=path,
        file=file,
        events=events,
        others=shown,
        others_left_out=len(others) - len(shown),
        rows_left_out=len(seen) - len(events),
        notes=view.notes(),
    )


def _meant(wanted: str, folder: str, paths: Iterable[str]) -> str | None:
    by_key = {path_key(path): path for path in paths}
    for spelling in (os.path.abspath(os.path.expanduser(wanted)), absolute(wanted, folder)):
        if path_key(spelling) in by_key:
            return by_key[path_key(spelling)]
    ending = "/" + wanted.replace("\\", "/").casefold()
    matches = sorted(path for path in by_key.values() if path.replace("\\", "/").casefold().endswith(ending))
    if len(matches) > 1:
        listed = "".join(f"\n  {path}" for path in matches[:10])
        raise UsageError(f"{len(matches)} files end in {wanted!r}. Give more of the path:{listed}")
    return matches[0] if matches else None
