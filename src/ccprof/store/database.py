"""Open the store, bring its format up to date, and turn its failures into plain messages."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ccprof.errors import CcprofError

FILE_NAME = "store.sqlite"
_APPLICATION_ID = 0x63637072
_BUSY_S = 60.0

# MIGRATIONS[n] takes a store from format n to n + 1. A released entry never changes.
MIGRATIONS: list[tuple[str, ...]] = [
    (
        # A changed file gets a new id, and no id is used twice, so an id names one reading of one file.
        """CREATE TABLE transcripts (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            path BLOB NOT NULL UNIQUE,
            stamp TEXT NOT NULL,
            reader INTEGER NOT NULL,
            session TEXT NOT NULL,
            kind TEXT NOT NULL,
            project TEXT NOT NULL,
            title TEXT NOT NULL,
            opened_at REAL,
            first_at REAL,
            last_at REAL,
            marked_copy INTEGER NOT NULL,
            unreadable INTEGER NOT NULL,
            odd_values INTEGER NOT NULL,
            reused_ids INTEGER NOT NULL
        )""",
        # `model.Transcript` as MessagePack.
        """CREATE TABLE ledgers (
            transcript INTEGER PRIMARY KEY REFERENCES transcripts ON DELETE CASCADE,
            ledger BLOB NOT NULL
        )""",
        """CREATE TABLE fingerprints (
            transcript INTEGER PRIMARY KEY REFERENCES transcripts ON DELETE CASCADE,
            numbers BLOB NOT NULL
        )""",
        "CREATE TABLE unlinked (transcript INTEGER PRIMARY KEY REFERENCES transcripts ON DELETE CASCADE)",
        """CREATE TABLE overlaps (
            transcript INTEGER NOT NULL REFERENCES transcripts ON DELETE CASCADE,
            rival INTEGER NOT NULL REFERENCES transcripts ON DELETE CASCADE,
            PRIMARY KEY (transcript, rival)
        ) WITHOUT ROWID""",
        "CREATE INDEX overlaps_by_rival ON overlaps (rival)",
        # Only a cache: any row can be made again from the ledger.
        """CREATE TABLE digests (
            transcript INTEGER NOT NULL REFERENCES transcripts ON DELETE CASCADE,
            name TEXT NOT NULL,
            basis TEXT NOT NULL,
            rows BLOB NOT NULL,
            UNIQUE (transcript, name)
        )""",
        # Hashes, so that nothing is left of the names.
        "CREATE TABLE forgotten (session BLOB PRIMARY KEY, before REAL NOT NULL) WITHOUT ROWID",
        "CREATE TABLE passed_over (path BLOB PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID",
    ),
]
FORMAT = len(MIGRATIONS)


def connect(folder: str, busy_s: float = _BUSY_S) -> sqlite3.Connection:
    """The store in an existing folder, made if there is none. Call it within `explained`."""
    path = os.path.join(folder, FILE_NAME)
    if not os.path.exists(path):
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))  # SQLite's side files take these permissions
    database = sqlite3.connect(path, timeout=busy_s, isolation_level=None, check_same_thread=False)
    try:
        if _format_of(database, path) < FORMAT:
            _migrate(database, path, busy_s)
        database.execute("PRAGMA foreign_keys = ON")
        database.execute("PRAGMA synchronous = NORMAL")
    except BaseException:
        database.close()
        raise
    return database


@contextmanager
def writing(database: sqlite3.Connection) -> Iterator[None]:
    """A transaction that takes the write lock at once, so that it never fails half-way for want of it."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def as_json(identities: Iterable[int]) -> str:
    """For `json_each`, which takes any number of values where `IN` has a limit."""
    return str(list(identities))


@contextmanager
def explained(folder: str) -> Iterator[None]:
    path = os.path.join(folder, FILE_NAME)
    try:
        yield
    except sqlite3.OperationalError as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) == sqlite3.SQLITE_ERROR:  # such as a lost table
            raise damaged(folder, str(error)) from error
        raise CcprofError(f"Cannot use the store at {path}: {error}. Nothing was lost. {_remedy(error)}") from error
    except sqlite3.DatabaseError as error:
        raise damaged(folder, str(error)) from error
    except OSError as error:
        raise CcprofError(f"Cannot use the data folder {folder}: {error.strerror}. {_remedy(error)}") from error


def damaged(folder: str, reason: str) -> CcprofError:
    return CcprofError(
        f"The store at {os.path.join(folder, FILE_NAME)} is damaged ({reason}) and was left as it is. Restore it"
        " from a backup, or move it away to start again from the transcripts that still exist."
    )


def _remedy(error: Exception) -> str:
    if "locked" in str(error):
        return "Another ccprof is writing to it; try again."
    return "Check its permissions and the free disk space, or set CCPROF_HOME to another folder."


def _format_of(database: sqlite3.Connection, path: str) -> int:
    found, application, tables = database.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    is_new = not (found or application or tables)
    if application != _APPLICATION_ID and not is_new:
        raise CcprofError(f"{path} is not a ccprof store. It was left as it is; move it away.")
    if found > FORMAT:
        raise CcprofError(
            f"The store at {path} was written by a newer ccprof (format {found}; this one knows {FORMAT})."
            " It was left as it is. Upgrade ccprof, or set CCPROF_HOME to another folder."
        )
    return int(found)


def _migrate(database: sqlite3.Connection, path: str, busy_s: float) -> None:
    database.execute("PRAGMA page_size = 8192")
    _use_write_ahead_log(database, busy_s)
    with writing(database):
        for statements in MIGRATIONS[_format_of(database, path) :]:  # another process may have come first
            for statement in statements:
                database.execute(statement)
        database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {FORMAT}")


def _use_write_ahead_log(database: sqlite3.Connection, busy_s: float) -> None:
    """SQLite does not wait for the lock that this takes, so two first runs would trip each other."""
    deadline = time.monotonic() + busy_s
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
