import csv
import io
import json
import sqlite3
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccprof.analysis.log_bins import MOST_BINS, log_edges
from ccprof.store.database import FILE_NAME
from ccprof.transcript.writer import SessionWriter

START = datetime(2026, 4, 1, 9, tzinfo=UTC)
CUTOFF = "2026-04-08"
OPUS, SONNET = "claude-opus-5-6", "claude-sonnet-4-5"


def sessions(day, seconds, count=10, turns=5, opening=None, step=None, **settings):
    """Sessions four hours apart, from `day` days after the start, whose first replies take about `seconds`."""
    rng = Random(f"{day} {seconds} {settings}")
    made = []
    for number in range(count):
        session = SessionWriter(now=START + timedelta(days=day, hours=4 * number), rng=rng, **settings)
        if opening:
            opening(session)
        for turn in range(turns):
            session.prompt(after_s=20)
            wait = seconds * rng.uniform(0.85, 1.15)
            if step:
                step(session, turn, wait)
            else:
                session.reply(seconds=wait)
        made.append(session)
    return made


def words(printed):
    return " ".join(printed.out.split())


def factors(report):
    return {shift["factor"]: shift for shift in report["shifts"]}


def test_a_search_finds_the_date_and_what_began_there(ccprof):
    ccprof.save(*sessions(0, 5, version="2.1.1"), *sessions(7, 10, version="2.1.2"))
    report = ccprof.json("compare")
    assert (report["verdict"], report["cutoff"][:10], report["cause"]) == ("slower", CUTOFF, "same_work")
    assert list(factors(report)) == ["version"]
    assert [(onset["factor"], onset["name"]) for onset in report["began"]] == [("version", "2.1.2")]
    assert report["p50"]["ratio"] == report["after"]["p50_s"] / report["before"]["p50_s"]
    assert [sum(part[side] for part in report["histogram"]) for side in ("before", "after")] == [50, 50]
    printed = ccprof.run("compare")
    assert words(printed).startswith("Slower since 8 Apr 2026: the median first reply went from")
    assert "the same work got slower" in words(printed)
    assert max(map(len, printed.out.splitlines())) <= 80


def test_the_latest_change_is_reported_and_earlier_ones_listed(ccprof):
    ccprof.save(*sessions(0, 4, 14), *sessions(7, 16, 14), *sessions(14, 8, 14))
    report = ccprof.json("compare")
    changes = [(change["cutoff"][:10], change["verdict"]) for change in report["changes"]]
    assert changes == [(CUTOFF, "slower"), ("2026-04-15", "faster")]
    assert (report["verdict"], report["before"]["n"], report["before"]["first"][:10]) == ("faster", 70, CUTOFF)
    assert "Earlier changes" in ccprof.run("compare").out


def test_a_move_to_a_slower_model_is_not_the_same_work_getting_slower(ccprof):
    before = sessions(0, 4, 16, model=SONNET) + sessions(3, 12, 5, model=OPUS)
    ccprof.save(*before, *sessions(7, 12, 24, model=OPUS), *sessions(12, 4, 3, model=SONNET))
    report = ccprof.json("compare", "--cutoff", CUTOFF)
    assert (report["verdict"], report["cause"]) == ("slower", "mix")
    assert report["like_for_like"]["ratio"] == pytest.approx(1, abs=0.1)
    assert (factors(report)["model"]["before"], factors(report)["model"]["after"]) == (SONNET, OPUS)
    assert "a move to a slower model" in words(ccprof.run("compare", "--cutoff", CUTOFF))


def test_a_complete_move_leaves_no_like_work(ccprof):
    ccprof.save(*sessions(0, 4, model=SONNET), *sessions(7, 12, model=OPUS))
    report = ccprof.json("compare", "--cutoff", CUTOFF)
    assert (report["cause"], report["like_for_like"]) == ("confounded", None)


def test_effort_that_was_not_recorded_before_is_no_shift_and_spoils_no_match(ccprof):
    ccprof.save(*sessions(0, 4, effort=None), *sessions(7, 8, effort="high"))
    report = ccprof.json("compare", "--cutoff", CUTOFF)
    assert (report["shifts"], report["cause"]) == ([], "same_work")


def test_a_change_in_the_tail_alone_is_quoted_by_p90(ccprof):
    def stall(session, turn, wait):
        session.reply(seconds=wait * (8 if turn % 4 == 3 else 1))

    ccprof.save(*sessions(0, 5, 20, 8), *sessions(7, 5, 20, 8, step=stall))
    text = words(ccprof.run("compare", "--cutoff", CUTOFF))
    assert "the 90th-percentile first reply" in text
    assert "Only the tail moved" in text


def test_shifts_name_the_set_up_that_changed(ccprof):
    def lean(session):
        session.skill_listing({"review": "Review."})
        session.mcp_tools(["mcp__old__get"])

    def heavy(session):
        session.skill_listing({"review": "Review.", "deploy": "Deploy."})
        session.mcp_tools(["mcp__tracker__get"])

    def troubled(session, turn, wait):
        session.api_retry(wait_s=1)
        session.reply(seconds=wait)
        session.stop_hook("lint.sh", 2)

    ccprof.save(*sessions(0, 4, opening=lean), *sessions(7, 8, opening=heavy, step=troubled, prefix_tokens=40_000))
    shifts = factors(ccprof.json("compare", "--cutoff", CUTOFF))
    assert set(shifts) == {"skills", "mcp_servers", "context", "prefix", "hooks", "retries"}
    assert shifts["skills"]["added"] == ["deploy"]
    assert (shifts["mcp_servers"]["added"], shifts["mcp_servers"]["removed"]) == (["tracker"], ["old"])
    assert (shifts["hooks"]["before"], shifts["hooks"]["after"], shifts["retries"]["after"]) == (0, 2, 1)
    assert shifts["prefix"]["after"] == pytest.approx(40_000, abs=200)


def test_shifts_in_thinking_speed_and_the_cache(ccprof):
    def thinking(tokens, pause_s):
        def step(session, turn, wait):
            session.reply(seconds=wait, thinking_tokens=tokens)
            session.wait(pause_s)

        return step

    after = sessions(7, 20, step=thinking(600, 400), cache_lifetime_s=300)
    ccprof.save(*sessions(0, 4, step=thinking(300, 0)), *after)
    shifts = factors(ccprof.json("compare", "--cutoff", CUTOFF))
    assert set(shifts) == {"thinking", "output", "generation_speed", "cache_misses"}
    assert (shifts["thinking"]["before"], shifts["thinking"]["after"]) == (300, 600)


@pytest.mark.parametrize(
    "sides",
    [
        ("--versions", "2.0", "2.1.10"),
        ("--versions", "..2.1.9", "2.1.10.."),
        ("--models", "sonnet", "opus"),
        ("--models", "claude", "opus-5-6"),
        ("--projects", "shop", "/work/bank"),
    ],
)
def test_sides_by_name(ccprof, sides):
    ccprof.save(
        *sessions(0, 4, 6, version="2.0.7", model=SONNET), *sessions(0.1, 9, 7, version="2.1.10", cwd="/work/bank")
    )
    report = ccprof.json("compare", *sides)
    assert (report["verdict"], report["before"]["sessions"], report["after"]["sessions"]) == ("slower", 6, 7)
    assert report["cutoff"] is None
    assert set(factors(report)) == {"version", "model", "project"} - {report["sides_by"]}
    assert f"{sides[2]} than" in words(ccprof.run("compare", *sides))


def test_no_change_says_what_could_have_been_missed_and_too_few_what_is_needed(ccprof):
    ccprof.save(*sessions(0, 5), *sessions(7, 5))
    assert "could have been missed" in words(ccprof.run("compare", "--cutoff", CUTOFF, "--fail-if-slower"))
    assert words(ccprof.run("compare")).startswith("No change detected")
    assert "3 more sessions since 9 Apr" in words(ccprof.run("compare", "--cutoff", "2026-04-09 16:00"))
    assert "it takes 10 more sessions" in words(ccprof.run("compare", "--project", "nothing"))


def test_exit_statuses(ccprof):
    ccprof.save(*sessions(0, 5), *sessions(7, 10))
    assert ccprof.run("compare", "--cutoff", CUTOFF, "--fail-if-slower", status=3).out
    assert "--cutoff" in ccprof.run("compare", "--fail-if-slower", status=2).err
    ccprof.run("compare", "--cutoff", CUTOFF, "--models", "a", "b", status=2)
    ccprof.run("compare", "--models", "opus", "claude", status=2)


def test_a_session_across_the_cutoff_has_a_row_on_each_side_and_a_fork_only_its_own_turns(ccprof):
    [session] = sessions(0, 5, 1, 3)
    session.wait(8 * 86_400)
    fork = session.fork()
    for writer in (session, fork):
        writer.prompt()
        writer.reply()
    ccprof.save(session, fork)
    printed = ccprof.run("compare", "--cutoff", CUTOFF, "--per-session", "--csv")
    rows = sorted((row["side"], row["n"]) for row in csv.DictReader(io.StringIO(printed.out)))
    assert rows == [("after", "1"), ("after", "1"), ("before", "3")]
    opening = ccprof.json("compare", "--cutoff", CUTOFF, "--metric", "context")
    assert (opening["before"]["n"], opening["after"]["n"], opening["left_out"]) == (1, 0, {"no_opening": 1})


def test_the_cost_of_a_turn_includes_its_subagents_and_theirs(ccprof):
    def delegate(session, turn, wait):
        with session.subagent() as agent:
            with agent.subagent() as inner:
                inner.reply(output_tokens=20_000)
            agent.reply()
        session.reply()

    ccprof.save(*sessions(0, 5, 6, 2), *sessions(7, 5, 6, 2, step=delegate), *sessions(3, 5, 1, 1, model="mystery"))
    report = ccprof.json("compare", "--cutoff", CUTOFF, "--metric", "cost")
    spent = ccprof.json("usage", "--since", CUTOFF)["totals"]["cost_usd"]
    assert report["after"]["mean"] * report["after"]["n"] == pytest.approx(spent)
    assert (report["verdict"], report["after"]["p50_s"], report["left_out"]) == ("slower", None, {"unpriced": 1})
    assert ccprof.run("compare", "--cutoff", CUTOFF, "--metric", "cost").out.startswith("Dearer")


def test_whole_turns_and_opening_context_can_change_while_first_replies_do_not(ccprof):
    def with_tests(session, turn, wait):
        session.bash("pytest", run_s=30, seconds=wait)
        session.reply()

    ccprof.save(*sessions(0, 5), *sessions(7, 5, step=with_tests, prefix_tokens=30_000))
    metrics = ("first-reply", "turn", "context")
    verdicts = [ccprof.json("compare", "--cutoff", CUTOFF, "--metric", metric)["verdict"] for metric in metrics]
    assert verdicts == ["no_change_detected", "slower", "slower"]


def test_sides_read_by_different_rules_are_flagged(ccprof):
    paths = [session.save(ccprof.config) for session in sessions(0, 5)]
    assert not ccprof.json("compare", "--cutoff", "2026-04-02")["readers_differ"]
    for path in paths:
        path.unlink()
    database = sqlite3.connect(ccprof.home / FILE_NAME)
    with database:
        database.execute("UPDATE transcripts SET reader = reader - 1")
    database.close()
    ccprof.save(*sessions(7, 10))
    assert "measured by different rules" in words(ccprof.run("compare", "--cutoff", CUTOFF))


def test_names_stand_only_in_the_fields_meant_for_them(ccprof):
    def secret(session):
        session.skill_listing({"secret-skill": "Hush."})

    def plain(session):
        session.skill_listing({"review": "Review."})

    ccprof.save(*sessions(0, 4, opening=plain), *sessions(7, 9, opening=secret, cwd="/work/secret"))
    report = ccprof.json("compare")
    assert {onset["name"] for onset in report.pop("began")} == {"/work/secret", "secret-skill"}
    del report["shifts"]
    assert "secret" not in json.dumps(report)


@given(st.lists(st.floats(1e-6, 1e9) | st.just(0.0)), st.lists(st.floats(1e-6, 1e9)))
def test_histogram_edges_rise_and_fit_the_chart(before, after):
    edges = log_edges(before, after)
    assert edges == sorted(set(edges))
    assert len(edges) < MOST_BINS


def test_a_stream_of_releases_is_a_shift_though_each_has_one_session(ccprof):
    ccprof.save(*(sessions(day, 5, 1, version=f"2.1.{day}")[0] for day in range(14)))
    assert list(factors(ccprof.json("compare", "--cutoff", CUTOFF))) == ["version"]


@pytest.mark.parametrize(("idle", "verdict"), [(600, "no_change_detected"), (6000, "slower")])
def test_a_sleeping_laptop_does_not_lengthen_a_turn(ccprof, idle, verdict):
    def working(run_s):
        def step(session, turn, wait):
            session.bash("make", run_s=run_s, seconds=wait)
            session.reply()

        return step

    ccprof.save(*sessions(0, 9, turns=2, step=working(0.1)), *sessions(7, 9, turns=2, step=working(3000)))
    assert ccprof.json("compare", "--cutoff", CUTOFF, "--metric", "turn", "--idle", idle)["verdict"] == verdict
