"""Remove sessions from the store for good."""

import sqlite3
from collections.abc import Collection

from ccprof.errors import CcprofError
from ccprof.store.database import writing
from ccprof.store.ledgers import decode_ledger
from ccprof.store.refresh import forgotten_sessions, replace_entry
from ccprof.store.scan import Job, entry_for, name_hash
from ccprof.store.sources import all_sources, stored_ledger


def forget_sessions(database: sqlite3.Connection, folder: str, sessions: Collection[str], before: float) -> None:
    """Remove what these sessions did before a moment, and keep later refreshes from reading it back."""
    database.execute("PRAGMA secure_delete = ON")
    with writing(database):
        database.executemany(
            "INSERT INTO forgotten VALUES (?, ?) ON CONFLICT DO UPDATE SET before = max(before, excluded.before)",
            [(name_hash(session), before) for session in sessions],
        )
        job = Job((), forgotten_sessions(database))
        for source in all_sources(database):
            if source.session in sessions:
                rest = None
                if source.last_at is not None and source.last_at >= before:
                    rest = entry_for(decode_ledger(stored_ledger(database, source), source, folder), job, source.reader)
                replace_entry(database, source.path, source.stamp, rest)
    _wipe_traces(database)


def _wipe_traces(database: sqlite3.Connection) -> None:
    """Earlier readings of a growing file may still lie in free pages and in the write-ahead log."""
    try:
        database.execute("VACUUM")
        blocked, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        obstacle = "another ccprof is reading it" if blocked else ""
    except sqlite3.OperationalError as error:
        obstacle = str(error)
    if obstacle:
        raise CcprofError(
            f"The sessions are forgotten, but traces remain in the store's files ({obstacle}). Run the same command"
            " again to wipe them."
        )
