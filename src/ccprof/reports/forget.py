"""Delete what ccprof kept of some sessions."""

import math
from contextlib import closing

from msgspec import Struct

from ccprof.environment.baselines import forget_in_baselines
from ccprof.environment.hook_records import forget_records
from ccprof.errors import UsageError
from ccprof.reports.base import Period
from ccprof.reports.history import History
from ccprof.store.database import connect, explained
from ccprof.store.forget import forget_sessions


class Forgetting(Struct):
    """What `forget` would remove."""

    sessions: list[str]
    projects: list[str]
    period: Period
    before: float  # what these sessions did from this moment on is kept; infinite for whole sessions
    partly: int  # sessions that go on after it


def to_forget(history: History) -> Forgetting:
    """What the session, project and `until` filters choose. With no `dirs`, from all that the store holds."""
    query = history.query
    if not (query.session or query.project or query.until) or query.since or query.model:
        raise UsageError("Say what to forget with --session, --project or --until.")
    if not query.dirs:
        history.library.widen_to_whole_store()
    sources = history.sources
    times = [min(at, history.until) for source in sources for at in (source.first_at, source.last_at) if at]
    return Forgetting(
        sessions=sorted({source.session for source in sources}),
        projects=sorted({source.project for source in sources if source.project}),
        period=history.period(times),
        before=history.until,
        partly=len({source.session for source in sources if (source.last_at or -math.inf) >= history.until}),
    )


def forget(history: History, chosen: Forgetting) -> None:
    """Remove rows, archives, baselines and saved state for good. Transcripts are left alone. Closes `history`."""
    home = history.library.home
    history.library.close()
    with explained(home), closing(connect(home)) as database:
        forget_records(home, set(chosen.sessions), chosen.before)
        whole_projects = () if history.query.session else chosen.projects
        forget_in_baselines(home, sessions=set(chosen.sessions), projects=whole_projects, before=chosen.before)
        forget_sessions(database, home, set(chosen.sessions), chosen.before)
