"""Who started a turn, when, and which lines are on the live branch."""

import pytest
from transcript_support import file_states, one_turn, select, totals

from ccprof.transcript.writer import SessionWriter, read_call

NOTIFICATION = "<task-notification><task-id>a1</task-id></task-notification>"
REMINDER = "<system-reminder>Be brief.</system-reminder>"
OPENED = "<ide_opened_file>cart.py</ide_opened_file>"
HUMAN = {"origin": {"kind": "human"}}


def blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


def answered_after_a_turn(ccprof, content, fields):
    session = one_turn()
    session.wait(60)
    session.add("user", message={"role": "user", "content": content}, **fields)
    session.reply(seconds=5)
    ccprof.save(session)
    return ccprof.json("latency", "--slow", 3)["slow"]


@pytest.mark.parametrize(
    ("content", "fields", "typed"),
    [
        ("Go on.", {}, "Go on."),
        ("Go on.", {"promptSource": "sdk"}, "Go on."),
        (blocks("Go on."), {}, "Go on."),
        ([{"type": "image", "source": {"data": "AAAA"}}], {}, ""),
        (blocks(OPENED, "Go on."), {}, "Go on."),
        (blocks(REMINDER, "Go on."), HUMAN, "Go on."),
        ("<div>Why is this red?</div>", {}, "<div>Why is this red?</div>"),
        ("<command-message>x</command-message><command-name>/x</command-name>", {}, "/x"),
        ("<bash-input>ls</bash-input>", {}, "!ls"),
        ("[Request interrupted by user] Why?", HUMAN, "[Request interrupted by user] Why?"),
    ],
)
def test_what_a_person_submits_starts_a_turn(ccprof, content, fields, typed):
    [turn] = answered_after_a_turn(ccprof, content, fields)
    assert (turn["turn"], turn["first_reply_s"], turn["prompt_chars"]) == (2, 5, len(typed))


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        (NOTIFICATION, {}),
        (blocks(REMINDER, NOTIFICATION), {}),
        ("<ci-monitor-event>failed</ci-monitor-event>", HUMAN),
        ("Please review.", {"origin": {"kind": "peer"}}),
        ("A skill's body.", {"isMeta": True}),
        ("This session is being continued.", {"isCompactSummary": True}),
        ("Implement the following plan", {"planContent": "1. Fix."}),
        ("<local-command-stdout>ok</local-command-stdout>", {}),
        ("<local-command-caveat>Ignore.</local-command-caveat>", {}),
        ("<user-memory-input>Use tabs.</user-memory-input>", {}),
        (blocks(OPENED), {}),
        (blocks("[Request interrupted by user for tool use]"), {}),
        ([{"type": "tool_result", "tool_use_id": "t", "content": "ok"}, *blocks("Tool loaded.")], {}),
    ],
)
def test_what_a_machine_writes_starts_no_turn_of_a_persons(ccprof, content, fields):
    assert answered_after_a_turn(ccprof, content, fields) == []
    assert ccprof.json("latency")["summary"]["n"] == 1


def test_a_command_is_a_turn_only_if_the_model_answers_it(ccprof):
    session = SessionWriter()
    session.local_command("model", output="Set.")
    session.slash_command("review")
    session.reply()
    session.local_command("cost")
    ccprof.save(session)
    assert select(ccprof, "SELECT turn, kind FROM turns") == [(1, "command")]


def test_a_prompt_typed_during_a_tool_belongs_to_the_running_turn(ccprof):
    session = SessionWriter()
    session.prompt("Test it.")
    session.bash("pytest", run_s=30)
    session.queued_prompt("And lint.", typed_s_ago=20)
    session.reply()
    ccprof.save(session)
    assert select(ccprof, "SELECT turn, requests FROM turns") == [(1, 2)]
    assert ("And lint.", 1) in [(message["text"], message["turn"]) for message in ccprof.json("show")["messages"]]


def test_a_background_agents_report_starts_an_automatic_turn(ccprof):
    session = SessionWriter()
    session.prompt()
    with session.subagent(background=True) as agent:
        agent.reply(seconds=300)
    session.reply()
    session.notify(agent)
    session.reply()
    ccprof.save(session)
    assert select(ccprof, "SELECT kind, round(wall_s) FROM turns ORDER BY turn") == [("prompt", 4), ("automatic", 2)]


def test_lines_above_their_parent_are_read_after_it(ccprof):
    session = SessionWriter()
    session.prompt()
    session.read("cart.py", seconds=4)
    session.reply()
    session.lines[:3] = reversed(session.lines[:3])
    ccprof.save(session)
    assert ccprof.json("latency")["summary"]["max_s"] == 4
    assert file_states(ccprof) == {"cart.py": "read"}


@pytest.mark.parametrize("seconds", [0, -30])
def test_a_reply_stamped_no_later_than_its_prompt_is_left_out_and_counted(ccprof, seconds):
    session = SessionWriter()
    session.prompt()
    session.reply(seconds=seconds)
    ccprof.save(session)
    report = ccprof.json("latency")
    assert (report["summary"]["n"], report["left_out_untimed"]) == (0, 1)


def test_a_clock_that_was_ahead_does_not_spoil_later_turns(ccprof):
    session = one_turn()
    session.prompt(after_s=-86_400)
    session.reply(seconds=5)
    ccprof.save(session)
    waits = "SELECT round((julianday(replied_at) - julianday(asked_at)) * 86400) FROM requests ORDER BY turn"
    assert select(ccprof, waits) == [(2,), (5,)]


def two_reads():
    session = SessionWriter()
    for name in ("first.py", "second.py"):
        session.prompt()
        session.read(name)
        session.reply()
    return session


@pytest.mark.parametrize(("turns", "left"), [(1, {"first.py": "read"}), (2, {})])
def test_rewound_turns_leave_the_context(ccprof, turns, left):
    session = two_reads()
    session.rewind(turns)
    session.prompt()
    ccprof.save(session)
    assert file_states(ccprof) == left


def test_any_line_after_a_rewind_shows_it(ccprof):
    session = two_reads()
    session.rewind()
    session.add("system", subtype="local_command", content="<command-name>/context</command-name>")
    ccprof.save(session)
    assert file_states(ccprof) == {"first.py": "read"}


def test_parallel_results_and_late_error_lines_are_no_rewind(ccprof):
    session = SessionWriter()
    prompt = session.prompt()
    session.parallel([read_call(session.absolute(name)) for name in ("a.py", "b.py")])
    session.reply()
    session.api_retry()["parentUuid"] = prompt["uuid"]
    session.prompt()
    ccprof.save(session)
    assert file_states(ccprof) == {"a.py": "read", "b.py": "read"}


@pytest.mark.parametrize("fault", ["missing", "cycle", "own_parent", "result_without_parent"])
def test_a_broken_chain_is_taken_in_file_order(ccprof, fault):
    session = two_reads()
    prompt, call, result, _ = session.lines[4:]
    if fault == "result_without_parent":
        result["parentUuid"] = None
    else:
        prompt["parentUuid"] = {"missing": "gone", "cycle": call["uuid"], "own_parent": prompt["uuid"]}[fault]
    ccprof.save(session)
    assert file_states(ccprof) == {"first.py": "read", "second.py": "read"}
    assert totals(ccprof, "requests") == (4,)
    assert ccprof.json("doctor")["broken_links"] == (0 if fault == "result_without_parent" else 1)


def test_a_compaction_keeps_preserved_messages_but_not_files_that_it_only_names(ccprof):
    session = two_reads()
    session.read("kept.py")
    session.call(read_call(session.absolute("failed.py")).failed())
    session.read("last.py")
    session.compact(recent_files=["first.py"])
    session.mention("second.py")
    ccprof.save(session)
    assert file_states(ccprof) == {"first.py": "stale", "second.py": "read", "kept.py": "stale", "last.py": "read"}


def test_only_a_notice_right_after_a_compaction_makes_it_idle(ccprof):
    session = one_turn()
    session.compact()
    session.reply()
    session.add("system", subtype="informational", content="Tip: idle sessions are compacted")
    session.compact("idle")
    ccprof.save(session)
    assert select(ccprof, "SELECT idle FROM compactions ORDER BY ended_at") == [(0,), (1,)]
