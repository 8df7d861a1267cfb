"""Build a store of format 1, so that later models and migrations can be tested against it.

    python scripts/make_store_v1.py DATA_FOLDER CONFIG_FOLDER

The store holds the made-up sessions of `store_v1.json`, as if their transcripts had been read from CONFIG_FOLDER and
then deleted, and one forgotten session. The usage totals that it should give are printed as JSON.

Both files are frozen, and this one imports nothing from ccprof. If a change breaks them, add a migration.
"""

import json
import os
import sqlite3
import struct
import sys
from contextlib import closing
from hashlib import sha256
from pathlib import Path

SCHEMA = """
PRAGMA page_size = 8192;
PRAGMA journal_mode = WAL;
PRAGMA application_id = 0x63637072;
PRAGMA user_version = 1;
CREATE TABLE transcripts (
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
);
CREATE TABLE ledgers (
    transcript INTEGER PRIMARY KEY REFERENCES transcripts ON DELETE CASCADE,
    ledger BLOB NOT NULL
);
CREATE TABLE fingerprints (
    transcript INTEGER PRIMARY KEY REFERENCES transcripts ON DELETE CASCADE,
    numbers BLOB NOT NULL
);
CREATE TABLE unlinked (transcript INTEGER PRIMARY KEY REFERENCES transcripts ON DELETE CASCADE);
CREATE TABLE overlaps (
    transcript INTEGER NOT NULL REFERENCES transcripts ON DELETE CASCADE,
    rival INTEGER NOT NULL REFERENCES transcripts ON DELETE CASCADE,
    PRIMARY KEY (transcript, rival)
) WITHOUT ROWID;
CREATE INDEX overlaps_by_rival ON overlaps (rival);
CREATE TABLE digests (
    transcript INTEGER NOT NULL REFERENCES transcripts ON DELETE CASCADE,
    name TEXT NOT NULL,
    basis TEXT NOT NULL,
    rows BLOB NOT NULL,
    UNIQUE (transcript, name)
);
CREATE TABLE forgotten (session BLOB PRIMARY KEY, before REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE passed_over (path BLOB PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
"""


def packed(value):
    """MessagePack, with every value in its widest form."""
    if value is None or isinstance(value, bool):
        return {None: b"\xc0", False: b"\xc2", True: b"\xc3"}[value]
    if isinstance(value, int):
        return struct.pack(">Bq", 0xD3, value)
    if isinstance(value, float):
        return struct.pack(">Bd", 0xCB, value)
    if isinstance(value, str):
        return struct.pack(">BI", 0xDB, len(value.encode())) + value.encode()
    if isinstance(value, list):
        return struct.pack(">BI", 0xDD, len(value)) + b"".join(map(packed, value))
    return struct.pack(">BI", 0xDF, len(value)) + b"".join(packed(key) + packed(value[key]) for key in value)


def add_transcript(database, config, transcript):
    values = (os.fsencode(config / transcript["path"]), *transcript["columns"])
    identity = database.execute(f"INSERT INTO transcripts VALUES (NULL{', ?' * len(values)})", values).lastrowid
    numbers = transcript["fingerprints"]
    database.execute("INSERT INTO ledgers VALUES (?, ?)", (identity, packed(transcript["ledger"])))
    database.execute("INSERT INTO fingerprints VALUES (?, ?)", (identity, struct.pack(f"{len(numbers)}q", *numbers)))
    database.execute("INSERT INTO unlinked VALUES (?)", (identity,))


def main(home, config):
    frozen = json.loads(Path(__file__).with_name("store_v1.json").read_text(encoding="utf-8"))
    home.mkdir(parents=True, exist_ok=True)
    (home / "store.sqlite").touch(mode=0o600, exist_ok=False)  # never over a real store
    with closing(sqlite3.connect(home / "store.sqlite")) as database, database:
        database.executescript(SCHEMA)
        for transcript in frozen["transcripts"]:
            add_transcript(database, config.resolve(), transcript)
        database.execute("INSERT INTO forgotten VALUES (?, ?)", (sha256(b"forgotten").digest()[:16], float("inf")))
    print(json.dumps(frozen["totals"]))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
