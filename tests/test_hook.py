import gzip
import io
import json
import math
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from ccprof.environment import hook_records as records
from ccprof.integration import archive
from ccprof.integration.hook import serve
from ccprof.transcript.writer import SessionWriter

DAY = 86400


@pytest.fixture
def hook(monkeypatch, capfd):
    monkeypatch.setattr(archive, "FLUSH_S", 0)

    def call(stdin, *args):
        data = stdin if isinstance(stdin, bytes) else json.dumps(stdin).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capfd.readouterr()
        serve(args)
        assert capfd.readouterr() == ("", "")

    return call


@pytest.fixture
def capsys(capfd):
    """A worker's output would pass by `sys.stdout`."""
    return capfd


def saved_session(ccprof):
    session = SessionWriter()
    session.prompt()
    with session.subagent() as agent:
        agent.reply()
    session.reply()
    return ccprof.save(session)


def event(name, path):
    return {"hook_event_name": name, "session_id": path.stem, "transcript_path": str(path)}


def configure(ccprof, text):
    ccprof.home.mkdir(exist_ok=True)
    (ccprof.home / "config.toml").write_text(text)


def wait_for_rows(ccprof, count):
    for _ in range(600):
        if (ccprof.home / "store.sqlite").exists():
            with closing(sqlite3.connect(ccprof.home / "store.sqlite", timeout=30)) as store:
                if store.execute("SELECT 1 FROM sqlite_master").fetchone() and (
                    store.execute("SELECT count(*) FROM transcripts").fetchone() == (count,)
                ):
                    return
        time.sleep(0.05)
    pytest.fail(f"not stored: {records.hook_failures(str(ccprof.home))}")


@pytest.mark.parametrize("stdin", [b"", b"\xff", b"[]", {"hook_event_name": "PreCompact", "session_id": "../up"}])
def test_bad_input_is_only_logged(ccprof, hook, stdin):
    hook(stdin)
    assert len(records.hook_failures(str(ccprof.home))) == 1
    assert os.listdir(ccprof.home) == ["hook.log"]


def test_neither_a_wrong_option_nor_a_bad_configuration_loses_the_note(ccprof, hook):
    path = saved_session(ccprof)
    configure(ccprof, "[archive")
    hook(event("PreCompact", path), "--no-such-option")
    assert [session for session, _ in records.noted_compactions(str(ccprof.home))] == [path.stem]
    assert "config.toml" in records.hook_failures(str(ccprof.home))[1]


def test_an_unusable_data_folder_is_survived(ccprof, hook):
    ccprof.home.write_text("a file")
    hook(event("PreCompact", saved_session(ccprof)))


def test_the_log_is_bounded(ccprof):
    for number in range(450):
        records.log_failure(str(ccprof.home), "a", f"failure\n{number}")
    assert len((ccprof.home / "hook.log").read_text().splitlines()) <= 200
    assert records.hook_failures(str(ccprof.home))[-1].endswith(" a failure 449")


def test_an_archive_is_opt_in_private_and_readable(ccprof, hook):
    path = saved_session(ccprof)
    hook(event("PreCompact", path))
    assert not (ccprof.home / "archives").exists()

    configure(ccprof, "[archive]\nenabled = true")
    whole = path.read_bytes()
    path.write_bytes(whole + b'{"type": "assis')
    hook(event("PreCompact", path))
    [copy] = (ccprof.home / "archives").glob("*/*/*")
    assert gzip.decompress(copy.read_bytes()) == whole
    assert os.name != "posix" or not (copy.stat().st_mode | copy.parent.stat().st_mode) & 0o077
    assert ccprof.json("usage", "--dir", ccprof.home / "archives")["totals"]["requests"] == 2


def old_archive(ccprof, session, at, size=1):
    path = Path(records.archive_file(str(ccprof.home), session, at))
    path.parent.mkdir(parents=True)
    path.write_bytes(bytes(size))
    return path


@pytest.mark.parametrize(
    ("limit", "kept"), [("keep_days = 5", [True, True, False]), ("keep_megabytes = 1", [True, False, False])]
)
def test_archives_are_kept_within_limits(ccprof, hook, limit, kept):
    configure(ccprof, f"[archive]\n{limit}")
    paths = [old_archive(ccprof, f"s{age}", time.time() - age * DAY, 1_200_000) for age in (1, 4, 6)]
    hook(event("PreCompact", saved_session(ccprof)))
    assert [path.parent.parent.exists() for path in paths] == kept


def test_forgetting_takes_only_what_was_asked_for(ccprof):
    home, now = str(ccprof.home), float(int(time.time()))
    archives = {}
    for session in ("gone", "kept"):
        records.log_failure(home, session, "failed")
        for at in (now - 2 * DAY, now):
            records.note_compaction(home, session, at)
            archives[session, at] = old_archive(ccprof, session, at)
    records.forget_records(home, ["gone"], now - DAY)
    left = {("kept", now - 2 * DAY), ("kept", now), ("gone", now)}
    assert set(records.noted_compactions(home)) == {key for key, path in archives.items() if path.exists()} == left
    assert len(records.hook_failures(home)) == 2
    records.forget_records(home, ["gone"], math.inf)
    assert not list(ccprof.home.rglob("*gone*"))
    assert [line.split()[1] for line in records.hook_failures(home)] == ["kept"]


@pytest.mark.parametrize(
    "linked", [False, pytest.param(True, marks=pytest.mark.skipif(os.name != "posix", reason="links"))]
)
def test_an_ended_session_outlives_its_files(ccprof, hook, tmp_path, linked):
    if linked:
        (tmp_path / "elsewhere").mkdir()
        (ccprof.config / "projects").symlink_to(tmp_path / "elsewhere")
    path = saved_session(ccprof)
    hook(event("SessionEnd", path))
    wait_for_rows(ccprof, 2)
    for file in path.parent.rglob("*.jsonl"):
        file.unlink()
    assert ccprof.json("usage")["totals"]["requests"] == 3


def test_a_locked_store_neither_holds_the_client_nor_loses_the_session(ccprof):
    saved_session(ccprof)
    ccprof.run("usage")
    stdin = json.dumps(event("SessionEnd", saved_session(ccprof))).encode()
    Path("ccprof.py").write_text("raise SystemExit")  # a project's file, which the worker must not import
    with closing(sqlite3.connect(ccprof.home / "store.sqlite", isolation_level=None)) as store:
        store.execute("BEGIN IMMEDIATE")
        command = [sys.executable, "-P", "-m", "ccprof", "hook", "--no-such-option"]
        subprocess.run(command, input=stdin, capture_output=True, check=True, timeout=30)
    wait_for_rows(ccprof, 4)
