"""A damaged line costs only itself, and is reported."""

import json

import pytest
from transcript_support import encoded, one_turn, put, totals

from ccprof.transcript import reader


def three_turns():
    session = one_turn()
    for output in (20, 3):
        session.prompt()
        session.reply(output_tokens=output)
    return session


def read_as(ccprof, raw_lines):
    """Output tokens, and the numbers of the unreadable lines."""
    put(ccprof, "s.jsonl", b"".join(raw_lines))
    return totals(ccprof, "output_tokens")[0], [bad["line"] for bad in ccprof.json("doctor")["unreadable"]]


@pytest.mark.parametrize("bad", [b"\0" * 99, b"\xff\xfe", b"[1]", b"null", b'{"type":"user","mes', b'{"a":' * 50_000])
def test_a_line_that_is_no_object_is_skipped_and_reported(ccprof, bad):
    lines = encoded(three_turns().lines)
    lines[3] = bad + b"\n"
    assert read_as(ccprof, lines) == (103, [4])
    assert "1 unreadable line" in ccprof.run("latency").err


@pytest.mark.parametrize("sort_keys", [False, True])
@pytest.mark.parametrize(
    "before", [b"\0\0\0", b'{"type":"user","mes', b'{"type":"mode"}', b'{"content":[' + b'{"type":"text"},' * 200]
)
def test_a_whole_record_is_recovered_from_a_damaged_line(ccprof, before, sort_keys):
    session = three_turns()
    lines = encoded(session.lines)
    lines[3] = before + json.dumps(session.lines[3], sort_keys=sort_keys).encode() + b"\n"
    assert read_as(ccprof, lines) == (123, [4])


def test_a_bom_crlf_blank_lines_and_no_final_newline_are_no_damage(ccprof):
    content = b"\xef\xbb\xbf" + b"".join(encoded(three_turns().lines)).replace(b"\n", b"\r\n \r\n")
    assert read_as(ccprof, [content.rstrip()]) == (123, [])


def test_an_unfinished_last_line_is_pending_until_it_is_whole(ccprof):
    lines = encoded(three_turns().lines)
    assert read_as(ccprof, [*lines[:-1], lines[-1][:-9]]) == (120, [])
    assert ccprof.json("doctor")["pending_lines"] == 1
    assert read_as(ccprof, lines) == (123, [])
    assert ccprof.json("doctor")["pending_lines"] == 0


def test_line_numbers_hold_while_a_follower_waits_for_a_newline(ccprof):
    content = b"".join(encoded(one_turn().lines)).rstrip()
    follower = reader.Reader(str(put(ccprof, "s.jsonl", content)))
    for _ in range(3):
        follower.read()
    put(ccprof, "s.jsonl", content + b"\nbad\n")
    assert [problem.line for problem in follower.read().log.problems] == [3]


@pytest.mark.parametrize(
    ("spelled", "text"),
    [("\u2028\u2029\x85".encode(), "\u2028\u2029\x85"), (b"\\ud83d", "?"), (b"\xff", "\ufffd")],
)
def test_odd_characters_do_not_cost_their_line(ccprof, spelled, text):
    session = one_turn()
    session.title("Fixed.")
    assert read_as(ccprof, [line.replace(b"Fixed", b"Fi" + spelled) for line in encoded(session.lines)]) == (100, [])
    assert ccprof.json("show")["messages"][-1]["text"] == f"Fi{text}."
    assert ccprof.json("sessions")["rows"][0]["title"].startswith("Fi")


@pytest.mark.parametrize("number", [b"-5", b"NaN", b"1e999", b"10000000000", b"9" * 5_000, b'"many"', b"[]"], ids=len)
def test_an_impossible_count_is_left_out_and_reported(ccprof, number):
    lines = [line.replace(b'"output_tokens":20', b'"output_tokens":' + number) for line in encoded(three_turns().lines)]
    assert read_as(ccprof, lines) == (103, [])
    assert totals(ccprof, "requests") == (3,)
    assert ccprof.json("doctor")["odd_values"] == 1


@pytest.mark.parametrize("timestamp", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "noon", 7, None])
def test_an_impossible_timestamp_costs_only_the_turns_timing(ccprof, timestamp):
    session = three_turns()
    session.lines[3]["timestamp"] = timestamp
    ccprof.save(session)
    assert [(row["key"], row["output_tokens"]) for row in ccprof.json("usage")["rows"]] == [("2026-04-08", 123)]
    report = ccprof.json("latency")
    assert (report["summary"]["n"], report["left_out_untimed"]) == (2, 1)


def test_a_long_list_of_misfits_does_not_cost_the_usage(ccprof):
    session = one_turn()
    session.lines[-1]["message"]["content"] = ["text"] * 500
    assert read_as(ccprof, encoded(session.lines)) == (100, [])


def test_unknown_types_and_shapes_are_listed_by_version_but_no_fault(ccprof):
    session = one_turn(version="9.0.0")
    session.add("hologram", message=[1], timestamp=None)
    session.tool("mcp__drive__find")
    session.lines[-1]["toolUseResult"] = {"file": [1], "status": {}}
    session.compact()["data"] = {}
    ccprof.save(session)
    report = ccprof.json("doctor")
    assert report["unknown_types"] == [{"type": "hologram", "version": "9.0.0", "lines": 1}]
    assert (report["unreadable_lines"], report["odd_values"]) == (0, 0)
    assert ccprof.json("sessions")["rows"][0]["compactions"] == 1


@pytest.mark.parametrize(("length", "outcome"), [(1 << 20, (123, [])), ((1 << 20) + 1, (103, [4]))])
def test_a_line_is_read_up_to_the_limit_and_skipped_beyond_it(ccprof, monkeypatch, length, outcome):
    monkeypatch.setattr(reader, "LINE_LIMIT", 1 << 20)
    monkeypatch.setattr(reader, "_CHUNK", 1 << 16)
    lines = encoded(three_turns().lines)
    lines[3] = lines[3].replace(b"Done.", b"Done." + b"x" * (length - len(lines[3])))
    assert read_as(ccprof, lines) == outcome
    assert ("longer than the limit of 1 MiB" in ccprof.run("doctor").out) == bool(outcome[1])


def test_a_count_may_be_spelled_with_a_point(ccprof):
    session = one_turn()
    session.lines[-1]["message"]["usage"]["output_tokens"] = 100.0
    assert read_as(ccprof, encoded(session.lines)) == (100, [])


def test_records_that_end_in_cr_alone_are_read_and_the_cause_is_named(ccprof):
    lines = [line.replace(b"\n", b"\r") for line in encoded(three_turns().lines)]
    assert read_as(ccprof, lines) == (123, [1])
    assert "CR alone" in ccprof.run("doctor").out
