"""The transcripts that a report is about: which filters apply, and their rows."""

import math
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

import msgspec

from ccprof import units
from ccprof.environment.folders import config_file
from ccprof.errors import CcprofError, UsageError
from ccprof.model import Transcript
from ccprof.reports.base import Period
from ccprof.reports.calendar import Calendar
from ccprof.reports.library import Library
from ccprof.reports.selection import match_projects, match_session, split_turn

if TYPE_CHECKING:  # a report on one file needs none of these, and should start at once
    from ccprof.analysis.prices import Prices
    from ccprof.environment.config import Config
    from ccprof.store.digest import Digest
    from ccprof.store.refresh import Progress
    from ccprof.store.snapshot import Snapshot
    from ccprof.store.sources import Source

Row = TypeVar("Row")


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
