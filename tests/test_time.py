import tempfile
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccprof.reports.history import History, Query
from ccprof.reports.timeline import session_time
from ccprof.transcript.writer import SessionWriter, bash_call

BUCKETS = ("model", "tools", "hooks", "retries", "compaction", "user", "other")
HOUR = 3600


def started(**settings):
    session = SessionWriter(**settings)
    session.prompt()
    return session


def buckets(report):
    """The buckets that hold any time, to a tenth of a second."""
    rounded = {name: round(report["totals"][f"{name}_s"], 1) for name in (*BUCKETS, "away")}
    return {name: seconds for name, seconds in rounded.items() if seconds}


def runs(report, table):
    return {row["key"]: (row["n"], round(row["total_s"], 1)) for row in report[table]}


def test_each_delay_lands_in_its_bucket(ccprof):
    session = started(request_records=True)
    session.api_retry(4)
    call = session.bash("pytest -q", run_s=30, approval_s=7, seconds=2)
    session.hook("ruff check", 1.5, tool_use_id=call)
    session.compact(seconds=40)
    session.tool("AskUserQuestion", run_s=11, seconds=2)
    session.tool("mcp__github__search", run_s=3, seconds=2)
    session.reply(seconds=2)
    session.stop_hook("notify.sh", 5)
    ccprof.save(session)
    report = ccprof.json("time")
    assert buckets(report) == {"model": 8, "tools": 33, "hooks": 6.5, "retries": 4, "compaction": 40, "user": 18}
    assert runs(report, "commands") == {"pytest": (1, 30)}
    assert runs(report, "mcp_servers") == {"github": (1, 3)}
    assert runs(report, "hooks") == {"Stop: notify.sh": (1, 5), "PostToolUse: ruff": (1, 1.5)}
    assert runs(report, "waits") == {"answer: AskUserQuestion": (1, 11), "approval: Bash": (1, 7)}


def test_an_older_transcript_says_that_it_cannot_separate_approval(ccprof):
    session = started(request_records=False)
    session.bash("make", run_s=30, approval_s=7, seconds=2)
    ccprof.save(session)
    report = ccprof.json("time")
    assert {row["part"]: round(row["seconds"]) for row in report["rows"]} == {"writing": 2, "tool_or_approval": 37}
    assert any("approval" in note for note in report["notes"])


def test_parallel_tools_count_once_but_each_keeps_its_run(ccprof):
    session = started()
    session.parallel([bash_call("make", run_s=10), bash_call("make", run_s=30)], seconds=2)
    ccprof.save(session)
    report = ccprof.json("time")
    assert buckets(report)["tools"] == 30
    assert runs(report, "tools") == {"Bash": (2, pytest.approx(40, abs=1))}


def test_a_tool_that_runs_while_the_reply_streams_is_model_time(ccprof):
    session = started(request_records=False)
    session.parallel([bash_call("make", run_s=5), bash_call("ls", run_s=0)], seconds=20)
    first, _ = (line for line in session.lines if line["type"] == "assistant")
    first["timestamp"] = session.lines[0]["timestamp"]
    ccprof.save(session)
    assert buckets(ccprof.json("time")) == {"model": pytest.approx(20, abs=1), "tools": 5}


def test_a_night_away_is_no_tool_time_unless_idle_says_so(ccprof):
    session = started(request_records=False)
    session.bash("make", run_s=300, seconds=2)
    session.bash("make", run_s=10 * HOUR, seconds=2)
    ccprof.save(session)
    report = ccprof.json("time")
    assert buckets(report) == {"model": 4, "tools": 300, "away": 10 * HOUR}
    assert runs(report, "tools") == {"Bash": (1, 300)}
    assert [(row["turn"], row["label"]) for row in report["away"]] == [(1, "Bash")]
    assert buckets(ccprof.json("time", "--idle", 100)) == {"model": 4, "away": 10 * HOUR + 300}
    assert buckets(ccprof.json("time", "--idle", 11 * HOUR)) == {"model": 4, "tools": 10 * HOUR + 300}
    assert ccprof.json("time") == report


def test_a_subagents_records_show_that_work_went_on(ccprof):
    session = started()
    with session.subagent(agent_type="Explore", seconds=2) as agent:
        for _ in range(4):
            agent.bash("make", run_s=398, seconds=2)
        agent.bash("make", run_s=2 * HOUR, seconds=2)
        agent.reply(seconds=2)
    ccprof.save(session)
    for report in (ccprof.json("time"), ccprof.json("time"), ccprof.json("time", session.session_id)):
        assert buckets(report) == {"model": 2, "tools": 1604, "away": 2 * HOUR}
        assert runs(report, "subagents") == {"Explore": (1, 1604)}


def test_a_background_agent_is_timed_apart(ccprof):
    session = started()
    with session.subagent(agent_type="Plan", background=True, seconds=2) as agent:
        agent.reply(seconds=200)
    session.reply(seconds=3)
    session.notify(agent)
    session.reply(seconds=4)
    ccprof.save(session)
    for report in (ccprof.json("time"), ccprof.json("time", session.session_id)):
        assert report["totals"]["wall_s"] == pytest.approx(9, abs=0.2)
        assert runs(report, "background_agents") == {"Plan": (1, 200)}
        assert report["subagents"] == []


def test_a_fork_adds_only_its_own_time(ccprof):
    session = started()
    session.bash("make", run_s=30, seconds=2)
    session.stop_hook("notify.sh", 5)
    fork = session.fork()
    fork.prompt(after_s=60)
    fork.reply(seconds=3)
    ccprof.save(session, fork)
    assert buckets(ccprof.json("time")) == {"model": 5, "tools": 30, "hooks": 5}
    forked = ccprof.json("time", fork.session_id)
    assert (buckets(forked), forked["hooks"], forked["tools"]) == ({"model": 3}, [], [])


def test_a_session_is_drawn_turn_by_turn_and_a_turn_step_by_step(ccprof):
    session = started()
    session.bash("make", run_s=30, seconds=10)
    session.prompt(after_s=60)
    session.reply(seconds=3)
    ccprof.save(session)
    whole = ccprof.run("time", session.session_id).out
    assert "█" * 12 + "=" * 36 in whole
    assert max(map(len, whole.splitlines())) <= 80
    assert "Turn 2, step by step" in ccprof.run("time", f"{session.session_id}:2").out
    assert "Its last turn is 2" in ccprof.run("time", f"{session.session_id}:3", status=2).err
    assert ccprof.run("time", "--csv").out.startswith("bucket,part,seconds,share\n")
    assert "No turns match" in ccprof.run("time", "--model", "none").out


def delegate(session, seconds):
    with session.subagent() as agent:
        agent.bash("make", run_s=seconds)
        agent.reply()


STEPS = [
    lambda session, seconds: session.prompt(after_s=seconds),
    lambda session, seconds: session.reply(seconds=seconds, thinking_tokens=50),
    lambda session, seconds: session.bash("make", run_s=seconds, approval_s=seconds / 2),
    lambda session, seconds: session.parallel([bash_call("a", run_s=seconds), bash_call("b").denied(3)]),
    lambda session, seconds: session.hook("lint", seconds),
    lambda session, seconds: session.stop_hook("notify", seconds),
    lambda session, seconds: session.api_retry(seconds),
    lambda session, seconds: session.compact(seconds=seconds),
    lambda session, seconds: session.interrupt(after_s=seconds),
    lambda session, seconds: session.wait(-seconds),  # a clock that is set back
    delegate,
]


@given(
    steps=st.lists(
        st.tuples(st.sampled_from(STEPS), st.sampled_from([0, 0.004, 3, 90, 5000])), min_size=3, max_size=15
    ),
    is_new_client=st.booleans(),
    idle=st.sampled_from([0, 10, 600]),
)
def test_spans_tile_every_turn_and_buckets_add_up(steps, is_new_client, idle):
    session = started(request_records=is_new_client)
    for step, seconds in steps:
        step(session, seconds)
    with tempfile.TemporaryDirectory() as folder, History(Query(dirs=(folder,))) as history:
        report = session_time(history, str(session.save(Path(folder))), idle=idle)
    for turn in report.timeline:
        edges = [
            turn.started_at,
            *(at for span in turn.spans for at in (span.started_at, span.ended_at)),
            turn.ended_at,
        ]
        assert edges[::2] == edges[1::2]
        assert all(earlier <= later for earlier, later in pairwise(edges))
    totals = report.totals
    length = sum(turn.ended_at.timestamp() - turn.started_at.timestamp() for turn in report.timeline)
    assert sum(getattr(totals, f"{name}_s") for name in BUCKETS) == pytest.approx(totals.wall_s)
    assert totals.wall_s + totals.away_s == pytest.approx(length, abs=0.01)


def test_the_session_filter_draws_that_session_as_the_argument_does(ccprof):
    session = SessionWriter(session_id="abc-1")
    session.prompt()
    session.reply()
    ccprof.save(session)
    assert ccprof.json("time", "--session", "abc")["timeline"] == ccprof.json("time", "abc")["timeline"] != []


def test_the_shares_in_the_headline_are_in_the_json(ccprof):
    session = SessionWriter()
    session.prompt()
    session.bash("make", seconds=5)
    session.reply(seconds=40)
    ccprof.save(session)
    report = ccprof.json("time")
    model, tools = report["buckets"]
    assert model["share"] == pytest.approx(report["totals"]["model_s"] / report["totals"]["wall_s"])
    assert f"{model['share']:.0%} went to the model and {tools['share']:.0%} to tools" in ccprof.run("time").out
