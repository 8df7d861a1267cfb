import tempfile
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccprof.reports.waste import KINDS
from ccprof.transcript.writer import SessionWriter, filler

READ, WRITE = 0.2e-6, 8e-6  # the writer's model, with a one-hour cache


def started(**settings):
    session = SessionWriter(**settings)
    session.prompt()
    session.reply()
    session.prompt()
    return session


def findings(ccprof, session, kind=None):
    ccprof.save(session)
    return [found for found in ccprof.json("waste")["findings"] if kind in (None, found["kind"])]


def configure(ccprof, text):
    ccprof.home.mkdir(exist_ok=True)
    (ccprof.home / "config.toml").write_text(f"[thresholds]\n{text}\n")


@pytest.mark.parametrize("leave", ["rewind", "compact", "clear", "clear silently"])
def test_a_large_result_costs_until_it_leaves(ccprof, leave):
    session = started()
    session.bash("cat build.log | sort", filler(12_000))
    for number in range(3):
        session.bash(f"step {number}")
    session.reply()
    if leave == "rewind":
        session.rewind()
    elif leave == "compact":
        session.compact()
    else:
        session.microcompact(marked=leave == "clear")
    for _ in range(5):
        session.prompt()
        session.reply()
    (found,) = findings(ccprof, session, "large_result")
    assert (found["subject"], found["turn"], found["requests"]) == ("cat build.log | sort", 2, 4)
    assert found["cost_usd"] == pytest.approx(12_000 * (WRITE + 3 * READ), rel=0.01)


def test_a_step_is_one_finding_whichever_threshold_it_meets(ccprof):
    session = started()
    session.read("dump.json", tokens=24_000)
    session.reply()
    (spike,) = findings(ccprof, session)
    configure(ccprof, "spike = 30000")
    (large,) = ccprof.json("waste")["findings"]
    assert (spike["kind"], large["kind"], spike["cost_usd"]) == ("spike", "large_result", large["cost_usd"])


def test_a_threshold_below_what_is_kept_is_refused(ccprof):
    ccprof.save(started())
    configure(ccprof, "large_result = 100")
    assert "thresholds.large_result must be at least 5000" in " ".join(ccprof.run("waste", status=1).err.split())


@pytest.mark.parametrize(
    ("lifetime_s", "gap_s", "model", "cause"),
    [(300, 600, None, "expired"), (3600, 600, None, None), (3600, 600, "claude-opus-5-5", "model_changed")],
)
def test_a_rewrite_goes_by_the_lifetime_in_use(ccprof, lifetime_s, gap_s, model, cause):
    session = started(prefix_tokens=25_000, cache_lifetime_s=lifetime_s)
    session.reply()
    session.model = model or session.model
    session.prompt(after_s=gap_s)
    session.reply()
    found = findings(ccprof, session)
    assert [one["cause"] for one in found] == ([cause] if cause else [])
    rate = 5e-6 if lifetime_s == 300 else WRITE
    assert all(one["cost_usd"] == pytest.approx(25_000 * (rate - READ), rel=0.01) for one in found)


@pytest.mark.parametrize(
    ("between", "polls"),
    [
        (lambda session, number: None, [4]),
        (lambda session, number: session.bash(f"sleep {number + 1}"), [9]),
        (lambda session, number: session.edit("cart.py"), []),
        (lambda session, number: session.bash(f"sed -i s/a/{number}/ cart.py"), []),
        (lambda session, number: session.prompt(), []),
    ],
)
def test_a_repeated_command_is_polling_unless_something_was_done(ccprof, between, polls):
    session = started()
    for number in range(5):
        session.bash("pytest -q", "1 failed")
        between(session, number)
    session.reply()
    assert [found["requests"] for found in findings(ccprof, session, "polling")] == polls


@pytest.mark.parametrize(
    ("between", "count"),
    [
        (lambda session: None, 1),
        (lambda session: session.edit("schema.sql"), 0),
        (lambda session: session.compact(), 0),
        (lambda session: session.rewind(), 0),
    ],
)
def test_a_reread_needs_the_same_text_still_in_context(ccprof, between, count):
    session = started()
    session.read("schema.sql", tokens=3_000)
    session.reply()
    between(session)
    session.prompt()
    session.read("schema.sql", tokens=3_000)
    session.read("other.sql", tokens=3_000)
    session.reply()
    assert len(findings(ccprof, session, "reread")) == count


@pytest.mark.parametrize("background", [False, True])
def test_a_subagent_reports_at_length_and_leaks_in_its_parents_turn(ccprof, background):
    session = started()
    with session.subagent(background=background) as agent:
        agent.read("huge.py", tokens=12_000)
        agent.reply(filler(6_000))
    if background:
        session.reply()
        session.notify(agent)
    session.reply()
    found = {one["kind"]: one for one in findings(ccprof, session)}
    assert set(found) == {"agent_report", "large_result"}
    assert (found["large_result"]["agent"], found["large_result"]["turn"]) == (agent.agent_id, 2)


def test_a_prefix_is_priced_above_its_threshold_and_shows_its_growth(ccprof):
    first = started(prefix_tokens=20_000)
    last = started(prefix_tokens=50_000, now=first.now)
    last.reply()
    ccprof.save(first)
    (found,) = findings(ccprof, last)
    assert (found["kind"], found["subject"]) == ("prefix", "/home/demo/shop")
    assert found["detail"].startswith("up from 20.0k")
    assert found["cost_usd"] == pytest.approx(2 * 20_000 * READ, rel=0.01)


def test_growth_is_split_by_source_and_a_fork_adds_nothing(ccprof):
    session = started()
    session.read("dump.json", tokens=12_000, thinking_tokens=4_000)
    session.advisor(advice_tokens=1_000)
    ccprof.save(session, session.fork())
    report = ccprof.json("waste")
    grown = {row["subject"] or row["kind"]: row["tokens"] for row in report["growth"]}
    assert (grown["Read"], grown["thinking"]) == (pytest.approx(12_000, rel=0.02), 4_000)
    assert (len(report["findings"]), report["advisor"]["calls"]) == (1, 1)


def test_an_unknown_model_has_findings_without_a_price(ccprof):
    session = started(model="gateway-model")
    session.read("dump.json", tokens=24_000)
    session.reply()
    assert [found["cost_usd"] for found in findings(ccprof, session)] == [None]
    assert "$0.00" not in ccprof.run("waste").out


ACTIONS = {
    "spike": lambda session: session.bash(f"make {len(session.lines)}", filler(40_000), output_tokens=1),
    "reread": lambda session: session.read("a.py", tokens=12_000, output_tokens=1),
    "poll": lambda session: [session.bash("sleep 9", output_tokens=1) for _ in range(3)],
    "slow poll": lambda session: [session.bash("sleep 4000", run_s=4_000, output_tokens=1) for _ in range(3)],
    "pause": lambda session: session.wait(4_000),
    "compact": lambda session: session.compact(summary_tokens=50),
}


@given(st.lists(st.sampled_from(sorted(ACTIONS)), min_size=2, max_size=8))
def test_no_dollar_is_counted_twice(ccprof, tmp_path, actions):
    """Nearly every token here is waste of some kind, so any overlap takes the sum past the bill."""
    session = started(prefix_tokens=10, request_records=True, rng=Random(repr(actions)))
    for action in actions:
        ACTIONS[action](session)
    session.reply(output_tokens=1)
    folder = session.save(tmp_path / tempfile.mkdtemp(dir=tmp_path))
    configure(ccprof, "prefix = 0")
    report = ccprof.json("waste", "--dir", folder)
    assert report["cost_usd"] <= report["usage_cost_usd"] + 1e-9


def test_the_demo_has_every_kind_and_cause_and_only_subjects_hold_names(ccprof):
    found = ccprof.json("waste", "--demo")["findings"]
    assert {one["kind"] for one in found} == set(KINDS)
    causes = {one["cause"] for one in found if one["kind"] == "compaction"}
    assert causes == {"manual", "idle", "advisor", "spike", "gradual"}
    assert [one["cost_usd"] for one in found] == sorted((one["cost_usd"] for one in found), reverse=True)
    assert not any(name in one["advice"] + one["detail"] for one in found for name in ("/home", ".json", "gh run"))
    for command in ("waste", "compactions"):
        assert max(map(len, ccprof.run(command, "--demo").out.splitlines())) <= 80
        assert ccprof.run(command, "--demo", "--csv").out.count("\n") > 12
        assert ccprof.run(command, "--demo", "--until", "2020-01-01").out == "No requests match.\n"


def test_the_share_allows_for_a_summary_that_usage_has_no_record_of(ccprof):
    session = started()
    session.read("huge.log", tokens=150_000)
    session.compact(preserve=False, record_call=False)
    session.reply()
    ccprof.save(session)
    report = ccprof.json("waste")
    assert report["cost_usd"] > report["usage_cost_usd"]
    assert report["unrecorded_cost_usd"] == ccprof.json("compactions")["drops"][0]["summary_cost_usd"]
    assert 0.5 < report["share"] < 1
