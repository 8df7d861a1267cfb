"""Keep a session up to date while Claude Code writes it."""

import os
from contextlib import suppress

from ccprof.errors import CcprofError, UsageError
from ccprof.model import TYPED_KINDS, Transcript
from ccprof.reports.history import History
from ccprof.reports.selection import split_turn
from ccprof.reports.session import OpenSession, Part, open_session
from ccprof.transcript.layout import identify
from ccprof.transcript.reader import Reader

Stamp = tuple[int, int, int] | None


def stamp(path: str) -> Stamp:
    """Changes whenever the file does. None if it is not there."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class _Tail:
    """One file, read only when it has changed, and then only from where the last read stopped."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._stamp = stamp(path)
        self._reader = Reader(path)
        self.transcript = self._reader.read()

    def update(self) -> bool:
        latest = stamp(self.path)
        if latest == self._stamp:
            return False
        self._stamp = latest
        with suppress(OSError):  # deleted or being replaced: what was read still stands
            self.transcript = self._reader.read()
        return True


class Follower:
    """A transcript as it grows and, after `/clear`, the one that takes its place."""

    def __init__(self, path: str) -> None:
        self._folder = os.path.dirname(path)
        self._folder_stamp = stamp(self._folder)
        self._known = self._neighbours()
        self._newcomers: list[_Tail] = []
        self._tail = _Tail(path)
        self._cleared: _Tail | None = None

    @property
    def session(self) -> OpenSession:
        """The followed file alone, without its subagents' files."""
        return OpenSession(self._tail.transcript.session, None, Part(self._tail.path, self._tail.transcript), [])

    def poll(self) -> bool:
        """Take in what was written since the last call. Returns whether anything was."""
        changed = self._tail.update()
        if self._tail.transcript.kind != "main":
            return changed
        return self._move_back() or self._move_on() or changed

    def _move_on(self) -> bool:
        if (latest := stamp(self._folder)) != self._folder_stamp:
            self._folder_stamp = latest
            for path in sorted(self._neighbours() - self._known):
                with suppress(OSError):
                    self._newcomers.append(_Tail(path))
                    self._known.add(path)
        for newcomer in list(self._newcomers):
            newcomer.update()
            opening = _opening(newcomer.transcript)
            if opening is not None:
                self._newcomers.remove(newcomer)
            if opening == "/clear":
                self._cleared, self._tail = self._tail, newcomer
                return True
        return False

    def _move_back(self) -> bool:
        """If the old session goes on, the `/clear` was typed in another terminal of the same project."""
        old = self._cleared
        if old is None or not old.update():
            return False
        requests = old.transcript.main.requests if old.transcript.main else []
        if not requests or requests[-1].at <= (self._tail.transcript.first_at or 0):
            return False
        self._tail, self._cleared = old, None
        return True

    def _neighbours(self) -> set[str]:
        try:
            paths = [os.path.join(self._folder, name) for name in os.listdir(self._folder)]
        except OSError:
            return set()
        return {path for path in paths if path.endswith(".jsonl") and identify(path)[0] == "main"}


def follow(history: History, reference: str | None = None, agent: str | None = None) -> Follower:
    """Follow a session's main conversation, or one of its subagents."""
    path, turn = split_turn(reference or history.query.session or "")
    if turn is not None:
        raise UsageError("--follow shows the present; leave out the turn.")
    if agent is not None or not os.path.isfile(path):
        session = open_session(history, reference)
        part, _ = session.thread(agent)
        if not part.exists:
            raise CcprofError(f"The transcript of session {session.id} has been deleted; there is nothing to follow.")
        path = part.path
    history.library.close()  # an open snapshot would keep the store's log from ever being reset
    return Follower(os.path.realpath(path))


def _opening(transcript: Transcript) -> str | None:
    """The command that a session opens with: empty for anything else, None while it has nothing."""
    additions = transcript.main.additions if transcript.main else []
    return next((addition.subject for addition in additions if addition.kind in TYPED_KINDS), None)
