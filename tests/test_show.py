import pytest

from ccprof.transcript.writer import SessionWriter, bash_call


def said(report):
    return [(message["turn"], message["kind"], message["text"]) for message in report["messages"]]


@pytest.fixture
def session(ccprof):
    session = SessionWriter()
    session.prompt("Fix the refund.")
    session.call(bash_call("pytest -q", "ok", run_s=4), say="Testing first.")
    session.queued_prompt("Also the tax.")
    session.reply("Fixed.")
    session.prompt("Delete it all.")
    session.reply("Deleted.")
    session.rewind()
    session.prompt("Explain <b>it</b>.\x1b[2J")
    session.aborted_reply("The REFUND")
    session.compact(pre_tokens=150_000)
    session.prompt("Delegate.")
    with session.subagent("Count the tests.") as agent:
        agent.reply("Twelve.")
    session.reply("Twelve tests.", seconds=40)
    ccprof.save(session)
    return session


def test_the_live_branch_across_a_compaction(ccprof, session):
    report = ccprof.json("show")
    assert said(report) == [
        (1, "prompt", "Fix the refund."),
        (1, "reply", "Testing first."),
        (1, "call", "pytest -q"),
        (1, "queued", "Also the tax."),
        (1, "reply", "Fixed."),
        (3, "rewind", "Rewound: turn 2 undone"),
        (3, "prompt", "Explain <b>it</b>.\x1b[2J"),
        (3, "reply", "The REFUND"),
        (3, "interrupt", "Interrupted"),
        (3, "compaction", "Compacted automatically at 150k tokens"),
        (4, "prompt", "Delegate."),
        (4, "call", "Look into it"),
        (4, "reply", "Twelve tests."),
    ]
    assert report["messages"][2]["seconds"] == pytest.approx(4, abs=0.1)


def test_choosing_messages(ccprof, session):
    assert [turn for turn, _, _ in said(ccprof.json("show", "--prompts"))] == [1, 1, 3, 4]
    assert [turn for turn, _, _ in said(ccprof.json("show", "--prompts", "--abandoned"))] == [1, 1, 2, 3, 4]
    assert {turn for turn, _, _ in said(ccprof.json("show", "--turns", "2-"))} == {3, 4}
    assert [turn for turn, _, _ in said(ccprof.json("show", "--search", "Refund"))] == [1, 3]
    assert said(ccprof.json("show", "--limit", 1)) == [(4, "reply", "Twelve tests.")]
    assert "summary" in [kind for _, kind, _ in said(ccprof.json("show", "--summaries"))]
    assert "3-7" in ccprof.run("show", "--turns", "4-2", status=2).err


def test_a_subagents_conversation(ccprof, session):
    (agent,) = [message["agent"] for message in ccprof.json("show")["messages"] if message["agent"]]
    assert said(ccprof.json("show", "--agent", agent)) == [(1, "task", "Count the tests."), (1, "reply", "Twelve.")]


def test_every_turn_of_latency_can_be_shown_even_if_rewound(ccprof, session):
    slow = sorted(ccprof.json("latency", "--slow", 0)["slow"], key=lambda row: row["turn"])
    assert len(slow) == 4
    for row in slow:
        prompt = ccprof.json("show", f"{row['session'][:8]}:{row['turn']}", "--prompts")["messages"][0]
        assert (len(prompt["text"]), prompt["at"]) == (row["prompt_chars"], row["started_at"])


def test_text_stays_text(ccprof, session):
    assert "\x1b" not in ccprof.run("show").out
    assert "<b>" not in ccprof.run("show", "--markdown").out
