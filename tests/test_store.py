"""The store: what is read again, what is kept, and what is never overwritten."""

import json
import multiprocessing
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from histories import busy_session, open_every_report, short_session

from ccprof import api
from ccprof.store import parallel, refresh, scan, snapshot
from ccprof.transcript.writer import SessionWriter


@pytest.fixture
def reads(monkeypatch):
    """The paths that are read from now on."""
    paths, read = [], scan.read_transcript
    monkeypatch.setattr(scan, "read_transcript", lambda path: paths.append(Path(path)) or read(path))
    return paths


def requests(ccprof, *args):
    return ccprof.json("usage", *args)["totals"]["requests"]


def test_only_changed_files_are_read_again(ccprof, reads):
    growing = short_session()
    path = ccprof.save(growing, short_session())
    assert (requests(ccprof), len(reads)) == (2, 2)
    assert (requests(ccprof), len(reads)) == (2, 2)
    growing.prompt()
    growing.reply()
    ccprof.save(growing)
    assert (requests(ccprof), reads[2:]) == (3, [path])


@pytest.mark.skipif(sys.platform == "win32", reason="there, ctime is when the file was made")
def test_a_rewrite_that_keeps_size_and_time_is_noticed(ccprof):
    path = ccprof.save(short_session(output_tokens=111))
    assert ccprof.json("usage")["totals"]["output_tokens"] == 111
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b'"output_tokens":111', b'"output_tokens":222'))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ccprof.json("usage")["totals"]["output_tokens"] == 222


def test_history_outlives_its_transcripts_but_their_words_do_not(ccprof):
    ccprof.save(busy_session())
    before = [ccprof.json(command) for command in ("usage", "latency", "tools")]
    shutil.rmtree(ccprof.config)
    assert [ccprof.json(command) for command in ("usage", "latency", "tools")] == before
    assert ccprof.json("sessions")["rows"][0]["path"] is None
    assert ccprof.json("tools", "--match", "pytest")["unsearchable_sessions"] == 1
    assert not [path for path in ccprof.home.iterdir() if b"private words" in path.read_bytes()]
    open_every_report(ccprof)


def test_a_moved_transcript_counts_once_and_is_shown_where_it_is(ccprof):
    path = ccprof.save(short_session())
    requests(ccprof)
    moved = path.parent.rename(path.parent.with_name("-a")) / path.name
    [row] = ccprof.json("sessions")["rows"]
    assert (row["requests"], row["turns"], row["path"]) == (1, 1, str(moved))


def test_a_transcript_that_is_moved_and_grows_gives_the_answers_of_a_new_store(ccprof):
    session = SessionWriter()
    session.prompt("First.")
    session.reply()
    session.compact()
    path = ccprof.save(session)
    requests(ccprof)
    session.prompt("Second.")
    session.reply()
    ccprof.save(session)
    path.parent.rename(path.parent.with_name("-moved"))
    answers = ccprof.json("sessions")["rows"], ccprof.json("compactions")["drops"]
    assert answers[0][0]["title"] == "First."
    (ccprof.home / "store.sqlite").unlink()
    assert (ccprof.json("sessions")["rows"], ccprof.json("compactions")["drops"]) == answers


def test_folders_are_not_mixed(ccprof):
    ccprof.save(short_session())
    others = [ccprof.config.with_name("claude-work"), ccprof.config / "backup"]
    for folder in others:
        short_session().save(folder)
        assert requests(ccprof, "--dir", folder) == 1
    assert requests(ccprof) == 1
    assert requests(ccprof, "--dir", others[0], "--dir", others[1]) == 2


def test_a_mistyped_folder_among_several_is_reported(ccprof):
    ccprof.save(short_session())
    assert "nowhere: No such file" in ccprof.run("usage", "--dir", ccprof.config, "--dir", "nowhere").err
    assert "--dir needs" in ccprof.run("usage", "--dir", "", status=2).err
    with pytest.raises(api.UsageError, match="tuple"):
        api.Query(dirs="claude")


def altered(statement):
    def alter(store):
        with closing(sqlite3.connect(store, isolation_level=None)) as database:
            database.executescript(statement)

    return alter


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda store: store.write_bytes(b"not a database " * 999), "is damaged"),
        (lambda store: store.write_bytes(store.read_bytes()[:20_000]), "is damaged"),
        (altered("DROP TABLE overlaps"), "is damaged"),
        (altered("UPDATE transcripts SET first_at = 'x', unreadable = x'00'"), "is damaged"),
        (altered("UPDATE transcripts SET title = CAST(x'ff' AS TEXT)"), "is damaged"),
        (altered("UPDATE ledgers SET ledger = x'c1'; DELETE FROM digests"), "is damaged"),
        (altered("PRAGMA application_id = 7"), "not a ccprof store"),
        (altered("PRAGMA user_version = 99"), "newer ccprof"),
    ],
)
def test_a_store_that_cannot_be_used_is_left_as_it_is(ccprof, spoil, message):
    ccprof.save(short_session())
    requests(ccprof)
    store = ccprof.home / "store.sqlite"
    spoil(store)
    before = store.read_bytes()
    assert message in ccprof.run("usage", status=1).err
    assert store.read_bytes() == before


@pytest.mark.parametrize("rows", ["x'c1'", "7"])
def test_a_damaged_cache_is_made_again(ccprof, rows):
    ccprof.save(short_session())
    requests(ccprof)
    altered(f"UPDATE digests SET rows = {rows}")(ccprof.home / "store.sqlite")
    assert requests(ccprof) == 1


def test_a_newer_reader_reads_the_surviving_transcripts_again(ccprof, reads):
    surviving, deleted = ccprof.save(short_session()), ccprof.save(short_session())
    requests(ccprof)
    deleted.unlink()
    altered(f"UPDATE transcripts SET reader = {refresh.READER_VERSION - 1}")(ccprof.home / "store.sqlite")
    assert (requests(ccprof), requests(ccprof), reads[2:]) == (2, 2, [surviving])


def answers(ccprof):
    return [ccprof.json(command) for command in ("usage", "latency", "tools", "sessions", "waste")]


@pytest.mark.parametrize("method", [m for m in ("fork", "spawn") if m in multiprocessing.get_all_start_methods()])
def test_a_parallel_scan_equals_a_serial_one(ccprof, monkeypatch, reads, method):
    sessions = [busy_session(rng=Random(seed)) for seed in range(3)]
    ccprof.save(*sessions, sessions[0].fork())
    serial = answers(ccprof)
    shutil.rmtree(ccprof.home)
    reads.clear()
    context = multiprocessing.get_context(method)
    monkeypatch.setattr(multiprocessing, "get_context", lambda _: context)
    monkeypatch.setattr(parallel, "usable_cores", lambda: 2)
    monkeypatch.setattr(scan, "_BATCH_BYTES", 1)
    monkeypatch.setattr(snapshot, "_BATCH_BYTES", 1)
    assert answers(ccprof) == serial
    assert reads == [], "the workers did all the reading"
    assert multiprocessing.active_children() == []


@pytest.mark.skipif(sys.platform != "linux", reason="the patch reaches only forked workers")
def test_the_work_of_killed_workers_is_still_done(ccprof, monkeypatch):
    ccprof.save(*(short_session() for _ in range(5)))
    read, parent, context = scan.read_transcript, os.getpid(), multiprocessing.get_context("fork")
    monkeypatch.setattr(multiprocessing, "get_context", lambda _: context)
    monkeypatch.setattr(scan, "read_transcript", lambda path: read(path) if os.getpid() == parent else os._exit(9))
    monkeypatch.setattr(parallel, "usable_cores", lambda: 2)
    monkeypatch.setattr(scan, "_BATCH_BYTES", 1)
    assert requests(ccprof) == 5


def test_a_script_with_no_main_guard_runs_once_where_workers_are_spawned(ccprof):
    ccprof.save(short_session(), short_session())
    Path("script.py").write_text(
        "import multiprocessing\n"
        "from ccprof import api\n"
        "from ccprof.store import parallel, scan\n"
        "print('started', flush=True)\n"
        "multiprocessing.set_start_method('spawn', force=True)\n"
        "scan._BATCH_BYTES, parallel.usable_cores = 1, lambda: 2\n"
        "with api.History() as history:\n"
        "    print(api.usage(history).totals.requests)\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=60)
    assert (done.stdout.split(), done.stderr) == (["started", "2"], "")


def test_a_version_1_store_opens_whole(ccprof):
    script = Path(__file__).parents[1] / "scripts" / "make_store_v1.py"
    made = subprocess.run([sys.executable, "-IS", script, ccprof.home, ccprof.config], capture_output=True, check=True)
    expected = json.loads(made.stdout)
    totals = ccprof.json("usage")["totals"]
    assert {name: totals[name] for name in expected} == expected
    assert ccprof.json("latency")["summary"]["p50_s"] == 2
    assert {row["key"]: row["calls"] for row in ccprof.json("tools")["rows"]} == dict.fromkeys(
        ("Agent", "Bash", "Edit", "Grep", "Read"), 1
    )
    assert [row["title"] for row in ccprof.json("sessions", "--sort", "turns")["rows"]] == ["Fix the cart", None]
    assert sorted(drop["kind"] for drop in ccprof.json("compactions")["drops"]) == ["advisor", "compaction"]
    assert {file["path"]: file["state"] for file in ccprof.json("files", "original")["files"]} == {
        "/home/demo/shop/cart.py": "stale"
    }
    assert ccprof.json("doctor")["unreadable_lines"] == 1
    open_every_report(ccprof)
    short_session(session_id="forgotten").save(ccprof.config)
    assert requests(ccprof) == expected["requests"]
