import gzip
import json
from datetime import timedelta
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from web_support import get, serve  # noqa: F401

from ccprof import units
from ccprof.analysis.steps import steps
from ccprof.analysis.trigger import predicted_trigger
from ccprof.environment.hook_records import archive_file, note_compaction
from ccprof.environment.settings import compaction_settings
from ccprof.transcript.reader import read_transcript
from ccprof.transcript.writer import SessionWriter, filler


def grow(session, size, step=1_500):
    while session.context.tokens < size:
        session.read(f"part_{len(session.lines)}.py", tokens=step)


def filled(line=167_000, **settings):
    """A session that grows in small steps to `line`, and compacts there."""
    session = SessionWriter(**settings)
    session.prompt()
    grow(session, line - 20_000, step=9_000)
    grow(session, line)
    session.compact()
    session.reply()
    return session


def test_a_spike_names_its_command_and_then_its_program(ccprof):
    session = filled()
    session.prompt()
    grow(session, 130_000, step=9_000)
    session.bash("journalctl -u shop --since today", filler(60_000))
    session.compact()
    session.reply()
    path = ccprof.save(session)
    report = ccprof.json("compactions")
    gradual, spike = report["drops"]
    assert (gradual["cause"], gradual["culprit"]) == ("gradual", None)
    assert (spike["cause"], spike["culprit"]) == ("spike", "journalctl -u shop --since today")
    assert spike["culprit_tokens"] == pytest.approx(60_000, rel=0.01)
    (project,) = report["projects"]
    assert project["trigger_low_tokens"] <= 167_000 <= project["trigger_high_tokens"] < 169_000
    assert "journalctl" not in json.dumps(report["advice"])
    path.unlink()
    assert ccprof.json("compactions")["drops"][1]["culprit"] == "journalctl"


def test_a_step_under_a_quarter_of_the_headroom_is_no_spike(ccprof):
    session = filled()
    grow(session, 155_000, step=5_000)
    session.read("large.py", tokens=15_000)
    session.compact()
    session.reply()
    ccprof.save(session)
    assert [drop["cause"] for drop in ccprof.json("compactions")["drops"]] == ["gradual", "gradual"]


@pytest.mark.parametrize(("summed", "cause"), [(True, "advisor"), (False, "gradual")])
def test_the_advisor_is_blamed_only_if_the_client_summed_its_usage(ccprof, summed, cause):
    session = SessionWriter(prefix_tokens=100_000)
    session.prompt()
    reported = session.advisor()
    session.compact(pre_tokens=reported if summed else None)
    session.reply()
    ccprof.save(session)
    assert [drop["cause"] for drop in ccprof.json("compactions")["drops"]] == [cause]


def test_drops_that_are_no_compaction_are_told_apart(ccprof):
    session = SessionWriter()
    session.prompt()
    session.advisor()
    session.prompt()
    session.read("a.py", tokens=9_000)
    session.reply()
    session.rewind()
    session.prompt()
    session.read("b.py", tokens=9_000)
    session.reply()
    for marked in (True, False):
        session.microcompact(marked=marked)
        session.prompt()
        session.read("c.py", tokens=9_000)
        session.reply()
    session.resume()
    session.resume()
    session.prompt()
    session.reply()
    ccprof.save(session, session.fork())
    kinds = [drop["kind"] for drop in ccprof.json("compactions")["drops"]]
    assert kinds == ["advisor", "rewind", "cleared", "other", "resume"]


@pytest.mark.parametrize("recorded", [True, False])
def test_cost_is_the_summary_and_the_next_write(ccprof, recorded):
    session = SessionWriter(prefix_tokens=100_000, request_records=recorded)
    session.prompt()
    session.read("cart.py", tokens=2_000)
    session.reply()
    session.compact(seconds=70, summary_tokens=5_000, preserve=False)
    session.read("cart.py", tokens=2_000)
    session.read("new.py")
    session.reply()
    ccprof.save(session)
    (drop,) = ccprof.json("compactions")["drops"]
    assert drop["summary_estimated"] is not recorded
    assert drop["summary_cost_usd"] == pytest.approx((102_000 * 0.2 + 5_000 * 20) / 1e6, rel=0.15)
    assert drop["rewrite_cost_usd"] == pytest.approx(drop["next_cache_write_tokens"] * 8 / 1e6)
    assert drop["cost_usd"] == pytest.approx(drop["summary_cost_usd"] + drop["rewrite_cost_usd"])
    assert (drop["duration_s"], drop["reread_files"]) == (70, ["/home/demo/shop/cart.py"])
    assert f" {units.tokens(drop['next_cache_write_tokens'])}  70 s" in ccprof.run("compactions").out


def test_only_the_current_window_counts(ccprof):
    old = filled(167_000)
    ccprof.save(old, filled(367_000, now=old.now + timedelta(days=1)))
    (project,) = ccprof.json("compactions")["projects"]
    assert project["trigger_tokens"] == pytest.approx(367_000, abs=2_000)
    assert [regime["trigger_high_tokens"] for regime in project["earlier"]] == [pytest.approx(167_000, abs=2_000)]


@pytest.mark.parametrize("later", [{"prefix_tokens": 250_000}, {"model": "claude-sonnet-5-6"}])
def test_a_line_that_no_longer_holds_gives_way_to_a_prediction(ccprof, later):
    old = filled()
    new = SessionWriter(now=old.now + timedelta(days=1), **later)
    new.prompt()
    new.read("a.py")
    new.reply()
    ccprof.save(old, new)
    (project,) = ccprof.json("compactions")["projects"]
    assert (project["trigger_tokens"], project["trigger_predicted"], len(project["earlier"])) == (367_000, True, 1)


def test_manual_and_idle_compactions_say_nothing_of_the_line(ccprof):
    session = SessionWriter(prefix_tokens=50_000)
    for trigger in ("manual", "idle", "idle", "idle"):
        session.prompt()
        session.reply()
        session.compact(trigger, seconds=30)
    ccprof.save(session)
    (ccprof.config / "settings.json").write_text('{"autoCompactWindow": 240000}')
    report = ccprof.json("compactions")
    assert (report["projects"][0]["trigger_tokens"], report["waiting_s"], report["thrashing"]) == (207_000, 30, [])


@pytest.mark.parametrize(
    ("settings", "variables", "model_window", "line"),
    [
        ({}, {}, 1_000_000, 367_000),
        ({}, {}, 200_000, None),
        ({"autoCompactWindow": 240_000}, {}, 200_000, 167_000),
        ({"autoCompactWindow": 240_000}, {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "75"}, 1_000_000, 165_000),
        ({"autoCompactWindow": 240_000, "env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "8000"}}, {}, 1_000_000, 219_000),
        ({"autoCompactWindow": 240_000}, {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "5"}, 1_000_000, 67_000),
        ({"autoCompactWindow": 240_000}, {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}, 1_000_000, 167_000),
        ({"autoCompactWindow": 240_000, "modelSettings": {"m": {"autoCompactWindow": "auto"}}}, {}, 10**6, 367_000),
        ({"autoCompactEnabled": False}, {}, 1_000_000, None),
        ({"autoCompactWindow": [1], "env": 3, "modelSettings": {"m": 1}}, {}, 1_000_000, 367_000),
        ([], {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "nan"}, 1_000_000, 367_000),
    ],
)
def test_the_line_is_predicted_from_settings(ccprof, settings, variables, model_window, line):
    (ccprof.config / "settings.json").write_text(json.dumps(settings))
    assert predicted_trigger(compaction_settings("", "m", environ=variables), model_window) == line


def test_local_settings_win_and_a_broken_file_is_passed_over(ccprof, tmp_path):
    (tmp_path / ".claude").mkdir()
    (ccprof.config / "settings.json").write_text('{"autoCompactWindow": 200000}')
    (tmp_path / ".claude/settings.json").write_bytes(b"\xff{")
    assert compaction_settings(str(tmp_path)).window == 200_000
    (tmp_path / ".claude/settings.local.json").write_text('{"autoCompactWindow": 300000}')
    assert compaction_settings(str(tmp_path)).window == 300_000


@pytest.mark.parametrize(("compactions", "requests", "loops"), [(3, 5, 1), (2, 5, 0), (3, 6, 0)])
def test_thrashing_is_three_compactions_within_five_requests(ccprof, compactions, requests, loops):
    session = SessionWriter()
    session.prompt()
    for _ in range(compactions):
        for _ in range(requests - 1):
            session.read("small.py")
        session.read("build.log", tokens=40_000)
        session.compact(preserve=False)
    session.reply()
    ccprof.save(session)
    assert [loop["culprit"] for loop in ccprof.json("compactions")["thrashing"]] == [
        "/home/demo/shop/build.log"
    ] * loops


def same_work(window):
    session = SessionWriter(auto_compact_at=window - 33_000, rng=Random(window), request_records=True)
    sizes = Random(1)
    for number in range(300):
        if number % 10 == 0:
            session.prompt(after_s=5_000 if number % 70 == 0 else 30)
        session.read(f"{number}.py", tokens=20, thinking_tokens=sizes.randint(500, 5_000))
    session.reply()
    return session


@pytest.mark.parametrize(("was", "other"), [(120_000, 300_000), (300_000, 120_000), (200_000, 200_000)])
def test_a_replay_matches_the_same_work_under_the_other_window(ccprof, tmp_path, was, other):
    ccprof.save(same_work(was))
    same_work(other).save(tmp_path / "other")
    replay = ccprof.json("compactions", "--window", other)["replay"]
    real = ccprof.json("compactions", "--dir", tmp_path / "other")
    assert replay["today"]["cost_usd"] == pytest.approx(ccprof.json("usage")["totals"]["cost_usd"], rel=0.02)
    cost = ccprof.json("usage", "--dir", tmp_path / "other")["totals"]["cost_usd"]
    assert replay["estimated"]["cost_usd"] == pytest.approx(cost, rel=0.05)
    assert replay["estimated"]["compactions"] == pytest.approx(real["compactions"], abs=1)
    assert replay["estimated"]["waiting_s"] == pytest.approx(real["waiting_s"], rel=0.35)
    assert "Estimate" in ccprof.run("compactions", "--window", "300k").out


def test_the_rule_of_thumb_is_shown_beside_the_markers(ccprof):
    ccprof.save(filled())
    (drop,) = ccprof.json("compactions", "--rule", "cache-write")["drops"]
    assert (drop["kind"], drop["marker_kind"]) == ("advisor", "compaction")
    assert "finds 1 of 1" in ccprof.run("compactions", "--rule", "cache-write", "--threshold", "2k").out
    report = ccprof.json("compactions", "--rule", "cache-write", "--threshold", "2k")
    assert (report["rule_found"], report["rule_invented"]) == (1, 0)


@pytest.mark.parametrize(
    "name",
    ["%Y%m%d_%H%M%S.jsonl", "save-%Y-%m-%d-%H-%M-%S.md", "%Y-%m-%dT%H.%M.txt", "%Y-%m-%d/%H%M.md", "%Y%m%d%H%M%S"],
)
def test_saved_files_are_matched_in_their_time_zone(ccprof, tmp_path, name):
    session = filled()
    ccprof.save(session)
    for hours in (9, 14):
        file = tmp_path / "saved" / (session.now + timedelta(hours=hours, seconds=-60)).strftime(name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    (tmp_path / "saved/README").touch()
    lists = ("matched", "without_compaction", "without_record", "undated_files")
    for zone, counts in (("Asia/Seoul", [1, 1, 0, 1]), ("UTC", [0, 2, 1, 1])):
        check = ccprof.json("compactions", "--archive", tmp_path / "saved", "--timezone", zone)["archive"]
        assert [len(check[key]) for key in lists] == counts


def test_our_own_hook_is_a_witness(ccprof, tmp_path):
    session, neighbour = filled(), filled()
    ccprof.save(session, neighbour)
    began = session.now.timestamp() - 62
    note_compaction(str(ccprof.home), session.session_id, began)
    saved = tmp_path / archive_file(str(ccprof.home), session.session_id, began)
    saved.parent.mkdir(parents=True)
    saved.write_bytes(gzip.compress(b""))
    report = ccprof.json("compactions", "--archive", ccprof.home / "archives", "--timezone", "Asia/Seoul")
    for check in (report["archive"], report["hook_notes"]):
        assert [pair["session"] for pair in check["matched"]] == [session.session_id]
        assert [pair["session"] for pair in check["without_record"]] == [neighbour.session_id]
    assert "1 of 1 saved file matched" in ccprof.run("compactions", "--archive", ccprof.home / "archives").out


def test_a_path_gets_its_curve_without_the_store(ccprof):
    path = ccprof.save(filled())
    printed = ccprof.run("compactions", path).out
    assert "G gradual compaction" in printed
    assert max(map(len, printed.splitlines())) <= 80
    assert not ccprof.home.exists()


def test_wrong_options_are_refused(ccprof):
    ccprof.save(filled())
    assert "100000" in ccprof.run("compactions", "--window", "50k", status=2).err
    ccprof.run("compactions", "--window", "large", status=2)
    ccprof.run("compactions", "--threshold", "1", status=2)
    assert "nowhere" in ccprof.run("compactions", "--archive", "nowhere", status=1).err


@given(st.lists(st.integers(1_000, 9_000) | st.just("rewind"), min_size=1, max_size=8))
def test_steps_recover_each_result_on_its_own_branch(tmp_path, actions):
    session = SessionWriter(rng=Random(1))
    session.prompt()
    session.reply()
    for action in actions:
        session.prompt()
        session.bash("make", filler(4_000 if action == "rewind" else action))
        session.reply()
        if action == "rewind":
            session.rewind()
    found = steps(read_transcript(str(session.save(tmp_path))).main)
    results = [part.tokens for step in found for part in step.inputs if getattr(part.item, "name", "") == "Bash"]
    assert results == [4_000 if action == "rewind" else action for action in actions]
    assert all(abs(step.unexplained) < 50 for step in found)


def test_projects_of_one_name_are_told_apart(ccprof):
    for folder in ("/a/shop", "/b/shop", "/b/blog"):
        session = SessionWriter(cwd=folder)
        session.prompt()
        session.reply()
        ccprof.save(session)
    names = {line.split(" ")[0] for line in ccprof.run("compactions").out.splitlines()}
    assert {"/a/shop", "/b/shop", "blog"} <= names


def test_a_compaction_that_opens_its_file_has_no_cause(ccprof, serve):  # noqa: F811
    session = filled()
    opening = next(number for number, line in enumerate(session.lines) if "compactMetadata" in line)
    del session.lines[:opening]
    ccprof.save(session)
    report = ccprof.json("compactions")
    assert [(drop["kind"], drop["trigger"], drop["cause"]) for drop in report["drops"]] == [
        ("compaction", "auto", None)
    ]
    assert (report["compactions"], report["advice"]) == (1, [])
    root = serve()
    shown = [ccprof.run(*words).out for words in (["compactions", session.session_id], ["context"], ["waste"])]
    for text in (*shown, get(root + "compactions").text, get(root + "waste").text):
        assert "unknown cause" in text and "gradual" not in text.lower()
