"""The transcripts that a report is about: where they are, which filters apply, and their rows."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

import msgspec

from ccprof import units
from ccprof.environment.folders import claude_folders, config_file, data_folder, make_private
from ccprof.errors import CcprofError, UsageError
from ccprof.model import Transcript
from ccprof.reports.base import Period
from ccprof.reports.calendar import Calendar
from ccprof.reports.selection import match_projects, match_session, split_turn
from ccprof.transcript.layout import FoundFile, find_transcripts, search_paths

if TYPE_CHECKING:  # a report on one file needs none of these, and should start at once
    from ccprof.analysis.prices import Prices
    from ccprof.environment.config import Config
    from ccprof.store.digest import Digest
    from ccprof.store.refresh import Progress
    from ccprof.store.snapshot import Snapshot
    from ccprof.store.sources import Source

Row = TypeVar("Row")
_WELCOME = (
    "Claude Code deletes transcripts after 30 days by default. ccprof keeps their numbers, not their text, each"
    " time it runs; `ccprof setup` makes that automatic."
)


class Dated(Protocol):
    @property
    def at(self) -> float: ...
    @property
    def model(self) -> str: ...


DatedRow = TypeVar("DatedRow", bound=Dated)


class Query(msgspec.Struct, frozen=True, kw_only=True):
    """Which transcripts to read and which part of them to report on. Values are as on the command line."""

    dirs: tuple[str, ...] = ()
    demo: bool = False
    since: str | None = None
    until: str | None = None
    project: str | None = None
    session: str | None = None
    model: str | None = None
    timezone: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.dirs, str):  # each letter would be taken for a folder, "/" among them
            raise UsageError(f"dirs takes a tuple of folders, such as ({self.dirs!r},).")


class Library:
    """The store, refreshed from some folders when it is first needed."""

    def __init__(self, dirs: Sequence[str], demo: bool, progress: "Progress | None") -> None:
        if demo and dirs:
            raise UsageError("--demo and --dir cannot be used together.")
        if "" in dirs:  # as from a shell variable that is not set
            raise UsageError("--dir needs a folder or a file.")
        self._named = [os.path.expanduser(folder) for folder in dirs]
        self.home = data_folder()
        if demo:
            self.home = _demo_home(self.home)
            dirs = [os.path.join(self.home, "claude")]
        self.folders = [os.path.expanduser(folder) for folder in dirs] or claude_folders()
        self.paths = [path for folder in self.folders for path in search_paths(folder)]
        self.failures: list[str] = []
        self._is_demo = demo
        self._welcome: list[str] = []
        self._covered = list(map(_searched_part, self.paths))
        self._progress = progress
        self._snapshot: Snapshot | None = None

    @cached_property
    def files(self) -> list[FoundFile]:
        return find_transcripts(self.paths, self.failures)

    @property
    def is_open(self) -> bool:
        return self._snapshot is not None

    def snapshot(self, *digests: "Digest[Any]") -> "Snapshot":
        """On the first call, refresh the store; the workers derive `digests` of what they read."""
        if self._snapshot is None:
            self._snapshot = self._refreshed(digests)
            _share_projects(self._snapshot.sources)
            self.failures += _never_there(self._named, self._snapshot.sources)
        if not self._snapshot.sources and not self.files:
            raise self._nothing_found()
        return self._snapshot

    def take_welcome(self) -> list[str]:
        """What to tell a user whose store was made by this run, once."""
        welcome, self._welcome = self._welcome, []
        return welcome

    def widen_to_whole_store(self) -> None:
        """Cover all that was ever read, from any folder. Call it before `snapshot`."""
        self._covered = [""]

    def close(self) -> None:
        if self._snapshot is not None:
            self._snapshot.close()
            self._snapshot = None

    def _refreshed(self, digests: "Sequence[Digest[Any]]") -> "Snapshot":
        from ccprof.store.database import FILE_NAME, connect, explained
        from ccprof.store.refresh import refresh
        from ccprof.store.snapshot import Snapshot

        if not os.path.exists(os.path.join(self.home, FILE_NAME)):
            if not self.files:
                raise self._nothing_found()
            self._welcome = [] if self._is_demo else [_WELCOME]
        with explained(self.home):
            database = connect(make_private(self.home))
            try:
                self.failures += refresh(database, self.files, digests, self._progress)
                return Snapshot(database, self.home, self._covered)
            except BaseException:
                database.close()
                raise

    def _nothing_found(self) -> CcprofError:
        explained = tuple(failure.rpartition(": ")[0] for failure in self.failures)
        unexplained = [folder for folder in self.folders if folder not in explained]
        places = "".join(f"\n  {place}" for place in [*unexplained, *self.failures])
        return CcprofError(
            f"No Claude Code transcripts were found in:{places}\n"
            "Name a folder with --dir, or try ccprof on a sample history with --demo."
        )


class History:
    """What every report function takes. Use it in a `with` block; it sees the files as they are at first use."""

    def __init__(
        self, query: Query | None = None, progress: "Progress | None" = None, library: Library | None = None
    ) -> None:
        self.query = query = query or Query()
        self.calendar = Calendar(query.timezone)
        self.since = self.calendar.span(query.since)[0] if query.since else -math.inf
        self.until = self.calendar.span(query.until)[1] if query.until else math.inf  # exclusive
        if self.since >= self.until:
            raise UsageError(f"--since {query.since} is later than --until {query.until}.")
        self.library = library or Library(query.dirs, query.demo, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.library.close()

    def narrowed(self, **filters: str | None) -> "History":
        """The same transcripts under other filters."""
        return History(msgspec.structs.replace(self.query, **filters), library=self.library)

    @cached_property
    def config(self) -> "Config":
        from ccprof.environment.config import load_config

        return load_config()

    @cached_property
    def prices(self) -> "Prices":
        from ccprof.analysis.prices import Prices

        prices = Prices(self.config.prices, self.config.aliases)
        for name, target in self.config.aliases.items():
            if prices.price_of(name) is None:
                raise CcprofError(f"Cannot use {config_file()}: the alias {name} leads to {target}, with no price.")
        return prices

    def prepare(self, *digests: "Digest[Any]") -> None:
        """Name all the digests that a report needs, so that they are derived in one pass."""
        self._snapshot(*digests).prepare(digests, self.sources)

    @cached_property
    def sources(self) -> "list[Source]":
        """The transcripts that pass the project and session filters and reach into the period."""
        chosen = everything = self.library.snapshot().sources
        if self.query.session is not None:
            session = self.session_named(self.query.session)
            chosen = [source for source in chosen if source.session == session]
        if self.query.project is not None:
            projects = match_projects(self.query.project, (source.project for source in everything))
            chosen = [source for source in chosen if source.project in projects]
        if self.query.since or self.query.until:
            chosen = [source for source in chosen if self._reaches_into_period(source)]
        return chosen

    def session_named(self, reference: str) -> str | None:
        """The full id of the session that an id, a prefix, a path or `SESSION:TURN` names."""
        name, _ = split_turn(reference)
        sources = self.library.snapshot().sources
        path = os.path.realpath(name)
        by_path = next((source.session for source in sources if source.path == path), None)
        return by_path or match_session(name, (source.session for source in sources))

    def transcript(self, source: "Source") -> Transcript:
        """Everything the store holds of one transcript, unfiltered."""
        return self.library.snapshot().transcript(source)

    def unfiltered_rows(self, digest: "Digest[Row]") -> "Iterator[tuple[Source, list[Row]]]":
        """All rows of each of `sources`, whatever their time and model."""
        return self._snapshot(digest).rows(digest, self.sources)

    def rows(self, digest: "Digest[DatedRow]") -> "list[tuple[Source, DatedRow]]":
        """The rows that pass every filter, each with its transcript."""
        return [(source, row) for source, rows in self.unfiltered_rows(digest) for row in self.passing(rows)]

    def passing(self, rows: list[DatedRow]) -> list[DatedRow]:
        """The rows that pass the time and model filters."""
        if self.query.since or self.query.until:
            rows = [row for row in rows if self.since <= row.at < self.until]
        if self.query.model:
            wanted = self.query.model.casefold()
            rows = [row for row in rows if wanted in row.model.casefold()]
        return rows

    def period(self, times: Iterable[float]) -> Period:
        times = list(times)
        if not times:
            return Period(None, None, self.calendar.name)
        return Period(self.calendar.moment(min(times)), self.calendar.moment(max(times)), self.calendar.name)

    def warnings(self) -> list[str]:
        """What could not be read in the transcripts that the report covers."""
        if not self.library.is_open:
            return []
        failures = self.library.failures
        found = [f"Could not read {failure}" for failure in failures[:3]]
        if len(failures) > 3:
            found.append(f"Could not read {len(failures) - 3} more; `ccprof doctor` lists them.")
        return found + reading_warnings(
            sum(source.unreadable for source in self.sources),
            sum(source.odd_values for source in self.sources),
            sum(source.reused_ids for source in self.sources),
        )

    def _snapshot(self, *digests: "Digest[Any]") -> "Snapshot":
        """A first scan derives digests as it reads, unless the filters may leave most of them unused."""
        is_narrow = self.query.since or self.query.session or self.query.project
        return self.library.snapshot(*(() if is_narrow else digests))

    def _reaches_into_period(self, source: "Source") -> bool:
        if source.first_at is None or source.last_at is None:
            return False
        return source.last_at >= self.since and source.first_at < self.until


def reading_warnings(unreadable: int, odd_values: int, reused_ids: int) -> list[str]:
    found = []
    if unreadable:
        found.append(f"Skipped {units.counted(unreadable, 'unreadable line')}; `ccprof doctor` says where and why.")
    if odd_values:
        found.append(f"Left out an impossible value or timestamp on {units.counted(odd_values, 'line')}.")
    if reused_ids:
        found.append(f"Told apart {units.counted(reused_ids, 'response')} that reused an id, as gateways can.")
    return found


def _searched_part(path: str) -> str:
    """Of a config folder only `projects` is searched, so what was once read from elsewhere in it does not count."""
    projects = os.path.join(path, "projects")
    return projects if os.path.isdir(projects) else path


def _never_there(folders: list[str], sources: "list[Source]") -> list[str]:
    """A mistyped folder among several would otherwise go unnoticed."""
    missing = {folder: os.path.realpath(folder) for folder in folders if not os.path.exists(folder)}
    return [
        f"{folder}: No such file or directory"
        for folder, path in missing.items()
        if not any(source.path == path or source.path.startswith(path + os.sep) for source in sources)
    ]


def _share_projects(sources: "list[Source]") -> None:
    """A subagent may work in another folder, but belongs to its session's project."""
    projects: dict[str, str] = {}
    for source in sorted(sources, key=lambda source: (source.kind != "main", source.first_at or math.inf)):
        if source.project:
            projects.setdefault(source.session, source.project)
    for source in sources:
        source.project = projects.get(source.session, "")


def _demo_home(home: str) -> str:
    from ccprof.demo.install import demo_folder
    from ccprof.store.database import explained

    with explained(home):
        return demo_folder(make_private(os.path.join(home, "demo")))
