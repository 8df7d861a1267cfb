import pytest
from hypothesis import given
from hypothesis import strategies as st
from session_steps import STEPS, played

from ccprof.transcript.writer import SessionWriter


def tokens(report, kind, subject=""):
    return sum(
        item["tokens"] for item in report["items"] if item["kind"] == kind and subject in (item["subject"] or "")
    )


def test_each_kind_of_content_is_named(ccprof):
    session = SessionWriter()
    session.prompt("Start.")
    session.reply(thinking_tokens=4_000)
    session.prompt("Look at the schema.")
    session.read("schema.sql", tokens=20_000)
    session.bash("pytest -q tests", "failed\n" * 4_000)
    session.skill("review", tokens=3_000)
    with session.subagent(agent_type="Explore") as agent:
        agent.reply("word " * 4_000)
    session.reply()
    report = ccprof.json("context", ccprof.save(session))
    assert tokens(report, "file", "schema.sql") == pytest.approx(20_000, rel=0.2)
    assert tokens(report, "tool_result", "pytest -q tests") == pytest.approx(7_000, rel=0.05)
    assert tokens(report, "skills", "review") == pytest.approx(3_000, rel=0.05)
    assert tokens(report, "agent_report", "Explore") == pytest.approx(5_000, rel=0.05)
    assert tokens(report, "thinking") == pytest.approx(4_000, rel=0.01)
    assert tokens(report, "prefix") == pytest.approx(session.prefix_tokens, rel=0.01)
    assert {item["turn"] for item in report["items"] if item["kind"] in ("file", "skills")} == {2}


def test_dense_text_is_scaled_to_the_measured_growth(ccprof):
    session = SessionWriter()
    session.prompt()
    session.reply()
    before = session.context.tokens
    session.prompt("장바구니 합계를 고쳐 주세요. " * 500)
    session.context.tokens = before + 10_000  # far more than its bytes suggest
    session.reply()
    assert tokens(ccprof.json("context", ccprof.save(session)), "prompt", "장바구니") == pytest.approx(10_000, abs=5)


def test_what_left_is_not_listed_but_can_be_looked_back_on(ccprof):
    session = SessionWriter()
    session.prompt()
    session.read("compacted.py", tokens=9_000)
    session.reply()
    session.prompt()
    session.read("kept.py", tokens=5_000)
    session.compact(summary_tokens=2_000)
    cleared = session.read("cleared.py", tokens=7_000)
    session.read("last.py")
    session.microcompact([cleared])
    session.reply()
    ccprof.save(session)
    now, then = ccprof.json("context"), ccprof.json("context", "--at", 1)
    assert tokens(now, "file", "compacted.py") == tokens(now, "file", "cleared.py") == 0
    assert tokens(now, "file", "kept.py") == pytest.approx(5_000, rel=0.25)
    assert tokens(now, "summary") == pytest.approx(2_000, rel=0.1)
    assert tokens(then, "file", "compacted.py") == pytest.approx(9_000, rel=0.25)
    assert then["curve"]["points"][-1]["context_tokens"] == then["context_tokens"]
    assert "compaction summary" in ccprof.run("context").out


def test_an_unrecorded_loss_is_told(ccprof):
    session = SessionWriter()
    session.prompt()
    session.read("large.py", tokens=30_000)
    session.read("small.py")
    session.microcompact(marked=False)
    session.reply()
    assert "no record" in ccprof.json("context", ccprof.save(session))["notes"][-1]


def test_no_request_yet_is_unknown_not_zero(ccprof):
    session = SessionWriter()
    session.prompt()
    assert ccprof.json("context", ccprof.save(session))["context_tokens"] is None
    assert "no request" in ccprof.run("context").out


@given(st.lists(st.sampled_from(STEPS), max_size=20))
def test_items_add_up_to_the_last_request(ccprof, steps):
    session = played(steps)
    session.prompt()
    size = session.context.tokens
    session.reply()
    report = ccprof.json("context", ccprof.save(session))
    assert report["context_tokens"] == size == sum(item["tokens"] for item in report["items"])
    assert all(item["tokens"] > 0 for item in report["items"])


def test_no_distance_to_compaction_is_given_while_the_trigger_is_vague(ccprof):
    session = SessionWriter()
    session.prompt()
    session.read("huge.log", tokens=130_000)
    session.compact("auto", preserve=False)
    session.reply()
    ccprof.save(session)
    curve = ccprof.json("context")["curve"]
    assert curve["trigger_high_tokens"] > 5 * curve["trigger_low_tokens"]
    assert curve["left_tokens"] is None


def test_the_small_kinds_that_share_a_row_are_added_up_in_the_json(ccprof):
    session = SessionWriter()
    session.prompt()
    session.read("schema.sql", tokens=50_000)
    session.reply()
    ccprof.save(session)
    report = ccprof.json("context")
    small = report["small_kinds"]
    assert small["tokens"] == report["context_tokens"] - tokens(report, "file") - tokens(report, "prefix") > 0
    assert f"{small['kinds']} smaller kinds" in ccprof.run("context").out
