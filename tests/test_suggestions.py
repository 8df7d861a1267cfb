"""A command that a report suggests can be pasted as it is."""

import html
import re
import shlex

import pytest
from histories import busy_session, short_session
from web_support import get, serve  # noqa: F401


def suggested(printed):
    return [shlex.split(command) for command in re.findall(r"(?:: |^  )ccprof (\w.*)$", printed.out, re.MULTILINE)]


@pytest.mark.parametrize("report", ["sessions", "latency", "time", "files --tree", "context"])
def test_under_dir(ccprof, tmp_path, report):
    folder = tmp_path / "another laptop"
    busy_session().save(folder)
    [words] = suggested(ccprof.run(*report.split(), "--dir", folder))
    assert words[-2:] == ["--dir", str(folder)]
    assert ccprof.run(*words).out


def test_under_demo_with_filters(ccprof):
    [words] = suggested(ccprof.run("compare", "--demo", "--project", "storefront", "--since", "60d", "--cutoff", "8d"))
    assert words.count("--since") == 1
    assert words[-3:] == ["--project", "storefront", "--demo"]
    assert suggested(ccprof.run(*words))[0][2:] == ["--demo"]


def test_a_transcript_named_by_its_path(ccprof, tmp_path):
    ccprof.save(short_session())
    [words] = suggested(ccprof.run("context", busy_session().save(tmp_path / "elsewhere")))
    assert ccprof.json(*words)["messages"]


@pytest.mark.parametrize("report", ["overview", "compactions"])
def test_under_demo(ccprof, report):
    [words] = suggested(ccprof.run(report, "--demo"))
    assert words[-1] == "--demo"
    assert ccprof.run(*words).out


def mentioned(text):
    return [shlex.split(command) for command in re.findall(r"`ccprof (.*?)`", text)]


@pytest.fixture
def elsewhere(tmp_path):
    """A history with an unreadable line and a heavy prefix, whose prompt names a command too."""
    session = short_session(prefix_tokens=90_000)
    session.prompt("Run `ccprof usage` for me.")
    folder = tmp_path / "a laptop with a name so long that no command that names it fits a line"
    path = session.save(folder)
    path.write_bytes(b"cut short\n" + path.read_bytes())
    return str(folder)


def test_a_warning_advice_a_note_and_an_error_name_the_same_folder(ccprof, elsewhere):
    printed = ccprof.run("waste", "--dir", elsewhere)
    assert mentioned(printed.out) == [["context", "--dir", elsewhere]]
    [doctor] = mentioned(printed.err)
    assert ccprof.json(*doctor)["unreadable_lines"] == 1
    listing = [["sessions", "--dir", elsewhere]]
    assert mentioned(ccprof.run("context", "--project", "none", "--dir", elsewhere).out) == listing
    assert mentioned(ccprof.run("time", "nobody", "--dir", elsewhere, status=1).err) == listing


def test_a_transcripts_words_and_commands_that_read_no_history_stay_as_they_are(ccprof, elsewhere):
    assert mentioned(ccprof.run("--dir", elsewhere).out) == [["setup"]]
    assert mentioned(ccprof.run("show", "--dir", elsewhere).out) == [["usage"]]


def test_a_page_names_the_folder_and_a_file_to_share_does_not(ccprof, serve, elsewhere, tmp_path):  # noqa: F811
    page = html.unescape(get(serve(dirs=(elsewhere,)) + "waste").text)
    commands = [shlex.split(command) for command in re.findall("<code>ccprof (.*?)</code>", page)]
    assert commands == [["context", "--dir", elsewhere], ["doctor", "--dir", elsewhere]]
    ccprof.run("report", "--dir", elsewhere, "-o", tmp_path / "shared.html")
    shared = (tmp_path / "shared.html").read_text()
    assert "ccprof context" in shared and "laptop" not in shared
