"""No line crashes a command, and totals do not depend on how the lines arrive."""

import io
import itertools
import json
import shutil
import sys
from random import Random
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from session_steps import STEPS, played
from transcript_support import encoded
from web_support import get, serve  # noqa: F401

from ccprof.environment.hook_records import hook_failures
from ccprof.integration import archive, hook
from ccprof.transcript.reader import Reader, read_transcript
from ccprof.transcript.writer import SessionWriter, ToolCall

COMMANDS = [
    *("overview", "sessions", "latency --slow 0", "compare", "time", "tools", "tools --match cat", "compactions"),
    *("waste", "usage", "doctor", "time FILE", "files FILE", "context FILE", "show FILE", "compactions FILE"),
    "export FILE --format trace -o -",
]
PAGES = [
    *("", "compare", "compare?by=model", "compare?by=version", "turns", "turns?by=wall", "sessions", "waste"),
    *("growth?tool=Read", "compactions?window=200000", "panel/time", "panel/cost", "panel/findings"),
]
SESSION_PARTS = ["session", "api/profile", "api/moment", "api/conversation"]
NOT_JSON = "standard input is not a JSON object"  # as Python has it, with 5,000 digits or 20,000 levels
ABSURD = [
    *("null", "true", "0", "-1", "1.5", "1000000000", "2592000000", "1e308", "1e999", "NaN", "9" * 30, "9" * 5_000),
    *('""', '"x"', '"\\ud83d"', '"\\u0000\\u001b[2J"', '"[/b]"', '"%s"' % ("é" * 5_000), "[]", "{}", "[null]", "[{}]"),
    *('"0001-01-01T00:00:00+23:59"', '"2020-01-01T00:00:01Z"', '"2099-12-31T23:59:59Z"', '"9999-12-31T23:59:59Z"'),
    *("[" * 700 + "]" * 700, '{"a":' * 20_000 + "1" + "}" * 20_000),
]
PLACE = "the absurd value"


def session_with_everything():
    session = SessionWriter(request_records=True, rng=Random(1))
    session.instructions()
    session.skill_listing({"deploy": "Ships it."})
    session.mcp_tools(["mcp__drive__find"])
    session.prompt()
    session.mention("a.py", "x\n")
    session.api_retry()
    session.microcompact([session.read("b.py", "x\ny\n", limit=1, thinking_tokens=9)])
    session.hook("lint.sh", 1, tool_use_id=session.edit("b.py"))
    call = session.bash("cat c.py", approval_s=3)
    session.add("progress", data={"type": "bash_progress", "elapsedTimeSeconds": 1}, parentToolUseID=call)
    session.queued_prompt("More.")
    session.call(ToolCall("WebSearch", details={"searchCount": 1, "durationSeconds": 1}))
    with session.subagent(background=True) as agent:
        [line] = agent.reply()
    session.add("progress", data={"type": "agent_progress", "agentId": agent.agent_id, "message": dict(line)})
    session.advisor()
    session.stop_hook("check.sh", 1)
    session.end_turn()
    session.notify(agent)
    session.compact(summary_tokens=30, recent_files=["b.py"])
    session.aborted_reply()
    session.shell_command("cat d.py")
    session.api_failure()
    session.slash_command("review")
    session.reply()
    session.title("Everything")
    return session


def places_in(value):
    """Every (holder, key) in a JSON value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def spoiled(lines, random, share):
    """Lines as bytes, with some values made absurd, taken from elsewhere, or removed."""
    lines = json.loads(json.dumps(lines))
    places = [place for line in lines for place in places_in(line)]
    words = [holder[key] for holder, key in places if isinstance(holder[key], str)]
    for holder, key in random.sample(places, max(round(len(places) * share), 1)):
        holder[key] = PLACE if random.random() < 0.8 else random.choice(words)
        if isinstance(holder, dict) and random.random() < 0.1:
            del holder[key]
    pieces = b"".join(encoded(lines)).split(json.dumps(PLACE).encode())
    return b"".join(piece + random.choice(ABSURD).encode() for piece in pieces[:-1]) + pieces[-1]


@pytest.fixture
def new_folder(tmp_path):
    numbers = itertools.count()
    return lambda: tmp_path / str(next(numbers))


def run_everything(ccprof, folder, path, form):
    for command in COMMANDS:
        words = [path if word == "FILE" else word for word in command.split()]
        ccprof.run(*words, "--dir", folder, *(form if words[0] != "export" else ()))
    for table in ("turns", "requests", "tool_calls", "compactions"):
        ccprof.run("sql", f"SELECT * FROM {table}", "--dir", folder, *form)


FORMS = st.sampled_from([(), ("--json",), ("--csv",), ("--markdown",)])


SEEDS, SHARES = st.integers(0, 1 << 32), st.sampled_from([0.02, 0.1, 0.3])


def save_spoiled(folder, seed, share):
    """A session with absurd values beside a sound fork of it. Returns its path."""
    session, random = session_with_everything(), Random(seed)
    path = session.save(folder)
    session.fork().save(folder)
    path.write_bytes(spoiled(session.lines, random, share))
    for name, lines in session.side_files.items():
        (path.with_suffix("") / "subagents" / name).write_bytes(spoiled(lines, random, share))
    return path


@settings(max_examples=12)
@given(seed=SEEDS, share=SHARES, form=FORMS)
def test_no_value_crashes_a_command(ccprof, new_folder, seed, share, form):
    folder = new_folder()
    run_everything(ccprof, folder, save_spoiled(folder, seed, share), form)


@settings(max_examples=6)
@given(seed=SEEDS, share=SHARES, form=FORMS)
def test_no_value_crashes_a_command_that_writes(ccprof, new_folder, seed, share, form):
    shutil.rmtree(ccprof.home, ignore_errors=True)
    folder, out = new_folder(), new_folder()
    save_spoiled(folder, seed, share)
    ccprof.run("baseline", "first", "--dir", folder, *form)
    ccprof.run("baseline", "list", "--dir", folder, *form)
    ccprof.run("export", "--format", "parquet", "-o", out, "--dir", folder)
    for options in ([], ["--include-names"], ["--baseline", "first"], ["--cutoff", "2026-04-08", "--include-names"]):
        ccprof.run("report", "-o", "-", "--dir", folder, *options)
    for until in ("2026-04-08T09:00:20", "2099-12-31"):
        ccprof.run("forget", "--until", until, "--yes", "--dir", folder)
        ccprof.run("--dir", folder, *form)


def test_no_value_crashes_a_page(ccprof, serve):  # noqa: F811
    root = serve()

    @settings(max_examples=6)
    @given(seed=SEEDS, share=SHARES)
    def check(seed, share):
        shutil.rmtree(ccprof.home, ignore_errors=True)
        shutil.rmtree(ccprof.config)
        save_spoiled(ccprof.config, seed, share)
        pages = list(PAGES)
        for row in ccprof.json("sessions")["rows"]:
            if not {":", "\0"} & set(row["session"]):  # an address with such an id is refused
                pages += [f"{part}?{urlencode({'id': row['session']})}&from=1&to=99" for part in SESSION_PARTS]
        for page in pages:
            response = get(root + page)
            assert response.status == 200, (page, response.text[-500:])

    check()


@settings(max_examples=20)
@given(seed=SEEDS, share=SHARES, spoils_input=st.booleans())
def test_no_value_fails_the_status_line_or_a_hook(ccprof, monkeypatch, new_folder, seed, share, spoils_input):
    """Both swallow every error, so one shows only in the line or in the log."""
    shutil.rmtree(ccprof.home, ignore_errors=True)
    ccprof.home.mkdir()
    (ccprof.home / "config.toml").write_text("[archive]\nenabled = true\n")
    monkeypatch.setattr(archive, "FLUSH_S", 0)
    path = save_spoiled(new_folder(), seed, share)
    usage = {"input_tokens": 3, "cache_read_input_tokens": 50_000, "output_tokens": 9}
    facts = {
        "cwd": str(ccprof.config),
        "model": {"id": "claude-opus-4-6"},
        "context_window": {"context_window_size": 200_000, "used_percentage": 25, "current_usage": usage},
        "prompt_cache": {"warm": True, "expires_at": 4_000_000_000},
        "trigger": "auto",
    }
    names = {"session_id": path.stem, "transcript_path": str(path), "hook_event_name": "PreCompact"}
    rest = spoiled([facts], Random(seed), share) if spoils_input else json.dumps(facts).encode()
    stdin = json.dumps(names).encode()[:-1] + b"," + rest[1:]
    printed = []
    for command in ("statusline", "statusline", "hook"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        printed.append(ccprof.run(command).out)
    hook.serve(["--worker", path.stem, str(path)])  # SessionEnd's, without the cost of a process
    assert printed[0] == printed[1] and printed[0].count("\n") == 1 and printed[2] == ""
    assert printed[0].startswith("ctx ") or NOT_JSON in printed[0]
    assert [failure for failure in hook_failures(str(ccprof.home)) if NOT_JSON not in failure] == []


@settings(max_examples=8)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9_000), st.binary()), min_size=1), form=FORMS)
def test_no_bytes_crash_a_command(ccprof, new_folder, edits, form):
    folder = new_folder()
    path = session_with_everything().save(folder)
    content = bytearray(path.read_bytes())
    for share, length, junk in edits:
        start = int(len(content) * share)
        content[start : start + length] = junk
    path.write_bytes(content)
    run_everything(ccprof, folder, path, form)


def figures(ccprof, folder):
    usage, latency, tools, time = (ccprof.json(name, "--dir", folder) for name in ("usage", "latency", "tools", "time"))
    compactions = ccprof.json("compactions", "--dir", folder)["compactions"]
    return [usage["totals"], latency["summary"], tools["totals"], time["totals"], {"compactions": compactions}]


@settings(max_examples=12)
@given(steps=st.lists(st.sampled_from(STEPS), min_size=3, max_size=12), seed=st.integers(0, 1 << 32))
def test_totals_are_unchanged_by_copies_and_by_the_order_in_which_files_arrive(ccprof, new_folder, steps, seed):
    session, alone, together, random = played(steps), new_folder(), new_folder(), Random(seed)
    session.save(alone)
    copies = [session.fork() for _ in range(3)]
    del copies[0].lines[random.randrange(1, len(session.lines)) :]
    copies[1].lines += copies[1].lines[: random.randrange(len(session.lines))]
    for each in random.sample([session, *copies], 4):
        each.save(together)
        ccprof.run("usage", "--dir", together, "--json")
    assert figures(ccprof, together) == [pytest.approx(part) for part in figures(ccprof, alone)]


@settings(max_examples=12)
@given(seed=st.integers(0, 1 << 32), shares=st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_a_file_that_grows_in_any_pieces_reads_as_it_does_whole(ccprof, new_folder, seed, shares):
    session, whole, growing, random = session_with_everything(), new_folder(), new_folder(), Random(seed)
    lines = encoded(session.lines)
    for position in random.sample(range(len(lines) - 1), 3):
        lines[position], lines[position + 1] = lines[position + 1], lines[position]
    lines.insert(random.randrange(len(lines)), b'{"type":"user","cut\n')
    content = b"".join(lines)
    session.save(whole).write_bytes(content)
    path = session.save(growing)
    follower = Reader(str(path))
    for share in [*sorted(shares), 1]:
        path.write_bytes(content[: int(len(content) * share)])
        followed = follower.read()
        ccprof.run("usage", "--dir", growing, "--json")
    assert followed == read_transcript(str(path))
    assert figures(ccprof, growing) == figures(ccprof, whole)
