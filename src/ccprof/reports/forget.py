"""Delete what ccprof kept of some sessions."""

import math
import os
from contextlib import closing

from msgspec import Struct

from ccprof.environment.baselines import forget_in_baselines
from ccprof.environment.hook_records import forget_records, recorded_sessions, remove_archives
from ccprof.errors import UsageError
from ccprof.reports.base import Period
from ccprof.reports.history import History
from ccprof.reports.selection import match_projects
from ccprof.store.database import connect, explained
from ccprof.store.forget import forget_sessions
from ccprof.store.sources import Source

_INSTANT_S = 0.001


class Forgetting(Struct):
    """What `forget` would remove."""

    sessions: list[str]
    projects: list[str]
    period: Period
    before: float  # what these sessions did from this moment on is kept; infinite for whole sessions
    partly: int  # sessions that go on after it
    forks: list[str]  # other sessions whose transcripts hold copies of these ones' lines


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
    snapshot = history.library.snapshot()
    sources = _chosen(history, snapshot.sources)
    sessions = {source.session for source in sources}
    if query.session and not (sessions or query.project or query.dirs):  # a hook may know what the store does not
        sessions = {query.session} & recorded_sessions(history.library.home)
    last = history.until - _INSTANT_S
    times = [min(at, last) for source in sources for at in (source.first_at, source.last_at) if at]
    return Forgetting(
        sessions=sorted(sessions),
        projects=sorted({source.project for source in sources if source.project}),
        period=history.period(times),
        before=history.until,
        partly=len({source.session for source in sources if (source.last_at or -math.inf) >= history.until}),
        forks=sorted({rival.session for source in sources for rival in snapshot.rivals(source)} - sessions),
    )


def forget(history: History, chosen: Forgetting) -> None:
    """Remove rows, archives, baselines and saved state for good. Transcripts are left alone. Closes `history`."""
    home, sessions = history.library.home, set(chosen.sessions)
    history.library.close()
    with explained(home), closing(connect(home)) as database:
        remove_archives(home, math.inf, sessions)  # a later archive holds the early part too
        forget_records(home, sessions, chosen.before)
        whole_projects = () if history.query.session else chosen.projects
        forget_in_baselines(home, sessions=sessions, projects=whole_projects, before=chosen.before)
        forget_sessions(database, home, sessions, chosen.before)


def _chosen(history: History, known: list[Source]) -> list[Source]:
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
        session = history.session_named(query.session)
        chosen = [source for source in chosen if source.session == session]
    return [source for source in chosen if (source.first_at or source.modified_at) < history.until]
