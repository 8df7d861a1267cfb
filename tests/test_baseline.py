import hashlib
import json
import os
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from ccprof.reports.baseline import forget_in_baselines
from ccprof.transcript.writer import SessionWriter

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "shop"
    write(folder / ".claude" / "settings.json", "{}")
    write(folder / "CLAUDE.md", "Run the tests.")
    monkeypatch.chdir(folder)
    return folder


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def work(folder, hours_from_now, seconds, count=6, **settings):
    rng = Random(f"{folder.name} {hours_from_now}")
    made = []
    for number in range(count):
        now = datetime.now(UTC) + timedelta(hours=hours_from_now + number)
        session = SessionWriter(cwd=str(folder), now=now, rng=rng, **settings)
        for _ in range(4):
            session.prompt()
            session.reply(seconds=seconds * rng.uniform(0.9, 1.1))
        made.append(session)
    return made


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *arguments], check=True)


def commit(path, subject):
    write(path, subject)
    git("add", "-A")
    git("commit", "-q", "--allow-empty-message", "-m", subject)


def experiment(ccprof, *options):
    return ccprof.json("compare", "--baseline", "b", *options)["experiment"]


def changes(found):
    return {(os.path.basename(file["path"]), file["kind"], file["change"]) for file in found["files"]}


def test_it_works_without_git_and_after_the_old_transcripts_are_gone(ccprof, project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    ccprof.save(*work(project, -20, 8, version="2.1.1"), *work(project.parent / "other", -20, 50))
    [saved] = ccprof.json("baseline", "b", "--project", ".")["rows"]
    assert (saved["commit"], saved["version"], saved["figures"][0]["n"]) == (None, "2.1.1", 24)
    shutil.rmtree(ccprof.config / "projects")
    ccprof.save(*work(project, 1, 4, version="2.1.2"))
    monkeypatch.chdir(project.parent)
    report = ccprof.json("compare", "--baseline", "b")
    assert (report["verdict"], report["before"]["p50_s"]) == ("faster", saved["figures"][0]["p50"])
    assert (report["experiment"]["commits"], report["experiment"]["files"]) == (None, [])
    assert "from 2.1.1 to 2.1.2" in ccprof.run("compare", "--baseline", "b").out


def test_every_kind_of_set_up_file_is_watched(ccprof, project):
    hook = {"type": "command", "command": 'sh "$CLAUDE_PROJECT_DIR"/tools/lint.sh >> tools/lint.log'}
    write(project / ".claude" / "settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    transcript = ccprof.save(*work(project, -20, 8))
    edited = [
        project / "tools" / "lint.sh",
        project / "tools" / "lint.log",
        project / ".claude" / "skills" / "deploy" / "SKILL.md",
        project / "docs" / "style.md",
        project / "main.py",
        ccprof.config / "settings.json",
        transcript.parent / "memory" / "MEMORY.md",
    ]
    for path in edited:
        write(path, "{}")
    write(ccprof.config / ".claude.json", json.dumps({"starts": 1, "mcpServers": {"a": {}}}))
    ccprof.run("baseline", "b", "--watch", "docs")

    write(ccprof.config / ".claude.json", json.dumps({"starts": 2, "mcpServers": {"a": {}}}))
    assert experiment(ccprof)["files"] == []
    for path in edited:
        write(path, "[]")
    write(ccprof.config / ".claude.json", json.dumps({"mcpServers": {"b": {}}}))
    write(project / ".mcp.json", "{}")
    (project / "CLAUDE.md").unlink()
    assert changes(experiment(ccprof)) == {
        ("lint.sh", "hook", "changed"),
        ("SKILL.md", "skill", "changed"),
        ("style.md", "watched", "changed"),
        ("settings.json", "settings", "changed"),
        ("MEMORY.md", "memory", "changed"),
        (".claude.json", "mcp", "changed"),
        (".mcp.json", "mcp", "added"),
        ("CLAUDE.md", "instructions", "removed"),
    }


@needs_git
def test_commits_that_touch_the_set_up_come_first(ccprof, project, monkeypatch):
    git("init", "-q")
    commit(project / "src" / "main.py", "Start")
    ccprof.save(*work(project, -20, 8))
    monkeypatch.chdir(project / "src")
    [saved] = ccprof.json("baseline", "b")["rows"]
    assert (saved["folder"], saved["dirty"]) == (str(project), False)
    commit(project / ".claude" / "notes 한.txt", "Take notes")
    commit(project / "src" / "api.py", "Add the API")
    git("commit", "-q", "--allow-empty", "-m", "Nothing")
    commit(project / "src" / "main.py", "")
    write(project / "src" / "main.py", "unsaved")
    found = experiment(ccprof, "--watch", "api.py")
    assert [(each["subject"], each["touches"]) for each in found["commits"]] == [
        ("Add the API", [os.path.join("src", "api.py")]),
        ("Take notes", [os.path.join(".claude", "notes 한.txt")]),
        ("", []),
        ("Nothing", []),
    ]
    assert (found["dirty_then"], found["dirty_now"]) == (False, True)
    assert "4 new commits, 1 touching the set-up" in ccprof.run("compare", "--baseline", "b").out


@needs_git
def test_commits_are_found_by_date_when_there_was_none_at_the_baseline(ccprof, project):
    ccprof.save(*work(project, -20, 8))
    ccprof.run("baseline", "b")
    git("init", "-q")
    commit(project / "main.py", "Start")
    assert [each["subject"] for each in experiment(ccprof)["commits"]] == ["Start"]


def test_edits_by_sessions_of_any_project_are_listed(ccprof, project):
    early, late = work(project, -20, 8, 1)[0], work(project.parent / "other", 1, 8, 1)[0]
    for session in (early, late):
        session.prompt()
        session.edit(str(project / "CLAUDE.md"))
        session.edit(str(project / "main.py"))
    ccprof.save(early)
    ccprof.run("baseline", "b", "--project", ".")
    ccprof.save(late)
    edits = [(edit["session"], edit["turn"], edit["path"]) for edit in experiment(ccprof)["edits"]]
    assert edits == [(late.session_id, 5, str(project / "CLAUDE.md"))]


def test_a_baseline_gives_away_no_content_and_is_private(ccprof, project):
    secret = '{"env": {"TOKEN": "hunter2"}}'
    write(project / ".claude" / "settings.json", secret)
    ccprof.save(*work(project, -20, 8))
    ccprof.run("baseline", "b")
    folder = ccprof.home / "baselines"
    first = (folder / "baseline-b.json").read_text()
    assert "hunter2" not in first
    assert hashlib.sha256(secret.encode()).hexdigest()[:32] not in first
    if os.name == "posix":
        assert {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())} == {0}
    (folder / "key").unlink()
    assert experiment(ccprof)["files"] is None
    ccprof.run("baseline", "b", "--force")
    assert json.loads((folder / "baseline-b.json").read_text())["files"] != json.loads(first)["files"]


def test_list_remove_and_refusals(ccprof, project):
    assert "No baselines yet" in ccprof.run("baseline", "list").out
    ccprof.save(*work(project, -20, 8))
    for name in ("b", "a", "torn"):
        assert f"--baseline {name}" in ccprof.run("baseline", name).out
    assert "--force" in ccprof.run("baseline", "b", status=1).err
    ccprof.run("baseline", "../escape", status=2)
    ccprof.run("baseline", "remove", status=2)
    write(ccprof.home / "baselines" / "baseline-torn.json", '{"format": 1')
    assert "damaged" in ccprof.run("baseline").err
    write(ccprof.home / "baselines" / "baseline-torn.json", '{"format": 99}')
    assert "newer ccprof" in ccprof.run("compare", "--baseline", "torn", status=1).err
    ccprof.run("baseline", "remove", "torn")
    assert [row["name"] for row in ccprof.json("baseline", "list")["rows"]] == ["b", "a"]
    assert "There are: a, b." in ccprof.run("compare", "--baseline", "torn", status=1).err


def test_forgetting_reaches_into_baselines(ccprof, project):
    sessions = work(project, -20, 8)
    ccprof.save(*sessions)
    ccprof.run("baseline", "b")
    home, forgotten = str(ccprof.home), sessions[0].session_id
    assert forget_in_baselines(home, sessions=[forgotten], projects=[str(project)], before=time.time() - 86_400) == []
    assert forget_in_baselines(home, sessions=[forgotten]) == ["b"]
    assert forgotten not in (ccprof.home / "baselines" / "baseline-b.json").read_text()
    assert experiment(ccprof)["saved"] is None
    assert forget_in_baselines(home, projects=[str(project)]) == ["b"]
    assert ccprof.json("baseline")["rows"] == []
