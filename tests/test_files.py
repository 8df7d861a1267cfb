import json
import os
import sys
from datetime import timedelta

import pytest

from ccprof.transcript.writer import SessionWriter, read_call

SHOP = "/home/demo/shop"


def states(report):
    return {row["path"].removeprefix(f"{SHOP}/"): row["state"] for row in report["files"]}


def row(report, name):
    return next(row for row in report["files"] if row["path"].endswith(name))


@pytest.fixture
def session():
    session = SessionWriter(cwd=SHOP)
    session.prompt("Fix the cart.")
    session.instructions()
    session.read("src/cart.py", tokens=3_000)
    session.edit("src/cart.py")
    session.call(read_call(f"{SHOP}/missing.py", "").failed())
    session.reply()
    session.prompt("And the tax.", after_s=3_600)
    session.read("src/장바구니.py", tokens=1_000)
    session.compact()
    session.reply()
    session.prompt("Write it down.", after_s=3_600)
    session.write("docs/notes.md")
    session.bash("sed -n 1,20p src/tax.py; sed -n 15,40p src/tax.py; sed -n 90,95p src/tax.py", "rate = 1")
    session.reply()
    return session


def test_states_and_their_reasons(ccprof, session):
    report = ccprof.json("files", ccprof.save(session))
    assert states(report) == {
        "docs/notes.md": "edited",
        "src/tax.py": "read",
        "CLAUDE.md": "read",
        "src/장바구니.py": "read",  # the compaction kept the last exchange
        "src/cart.py": "stale",
    }
    cart = row(report, "cart.py")
    assert (cart["how"], cart["turn"], cart["ever_edited"]) == ("read", 1, True)
    assert (cart["removed"]["by"], cart["removed"]["turn"]) == ("compaction", 2)
    assert cart["tokens"] == pytest.approx(3_000, rel=0.25)
    assert row(report, "tax.py")["lines"] == [[1, 40], [90, 95]]
    assert not ccprof.home.exists()


def test_a_limit_does_not_change_the_estimates(ccprof, session):
    path = ccprof.save(session)
    assert ccprof.json("files", path, "--limit", 2)["files"] == ccprof.json("files", path)["files"][:2]


def test_a_past_moment_by_turn_or_time(ccprof, session):
    ccprof.save(session)
    first_turn = {"CLAUDE.md": "read", "src/cart.py": "edited"}
    assert states(ccprof.json("files", "--at", 1)) == first_turn
    assert states(ccprof.json("files", f"{session.session_id[:6]}:1")) == first_turn
    session.wait(-5_400)
    assert states(ccprof.json("files", "--at", session.timestamp)) == first_turn
    assert states(ccprof.json("files", "--at", f"{session.now:%H:%M}", "--timezone", "UTC")) == first_turn
    assert "1 to 3" in ccprof.run("files", "--at", 9, status=2).err


def test_a_turn_ends_before_a_compaction_that_follows_it(ccprof):
    session = SessionWriter(cwd=SHOP)
    session.prompt()
    session.read("cart.py")
    session.reply()
    session.compact("manual")
    ccprof.save(session)
    assert states(ccprof.json("files")) == {"cart.py": "stale"}
    assert states(ccprof.json("files", "--at", 1)) == {"cart.py": "read"}


def test_rewinds_clearings_and_subagents(ccprof):
    session = SessionWriter(cwd=SHOP)
    session.prompt()
    session.microcompact([session.read("cleared.py")])
    with session.subagent() as agent:
        agent.read("delegated.py")
        agent.reply()
    session.reply()
    session.prompt()
    session.read("undone.py")
    session.reply()
    session.rewind()
    session.prompt()
    session.reply()
    ccprof.save(session)
    now = ccprof.json("files")
    assert states(now) == {"cleared.py": "stale"}
    assert now["files"][0]["removed"]["by"] == "clearing"
    assert states(ccprof.json("files", "--at", 2))["undone.py"] == "read"
    assert states(ccprof.json("files", "--agent", agent.agent_id[:5])) == {"delegated.py": "read"}


def test_a_pipe_gets_plain_lines_and_a_terminal_an_aligned_table(ccprof, session, monkeypatch):
    ccprof.save(session)
    assert ccprof.run("files").out.splitlines()[-1] == f"stale {SHOP}/src/cart.py"
    assert "│  ├─ ○ cart.py+  compaction, turn 2" in ccprof.run("files", "--tree").out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", "1")
    lines = ccprof.run("files").out.splitlines()
    korean, latin = (next(line for line in lines if name in line) for name in ("장바구니", "tax.py"))
    assert korean.index("Read") + len("장바구니") == latin.index("shell")


def test_changes_on_disk_are_flagged(ccprof, tmp_path):
    session = SessionWriter(cwd=str(tmp_path))
    session.prompt()
    for name in ("same.py", "changed.py", "deleted.py"):
        session.read(name)
    for name, later_s in (("same.py", -60), ("changed.py", 60)):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, session.now.timestamp() + later_s))
    report = ccprof.json("files", ccprof.save(session))
    assert [row["on_disk"] for row in report["files"]] == ["missing", "changed", "unchanged"]
    assert report["totals"]["changed_on_disk"] == 2


def test_files_of_another_machine_are_not_called_deleted(ccprof, session):
    assert {row["on_disk"] for row in ccprof.json("files", ccprof.save(session))["files"]} == {None}


def test_windows_paths_on_any_host(ccprof):
    session = SessionWriter(cwd="C:\\Work\\shop")
    session.prompt()
    session.call(read_call("c:/work/shop/SRC/cart.py", "total = 0"))
    session.call(read_call("C:\\Work\\shop\\src\\cart.py", "total = 0"))
    ccprof.save(session)
    assert ccprof.run("files").out == "read C:\\Work\\shop\\src\\cart.py\n"
    assert "└─ src\\\n   └─ ● cart.py" in ccprof.run("files", "--tree").out
    assert len(ccprof.json("files", "--path", "src/cart.py")["events"]) == 2


def test_a_path_cannot_forge_a_line_or_reach_the_terminal(ccprof):
    session = SessionWriter(cwd=SHOP)
    session.prompt()
    session.read("a\x1b[2J\nedited b.py")
    printed = ccprof.run("files", ccprof.save(session)).out
    assert printed.count("\n") == 1 and "\x1b" not in printed


def test_one_files_story_names_other_sessions_but_not_copies(ccprof, session):
    other = session.fork()
    other.prompt("Look again.", after_s=60)
    other.read("src/cart.py")
    ccprof.save(session, other)
    story = ccprof.json("files", session.session_id, "--path", "cart.py")
    assert [(event["how"], event["removed"]["turn"]) for event in story["events"]] == [("read", 2), ("edit", 2)]
    assert [(use["session"], use["reads"], use["edits"]) for use in story["others"]] == [(other.session_id, 1, 0)]
    assert "no longer has src/cart.py" in ccprof.run("files", session.session_id, "--path", "cart.py").out
    assert "has not seen" in ccprof.run("files", "--path", "never.py").out


@pytest.mark.parametrize("command", ["files", "context", "show"])
def test_a_deleted_transcript_is_answered_from_the_store(ccprof, session, command):
    path = ccprof.save(session)
    ccprof.run("usage")
    path.unlink()
    report = ccprof.json(command, session.session_id)
    assert report["transcript_deleted"] and "deleted" in report["notes"][0]
    assert "장바구니.py" in json.dumps(report, ensure_ascii=False)
    assert "deleted" in ccprof.run(command, "--markdown").out


@pytest.mark.parametrize("command", ["files", "context", "show"])
def test_filters_that_match_nothing_are_no_error_but_an_unknown_session_is(ccprof, session, command):
    ccprof.save(session)
    report = ccprof.json(command, "--project", "elsewhere")
    assert "No session matches" in report["notes"][0] and not report["transcript_deleted"]
    assert "'zzz'" in ccprof.run(command, "zzz", status=1).err


@pytest.mark.parametrize("command", ["files", "context"])
def test_until_is_not_taken_for_at(ccprof, session, command):
    ccprof.save(session)
    assert "use --at" in ccprof.run(command, "--until", "2099-01-01").err
    assert "use --at" not in ccprof.run(command, "--until", "2099-01-01", "--at", 1).err


def test_line_ranges_leave_room_for_the_path(ccprof):
    session = SessionWriter(cwd=SHOP)
    session.prompt()
    for offset in (1000, 2000, 3000):
        session.read("src/billing/invoice_lines.py", "x = 1\n" * 4000, offset=offset, limit=10)
    session.reply()
    ccprof.save(session)
    assert "| lines 1000-1009, … |" in ccprof.run("files", "--markdown").out
    assert "lines 1000-1009, 2000-2009, …" in ccprof.run("files", "--tree").out


def test_a_manual_compaction_right_after_a_rewind_leaves_out_the_rewound_files(ccprof):
    session = SessionWriter(cwd=SHOP)
    for name in ("kept.py", "dropped.py"):
        session.prompt()
        session.read(name)
        session.reply()
    session.rewind()
    session.compact("manual", preserve=False)
    ccprof.save(session)
    assert states(ccprof.json("files")) == {"kept.py": "stale"}


def test_the_model_filter_chooses_among_sessions(ccprof):
    older = SessionWriter(session_id="older", model="claude-sonnet-5-6")
    newer = SessionWriter(session_id="newer", now=older.now + timedelta(days=1))
    for session in (older, newer):
        session.prompt()
        session.read(f"{session.session_id}.py")
    ccprof.save(older, newer)
    assert states(ccprof.json("files")) == {"newer.py": "read"}
    assert states(ccprof.json("files", "--model", "sonnet")) == {"older.py": "read"}
    assert states(ccprof.json("files", "--model", "haiku")) == {}
