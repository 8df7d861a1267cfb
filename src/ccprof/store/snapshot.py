"""One consistent view of what the store holds for some folders."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from ccprof.model import Transcript
from ccprof.store.database import as_json, explained, writing
from ccprof.store.digest import Digest, Row
from ccprof.store.ledgers import Derivation, Ledgers, Rivals, Wanted, derive
from ccprof.store.overlaps import Linker, has_unlinked
from ccprof.store.parallel import in_parallel
from ccprof.store.sources import Source, all_sources, note_reach, stored_ledger

_CACHE_IF_STILL_KNOWN = "INSERT OR REPLACE INTO digests SELECT id, ?, ?, ? FROM transcripts WHERE id = ?"
_BATCH_BYTES = 400_000  # of ledgers; decoded, more would no longer fit a processor's cache
_WORTH_WORKERS = 16  # batches


class Snapshot:
    """Other processes may write meanwhile; this sees the store as it was when it was opened."""

    def __init__(self, database: sqlite3.Connection, folder: str, paths: Sequence[str]) -> None:
        self._database = database
        self._folder = folder
        database.execute("BEGIN")
        while has_unlinked(database):
            database.execute("ROLLBACK")
            Linker().save(database)
            database.execute("BEGIN")
        inside = tuple(os.path.join(path, "") for path in paths)
        known = all_sources(database)
        self.sources = [source for source in known if source.path.startswith(inside) or source.path in paths]
        by_id = {source.id: source for source in self.sources}
        self._rivals: Rivals = {}
        for identity, rival in database.execute("SELECT transcript, rival FROM overlaps ORDER BY 1, 2"):
            if rival in by_id:
                self._rivals.setdefault(identity, []).append(by_id[rival])
        note_reach([source for source in self.sources if source.id in self._rivals])
        self._ledgers = Ledgers(self._stored, self._rivals, folder)
        self._rows: dict[str, dict[int, bytes]] = {}  # by digest and source
        self._unsaved: list[tuple[Source, Digest[Any], bytes]] = []

    def transcript(self, source: Source) -> Transcript:
        """A transcript's ledger, with the copies that another one owns marked as inherited."""
        return self._ledgers.transcript(source)

    def rivals(self, source: Source) -> list[Source]:
        """The transcripts that share lines with this one."""
        return self._rivals.get(source.id, [])

    def prepare(self, digests: Sequence[Digest[Any]], sources: Sequence[Source]) -> None:
        """Have these rows at hand: from the cache, or derived now and cached when the snapshot is closed."""
        missing: dict[int, Wanted] = {}
        for digest in digests:
            for source in self._load_cached(digest, sources):
                missing.setdefault(source.id, (source, []))[1].append(digest)
        batches = self._batches(missing)
        count = len(batches) if len(batches) >= _WORTH_WORKERS else 1
        for derived in in_parallel(derive, map(self._derivation, batches), count):
            self._unsaved += derived
            for source, digest, rows in derived:
                self._rows[digest.name][source.id] = rows

    def rows(self, digest: Digest[Row], sources: Sequence[Source]) -> Iterator[tuple[Source, list[Row]]]:
        self.prepare([digest], sources)
        decode = msgspec.msgpack.Decoder(list[digest.row_type]).decode  # type: ignore[name-defined]
        encoded = self._rows[digest.name]
        for source in sources:
            try:
                rows = decode(encoded[source.id])
            except (TypeError, ValueError, msgspec.MsgspecError):  # a cache is never worth an error
                rows = digest.derive(self.transcript(source))
                self._unsaved.append((source, digest, msgspec.msgpack.encode(rows)))
            yield source, rows

    def close(self) -> None:
        database = self._database
        with suppress(sqlite3.Error):  # the answer stands, whether or not the cache can be written
            database.execute("ROLLBACK")
            rows = [(kind.name, self._basis(kind, source), blob, source.id) for source, kind, blob in self._unsaved]
            if rows:
                database.execute("PRAGMA busy_timeout = 200")
                with writing(database):
                    database.executemany(_CACHE_IF_STILL_KNOWN, rows)
        database.close()

    def _basis(self, digest: Digest[Any], source: Source) -> str:
        rivals = self._rivals.get(source.id)
        return digest.basis(",".join(str(rival.id) for rival in rivals)) if rivals else digest.basis()

    def _load_cached(self, digest: Digest[Any], sources: Sequence[Source]) -> list[Source]:
        """Returns the sources whose rows are not cached, or are out of date."""
        at_hand = self._rows.setdefault(digest.name, {})
        wanted = {source.id: source for source in sources if source.id not in at_hand}
        query = "SELECT transcript, basis, rows FROM json_each(?) CROSS JOIN digests ON transcript = value AND name = ?"
        with explained(self._folder):
            for identity, basis, rows in self._database.execute(query, (as_json(wanted), digest.name)):
                if basis == self._basis(digest, wanted[identity]):
                    at_hand[identity] = rows
        return [source for source in wanted.values() if source.id not in at_hand]

    def _batches(self, missing: dict[int, Wanted]) -> list[list[Wanted]]:
        """Rivals stay together, so that each ledger is decoded once."""
        query = "SELECT transcript, length(ledger) FROM json_each(?) CROSS JOIN ledgers WHERE transcript = value"
        with explained(self._folder):
            sizes = dict(self._database.execute(query, (as_json(missing),)))
        batches: list[list[Wanted]] = []
        room = 0
        for identity in list(missing):
            if identity in missing and room <= 0:
                batches.append([])
                room = _BATCH_BYTES
            for member in (identity, *(rival.id for rival in self._rivals.get(identity, ()))):
                if member in missing:
                    batches[-1].append(missing.pop(member))
                    room -= sizes.get(member, 0)
        return batches

    def _derivation(self, wanted: list[Wanted]) -> Derivation:
        rivals = {source.id: self._rivals.get(source.id, []) for source, _ in wanted}
        needed = {each.id: each for source, _ in wanted for each in (source, *rivals[source.id])}
        ledgers = {identity: self._stored(source) for identity, source in needed.items()}
        return Derivation(wanted, ledgers, rivals, self._folder)

    def _stored(self, source: Source) -> bytes:
        with explained(self._folder):
            return stored_ledger(self._database, source)
