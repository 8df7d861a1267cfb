import io
import json
import os
import shutil
import subprocess
import sys

import pytest

from ccprof.cli.app import COMMANDS
from ccprof.transcript.writer import SessionWriter

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, file modes or a POSIX shell")
MINE = {
    "model": "opus",
    "env": {"GREETING": "안녕"},
    "statusLine": {"type": "command", "command": "grep -o Opus"},
    "hooks": {"PreCompact": [{"matcher": "auto", "hooks": [{"type": "command", "command": "my-hook"}]}]},
}


@pytest.fixture
def settings(ccprof):
    return ccprof.config / "settings.json"


def in_shell(command, stdin):
    done = subprocess.run(["/bin/sh", "-c", command], input=stdin.encode(), capture_output=True, check=True)
    return done.stdout.decode()


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(MINE),
        json.dumps(MINE, separators=(",", ":")),
        json.dumps(MINE, indent=4) + "\n",
        "\ufeff" + json.dumps(MINE, indent="\t").replace("\n", "\r\n"),
        '{"hooks": {}}',
        '{"hooks": {"SessionEnd": [], "PreCompact": [{"hooks": []}]}}',
        '{"name": "\\ud83d"}',
        "{}\n",
    ],
)
def test_remove_gives_back_the_same_bytes(ccprof, settings, text):
    original = text.replace(json.dumps("안녕"), '"안녕"').encode()
    settings.write_bytes(original)
    ccprof.run("setup", "--yes")
    once = settings.read_bytes()
    assert all("ccprof" in str(json.loads(once)["hooks"][event]) for event in ("PreCompact", "SessionEnd"))
    assert "already set up" in ccprof.run("setup").out
    assert settings.read_bytes() == once
    ccprof.run("setup", "--remove", "--yes")
    assert settings.read_bytes() == original
    assert os.listdir(ccprof.config) == ["settings.json"]


def test_a_new_file_is_announced_and_removed_again(ccprof):
    assert "next Claude Code session" in " ".join(ccprof.run("setup", "--yes").out.split())
    ccprof.run("setup", "--remove", "--yes")
    assert os.listdir(ccprof.config) == []


def test_remove_keeps_what_was_added_since(ccprof, settings):
    ccprof.run("setup", "--yes")
    values = json.loads(settings.read_text())
    by_hand = {"type": "command", "command": "ccprof hook"}
    values["hooks"]["SessionEnd"][0]["hooks"].append(by_hand)
    settings.write_text(json.dumps(values))
    skill = ccprof.config / "skills" / "ccprof" / "SKILL.md"
    skill.write_text(skill.read_text().replace("a few sentences", "Korean"))
    ccprof.run("setup", "--remove", "--yes")
    assert json.loads(settings.read_text()) == {"hooks": {"SessionEnd": [{"hooks": [by_hand]}]}}
    assert "Korean" in skill.read_text()


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"SessionEnd": 1}}', '{"a": NaN}'])
def test_a_file_that_makes_no_sense_is_refused(ccprof, settings, text):
    settings.write_text(text)
    assert "left as it is" in ccprof.run("setup", "--yes", status=1).err
    assert settings.read_text() == text
    assert os.listdir(ccprof.config) == ["settings.json"]


@pytest.mark.parametrize(("answer", "status", "made"), [("y\n", 0, True), ("n\n", 0, False), ("", 1, False)])
def test_it_shows_the_change_and_asks(ccprof, settings, monkeypatch, answer, status, made):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    assert "hooks.SessionEnd" in ccprof.run("setup", status=status).out
    assert settings.exists() == made


def test_a_change_made_while_it_asks_is_not_overwritten(ccprof, settings, monkeypatch):
    monkeypatch.setattr("click.confirm", lambda question: settings.write_text('{"model": "opus"}'))
    assert "changed it meanwhile" in ccprof.run("setup", status=1).err
    assert settings.read_text() == '{"model": "opus"}'


@posix_only
def test_it_writes_through_a_link_and_keeps_the_mode(ccprof, settings, tmp_path):
    target = tmp_path / "dotfiles.json"
    target.write_text("{}")
    target.chmod(0o664)
    settings.symlink_to(target)
    ccprof.run("setup", "--yes")
    assert settings.is_symlink() and "ccprof" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o664


@posix_only
def test_the_command_follows_a_move_to_a_path_with_spaces(ccprof, settings, tmp_path, monkeypatch):
    ccprof.run("setup", "--yes")
    settings.write_text(settings.read_text().replace(" statusline", " statusline --after main"))
    script = tmp_path / "my tools" / "ccprof"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m ccprof "$@"\n')
    script.chmod(0o755)
    monkeypatch.setattr(sys, "argv", [str(script)])
    ccprof.run("setup", "--yes")
    monkeypatch.setenv("PATH", "/nowhere")
    values = json.loads(settings.read_text())
    assert len(values["hooks"]["PreCompact"]) == 1
    assert "my tools" in values["statusLine"]["command"]
    stdin = json.dumps({"context_window": {"current_usage": {"input_tokens": 12_000}}})
    assert in_shell(values["statusLine"]["command"], stdin).startswith("main · ctx 12.0k")


@posix_only
def test_the_advice_for_an_existing_status_line_works(ccprof, settings):
    settings.write_text(json.dumps(MINE))
    advice = ccprof.run("setup", "--yes").out.splitlines()[-1]
    assert json.loads(settings.read_text())["statusLine"] == MINE["statusLine"]
    stdin = json.dumps({"name": "Opus", "context_window": {"current_usage": {"input_tokens": 12_000}}})
    assert in_shell(json.loads(f"{{{advice}}}")["command"], stdin).startswith("Opus · ctx 12.0k")


def test_every_command_of_the_skill_runs_and_is_bounded(ccprof):
    session = SessionWriter()
    session.prompt("Why?")
    session.read("cart.py")
    session.reply("Because. " * 5_000, seconds=15)
    ccprof.save(session)
    ccprof.run("setup", "--yes")
    skill = (ccprof.config / "skills" / "ccprof" / "SKILL.md").read_text()
    lines = [line for line in skill.splitlines() if line.startswith("  `") and "ccprof " in line]
    assert len(lines) > 5
    for line in lines:
        words = line.strip(" `").replace("${CLAUDE_SESSION_ID}", session.session_id).rpartition("ccprof ")[2].split()
        assert "--limit" in words and f" {words[0]}:*)" in skill
        assert len(ccprof.run(*words).out) < 4_000


@pytest.mark.skipif(not shutil.which("bash") or os.name != "posix", reason="needs bash")
def test_bash_completes_commands_and_session_ids(ccprof, tmp_path):
    ccprof.save(SessionWriter(session_id="abc-1"), SessionWriter(session_id="xyz-2"))
    program = tmp_path / "ccprof"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m ccprof "$@"\n')
    program.chmod(0o755)
    script = ccprof.run("completion", "bash").out

    def completed(*words):
        ask = f"COMP_WORDS=({' '.join(words)}); COMP_CWORD={len(words) - 1}; _ccprof_completion {program}"
        command = ["bash", "-c", f'{script}\n{ask}; echo "${{COMPREPLY[@]}}"']
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    assert completed("ccprof", "latency", "--session", "ab") == ["abc-1"]
    assert completed("ccprof", "s") == [name for name in COMMANDS if name.startswith("s")]
