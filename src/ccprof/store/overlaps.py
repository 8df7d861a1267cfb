"""Record which transcripts hold copies of each other's lines."""

import sqlite3
from array import array
from collections.abc import Iterable
from itertools import repeat

from ccprof.store.database import as_json, writing

_IF_BOTH_STILL_KNOWN = (
    "INSERT OR IGNORE INTO overlaps SELECT one.id, other.id FROM transcripts one, transcripts other"
    " WHERE one.id = ? AND other.id = ?"
)


def has_unlinked(database: sqlite3.Connection) -> bool:
    return database.execute("SELECT 1 FROM unlinked LIMIT 1").fetchone() is not None


class Linker:
    """Compares new transcripts with all others. A scan adds them as they come, while its workers are busy."""

    def __init__(self) -> None:
        self._added: set[int] = set()
        self._holders: dict[int, tuple[int, ...]] = {}  # by fingerprint
        self._pairs: set[tuple[int, int]] = set()

    def add(self, identity: int, fingerprints: bytes) -> None:
        numbers = array("q", fingerprints).tolist()
        shared = self._compare(identity, numbers)
        self._holders.update(zip(numbers, repeat((identity,))))
        self._holders.update((number, (*earlier, identity)) for number, earlier in shared.items())
        self._added.add(identity)

    def save(self, database: sqlite3.Connection) -> None:
        """Also covers the new transcripts that were not added, as after a scan that was killed."""
        with writing(database):
            new = database.execute("SELECT transcript FROM unlinked")
            for identity, fingerprints in _fingerprints(database, {identity for (identity,) in new} - self._added):
                self.add(identity, fingerprints)
            known = database.execute("SELECT id FROM transcripts")
            for identity, fingerprints in _fingerprints(database, {identity for (identity,) in known} - self._added):
                self._compare(identity, array("q", fingerprints))
            database.executemany(_IF_BOTH_STILL_KNOWN, self._pairs)
            database.execute("DELETE FROM unlinked")

    def _compare(self, identity: int, numbers: Iterable[int]) -> dict[int, tuple[int, ...]]:
        """Pair a transcript with the holders of its fingerprints, which are returned."""
        shared = {number: self._holders[number] for number in self._holders.keys() & numbers}
        for rival in set().union(*set(shared.values())):
            self._pairs.update([(identity, rival), (rival, identity)])
        return shared


def _fingerprints(database: sqlite3.Connection, identities: set[int]) -> Iterable[tuple[int, bytes]]:
    query = "SELECT transcript, numbers FROM json_each(?) CROSS JOIN fingerprints WHERE transcript = value"
    return database.execute(query, (as_json(identities),))
