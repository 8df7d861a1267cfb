"""Trouble outside the transcripts, met by a real process under a cap on memory and time."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from histories import busy_session, short_session

from ccprof.store import scan

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they need its limits, signals and /dev/full")

PROGRAM = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
from ccprof.__main__ import main
{}
sys.exit(main())
"""
# Root keeps its user id, and so its files, but loses the right to ignore their permissions.
WITHOUT_PRIVILEGES = """
import ctypes
assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
"""
TWO_WORKERS = """
from ccprof.store import parallel, scan
scan._BATCH_BYTES, parallel.usable_cores = 1, lambda: 2
"""


def command_line(*args, setup=""):
    return [sys.executable, "-c", PROGRAM.format(setup), *args]


def launch(*args, setup="", status=0, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    done = subprocess.run(command_line(*args, setup=setup), text=True, timeout=60, **streams)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in (done.stderr or "") and "Exception" not in (done.stderr or "")
    return done


def requests(ccprof):
    return ccprof.json("usage")["totals"]["requests"]


def keep_a_deleted_session(ccprof):
    path = ccprof.save(short_session())
    requests(ccprof)
    path.unlink()


@pytest.mark.parametrize("room", [0, 40_000])
def test_a_full_disk_loses_nothing(ccprof, room):
    keep_a_deleted_session(ccprof)
    ccprof.save(*(short_session() for _ in range(60)))
    done = launch("usage", setup=f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))", status=1)
    assert "free disk space" in done.stderr
    assert requests(ccprof) == 61


@pytest.mark.parametrize("args", [("usage",), ("usage", "--json"), ("usage", "--help")])
def test_output_to_a_full_disk_is_an_error(ccprof, args):
    ccprof.save(short_session())
    with open("/dev/full", "w") as full:
        assert os.strerror(errno.ENOSPC) in launch(*args, stdout=full, status=1).stderr


def test_a_closed_pipe_is_no_error(ccprof):
    path = ccprof.save(short_session())
    path.write_text(path.read_text() + "broken\n")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe:
        assert "1 unreadable line" in launch("usage", stdout=pipe).stderr
        launch("usage", "--csv", stdout=pipe, stderr=pipe)
        launch("forget", "--project", "shop", "--yes", stdout=pipe)
    assert requests(ccprof) == 0


def test_a_read_only_data_folder_loses_nothing(ccprof):
    keep_a_deleted_session(ccprof)
    ccprof.save(short_session())
    ccprof.home.chmod(0o500)
    assert "CCPROF_HOME" in launch("usage", setup=WITHOUT_PRIVILEGES, status=1).stderr
    assert "CCPROF_HOME" in launch("usage", "--demo", setup=WITHOUT_PRIVILEGES, status=1).stderr
    ccprof.home.chmod(0o700)
    assert requests(ccprof) == 2


def test_a_missing_data_folder_is_made_private_or_explained(ccprof, monkeypatch):
    path = ccprof.save(short_session())
    monkeypatch.setenv("CCPROF_HOME", "not/there")
    assert requests(ccprof) == 1
    assert [Path(name).stat().st_mode & 0o777 for name in ("not/there", "not/there/store.sqlite")] == [0o700, 0o600]
    monkeypatch.setenv("CCPROF_HOME", str(path / "below-a-file"))
    assert "Cannot use the data folder" in ccprof.run("usage", status=1).err


def test_an_unreadable_transcript_keeps_its_rows_and_is_read_later(ccprof):
    session = short_session()
    ccprof.save(session)
    requests(ccprof)
    session.reply()
    path = ccprof.save(session)
    path.chmod(0)
    done = launch("usage", "--json", setup=WITHOUT_PRIVILEGES)
    assert "Permission denied" in " ".join(done.stderr.split())
    assert json.loads(done.stdout)["totals"]["requests"] == 1
    path.chmod(0o600)
    assert requests(ccprof) == 2


def test_a_transcript_that_vanishes_during_a_scan_keeps_its_rows(ccprof, monkeypatch):
    from ccprof import api

    session = short_session()
    ccprof.save(session)
    requests(ccprof)
    session.reply()
    ccprof.save(session)
    read, progress = scan.read_transcript, []
    monkeypatch.setattr(scan, "read_transcript", lambda path: os.remove(path) or read(path))
    with api.History(progress=lambda done, total: progress.append(done / total)) as history:
        assert api.usage(history).totals.requests == 1
    assert progress == [0, 1]


def test_symlink_loops_end(ccprof):
    folder = ccprof.save(short_session()).parent
    (folder / "up").symlink_to(ccprof.config)
    (folder / "self.jsonl").symlink_to("self.jsonl")
    assert json.loads(launch("usage", "--json").stdout)["totals"]["requests"] == 1
    assert "No Claude Code transcripts" in launch("usage", "--dir", folder / "self.jsonl", status=1).stderr


def test_file_names_need_not_be_utf_8(ccprof):
    path = ccprof.save(busy_session())
    before = requests(ccprof)
    folder = path.parent.rename(path.parent.with_name(os.fsdecode(b"caf\xe9")))
    for name in (b"\xff.jsonl", b"agent-\xff.jsonl"):
        (folder / os.fsdecode(name)).write_text('{"type":"summary","summary":"x"}\nbroken\n')
    assert requests(ccprof) == before
    for format_ in ((), ("--json",), ("--csv",), ("--markdown",)):
        ccprof.run("doctor", *format_)
        ccprof.run("sessions", *format_)
    ccprof.run("forget", "--until", "today", "--yes")
    assert requests(ccprof) == 0


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_ctrl_c_during_a_parallel_scan_leaves_no_worker(ccprof, method):
    keep_a_deleted_session(ccprof)
    ccprof.save(short_session(), short_session())
    Path("stuck.py").write_text(
        "import time\ndef scan(files, job):\n    open('begun', 'w').close()\n    time.sleep(99)\n"
    )
    setup = f"{TWO_WORKERS}import multiprocessing, stuck\nmultiprocessing.set_start_method({method!r})\n"
    setup += "scan._scan_batch = stuck.scan\nimport signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)"
    with subprocess.Popen(
        command_line("usage", setup=setup), stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        while not Path("begun").exists() and process.poll() is None:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)
        _, printed = process.communicate(timeout=30)  # a leftover worker would hold the pipe open
    assert (process.returncode, printed.strip()) == (130, "ccprof: Interrupted. Nothing was lost.")
    assert requests(ccprof) == 3


def test_a_terminal_that_is_not_utf_8_keeps_its_columns(ccprof, monkeypatch):
    ccprof.save(short_session(cwd="/집/가게"), short_session(cwd="/work/shop"))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    table = launch("usage", "--by", "project").stdout.split("\n\n")[1].splitlines()[:4]
    assert len({len(line) for line in table}) == 1
    assert "###" in launch("latency").stdout


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        (b"[prices", "Expected"),
        (b"\xff\xfe", "decode"),
        (b"[price]", "price"),
        (b"[prices.mine]\ninput = 1", "output"),
        (b"[prices.mine]\ninput = nan\noutput = 1\ncache_read = 1", "input"),
        (b"[thresholds]\nspike = 'big'", "spike"),
        (b"[aliases]\nmine = 'claude-opsu-5'", "claude-opsu-5"),
    ],
)
def test_a_bad_config_file_is_named(ccprof, text, hint):
    ccprof.save(short_session())
    ccprof.home.mkdir()
    (ccprof.home / "config.toml").write_bytes(text)
    for command in ("usage", "doctor"):
        message = ccprof.run(command, status=1).err
        assert "config.toml" in message and hint in message
