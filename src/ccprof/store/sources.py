"""The transcripts that the store knows."""

import os
import sqlite3

from msgspec import Struct

from ccprof.model import ThreadKind


class Source(Struct, gc=False):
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


def stored_ledger(database: sqlite3.Connection, source: Source) -> bytes:
    row = database.execute("SELECT ledger FROM ledgers WHERE transcript = ?", (source.id,)).fetchone()
    return bytes(row[0]) if row else b""
