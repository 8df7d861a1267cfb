"""Every place where a client has put transcripts, and every way in which it has recorded subagents."""

import os
import shutil
from types import SimpleNamespace

import pytest
from transcript_support import counts, file_states, one_turn, put, select, totals

from ccprof.transcript import layout
from ccprof.transcript.writer import SessionWriter

BY_THREAD = "SELECT session, thread, count(*), sum(output_tokens) FROM requests GROUP BY 1, 2 ORDER BY 2"
WITH_AGENT = [("s", "main", 2, 3), ("s", "subagent", 2, 30)]


def delegating():
    """A session and its subagent, whose lines are not saved with it."""
    session = SessionWriter(session_id="s")
    session.prompt()
    with session.subagent(output_tokens=1) as agent:
        agent.read("theirs.py", output_tokens=10)
        agent.reply(output_tokens=20)
    session.reply(output_tokens=2)
    session.side_files.clear()
    return session, agent


@pytest.mark.parametrize("folder", ["", "s/subagents/", "s/subagents/workflows/wf_1/"])
def test_a_subagents_file_is_its_own_thread_of_the_session(ccprof, folder):
    session, agent = delegating()
    ccprof.save(session)
    assert totals(ccprof) == (2, 3)
    put(ccprof, f"{folder}agent-{agent.agent_id}.jsonl", agent.lines)
    assert select(ccprof, BY_THREAD) == WITH_AGENT
    assert ccprof.json("latency")["summary"]["n"] == 1
    assert ccprof.json("compactions")["drops"] == []
    assert file_states(ccprof) == {}


@pytest.mark.parametrize("hangs_from_call", [False, True])
def test_inline_subagents_are_threads_of_their_own(ccprof, hangs_from_call):
    session, agent = delegating()
    other = SessionWriter(session_id="s", agent_id="other", prefix_tokens=50)
    other.user("Look too.", uuid=agent.lines[0]["uuid"][:8] + "-other")
    other.reply(output_tokens=5)
    for line in (*agent.lines, *other.lines):
        del line["agentId"]
        if hangs_from_call and line["parentUuid"] is None:
            line["parentUuid"] = session.lines[1]["uuid"]
    session.lines[2:2] = [agent.lines[0], other.lines[0], *agent.lines[1:3], other.lines[1], agent.lines[3]]
    ccprof.save(session)
    assert select(ccprof, "SELECT sum(output_tokens) FROM requests GROUP BY agent ORDER BY 1") == [(3,), (5,), (30,)]
    assert ccprof.json("latency")["summary"]["n"] == 1
    assert file_states(ccprof) == {}


def test_an_inline_subagent_has_the_type_of_the_call_that_was_running(ccprof):
    session, agent = delegating()
    for line in agent.lines:
        del line["agentId"]
    del session.lines[2]["toolUseResult"]
    session.lines[2:2] = agent.lines
    ccprof.save(session)
    rows = ccprof.json("usage", "--by", "agent")["rows"]
    assert {row["key"]: row["output_tokens"] for row in rows} == {"(main)": 3, agent.agent_type: 30}


@pytest.mark.parametrize("has_own_file", [False, True])
def test_responses_inside_progress_lines_count_once(ccprof, has_own_file):
    session, agent = delegating()
    for line in agent.lines * 2:
        inner = {key: line[key] for key in ("type", "uuid", "timestamp", "message")}
        data = {"type": "agent_progress", "agentId": agent.agent_id, "message": inner}
        session.add("progress", data=data, parentUuid=session.lines[1]["uuid"])
    ccprof.save(session)
    if has_own_file:
        put(ccprof, f"s/subagents/agent-{agent.agent_id}.jsonl", agent.lines)
    assert select(ccprof, BY_THREAD) == WITH_AGENT
    assert ccprof.json("tools")["totals"]["calls"] == 2


def test_a_forked_agent_opens_with_a_pointer_to_its_parent(ccprof):
    session, agent = delegating()
    pointer = {"type": "fork-context-ref", "parentSessionId": "s", "parentLastUuid": session.leaf}
    agent.lines[0]["parentUuid"] = session.leaf
    ccprof.save(session)
    put(ccprof, f"s/subagents/agent-{agent.agent_id}.jsonl", [pointer, *agent.lines])
    assert select(ccprof, BY_THREAD) == WITH_AGENT
    report = ccprof.json("doctor")
    assert (report["unknown_types"], report["broken_links"]) == ([], 0)


def test_an_older_clients_summarising_request_is_a_compactions_cost(ccprof):
    ccprof.save(one_turn(session_id="s"))
    put(ccprof, "s/subagents/agent-acompact-1.jsonl", one_turn(session_id="s", agent_id="acompact-1").lines)
    assert select(ccprof, BY_THREAD) == [("s", "compaction", 1, 100), ("s", "main", 1, 100)]


def test_recorded_summarising_requests_keep_their_models_when_they_overlap(ccprof):
    session = one_turn(session_id="s")
    for model, tokens in (("first", 300), ("second", 500)):
        session.model = model
        session.compact(record_call=True, summary_tokens=tokens)
    record = session.side_files["model-calls/calls.jsonl.record"]
    record[3]["parentUuid"] = None
    record.append(record.pop(2))
    ccprof.save(session)
    query = "SELECT model, output_tokens FROM requests WHERE thread = 'compaction' ORDER BY 1"
    assert select(ccprof, query) == [("first", 300), ("second", 500)]


def test_other_files_in_a_project_are_not_transcripts(ccprof):
    ccprof.save(one_turn(session_id="s"))
    for name in ("s/subagents/workflows/wf_1/journal.jsonl", "s/tool-results/a.jsonl", "memory/b.jsonl", "._s.jsonl"):
        put(ccprof, name, one_turn().lines)
    assert ccprof.json("doctor")["transcripts"] == 1


def test_projects_go_by_the_starting_folder_and_not_the_slug(ccprof):
    folders = ["/home/가나", "/home/다라", "/home/가나/.claude/worktrees/fix", "d:/work/shop", "D:\\work\\shop"]
    sessions = [one_turn(cwd=folder) for folder in [*folders, "\\\\server\\share\\shop"]]
    sessions[1].cwd += "/src"
    with sessions[1].subagent() as agent:
        agent.reply()
    ccprof.save(*sessions)
    requests = {row["key"]: row["requests"] for row in ccprof.json("usage", "--by", "project")["rows"]}
    assert requests == {"/home/가나": 2, "/home/다라": 3, "D:\\work\\shop": 2, "\\\\server\\share\\shop": 1}


def test_a_session_in_two_roots_counts_once(ccprof, tmp_path):
    session = one_turn()
    ccprof.save(session)
    shutil.copytree(ccprof.config, tmp_path / "archive")
    session.prompt()
    session.reply(output_tokens=7)
    ccprof.save(session)
    roots = ("--dir", tmp_path / "archive", "--dir", ccprof.config, "--dir", ccprof.config / "projects")
    assert ccprof.json("usage", *roots)["totals"]["output_tokens"] == 107
    assert [row["turns"] for row in ccprof.json("sessions", *roots)["rows"]] == [2]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no change time, and links need a privilege")
def test_a_link_loop_ends_and_a_rewrite_of_equal_size_and_mtime_is_noticed(ccprof):
    session = one_turn()
    path = ccprof.save(session)
    (path.parent / "loop").symlink_to(path.parent.parent)
    assert totals(ccprof) == (1, 100)
    before = path.stat()
    session.lines[-1]["message"]["usage"]["output_tokens"] = 200
    ccprof.save(session)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert totals(ccprof) == (1, 200)


def test_the_oldest_clients_lines_need_few_fields(ccprof):
    message = {"id": "m", "model": "claude-sonnet-4-20250514", "content": "Hi.", "usage": counts(9, output=4)}
    lines = [
        {"type": "summary", "summary": "A greeting", "leafUuid": "b"},
        {"type": "user", "uuid": "a", "timestamp": "2025-06-20T10:00:00Z", "message": {"content": "Hi."}},
        {"type": "assistant", "uuid": "b", "parentUuid": "a", "timestamp": "2025-06-20T10:00:03Z", "message": message},
    ]
    put(ccprof, "old.jsonl", lines)
    [row] = ccprof.json("sessions")["rows"]
    assert (row["session"], row["title"], row["turns"], row["requests"]) == ("old", "A greeting", 1, 1)


@pytest.mark.parametrize(("start", "opened"), [("C:\\", "\\\\?\\C:\\"), ("\\\\wsl$\\", "\\\\?\\UNC\\wsl$\\")])
def test_long_windows_paths_are_opened_under_the_prefix(monkeypatch, start, opened):
    monkeypatch.setattr(layout, "os", SimpleNamespace(sep="\\"))
    assert layout.openable(start + "short") == start + "short"
    assert layout.openable(start + "x" * 260) == opened + "x" * 260


def test_the_tasks_of_claude_desktop_are_found_in_its_folder(ccprof, monkeypatch, tmp_path):
    desktop = tmp_path / "Application Support" / "Claude" / "local-agent-mode-sessions"
    for task in ("one", "two"):  # each has a config folder of its own
        one_turn(session_id=task, cwd=f"/sessions/{task}").save(
            desktop / "org" / "account" / f"local_{task}" / ".claude"
        )
        (desktop / "org" / "account" / f"local_{task}.json").write_text("{}")
        (desktop / "org" / "account" / f"local_{task}" / "audit.jsonl").write_text("not a transcript\n")
    assert ccprof.run("usage", "--dir", desktop).err == ""
    ccprof.save(one_turn(session_id="terminal"))
    assert {row["session"] for row in ccprof.json("sessions", "--dir", desktop)["rows"]} == {"one", "two"}
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", f"{ccprof.config},{desktop}")
    assert totals(ccprof) == (3, 300)
