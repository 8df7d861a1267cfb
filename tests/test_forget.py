"""`ccprof forget`."""

import io
import os
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from histories import busy_session, open_every_report, short_session

from ccprof.environment import hook_records
from ccprof.integration.archive import save as save_archive
from ccprof.integration.checkpoint import catch_up


def kept(ccprof):
    """Every name and byte in the data folder."""
    paths = list(ccprof.home.rglob("*"))
    return b"".join(
        bytes(path.relative_to(ccprof.home)) + (path.read_bytes() if path.is_file() else b"") for path in paths
    )


def listed(ccprof):
    return {row["session"] for row in ccprof.json("sessions")["rows"]}


def archive(ccprof, session, text):
    path = Path(hook_records.archive_file(str(ccprof.home), session, time.time()))
    path.parent.mkdir(parents=True)
    path.write_text(text)


@pytest.mark.parametrize("choice", [("--session", "hush"), ("--project", "merger"), ("--until", "2026-04-08")])
def test_nothing_is_left_and_nothing_comes_back(ccprof, choice):
    secret = busy_session(cwd="/work/merger", session_id="hush-hush", branch="takeover")
    other = short_session(now=datetime(2026, 5, 1, tzinfo=UTC))
    for _ in range(3):  # each reading leaves the one before it in free pages
        secret.title("Buy Initech")
        path = ccprof.save(secret, other)
        open_every_report(ccprof)
    archive(ccprof, "hush-hush", "Initech")
    hook_records.note_compaction(str(ccprof.home), "hush-hush", secret.now.timestamp())
    words = (b"hush-hush", b"merger", b"takeover", b"Initech", b"cart.py")
    assert all(word in kept(ccprof) for word in words)
    transcript = path.read_bytes()

    assert "Forgot 1 session." in ccprof.run("forget", *choice, "--yes").out
    assert path.read_bytes() == transcript
    assert not [word for word in words if word in kept(ccprof)]
    ccprof.save(secret)
    assert listed(ccprof) == {other.session_id}
    assert not [word for word in words if word in kept(ccprof)]


@pytest.mark.parametrize("seconds", [3, 8, 3615, 3620, 7250, 7260])
def test_every_report_works_wherever_a_session_is_cut(ccprof, seconds):
    ccprof.save(busy_session())
    cut = datetime(2026, 4, 8, 9, tzinfo=UTC) + timedelta(seconds=seconds)
    later = ccprof.json("usage", "--since", (cut + timedelta(seconds=1)).isoformat())["totals"]
    ccprof.run("forget", "--until", cut.isoformat(), "--yes")
    assert ccprof.json("usage")["totals"] == pytest.approx(later)
    open_every_report(ccprof)


def test_a_session_that_goes_on_loses_its_early_part_everywhere(ccprof):
    session = busy_session(branch="takeover")
    session.title("Buy Initech")
    session.branch = "main"
    session.prompt(after_s=86_400)
    session.reply()
    ccprof.save(session)
    archive(ccprof, session.session_id, "Initech")
    assert "on 8 Apr 2026" in ccprof.run("forget", "--until", "2026-04-08", "--yes").out.replace("\n", " ")
    session.prompt()
    session.reply()
    ccprof.save(session)
    assert ccprof.json("usage")["totals"]["requests"] == 2
    assert not [word for word in (b"takeover", b"Initech", b"cart.py") if word in kept(ccprof)]


@pytest.mark.parametrize("choice", [("--project", "merger"), ("--until", "today")])
def test_a_file_with_only_a_title_goes_too(ccprof, choice):
    path = ccprof.save(short_session(cwd="/work/merger"))
    path.with_name("titles.jsonl").write_text('{"type":"summary","summary":"Buy Initech","leafUuid":"x"}\n')
    ccprof.run("forget", *choice, "--yes")
    assert b"merger" not in kept(ccprof)


def test_a_session_that_only_a_hook_saw_is_forgotten(ccprof):
    ccprof.save(short_session())
    archive(ccprof, "hush-hush", "Initech")
    ccprof.run("forget", "--session", "hush-hush", "--yes")
    assert b"Initech" not in kept(ccprof)


def test_a_prefix_of_both_a_stored_session_and_one_that_only_a_hook_saw_is_refused(ccprof):
    ccprof.save(short_session(session_id="hush-stored"))
    archive(ccprof, "hush-hooked", "Initech")
    assert "2 sessions begin with" in ccprof.run("forget", "--session", "hush", "--yes", status=2).err
    assert listed(ccprof) == {"hush-stored"} and b"Initech" in kept(ccprof)


@pytest.mark.parametrize("has_history", [True, False])
@pytest.mark.parametrize("record", ["note", "archive", "checkpoint"])
def test_until_reaches_what_only_a_hook_or_the_status_line_kept(ccprof, tmp_path, record, has_history):
    home, may = str(ccprof.home), datetime(2026, 5, 1, tzinfo=UTC)
    if has_history:
        ccprof.save(short_session(now=may))
    for session in (busy_session(session_id="later-one", now=may), busy_session(session_id="hush-hush")):
        path, at = str(session.save(tmp_path / "elsewhere")), session.now.timestamp()
        if record == "archive":
            save_archive(home, session.session_id, path, time.time())  # saved long after it began
        else:
            hook_records.note_compaction(home, session.session_id, at if record == "note" else may.timestamp())
        if record == "checkpoint":
            catch_up(home, session.session_id, path)
            os.utime(ccprof.home / "statusline" / f"{session.session_id}.checkpoint", (at, at))
    printed = ccprof.run("forget", "--until", "2026-04-30", "--yes").out
    assert "8 Apr 2026" in printed and "Forgot 1 session." in printed
    assert b"later-one" in kept(ccprof) and b"cart.py" not in kept(ccprof)
    assert (b"hush-hush" in kept(ccprof)) == (record == "checkpoint")  # its note is from after that day


def test_until_spares_a_named_session_that_a_hook_first_saw_later(ccprof):
    archive(ccprof, "hush-hush", "Initech")
    assert "Nothing" in ccprof.run("forget", "--session", "hush", "--until", "2026-04-30", "--yes").out
    assert b"Initech" in kept(ccprof)


def test_forgetting_a_project_twice_spares_the_one_above_it(ccprof):
    above = short_session(cwd="/work")
    ccprof.save(above, short_session(cwd="/work/merger"))
    for _ in range(2):
        ccprof.run("forget", "--project", "/work/merger", "--yes")
    assert listed(ccprof) == {above.session_id}


def test_a_fork_that_keeps_a_copy_is_named(ccprof):
    original = short_session()
    ccprof.save(original, original.fork("branched"))
    assert "branched" in ccprof.run("forget", "--session", original.session_id, "--yes").out


@pytest.mark.parametrize(
    ("args", "answer", "status"),
    [
        (("--project", "shop"), "n\n", 0),
        (("--project", "shop"), "", 1),
        (("--yes",), "", 2),
        (("--project", "", "--until", "today", "--yes"), "", 2),
    ],
)
def test_nothing_goes_without_a_clear_choice_and_a_yes(ccprof, monkeypatch, args, answer, status):
    path = ccprof.save(short_session())
    listed(ccprof)
    path.unlink()
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    ccprof.run("forget", *args, status=status)
    assert len(listed(ccprof)) == 1
