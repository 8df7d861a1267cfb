"""The transcripts that the store knows."""

import math
import os
import sqlite3

import msgspec
from msgspec import Struct

from ccprof.model import ThreadKind
from ccprof.transcript.layout import stem_of


class Source(Struct, array_like=True, gc=False):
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
    reach: float = math.inf  # the latest `last_at` among its copies in other folders and itself

    @property
    def modified_at(self) -> float:
        """When the file was last written, as its stamp has it."""
        return int(self.stamp.split(":")[1]) / 1e9

    def seniority(self) -> tuple[bool, float, float, float, str]:
        """Least for the likeliest original among transcripts that share lines. Of one file's copies, the longest."""
        return self.marked_copy, self.opened_at or math.inf, self.reach, -(self.last_at or 0), self.path


def note_reach(sources: list[Source]) -> None:
    """A file that was moved or archived is known twice, under one name."""
    copies: dict[tuple[str, str], list[Source]] = {}
    for source in sources:
        copies.setdefault((source.session, stem_of(source.path)), []).append(source)
    for alike in copies.values():
        reach = max(source.last_at or 0 for source in alike)
        for source in alike:
            source.reach = reach or math.inf


def all_sources(database: sqlite3.Connection) -> list[Source]:
    rows = database.execute("SELECT * FROM transcripts ORDER BY path")
    try:
        named = [(identity, os.fsdecode(path), *rest) for identity, path, *rest in rows]
        return msgspec.convert(named, list[Source], strict=False)
    except (TypeError, ValueError, msgspec.MsgspecError) as error:  # SQLite does not notice damage inside a row
        raise sqlite3.DatabaseError("its list of transcripts cannot be read") from error


def stored_ledger(database: sqlite3.Connection, source: Source) -> bytes:
    row = database.execute("SELECT ledger FROM ledgers WHERE transcript = ?", (source.id,)).fetchone()
    return row[0] if row and isinstance(row[0], bytes) else b""
