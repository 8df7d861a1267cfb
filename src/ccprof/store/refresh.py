"""Bring the store up to date with the files on disk."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from typing import Any

from ccprof.store.database import writing
from ccprof.store.digest import Digest
from ccprof.store.overlaps import Linker, has_unlinked
from ccprof.store.scan import Entry, Job, Scanned, forgotten_before, name_hash, scan
from ccprof.transcript.layout import FoundFile
from ccprof.transcript.reader import READER_VERSION

Progress = Callable[[int, int], None]  # bytes read, bytes to read


def refresh(
    database: sqlite3.Connection,
    files: list[FoundFile],
    digests: Sequence[Digest[Any]] = (),
    progress: Progress | None = None,
) -> list[str]:
    """Read the files that are new or changed, deriving `digests` on the way. Returns what could not be read."""
    changed = _changed(database, files)
    if not changed:
        return []
    job = Job(digests, forgotten_sessions(database))
    done, total = 0, sum(file.size for file in changed)
    failures = []
    linker = Linker()
    if progress:
        progress(0, total)
    for batch in scan(changed, job):
        with writing(database):
            forgotten = forgotten_sessions(database)
            saved = [(_save(database, scanned, forgotten), scanned.entry) for scanned in batch]
        for identity, entry in saved:
            if identity and entry:
                linker.add(identity, entry.fingerprints)
        failures += [f"{scanned.file.path}: {scanned.failure}" for scanned in batch if scanned.failure]
        done += sum(scanned.file.size for scanned in batch)
        if progress:
            progress(done, total)
    if has_unlinked(database):
        linker.save(database)
    return sorted(failures)


def forgotten_sessions(database: sqlite3.Connection) -> dict[bytes, float]:
    return dict(database.execute("SELECT session, before FROM forgotten"))


def replace_entry(database: sqlite3.Connection, path: str, stamp: str, entry: Entry | None) -> int | None:
    """Within a transaction, put an entry in place of the path's old one, and return its id.

    None leaves only a hash of the path.
    """
    database.execute("DELETE FROM transcripts WHERE path = ?", (os.fsencode(path),))
    if entry is None:
        database.execute("INSERT OR REPLACE INTO passed_over VALUES (?, ?)", (name_hash(path), stamp))
        return None
    values = (os.fsencode(path), stamp, *entry.columns)
    identity = database.execute(f"INSERT INTO transcripts VALUES (NULL{', ?' * len(values)})", values).lastrowid
    database.execute("INSERT INTO ledgers VALUES (?, ?)", (identity, entry.ledger))
    database.execute("INSERT INTO fingerprints VALUES (?, ?)", (identity, entry.fingerprints))
    database.execute("INSERT INTO unlinked VALUES (?)", (identity,))
    database.executemany("INSERT INTO digests VALUES (?, ?, ?, ?)", [(identity, *rows) for rows in entry.digests])
    return identity


def _changed(database: sqlite3.Connection, files: list[FoundFile]) -> list[FoundFile]:
    stamps = dict(database.execute("SELECT path, stamp FROM transcripts WHERE reader >= ?", (READER_VERSION,)))
    changed = [file for file in files if stamps.get(os.fsencode(file.path)) != file.stamp]
    passed_over = dict(database.execute("SELECT path, stamp FROM passed_over")) if changed else {}
    return [file for file in changed if not passed_over or passed_over.get(name_hash(file.path)) != file.stamp]


def _save(database: sqlite3.Connection, scanned: Scanned, forgotten: dict[bytes, float]) -> int | None:
    entry = scanned.entry
    forgotten_meanwhile = entry is not None and forgotten_before(entry.session, forgotten) != entry.forgotten_before
    if scanned.failure or scanned.vanished or forgotten_meanwhile:
        return None
    return replace_entry(database, scanned.file.path, scanned.file.stamp, entry)
