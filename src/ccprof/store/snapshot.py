"""One consistent view of what the store holds for some folders."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec

from ccprof.analysis.ownership import Claims, claims, mark_inherited
from ccprof.model import ThreadKind, Transcript
from ccprof.store.database import damaged, explained, writing
from ccprof.store.digest import Digest, Row
from ccprof.store.overlaps import has_unlinked, link

_RECENT_LEDGERS = 128
_decode_ledger = msgspec.msgpack.Decoder(Transcript).decode


class Source(msgspec.Struct, gc=False):
    """A transcript that the store knows, whether or not its file still exists."""

    id: int
    path: str
    stamp: str
    reader: int  # the version of the rules by which it was read
    session: str
    kind: ThreadKind
    project: str
    title: str
    opened_at: float | None
    first_at: float | None
    last_at: float | None
    marked_copy: bool
    unreadable: int
    odd_values: int
    reused_ids: int

    def seniority(self) -> tuple[bool, float, float, str]:
        """Least for the likeliest original among transcripts that share lines."""
        return self.marked_copy, self.opened_at or 0.0, self.last_at or 0.0, self.path


def all_sources(database: sqlite3.Connection) -> list[Source]:
    rows = database.execute("SELECT * FROM transcripts ORDER BY path")
    return [Source(identity, os.fsdecode(path), *rest) for identity, path, *rest in rows]


def load_ledger(database: sqlite3.Connection, folder: str, source: Source) -> Transcript:
    row = database.execute("SELECT ledger FROM ledgers WHERE transcript = ?", (source.id,)).fetchone()
    try:
        return _decode_ledger(row[0] if row else b"")
    except (ValueError, msgspec.MsgspecError) as error:
        raise damaged(folder, f"the entry for {source.path} cannot be read") from error


class Snapshot:
    """Other processes may write meanwhile; this sees the store as it was when it was opened."""

    def __init__(self, database: sqlite3.Connection, folder: str, paths: Sequence[str]) -> None:
        self._database = database
        self._folder = folder
        database.execute("BEGIN")
        while has_unlinked(database):
            database.execute("ROLLBACK")
            link(database)
            database.execute("BEGIN")
        inside = tuple(os.path.join(path, "") for path in paths)
        known = all_sources(database)
        self.sources = [source for source in known if source.path.startswith(inside) or source.path in paths]
        by_id = {source.id: source for source in self.sources}
        self._rivals: dict[int, list[Source]] = {}
        for identity, rival in database.execute("SELECT transcript, rival FROM overlaps ORDER BY 1, 2"):
            if rival in by_id:
                self._rivals.setdefault(identity, []).append(by_id[rival])
        self._recent: dict[int, tuple[Transcript, Claims]] = {}
        self._derived: dict[tuple[int, str], tuple[str, bytes]] = {}

    def transcript(self, source: Source) -> Transcript:
        """A transcript's ledger, with the copies that another one owns marked as inherited."""
        rivals = self._rivals.get(source.id)
        if not rivals:
            return self._ledger(source)
        transcript, own = self._with_claims(source)
        seniority = source.seniority()
        mark_inherited(
            transcript, own, ((self._with_claims(rival)[1], rival.seniority() < seniority) for rival in rivals)
        )
        return transcript

    def rows(self, digest: Digest[Row], sources: Sequence[Source]) -> Iterator[tuple[Source, list[Row]]]:
        """Each source's rows: from the cache, or derived now and cached when the snapshot is closed."""
        decode = msgspec.msgpack.Decoder(list[digest.row_type]).decode  # type: ignore[name-defined]
        wanted = msgspec.json.encode([source.id for source in sources]).decode()
        with explained(self._folder):
            found = self._database.execute(
                "SELECT transcript, basis, rows FROM json_each(?) CROSS JOIN digests"
                " WHERE transcript = value AND name = ?",
                (wanted, digest.name),
            )
            cached = {identity: (basis, rows) for identity, basis, rows in found}
        alone = digest.basis()
        for source in sources:
            rivals = self._rivals.get(source.id)
            basis = digest.basis(",".join(str(rival.id) for rival in rivals)) if rivals else alone
            kept_basis, kept = self._derived.get((source.id, digest.name)) or cached.get(source.id) or ("", b"")
            try:
                rows = decode(kept) if kept_basis == basis else None
            except (ValueError, msgspec.MsgspecError):
                rows = None
            if rows is None:
                rows = digest.derive(self.transcript(source))
                self._derived[source.id, digest.name] = (basis, msgspec.msgpack.encode(rows))
            yield source, rows

    def close(self) -> None:
        database = self._database
        with suppress(sqlite3.Error):  # the answer stands, whether or not the cache can be written
            database.execute("ROLLBACK")
            if self._derived:
                database.execute("PRAGMA busy_timeout = 200")
                with writing(database):
                    database.executemany(
                        "INSERT OR REPLACE INTO digests SELECT id, ?, ?, ? FROM transcripts WHERE id = ?",
                        [(name, *kept, identity) for (identity, name), kept in self._derived.items()],
                    )
        database.close()

    def _ledger(self, source: Source) -> Transcript:
        with explained(self._folder):
            return load_ledger(self._database, self._folder, source)

    def _with_claims(self, source: Source) -> tuple[Transcript, Claims]:
        """Rivals are mostly neighbours, so the last few are worth keeping."""
        if source.id not in self._recent:
            if len(self._recent) >= _RECENT_LEDGERS:
                del self._recent[next(iter(self._recent))]
            ledger = self._ledger(source)
            self._recent[source.id] = ledger, claims(ledger)
        return self._recent[source.id]
