import re
import sys

import pytest
from planted_history import CUTOFF, planted_sessions

WORD = "zqsecret"
WAYS = {
    "overview": (),
    "filtered": ("--project", f"{WORD}1", "--model", WORD),
    "search": ("--compare",),
    "cutoff": ("--cutoff", CUTOFF),
    "context": ("--cutoff", CUTOFF, "--metric", "context"),
    "projects": ("--projects", f"{WORD}0", f"{WORD}1"),
    "models": ("--models", "opus-4", f"{WORD}1"),
    "versions": ("--versions", "2.1.8", f"2.1.9-{WORD}1"),
    "too few": ("--projects", f"{WORD}0", f"{WORD}-absent"),
}


@pytest.fixture
def sessions(ccprof):
    sessions = planted_sessions(WORD)
    with ccprof.save(*sessions).open("a") as transcript:
        transcript.write(f"{WORD} is no JSON\n")
    return sessions


@pytest.mark.parametrize("way", WAYS)
def test_no_planted_name_reaches_the_file_unless_asked_for(ccprof, sessions, way):
    html = ccprof.run("report", "-o", "-", *WAYS[way]).out
    assert WORD not in html.lower()
    assert str(ccprof.config) not in html
    assert not [session for session in sessions if session.session_id[:8] in html]
    assert WORD in ccprof.run("report", "-o", "-", "--include-names", *WAYS[way]).out


def test_a_baseline_keeps_its_name_to_itself(ccprof, sessions):
    ccprof.run("baseline", WORD)
    assert WORD not in ccprof.run("report", "-o", "-", "--baseline", WORD).out


def test_even_with_names_there_is_no_prompt_reply_or_command(ccprof, sessions):
    html = ccprof.run("report", "-o", "-", "--include-names").out
    assert f"{WORD}1.py" in html
    assert not re.search(f"(Prompt|Reply|Report) {WORD}|-argument", html)


def test_it_keeps_well_formed_names_and_the_commands_figures(ccprof, sessions):
    overview = ccprof.run("report", "-o", "-").out
    assert all(name in overview for name in ("2.1.8", "opus-4-5", "Bash", "(other model)", "(other tool)"))
    comparison = ccprof.run("report", "-o", "-", "--cutoff", CUTOFF).out
    headline = " ".join(ccprof.run("compare", "--cutoff", CUTOFF).out.split()).partition("). ")[0].partition("),")[0]
    assert headline.startswith("Slower since 9 Apr 2026") and headline in comparison
    assert "Added: 1 skill" in comparison


def test_it_is_small_and_loads_nothing(ccprof, sessions, scratch_home):
    ccprof.run("report")
    html = (scratch_home / "ccprof-report.html").read_text(encoding="utf-8")
    assert len(html) < 60_000
    assert not re.search(r"<script|<link|href=|src=|url\(|@import", html)


def test_it_replaces_only_an_earlier_report(ccprof, sessions, scratch_home):
    ccprof.run("report", "-o", "out.html")
    ccprof.run("report", "-o", "out.html", "--compare")
    (scratch_home / "index.html").write_text("<!doctype html><p>Mine")
    assert "left alone" in ccprof.run("report", "-o", "index.html", status=2).err
    assert (scratch_home / "index.html").read_text() == "<!doctype html><p>Mine"


def test_filters_that_match_nothing_give_a_file_that_says_so(ccprof, sessions):
    assert "No answered turns match." in ccprof.run("report", "-o", "-", "--since", "2030-01-01").out


@pytest.mark.parametrize("command", ["web", "report"])
def test_a_missing_extra_names_the_command_that_installs_it(ccprof, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert 'pip install ".[web]"' in ccprof.run(command, status=1).err
