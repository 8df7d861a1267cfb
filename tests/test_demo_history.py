"""The sample history is repeatable, and its raw lines hold what the demo promises."""

import json
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median

import pytest

from ccprof.demo.history import generate
from ccprof.demo.long_session import generate_long_session

END = datetime(2026, 10, 14, 0, 20, tzinfo=UTC)


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def when(line):
    return datetime.fromisoformat(line["timestamp"])


def of_type(lines, name):
    return [line for line in lines if name in (line["type"], line.get("subtype"))]


def prompts(lines):
    return [line for line in lines if line.get("promptSource") == "typed"]


def blocks(lines, kind):
    messages = [line["message"]["content"] for line in lines if "message" in line]
    return [block for content in messages if isinstance(content, list) for block in content if block["type"] == kind]


def responses(lines):
    real = [line for line in of_type(lines, "assistant") if line["message"]["model"] != "<synthetic>"]
    return list({line["message"]["id"]: line for line in real}.values())


def context(line):
    usage = line["message"]["usage"]
    return usage["input_tokens"] + usage["cache_read_input_tokens"] + usage["cache_creation_input_tokens"]


def compactions(lines):
    """Pair each compaction's metadata with the last response before it."""
    return [
        (line["compactMetadata"], responses(lines[:index])[-1])
        for index, line in enumerate(lines)
        if line.get("subtype") == "compact_boundary"
    ]


def is_rewound(lines):
    return max(Counter(line["parentUuid"] for line in prompts(lines)).values()) > 1


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo")
    generate(path, end=END)
    return path


@pytest.fixture(scope="module")
def sessions(folder):
    """Main threads, oldest first."""
    threads = [read_lines(path) for path in folder.glob("projects/*/*.jsonl")]
    return sorted(threads, key=lambda lines: when(lines[0]))


@pytest.fixture(scope="module")
def lines(sessions):
    return [line for session in sessions for line in session]


def test_the_same_arguments_give_the_same_bytes(folder, tmp_path):
    generate(tmp_path, end=END)
    assert contents(tmp_path) == contents(folder)


def test_ids_do_not_depend_on_the_end(folder, tmp_path):
    generate(tmp_path, end=END + timedelta(days=3, hours=11))
    assert contents(tmp_path).keys() == contents(folder).keys()


def test_scale_multiplies_the_sessions_and_the_seed_changes_them(folder, tmp_path):
    generate(tmp_path, end=END, seed=2, scale=2)
    assert len(list(tmp_path.glob("projects/*/*.jsonl"))) == 139  # there is only ever one showcase
    assert contents(tmp_path).keys().isdisjoint(contents(folder))


def test_five_weeks_in_three_projects_end_just_before_the_end(folder, sessions, lines):
    times = [when(line) for line in lines if "timestamp" in line]
    assert len(sessions) == 70
    assert len({session[0]["cwd"] for session in sessions}) == 3
    assert timedelta(0) < END - max(times) < timedelta(minutes=5)
    assert timedelta(days=34) < END - min(times) < timedelta(days=36)
    assert sum(map(len, contents(folder).values())) < 25_000_000


def test_first_replies_take_twice_as_long_on_the_newest_client(sessions):
    waits = defaultdict(list)
    for session in sessions:
        for asked, answered in pairwise(line for line in session if line["type"] in ("user", "assistant")):
            if asked.get("promptSource") == "typed" and answered["type"] == "assistant":
                waits[asked["version"]].append((when(answered) - when(asked)).total_seconds())
    assert 1.6 < median(waits["2.1.358"]) / median(waits["2.1.331"]) < 2.5
    assert 0.8 < median(waits["2.1.331"]) / median(waits["2.1.226"]) < 1.25


def test_every_cause_of_compaction_occurs(sessions, lines):
    found = [pair for session in sessions for pair in compactions(session)]
    automatic = [(meta["preTokens"], last) for meta, last in found if meta["trigger"] == "auto"]
    assert len(automatic) < len(found)
    assert any(line["content"] == "Compacted while idle" for line in of_type(lines, "informational"))
    assert sum("iterations" in last["message"]["usage"] for _, last in automatic) == 1
    assert len(blocks(lines, "advisor_tool_result")) == 2
    assert any(size - context(last) > 40_000 for size, last in automatic)
    assert sum(context(last) < 167_000 <= size < context(last) + 10_000 for size, last in automatic) >= 3


def test_one_session_thrashes(sessions):
    def thrashes(session):
        ids = [line["message"]["id"] for line in responses(session)]
        positions = [ids.index(last["message"]["id"]) for _, last in compactions(session)]
        return any(third - first <= 5 for first, third in zip(positions, positions[2:], strict=False))

    assert sum(map(thrashes, sessions)) == 1


def test_the_cache_is_lost_to_expiry_and_to_a_model_switch(sessions):
    misses = [
        (before, after)
        for session in sessions
        for before, after in pairwise(responses(session))
        if after["message"]["usage"]["cache_read_input_tokens"] == 0 and context(after) > 50_000
    ]
    assert any(when(after) - when(before) > timedelta(hours=12) for before, after in misses)
    assert any(before["message"]["model"] != after["message"]["model"] for before, after in misses)


def test_the_last_week_holds_waste(sessions):
    recent = [session for session in sessions if END - when(session[0]) < timedelta(days=7)]
    repeats = Counter()
    result_sizes = defaultdict(int)
    for session in recent:
        calls = {call["id"]: call for call in blocks(session, "tool_use")}
        repeats |= Counter(value for call in calls.values() for value in call["input"].values())
        for result in blocks(session, "tool_result"):
            name = calls[result["tool_use_id"]]["name"]
            result_sizes[name] = max(result_sizes[name], len(result["content"]) // 4)
    assert repeats["sleep 30 && gh run view 88412 --json status"] >= 10
    assert repeats["/home/demo/storefront/shop/settings.py"] >= 3
    assert result_sizes["Agent"] >= 5_000
    assert result_sizes["mcp__postgres__query"] >= 10_000


def test_one_project_has_a_heavy_and_growing_prefix(sessions):
    sizes = [context(responses(session)[0]) for session in sessions if "warehouse" in session[0]["cwd"]]
    assert sizes[0] > 30_000
    assert sizes[-1] > 1.5 * sizes[0]


def test_the_smaller_features_occur(folder, sessions, lines):
    agent_types = {read_lines(path)[0]["agentType"] for path in folder.rglob("*.meta.json")}
    first_uuids = Counter(session[0]["uuid"] for session in sessions)
    assert agent_types == {"Explore", "general-purpose"}
    assert sorted(first_uuids.values())[-2:] == [1, 2]  # one fork
    assert list(folder.rglob("calls.jsonl.record"))
    assert {"api_error", "stop_hook_summary", "turn_duration"} <= {line.get("subtype") for line in lines}
    text = b"".join(contents(folder).values()).decode()
    for mark in (
        "[Request interrupted by user]",
        "No response requested.",
        "<task-notification>",
        '"attributionSkill":"code-review"',
        '"hook_success"',
        '"user_temporary"',
        "설치_안내.md",
    ):
        assert mark in text


def test_the_newest_session_is_a_showcase(sessions):
    showcase = sessions[-1]
    assert 25 <= len(prompts(showcase)) <= 40
    assert len(compactions(showcase)) == 2
    assert is_rewound(showcase)
    assert {"Agent", "Read", "Edit", "Skill"} <= {call["name"] for call in blocks(showcase, "tool_use")}


@pytest.mark.parametrize("requests", [1, 400])
def test_a_long_session_has_the_requests_asked_for(tmp_path, requests):
    path = generate_long_session(tmp_path, requests=requests)
    assert len(responses(read_lines(path))) == requests
