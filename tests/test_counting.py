"""Each response counts once, with the right usage, however many lines and files repeat it."""

import copy

import pytest
from transcript_support import counts, file_states, one_turn, put, select, totals

from ccprof.transcript.writer import SessionWriter, ToolCall, bash_call

TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


def three_line_response():
    session = SessionWriter()
    session.prompt()
    session.parallel([bash_call("ls"), bash_call("pwd")], say="Looking.", output_tokens=100)
    return session, [line for line in session.lines if line["type"] == "assistant"]


def test_lines_of_a_response_give_one_usage_and_all_their_blocks(ccprof):
    session, _ = three_line_response()
    session.lines.insert(3, session.lines.pop(4))  # a result between two lines of the response
    ccprof.save(session)
    assert totals(ccprof) == (1, 100)
    assert ccprof.json("tools")["totals"]["calls"] == 2


@pytest.mark.parametrize(
    ("snapshots", "output", "unfinished"),
    [
        ([(1, None), (1, None), (90, "tool_use")], 90, 0),
        ([(1, None), (90, "tool_use"), (95, None)], 90, 0),
        ([(1, None), (7, None), (3, None)], 7, 1),
    ],
)
def test_the_finished_usage_wins_and_else_the_largest_is_a_lower_bound(ccprof, snapshots, output, unfinished):
    session, lines = three_line_response()
    for line, (tokens, stop_reason) in zip(lines, snapshots, strict=True):
        line["message"] |= {"usage": counts(10, output=tokens), "stop_reason": stop_reason}
    ccprof.save(session)
    assert totals(ccprof, "requests", "output_tokens", "unfinished_requests") == (1, output, unfinished)


@pytest.mark.parametrize("fresh", [0, 10])
def test_a_line_of_zeros_never_replaces_usage(ccprof, fresh):
    session, lines = three_line_response()
    for line, usage in zip(lines, [counts(), counts(fresh, output=50), counts()], strict=True):
        line["message"]["usage"] = usage
    ccprof.save(session)
    assert totals(ccprof, "requests", "input_tokens", "output_tokens") == (1, fresh, 50)


def test_a_request_id_may_be_missing_null_or_empty(ccprof):
    session, lines = three_line_response()
    del lines[0]["requestId"]
    lines[1]["requestId"], lines[2]["requestId"] = None, ""
    ccprof.save(session)
    assert totals(ccprof) == (1, 100)


def test_final_usage_may_revise_the_input_that_the_stream_opened_with(ccprof):
    session, lines = three_line_response()
    lines[0]["message"] |= {"usage": counts(5, output=1), "stop_reason": None}
    ccprof.save(session)
    assert totals(ccprof) == (1, 100)


def behind_a_gateway(session, request_id=None):
    for line in session.lines:
        if line["type"] == "assistant":
            line["message"]["id"], line["requestId"] = "msg_1", request_id
    return session


@pytest.mark.parametrize("request_id", [None, "req_1"])
def test_a_reused_id_with_other_counts_is_a_new_response_and_warned_of(ccprof, request_id):
    session, _ = three_line_response()
    session.reply(output_tokens=20)
    session.prompt()
    session.reply(output_tokens=3)
    ccprof.save(behind_a_gateway(session, request_id), session.fork())
    assert totals(ccprof) == (3, 123)
    assert ccprof.json("doctor")["reused_ids"] > 0
    assert ccprof.run("usage").err


def test_a_reused_id_with_equal_counts_is_told_apart_by_its_request_record(ccprof):
    session = one_turn(request_records=True)
    usage = session.lines[-1]["message"]["usage"]
    session.prompt()
    session.reply()[0]["message"]["usage"] = usage
    ccprof.save(behind_a_gateway(session))
    assert totals(ccprof) == (2, 200)


@pytest.mark.parametrize("other", [counts(3, 0, 2_000, 9), counts(3, 1_000, 0, 9)], ids=["larger", "cached"])
def test_a_reused_id_in_another_session_is_another_response(ccprof, other):
    sessions = [behind_a_gateway(one_turn()) for _ in range(2)]
    for session, usage in zip(sessions, [counts(3, 0, 1_000, 9), other], strict=True):
        session.lines[-1]["message"]["usage"] = usage
    ccprof.save(*sessions)
    assert totals(ccprof) == (2, 18)


def test_a_fork_adds_only_what_is_new_and_the_original_keeps_the_rest(ccprof):
    original = one_turn(session_id="z-original")
    fork = original.fork("a-fork")
    fork.prompt(after_s=60)
    fork.reply(output_tokens=7)
    ccprof.save(fork)
    assert totals(ccprof) == (2, 107)
    ccprof.save(original)
    by_session = {row["key"]: row["output_tokens"] for row in ccprof.json("usage", "--by", "session")["rows"]}
    assert by_session == {"z-original": 100, "a-fork": 7}
    assert ccprof.json("latency")["summary"]["n"] == 2


def test_a_zeroed_copy_below_a_summary_is_context_but_no_request_call_or_drop(ccprof):
    original = SessionWriter(session_id="z-original")
    original.prompt()
    original.read("kept.py", output_tokens=100)
    original.compact()
    fork = original.fork("a-fork")
    _, call, result, boundary, summary = fork.lines
    call["message"]["usage"], call["parentUuid"] = counts(), summary["uuid"]
    fork.lines[:], fork.leaf = [boundary, summary, call, result], result["uuid"]
    fork.prompt()
    fork.reply(output_tokens=7)
    ccprof.save(fork, original)
    assert totals(ccprof) == (2, 107)
    assert select(ccprof, "SELECT session FROM tool_calls") == [("z-original",)]
    assert [drop["kind"] for drop in ccprof.json("compactions")["drops"]] == ["compaction"]
    assert [file["state"] for file in ccprof.json("files", "a-fork")["files"]] == ["read"]


def test_a_side_question_costs_only_its_own_response(ccprof):
    session = one_turn()
    aside = session.fork(session.session_id)
    aside.user("By the way?")
    aside.reply(output_tokens=7)
    for line in aside.lines:
        line |= {"isSidechain": True, "agentId": "aside_question-1", "requestId": aside.new_id("req")}
    session.side_files["agent-aside_question-1.jsonl"] = aside.lines
    session.prompt(after_s=600)
    ccprof.save(session)
    rows = select(ccprof, "SELECT thread, output_tokens FROM requests ORDER BY 1")
    assert rows == [("main", 100), ("subagent", 7)]


def test_history_written_again_in_one_file_counts_once(ccprof):
    session = one_turn()
    session.bash("ls", output_tokens=1)
    session.compact()
    session.lines += copy.deepcopy(session.lines)
    ccprof.save(session)
    assert totals(ccprof) == (2, 101)
    assert [(row["turns"], row["compactions"]) for row in ccprof.json("sessions")["rows"]] == [(1, 1)]
    assert ccprof.json("doctor")["repeated_lines"] == len(session.lines) // 2


@pytest.mark.parametrize(("goes_on_from", "files"), [(-1, {"a.py": "read", "b.py": "stale"}), (3, {"a.py": "read"})])
def test_history_written_again_under_new_uuids_counts_once_and_stays_in_context(ccprof, goes_on_from, files):
    session = SessionWriter()
    for name in ("a.py", "b.py"):
        session.prompt()
        session.read(name)
        session.reply()
    copies = copy.deepcopy(session.lines)
    copies[7]["parentUuid"] = copies[4]["uuid"]
    del copies[5:7]  # a copy can lose calls
    for line in copies:
        line["uuid"] += "-again"
        line["parentUuid"] = line["parentUuid"] and line["parentUuid"] + "-again"
    session.prompt()
    session.lines[-1]["parentUuid"] = copies[goes_on_from]["uuid"]
    session.lines[-1:-1] = copies
    session.reply()
    ccprof.save(session)
    assert [(row["turns"], row["requests"]) for row in ccprof.json("sessions")["rows"]] == [(3, 5)]
    assert file_states(ccprof) == files


def with_iterations(ccprof, top_level, *entries):
    session = one_turn()
    session.lines[-1]["message"]["usage"] = top_level | {"iterations": list(entries)}
    ccprof.save(session)
    return totals(ccprof, *TOKENS), select(ccprof, "SELECT context_tokens FROM requests")


@pytest.mark.parametrize(
    "top_level", [counts(4, 2_100, 150, 30), counts(2, 1_000, 100, 10)], ids=["summed", "first_entry"]
)
def test_an_advisor_is_billed_once_and_does_not_double_the_context(ccprof, top_level):
    advice = counts(1_200, output=500, type="advisor_message", model="claude-fable-5-2")
    before, after = counts(2, 1_000, 100, 10, type="message"), counts(2, 1_100, 50, 20, type="message")
    assert with_iterations(ccprof, top_level, before, advice, after) == ((1_204, 2_100, 150, 530), [(1_152,)])
    costs = {row["key"]: row["cost_usd"] for row in ccprof.json("usage", "--by", "model")["rows"]}
    assert costs["claude-fable-5-2"] == pytest.approx(totals(ccprof, "advisor_cost_usd")[0])
    assert costs["claude-fable-5-2"] > 0


@pytest.mark.parametrize(("output", "billed"), [(5, (4, 900, 1_000, 25)), (0, (2, 900, 0, 20))])
def test_an_attempt_before_a_fallback_is_billed_only_if_it_gave_output(ccprof, output, billed):
    declined = counts(2, 0, 1_000, output, type="message", model="claude-fable-5-2")
    served = counts(2, 900, 0, 20)
    assert with_iterations(ccprof, served, declined, served | {"type": "fallback_message"}) == (billed, [(902,)])


def test_a_compaction_on_the_server_is_billed_beside_the_response(ccprof):
    summary, served = counts(150_000, output=3_000, type="compaction"), counts(4_000, output=20)
    found = with_iterations(ccprof, served, summary, served | {"type": "message"})
    assert found == ((154_000, 0, 0, 3_020), [(4_000,)])


def test_lines_that_the_client_wrote_are_no_requests_or_replies(ccprof):
    session = one_turn()
    session.prompt()
    session.api_failure()
    session.prompt()
    session.resume(after_s=30)
    ccprof.save(session)
    assert [row["key"] for row in ccprof.json("usage", "--by", "model")["rows"]] == [session.model]
    assert totals(ccprof) == (1, 100)
    assert ccprof.json("latency")["summary"]["n"] == 1


def test_running_totals_and_request_records_are_not_conversation(ccprof):
    session = one_turn(request_records=True)
    for line in [line for line in session.lines if "message" in line]:
        session.add_unchained("api-request-blob", hash="1", message=line["message"] | {"id": "msg_other"})
    session.add_unchained("cost-state", totalCostUSD=99, modelUsage={session.model: {"outputTokens": 9_000}})
    ccprof.save(session)
    assert totals(ccprof) == (1, 100)
    assert [message["text"] for message in ccprof.json("show")["messages"]] == ["Fix it.", "Fixed."]


@pytest.mark.parametrize(("by_the_api", "searches"), [(0, 3), (2, 2)])
def test_web_searches_fall_back_to_the_count_in_the_result(ccprof, by_the_api, searches):
    session = one_turn()
    session.call(ToolCall("WebSearch", {"query": "rounding"}, details={"searchCount": 3}))
    session.lines[-2]["message"]["usage"]["server_tool_use"] = {"web_search_requests": by_the_api}
    ccprof.save(session)
    assert totals(ccprof, "web_searches") == (searches,)


def test_a_rewound_turn_still_costs(ccprof):
    session = one_turn()
    session.rewind()
    session.prompt()
    session.reply(output_tokens=7)
    put(ccprof, "s.jsonl", session.lines)
    assert totals(ccprof) == (2, 107)
