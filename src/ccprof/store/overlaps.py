"""Record which transcripts hold copies of each other's lines."""

import sqlite3
from array import array
from itertools import permutations

from ccprof.store.database import writing


def has_unlinked(database: sqlite3.Connection) -> bool:
    return database.execute("SELECT 1 FROM unlinked LIMIT 1").fetchone() is not None


def link(database: sqlite3.Connection) -> None:
    """Compare the transcripts that were added since the last time with all others."""
    with writing(database):
        new = {identity for (identity,) in database.execute("SELECT transcript FROM unlinked")}
        rows = database.execute("SELECT transcript, numbers FROM fingerprints")
        numbers = {identity: array("q", blob) for identity, blob in rows}
        shared = _shared(numbers, new)
        holders: dict[int, list[int]] = {}
        for identity, held in numbers.items() if shared else ():
            for number in shared.intersection(held):
                holders.setdefault(number, []).append(identity)
        groups = {tuple(group) for group in holders.values()}
        pairs = {pair for group in groups for pair in permutations(group, 2)}
        database.executemany("INSERT OR IGNORE INTO overlaps VALUES (?, ?)", pairs)
        database.execute("DELETE FROM unlinked")


def _shared(numbers: dict[int, "array[int]"], new: set[int]) -> set[int]:
    """The fingerprints of new transcripts that some other transcript has too."""
    seen: set[int] = set()
    shared: set[int] = set()
    for identity in new:
        held = set(numbers[identity])
        shared |= seen & held
        seen |= held
    for identity in numbers.keys() - new:
        shared |= seen.intersection(numbers[identity])
    return shared
