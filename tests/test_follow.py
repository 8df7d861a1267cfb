import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from session_steps import STEPS, played

from ccprof.cli import live
from ccprof.reports.files import files, files_in
from ccprof.reports.follow import Follower
from ccprof.reports.history import History
from ccprof.reports.show import show, show_in
from ccprof.transcript.writer import SessionWriter


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def grow(ccprof, session, path):
    """Append what the session has gained, as the client would."""
    append(path, session.save(ccprof.config.parent / "draft").read_bytes()[path.stat().st_size :])


def names(follower):
    return {row.path.rpartition("/")[2] for row in files_in(History(), follower.session).files}


def reading(name, **settings):
    session = SessionWriter(**settings)
    session.prompt()
    session.read(name)
    return session


@given(st.lists(st.sampled_from(STEPS), max_size=15), st.lists(st.floats(0, 1), max_size=12), st.booleans())
def test_following_a_file_cut_at_any_bytes_ends_as_reading_it_whole(ccprof, steps, shares, at_newlines):
    path = ccprof.save(played(steps))
    whole = path.read_bytes()
    cuts = [int(share * len(whole)) for share in sorted(shares)]
    if at_newlines:  # a record that is complete but for its newline
        cuts = [whole.index(b"\n", min(cut, len(whole) - 1)) for cut in cuts]
    path.write_bytes(b"")
    follower, history = Follower(str(path)), History()
    for start, end in zip([0, *cuts], [*cuts, len(whole)], strict=True):
        append(path, whole[start:end])
        assert follower.poll() == (end > start)
        assert not files_in(history, follower.session).warnings
    assert files_in(history, follower.session) == files(history, str(path))
    assert show_in(history, follower.session, abandoned=True) == show(history, str(path), abandoned=True)


def test_only_what_was_added_is_read(ccprof):
    session = reading("first.py")
    session.reply("Long enough to lie between the read and the end. " * 20)
    path = ccprof.save(session)
    follower = Follower(str(path))
    path.write_bytes(path.read_bytes().replace(b"first.py", b"FIRST.py"))
    session.read("second.py")
    grow(ccprof, session, path)
    assert follower.poll() and names(follower) == {"first.py", "second.py"}


def test_truncation_and_deletion(ccprof):
    session = reading("first.py")
    short = ccprof.save(session).read_bytes()
    session.read("second.py")
    path = ccprof.save(session)
    follower = Follower(str(path))
    path.write_bytes(short)
    assert follower.poll() and names(follower) == {"first.py"}
    path.unlink()
    assert follower.poll() and files_in(History(), follower.session).transcript_deleted
    assert not follower.poll()


def test_moves_on_after_clear_unless_the_old_session_goes_on(ccprof):
    old = reading("old.py")
    path = ccprof.save(old)
    follower = Follower(str(path))
    ccprof.save(reading("unrelated.py", session_id="unrelated"))
    assert not follower.poll()

    new = SessionWriter(session_id="new")
    new.now = old.now
    new.local_command("clear")
    new.prompt()
    new.read("new.py")
    ccprof.save(new)
    assert follower.poll() and names(follower) == {"new.py"}

    old.prompt(after_s=60)
    old.reply()
    grow(ccprof, old, path)
    assert follower.poll() and names(follower) == {"old.py"}


@pytest.fixture
def meanwhile(ccprof, monkeypatch):
    """Take one step in each of the command's pauses, and then press Ctrl-C."""

    def arrange(session, *steps):
        path, waiting = ccprof.save(session), list(steps)

        def pause(_):
            if not waiting:
                raise KeyboardInterrupt
            waiting.pop(0)()
            grow(ccprof, session, path)

        monkeypatch.setattr(live.time, "sleep", pause)

    return arrange


def test_files_prints_a_list_for_each_change(ccprof, meanwhile):
    session = reading("a.py")
    meanwhile(session, session.reply, lambda: session.edit("a.py"), lambda: session.compact(preserve=False))
    frames = [json.loads(line) for line in ccprof.run("files", "--follow", "--json").out.splitlines()]
    assert list(dict.fromkeys(frame["files"][0]["state"] for frame in frames)) == ["read", "edited", "stale"]


def test_show_prints_each_message_once(ccprof, meanwhile):
    session = reading("a.py")
    steps = [lambda: session.reply("One."), lambda: session.prompt("Two."), lambda: session.bash("make three")]
    meanwhile(session, *steps, session.rewind, lambda: session.prompt("Four."))
    printed = ccprof.run("show", "--follow").out
    for text in ("a.py", "One.", "Two.", "make three", "Rewound", "Four.", "Turn 2 ·", "Turn 3 ·"):
        assert printed.count(text) == 1
