"""Open one session: by its id, a prefix, a path, or as the one that the user is most likely in."""

import os
from collections.abc import Iterator

from msgspec import Struct

from ccprof.environment.folders import claude_folders
from ccprof.errors import CcprofError, UsageError
from ccprof.model import Branch, Thread, Transcript
from ccprof.reports.history import History, reading_warnings
from ccprof.reports.selection import match_projects, match_session, split_turn
from ccprof.transcript.layout import find_transcripts, identify, search_paths
from ccprof.transcript.reader import read_transcript


class NoSuchSession(CcprofError):
    """There are transcripts, but none of the session asked for."""


class Part(Struct):
    """One of a session's files."""

    path: str
    transcript: Transcript

    @property
    def exists(self) -> bool:
        return os.path.isfile(self.path)

    @property
    def was_deleted(self) -> bool:
        return bool(self.path) and not self.exists


class OpenSession(Struct):
    id: str
    turn: int | None  # as in `SESSION:TURN`
    main: Part
    others: list[Part]  # its subagents' files and side calls

    def threads(self) -> Iterator[tuple[Part, Thread]]:
        """Every thread once: a subagent's own file stands in for the progress lines about it."""
        own = {thread.agent for part in self.others for thread in part.transcript.threads}
        for part in (self.main, *self.others):
            for thread in part.transcript.threads:
                if not (thread.embedded and thread.agent in own):
                    yield part, thread

    def thread(self, agent: str | None = None) -> tuple[Part, Thread]:
        """The main thread, or that of the subagent whose id begins with `agent`."""
        threads = {thread.agent: (part, thread) for part, thread in self.threads()}
        if agent is None:
            first = next(iter(self.main.transcript.threads), Thread("main", "", branches=[Branch(None, 0, 0)]))
            return threads.get("", (self.main, first))
        agents = [name for name, (_, thread) in threads.items() if thread.kind == "subagent"]
        matches = [name for name in agents if name.startswith(agent.removeprefix("agent-"))]
        if len(matches) != 1:
            known = f"Its subagents are: {', '.join(agents)}." if agents else "It has none."
            raise UsageError(f"{agent!r} does not name one subagent of session {self.id}. {known}")
        return threads[matches[0]]

    def warnings(self) -> list[str]:
        logs = [part.transcript.log for part in (self.main, *self.others)]
        return reading_warnings(
            sum(log.unreadable for log in logs),
            sum(log.odd_values for log in logs),
            sum(log.reused_ids for log in logs),
        )


def open_session(history: History, reference: str | None = None) -> OpenSession:
    """A path is read directly. Anything else goes through the store, which also knows deleted transcripts."""
    name, turn = split_turn(reference or history.query.session or "")
    if os.path.isfile(name):
        return _read_directly(os.path.realpath(name), turn)
    session = history.session_named(name) if name else _likeliest(history)
    sources = [source for source in history.library.snapshot().sources if source.session == session]
    if session is None or not sources:
        raise NoSuchSession(
            f"No session matches {repr(name) if name else 'the filters'}. `ccprof sessions` lists them."
        )
    # Of several copies, such as a live file and its archive, take the one that reaches furthest.
    sources.sort(key=lambda source: (source.last_at or 0, os.path.isfile(source.path)), reverse=True)
    main = next((source for source in sources if source.kind == "main"), sources[0])
    others = {os.path.basename(source.path): source for source in reversed(sources) if source.kind != "main"}
    parts = [Part(source.path, history.transcript(source)) for source in others.values() if source is not main]
    return OpenSession(session, turn, Part(main.path, history.transcript(main)), parts)


def open_or_empty(history: History, reference: str | None = None) -> OpenSession:
    """As `open_session`, but filters that match nothing are no error: they give an empty session with no id."""
    try:
        return open_session(history, reference)
    except NoSuchSession:
        if reference:
            raise
        return OpenSession("", None, Part("", Transcript()), [])


def session_in_store(history: History, reference: str) -> str:
    """The full id, for a command that cannot read a transcript from outside the folders."""
    session = history.session_named(reference)
    if session is None:
        raise NoSuchSession(f"No session in the folders searched matches {reference!r}. `ccprof sessions` lists them.")
    return session


def _read_directly(path: str, turn: int | None) -> OpenSession:
    try:
        paths = [path, *sorted(file.path for file in find_transcripts(search_paths(path)[1:], []))]
        main, *others = [Part(each, read_transcript(each)) for each in paths]
    except OSError as error:
        raise CcprofError(f"Cannot read {error.filename or path}: {error.strerror or error}") from error
    return OpenSession(main.transcript.session, turn, main, others)


def _likeliest(history: History) -> str | None:
    candidates = [source for source in history.sources if source.kind == "main" and source.last_at]
    if history.query.model:
        from ccprof.reports.usage import usage_in

        using_it = {source.session for source, _ in usage_in(history)}
        candidates = [source for source in candidates if source.session in using_it]
    running = os.environ.get("CLAUDE_CODE_SESSION_ID")
    if running and (session := match_session(running, (source.session for source in candidates))):
        return session
    here = match_projects(".", (source.project for source in candidates))
    newest = max(candidates, key=lambda source: (source.project in here, source.last_at), default=None)
    return newest.session if newest else None


def ids_on_disk(beginning: str) -> list[str]:
    """Session ids for shell completion, from file names alone."""
    paths = [path for folder in claude_folders() for path in search_paths(folder)]
    named = (identify(file.path) for file in find_transcripts(paths, []))
    return sorted({session for kind, session, _ in named if kind == "main" and session.startswith(beginning)})
