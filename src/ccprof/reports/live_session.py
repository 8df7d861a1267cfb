"""One session with its subagents, kept up to date while Claude Code writes it."""

import os
from collections.abc import Iterator
from contextlib import suppress

from ccprof.model import Compaction, Mark, Request, Thread, ToolCall, Transcript, Turn
from ccprof.reports.history import History
from ccprof.reports.selection import match_session
from ccprof.reports.session import NoSuchSession, OpenSession, Part, open_session
from ccprof.transcript.layout import find_transcripts
from ccprof.transcript.reader import Reader


class LiveSession:
    """It starts from the store. A file that changes is read once whole, and from then on only as it grows.

    Unlike a `Follower`, it stays with its session after `/clear`.
    """

    def __init__(self, history: History, session_id: str) -> None:
        """`session_id` is an id or its beginning. It is never taken as a path."""
        known = (source.session for source in history.library.snapshot().sources)
        found = match_session(session_id, known) if session_id else None
        # A transcript can claim any id, even the name of a file, which `open_session` would read.
        if found is None or os.path.isfile(found) or ":" in found:
            raise NoSuchSession("There is no session with that id.")
        self.session = open_session(history, found)
        self._stamps = {file.path: file.stamp for file in history.library.files}
        self._readers: dict[str, Reader] = {}
        self._copies = {part.path: _copies(part.transcript) for part in self._parts().values()}

    @property
    def stamp(self) -> str:
        """Changes whenever what was read does."""
        return "|".join(self._stamps.get(path, "") for path in self._parts())

    def poll(self) -> None:
        """Take in what was written since the last call."""
        main = self.session.main.path
        # Spelt as the store spells them, which resolving links would change.
        files = find_transcripts([main, main.removesuffix(".jsonl")], [])
        changed = [file for file in files if self._stamps.get(file.path) != file.stamp]
        parts = self._parts()
        for file in changed:
            self._stamps[file.path] = file.stamp
            with suppress(OSError):  # deleted or being replaced: what was read still stands
                parts[file.path] = Part(file.path, self._read(file.path))
        self.session = OpenSession(self.session.id, None, parts.pop(main), list(parts.values()))

    def _parts(self) -> dict[str, Part]:
        return {part.path: part for part in (self.session.main, *self.session.others)}

    def _read(self, path: str) -> Transcript:
        if path not in self._readers:
            self._readers[path] = Reader(path)
        transcript = self._readers[path].read()
        # Only the store knows which lines a fork copied.
        if copies := self._copies.get(path):
            for thread in transcript.threads:
                for item in _ownable(thread):
                    item.inherited = (thread.agent, item.id) in copies
        return transcript


def _ownable(thread: Thread) -> Iterator[Turn | Request | ToolCall | Compaction | Mark]:
    yield from thread.turns
    yield from thread.requests
    yield from thread.calls
    yield from thread.compactions
    yield from thread.marks


def _copies(transcript: Transcript) -> set[tuple[str, str]]:
    return {(thread.agent, item.id) for thread in transcript.threads for item in _ownable(thread) if item.inherited}
