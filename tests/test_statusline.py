import io
import json
import math
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccprof.environment.hook_records import forget_records, hook_failures
from ccprof.integration import checkpoint
from ccprof.integration.statusline import serve
from ccprof.transcript.writer import SessionWriter


@pytest.fixture
def line(monkeypatch, capsys):
    monkeypatch.setenv("NO_COLOR", "1")

    def call(path, *args, context=None, window=1_000_000, percent=None, **fields):
        usage = None if context is None else {"input_tokens": 3, "cache_read_input_tokens": context - 3}
        fields["context_window"] = {"context_window_size": window, "current_usage": usage, "used_percentage": percent}
        stdin = json.dumps({"session_id": path.stem, "transcript_path": str(path), **fields})
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        capsys.readouterr()
        serve(args)
        [printed] = capsys.readouterr().out.splitlines()
        return printed

    return call


def configure(ccprof, **settings):
    (ccprof.config / "settings.json").write_text(json.dumps(settings))


def one_turn(**settings):
    session = SessionWriter(**settings)
    session.prompt("A private question.")
    session.read("cart.py", tokens=2_000, seconds=4)
    session.reply("A private answer.")
    return session


def test_the_whole_line(ccprof, line):
    configure(ccprof, autoCompactWindow=240_000)
    session = one_turn()
    session.compact()
    session.prompt()
    session.read("tax.py", seconds=7)
    session.reply()
    assert line(ccprof.save(session), context=50_000) == (
        "ctx 50.0k, 157k left · reply 7.0 s · cache cold · 1 file, 1 stale"
    )


@pytest.mark.parametrize(
    ("settings", "facts", "expected"),
    [
        ({}, {}, "ctx -"),
        ({}, {"context": 50_000}, "ctx 50.0k, 317k left"),
        ({}, {"context": 50_000, "window": 200_000, "percent": 25}, "ctx 50.0k of 200k"),
        ({}, {"context": 50_000, "percent": 33}, "ctx 50.0k, 67.0k left"),  # --autocompact 150000
        ({"autoCompactEnabled": False}, {"context": 50_000}, "ctx 50.0k of 1.0M"),
        ({"autoCompactWindow": 100_000}, {"context": 70_000, "percent": 70}, "ctx 70.0k, 0 left · ! compacts next"),
    ],
)
def test_headroom_before_there_is_a_transcript(ccprof, line, settings, facts, expected):
    configure(ccprof, **settings)
    assert line(ccprof.config / "projects" / "p" / "new.jsonl", **facts) == expected


def test_an_observed_trigger_beats_the_prediction(ccprof, line):
    session = one_turn(prefix_tokens=150_000)
    session.compact(pre_tokens=156_000)
    session.reply()
    assert line(ccprof.save(session), "--segments=context", context=50_000, window=200_000) == "ctx 50.0k, 106k left"


def test_warnings(ccprof, line):
    configure(ccprof, autoCompactWindow=100_000)
    session = one_turn()

    def warning(context):
        return line(ccprof.save(session), "--segments", "warning", context=context)

    assert [warning(40_000), warning(66_000)] == ["", "! one step may compact"]
    configure(ccprof, autoCompactWindow=100_000, advisorModel="opus")
    assert warning(40_000) == "! advisor would compact"
    configure(ccprof, autoCompactWindow=100_000)
    session.prompt()
    session.advisor()
    session.prompt()
    session.reply()
    assert [warning(30_000), warning(40_000)] == ["", "! advisor would compact"]
    for count in range(1, 4):
        session.compact(pre_tokens=67_000)
        session.read("log.txt")
        assert (warning(20_000) == "! thrashing") == (count == 3)
    for _ in range(6):
        session.read("cart.py")
    assert warning(20_000) == ""


@pytest.mark.parametrize(("lifetime_s", "expected"), [(300, "cache cold"), (3600, "cache until")])
def test_the_cache_lifetime_is_the_one_in_use(ccprof, line, lifetime_s, expected):
    path = ccprof.save(one_turn(now=datetime.now(UTC) - timedelta(minutes=10), cache_lifetime_s=lifetime_s))
    assert line(path, "--segments=cache").startswith(expected)
    said = {"warm": True, "expires_at": datetime(2099, 1, 1, 14, 32).timestamp()}
    assert line(path, "--segments=cache", prompt_cache=said) == "cache until 14:32"


def test_a_mistake_shows_in_the_line(ccprof, line):
    assert line(ccprof.save(one_turn()), "--after=main", "--segments=cost").startswith("main · ccprof: --segments")


STEPS = st.lists(
    st.sampled_from(["read", "turn", "compact", "compact first", "rewind", "rewind far", "look"]), max_size=14
)


@given(STEPS, st.integers(2_000, 30_000))
def test_following_agrees_with_the_files_and_latency_reports(ccprof, line, monkeypatch, steps, budget):
    monkeypatch.setattr(checkpoint, "BUDGET", budget)
    shutil.rmtree(ccprof.home, ignore_errors=True)
    session = one_turn(session_id="followed", rng=Random(1))
    session.instructions()
    reply_s, turns = 4, 1
    for number, step in enumerate(steps):
        if step == "look":
            line(ccprof.save(session))
        elif step == "read":
            session.read(f"module_{number % 5}.py")
        elif step == "rewind far":
            line(ccprof.save(session))
            session.rewind(min(number % 3 + 1, turns))
            turns = max(turns - number % 3 - 1, 0) + 1
            session.prompt()
            session.read(f"again_{number}.py", seconds=number + 1)
            reply_s = number + 1
        elif step == "compact":
            session.read(f"kept_{number}.py")
            session.compact(summary_tokens=50)
            session.reply()
        else:
            turns += 1
            session.prompt()
            if step == "compact first":
                session.compact(seconds=20, summary_tokens=50)
            session.read(f"module_{number}.py", seconds=number + 1)
            if step == "rewind":
                session.rewind()
                session.prompt()
                session.reply(seconds=number + 1)
            reply_s = number + 1 + 20 * (step == "compact first")
    path = ccprof.save(session)
    shown = next(text for _ in range(200) if "reading" not in (text := line(path, "--segments=reply,files")))
    states = [file["state"] for file in ccprof.json("files", path)["files"]]
    stale = states.count("stale")
    assert shown.startswith(f"reply {reply_s:.1f} s · {len(states) - stale} file")
    assert shown.endswith(f", {stale} stale") == bool(stale)
    assert hook_failures(str(ccprof.home)) == []


@pytest.mark.parametrize(("turns", "expected"), [(1, "2 files, 2 stale"), (2, "2 files, 1 stale"), (4, "1 file")])
def test_a_rewind_undoes_the_compactions_that_followed(ccprof, line, turns, expected):
    session = one_turn()
    for number in range(3):
        session.prompt()
        session.compact(preserve=False)
        session.read(f"part_{number}.py")
        line(ccprof.save(session))
    session.rewind(turns)
    session.prompt()
    session.read("again.py")
    path = ccprof.save(session)
    assert line(path, "--segments=files") == line(path, "--segments=files") == expected
    assert ccprof.json("files")["totals"]["in_context"] == int(expected[0])


def test_a_manual_compaction_straight_after_a_rewind_leaves_out_the_abandoned_files(ccprof, line):
    session = one_turn()
    for number in range(3):
        session.prompt()
        session.compact(preserve=False)
        session.read(f"part_{number}.py")
        line(ccprof.save(session))
    session.rewind(3)
    session.compact(trigger="manual", preserve=False)
    assert line(ccprof.save(session), "--segments=files") == "0 files, 1 stale"
    assert ccprof.json("files")["totals"]["stale"] == 1


def test_the_checkpoint_is_private_small_and_forgettable(ccprof, line):
    session = one_turn()
    path = ccprof.save(session)
    line(path)
    [saved] = (ccprof.home / "statusline").iterdir()
    assert b"A private" not in saved.read_bytes()
    assert os.name != "posix" or not saved.stat().st_mode & 0o077
    for _ in range(60):
        session.prompt()
        session.read("cart.py")
        session.compact(summary_tokens=50)
    line(ccprof.save(session))
    assert saved.stat().st_size < 10_000
    forget_records(str(ccprof.home), [path.stem], math.inf)
    assert not saved.exists()


def test_a_damaged_checkpoint_or_a_rewritten_transcript_starts_afresh(ccprof, line):
    session = one_turn(session_id="same")
    session.compact()
    session.reply()
    path = ccprof.save(session)
    before = line(path)
    [saved] = (ccprof.home / "statusline").iterdir()
    saved.write_bytes(saved.read_bytes()[:200])
    assert line(path) == line(path) == before
    assert line(ccprof.save(one_turn(session_id="same")), "--segments=files") == "1 file"


def test_it_needs_no_store_no_other_process_and_no_heavy_import(ccprof):
    path = ccprof.save(one_turn())
    stdin = json.dumps({"session_id": path.stem, "transcript_path": str(path)}).encode()
    command = [sys.executable, "-X", "importtime", "-m", "ccprof", "statusline"]
    done = subprocess.run(command, input=stdin, capture_output=True, check=True)
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.decode().splitlines()}
    assert b"1 file" in done.stdout and "msgspec" in imported
    assert not imported & {"click", "rich", "sqlite3", "subprocess", "multiprocessing"}
