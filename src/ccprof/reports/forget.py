"""Delete what ccprof kept of some sessions."""

import math
import os
from contextlib import closing, suppress

from msgspec import Struct

from ccprof.environment.baselines import forget_in_baselines
from ccprof.environment.hook_records import (
    archive_file,
    archive_times,
    forget_records,
    record_times,
    remove_archives,
    remove_checkpoints,
)
from ccprof.errors import CcprofError, UsageError
from ccprof.reports.base import Period
from ccprof.reports.history import History
from ccprof.reports.selection import match_projects, match_session
from ccprof.store.database import FILE_NAME, connect, explained
from ccprof.store.forget import forget_sessions
from ccprof.store.sources import Source
from ccprof.transcript.reader import Reader

_INSTANT_S = 0.001
_OPENING = 100_000  # bytes of an archive that are read to date it


class Forgetting(Struct):
    """What `forget` would remove."""

    sessions: list[str]
    projects: list[str]
    period: Period
    before: float  # what these sessions did from this moment on is kept; infinite for whole sessions
    partly: int  # sessions that go on after it
    forks: list[str]  # other sessions whose transcripts hold copies of these ones' lines
    unstored: list[str]  # known only to a hook or the status line, whose checkpoint does not say when they began


def to_forget(history: History) -> Forgetting:
    """What the session, project and `until` filters choose. With no `dirs`, from all that the store holds."""
    query = history.query
    filters = (query.session, query.project, query.until)
    if "" in filters:  # as from a shell variable that is not set; leaving it out would forget more
        raise UsageError("--session, --project and --until cannot be empty.")
    if not any(filters) or query.since or query.model:
        raise UsageError("Say what to forget with --session, --project or --until.")
    if not query.dirs:
        history.library.widen_to_whole_store()
    # These records name no folder or project, so only the other two filters can choose them.
    recorded = {} if query.dirs or query.project else record_times(history.library.home)
    known = _stored(history, may_be_empty=bool(recorded))
    stored = {source.session for source in known}
    session = None
    if query.session:
        session = match_session(query.session, {*stored, *recorded})
        if session is None and known:  # it may be a path
            session = history.session_named(query.session)
        recorded = {name: times for name, times in recorded.items() if name == session}
    sources = _chosen(history, known, session)
    spans = [(source.session, source.first_at, source.last_at) for source in sources]
    unstored = sorted(recorded.keys() - stored)
    for name in unstored:
        if (first := min(*recorded[name], _archive_start(history.library.home, name))) < history.until:
            spans.append((name, first, max(recorded[name])))
    sessions = {name for name, _, _ in spans}
    rivals = {rival.session for source in sources for rival in history.library.snapshot().rivals(source)}
    return Forgetting(
        sessions=sorted(sessions),
        projects=sorted({source.project for source in sources if source.project}),
        period=history.period(min(at, history.until - _INSTANT_S) for _, *ends in spans for at in ends if at),
        before=history.until,
        partly=len({name for name, _, last in spans if (last or -math.inf) >= history.until}),
        forks=sorted(rivals - sessions),
        unstored=unstored,
    )


def forget(history: History, chosen: Forgetting) -> None:
    """Remove rows, archives, baselines and saved state for good. Transcripts are left alone. Closes `history`."""
    home, sessions = history.library.home, set(chosen.sessions)
    history.library.close()
    with explained(home), closing(connect(home)) as database:
        remove_archives(home, math.inf, sessions)  # a later archive holds the early part too
        forget_records(home, sessions, chosen.before)
        remove_checkpoints(home, chosen.unstored)
        whole_projects = () if history.query.session else chosen.projects
        forget_in_baselines(home, sessions=sessions, projects=whole_projects, before=chosen.before)
        forget_sessions(database, home, sessions, chosen.before)


def _stored(history: History, may_be_empty: bool) -> list[Source]:
    library = history.library
    try:
        return library.snapshot().sources
    except CcprofError:
        has_store = os.path.exists(os.path.join(library.home, FILE_NAME))
        if may_be_empty and not library.files and (library.is_open or not has_store):
            return []
        raise


def _archive_start(home: str, session: str) -> float:
    """An archive holds its session from the start, which may be long before it was saved."""
    if times := archive_times(home, session):
        with suppress(OSError):
            reader = Reader(archive_file(home, session, min(times)))
            reader.advance(_OPENING)
            return reader.fold.result().first_at or math.inf
    return math.inf


def _chosen(history: History, known: list[Source], session: str | None) -> list[Source]:
    """Unlike a report's filters, these reach files with no folder or time in them, such as one with only a title."""
    query, chosen = history.query, known
    if query.project:
        # Never the project above: once a folder's own is forgotten, the same command would take its parent's.
        projects = match_projects(query.project, (source.project for source in known), look_above=False)
        projects.discard("")
        folders = {os.path.dirname(source.path) for source in known if source.project in projects}
        folders -= {os.path.dirname(source.path) for source in known if source.project not in {"", *projects}}
        chosen = [source for source in known if source.project in projects or os.path.dirname(source.path) in folders]
    if query.session:
        chosen = [source for source in chosen if source.session == session]
    return [source for source in chosen if (source.first_at or source.modified_at) < history.until]
