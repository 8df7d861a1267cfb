"""One read-only query on the public tables, in a database that lives only as long as it runs."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

import msgspec

from ccprof.errors import UsageError
from ccprof.model import IDLE_S
from ccprof.reports.base import Report
from ccprof.reports.history import History
from ccprof.reports.tables.schema import TABLES, Column, batches

_SQL_TYPES = {
    "text": "TEXT",
    "integer": "INTEGER",
    "real": "REAL",
    "boolean": "INTEGER",
    "time": "TEXT",
    "date": "TEXT",
}
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_KEYS = ("id", "session", "turn_id", "request_id")
_STEPS_BETWEEN_SIGNALS = 100_000
_ONLY_SELECT = "ccprof sql only reads: give it one SELECT."


class SqlReport(Report):
    columns: list[str]
    rows: list[Any]  # structs with a field for each column


class _Guard:
    """SQLite asks it about each thing that a statement would do. It allows reading, and notes what is read."""

    def __init__(self) -> None:
        self.read: dict[str, set[str]] = {}
        self.selects = False
        self.refused = False

    def __call__(self, action: int, table: str | None, name: str | None, *origin: str | None) -> int:
        if action not in _READING or (action == sqlite3.SQLITE_FUNCTION and name == "load_extension"):
            self.refused = True
            return sqlite3.SQLITE_DENY
        self.selects = self.selects or action == sqlite3.SQLITE_SELECT
        if action == sqlite3.SQLITE_READ and table is not None:
            self.read.setdefault(table.lower(), set()).add(name or "")
        return sqlite3.SQLITE_OK


def sql(history: History, query: str, *, idle: float = IDLE_S, limit: int = 0) -> SqlReport:
    """Run one SELECT, in SQLite's dialect, on the rows that pass the filters."""
    guard = _Guard()
    with closing(_empty_database()) as database:
        try:
            database.set_authorizer(guard)
            database.execute(f"EXPLAIN {query}").close()  # compiles it without running it
            if not guard.selects:
                raise UsageError(_ONLY_SELECT)
            database.set_authorizer(None)
            _fill(database, history, _needed(query, guard.read), idle)
            database.set_authorizer(guard)
            # Python notices Ctrl-C only while it runs code of its own.
            database.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)
            cursor = database.execute(query)
            rows = list(islice(cursor, limit or None))
            report = _report([column[0] for column in cursor.description], rows)
            report.rows_left_out = sum(1 for _ in cursor)
        except (sqlite3.Error, UnicodeEncodeError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            raise UsageError(_ONLY_SELECT if guard.refused else _explained(error)) from None
    report.warnings = history.warnings()
    return report


def columns() -> SqlReport:
    """The tables' columns, as the result of a query would be."""
    rows = [(table, column.name, column.type, column.meaning) for table in TABLES for column in TABLES[table]]
    return _report(["table", "column", "type", "meaning"], rows)


def _explained(error: Exception) -> str:
    return f"Cannot run the query: {str(error).rstrip('.')}. `ccprof sql` alone lists the tables and columns."


def _empty_database() -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", isolation_level=None)
    database.execute("PRAGMA temp_store = MEMORY")
    for name, table in TABLES.items():
        declared = ", ".join(f'"{column.name}" {_SQL_TYPES[column.type]}' for column in table)
        database.execute(f"CREATE TABLE {name} ({declared})")
    return database


def _needed(query: str, read: dict[str, set[str]]) -> dict[str, Sequence[Column]]:
    words = set(re.findall(r"\w+", query.lower()))
    if words & {"using", "natural"}:  # SQLite does not tell the guard of the columns that such joins compare
        return {name: table for name, table in TABLES.items() if name in words}
    named = {name: [column for column in TABLES[name] if column.name in read[name]] for name in TABLES if name in read}
    return {name: chosen or TABLES[name][:1] for name, chosen in named.items()}


def _fill(database: sqlite3.Connection, history: History, needed: dict[str, Sequence[Column]], idle: float) -> None:
    inserts = {name: _insert(name, table) for name, table in needed.items()}
    database.execute("BEGIN")
    for name, values in batches(history, needed, idle):
        typed = (
            map(str, each) if column.type == "date" else each for column, each in zip(needed[name], values, strict=True)
        )
        database.executemany(inserts[name], zip(*typed, strict=True))
    if len(needed) > 1:  # without these, a subquery on another table reads all of it for every row
        for name, table in needed.items():
            for key in (column.name for column in table if column.name in _KEYS):
                database.execute(f"CREATE INDEX {name}_by_{key} ON {name} ({key})")
    database.execute("COMMIT")
    database.execute("PRAGMA query_only = ON")


def _insert(name: str, table: Sequence[Column]) -> str:
    names = ", ".join(f'"{column.name}"' for column in table)
    as_iso = "strftime('%Y-%m-%dT%H:%M:%fZ', ?, 'unixepoch')"
    values = ", ".join(as_iso if column.type == "time" else "?" for column in table)
    return f"INSERT INTO {name} ({names}) VALUES ({values})"


def _report(titles: list[str], rows: Iterable[Sequence[object]]) -> SqlReport:
    """JSON and CSV take their keys from the rows' type, so each result gets a type of its own."""
    names = _as_keys(titles)
    fields = {f"column_{number}": name for number, name in enumerate(names)}
    row_type: Any = msgspec.defstruct("Row", list(fields), rename=fields, gc=False)
    report_type: Any = msgspec.defstruct("SqlReport", [("rows", list[row_type])], bases=(SqlReport,))
    plain = ([value.hex() if type(value) is bytes else value for value in row] for row in rows)
    report: SqlReport = report_type(columns=names, rows=[row_type(*row) for row in plain])
    return report


def _as_keys(titles: list[str]) -> list[str]:
    """Distinct, on one line, and free of the characters that msgspec allows in no key."""
    keys: list[str] = []
    for title in titles:
        key = plain = re.sub(r"[\s\\\x00-\x1f]+", " ", title).replace('"', "'")
        copies = 1
        while key in keys:
            copies += 1
            key = f"{plain}_{copies}"
        keys.append(key)
    return keys
