import json
import os
import re
import sys
from pathlib import Path
from random import Random

import duckdb
import pyarrow.parquet
import pytest

from ccprof.reports.tables.schema import TABLES
from ccprof.transcript.writer import SessionWriter, bash_call

DOCS = (Path(__file__).parent.parent / "docs" / "export.md").read_text(encoding="utf-8")


def busy_session(**settings):
    session = SessionWriter(**settings)
    session.prompt("SECRET prompt")
    session.parallel([bash_call("make SECRET", "SECRET", run_s=10), bash_call("pytest", run_s=30)])
    with session.subagent("SECRET", agent_type="Explore") as agent:
        agent.read("cart.py", "SECRET")
        agent.reply("SECRET")
    session.compact()
    session.advisor(text="SECRET")
    session.stop_hook("notify.sh SECRET", 2)
    return session


def forked(session):
    fork = session.fork()
    fork.prompt(after_s=60)
    fork.reply()
    return fork


def rows(ccprof, query, *options):
    return [tuple(row.values()) for row in ccprof.json("sql", query, *options)["rows"]]


def test_the_trace_follows_the_trace_event_format(ccprof):
    ccprof.save(busy_session())
    ccprof.run("export", "-o", "trace.json")
    text = Path("trace.json").read_text()
    assert "SECRET" not in text
    events = json.loads(text)["traceEvents"]
    processes = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    assert [name.split()[0] for name in processes.values()] == ["Session", "Subagent"]
    counters = [event for event in events if event["ph"] == "C"]
    assert {event["pid"] for event in counters} == set(processes)
    assert all(event["args"]["tokens"] > 0 for event in counters)

    open_until = {event["tid"]: [] for event in events if event["name"] == "thread_name"}
    slices = sorted((event for event in events if event["ph"] == "X"), key=lambda event: (event["ts"], -event["dur"]))
    for event in slices:
        start, end, stack = event["ts"], event["ts"] + event["dur"], open_until[event["tid"]]
        assert type(start) is int and 0 <= start <= end
        stack[:] = [until for until in stack if until > start]
        assert all(end <= until for until in stack), "slices on one track must nest"
        stack.append(end)
    lengths = {event["name"]: event["dur"] / 1e6 for event in slices}
    assert (lengths["Bash: pytest"], lengths["hook: notify.sh"]) == (pytest.approx(30, abs=1), 2)


def test_an_export_replaces_only_an_earlier_one(ccprof):
    session = busy_session()
    transcript = Path(ccprof.save(session))
    before = transcript.read_bytes()
    Path("settings.json").write_text("{}")
    for target in (transcript, "settings.json", "new.jsonl"):
        ccprof.run("export", session.session_id, "-o", target, status=2)
    ccprof.run("export", "-o", transcript, status=2)
    assert (transcript.read_bytes(), Path("settings.json").read_text()) == (before, "{}")
    for _ in range(2):
        ccprof.run("export", "-o", "out/trace.json")
        ccprof.run("export", "-o", "out")
    assert sorted(os.listdir("out")) == sorted(["trace.json", *(f"{name}.parquet" for name in TABLES)])
    if os.name == "posix":
        assert {path.stat().st_mode & 0o777 for path in Path("out").iterdir()} == {0o600}


def test_parquet_and_sql_hold_the_same_rows_and_no_text(ccprof):
    session = busy_session()
    ccprof.save(session, forked(session))
    ccprof.run("export")
    for name in TABLES:
        exported = pyarrow.parquet.read_table(f"ccprof-export/{name}.parquet").to_pylist()
        queried = ccprof.json("sql", f"SELECT * FROM {name}")["rows"]
        assert queried and "SECRET" not in str(exported)
        assert len({row["id"] for row in queried}) == len(queried)
        for theirs, ours in zip(exported, queried, strict=True):
            assert ours["ended_at"] == theirs["ended_at"].isoformat(timespec="milliseconds").replace("+00:00", "Z")
            assert (ours["id"], list(ours)) == (theirs["id"], list(theirs))


def test_the_documented_query_unites_exports_without_double_counting(ccprof, monkeypatch):
    shared = busy_session()
    folders = {"ada": [shared], "bo": [forked(shared), busy_session(rng=Random(7))]}
    for person, sessions in folders.items():
        for session in sessions:
            session.save(Path(person))
        monkeypatch.setenv("CCPROF_HOME", os.path.abspath(f"store-{person}"))
        ccprof.run("export", "--dir", person, "-o", f"exports/{person}")
    (query,) = re.findall(r"```sql\n(.*?)```", DOCS, re.DOTALL)
    united = duckdb.sql(query).fetchall()
    truth = ccprof.json("usage", "--dir", "ada", "--dir", "bo")["totals"]
    assert sum(row[1] for row in united) == truth["requests"]
    assert sum(row[2] for row in united) == pytest.approx(truth["cost_usd"])
    assert duckdb.sql("SELECT count(*) FROM 'exports/*/requests.parquet'").fetchall()[0][0] > truth["requests"]


def test_a_missing_pyarrow_gives_the_command_that_installs_it(ccprof, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert 'pip install ".[parquet]"' in ccprof.run("export", status=1).err


def test_the_docs_name_every_column():
    assert [column.name for table in TABLES.values() for column in table if f"`{column.name}`" not in DOCS] == []


def test_sql_agrees_with_the_reports(ccprof):
    session = busy_session()
    ccprof.save(session, forked(session))
    usage = ccprof.json("usage")["totals"]
    assert rows(ccprof, "SELECT count(*), sum(input_tokens), sum(cost_usd) FROM requests") == [
        (usage["requests"], usage["input_tokens"], pytest.approx(usage["cost_usd"]))
    ]
    wall_s = ccprof.json("time")["totals"]["wall_s"]
    assert rows(ccprof, "SELECT count(*), sum(wall_s) FROM turns") == [(2, pytest.approx(wall_s))]


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("SELECT count(*) FROM Tool_Calls", 4),
        ("SELECT count(*) FROM tool_calls JOIN compactions USING (turn_id)", 3),
        ("SELECT count(*) FROM tool_calls c JOIN requests r ON r.id = c.request_id", 4),
        ("WITH c AS (SELECT * FROM tool_calls) SELECT count(*) FROM c WHERE turn_id IN (SELECT id FROM turns)", 3),
    ],
)
def test_sql_loads_all_that_a_query_needs(ccprof, query, count):
    ccprof.save(busy_session())
    assert rows(ccprof, query) == [(count,)]


def test_sql_honours_filters_and_formats(ccprof):
    ccprof.save(busy_session(cwd="/work/shop"), busy_session(cwd="/work/blog", rng=Random(7)))
    assert rows(ccprof, "SELECT project FROM sessions", "--project", "blog") == [("/work/blog",)]
    for name in TABLES:
        assert rows(ccprof, f"SELECT id FROM {name}", "--model", "none") == []
        assert rows(ccprof, f"SELECT id FROM {name}", "--until", "2021-01-01") == []
    assert ccprof.run("sql", "SELECT '=1' a, x'ff' a, count(\"id\") FROM turns", "--csv").out.splitlines() == [
        "a,a_2,count('id')",
        "'=1,ff,2",
    ]
    assert "| /work/blog |" in ccprof.run("sql", "SELECT project FROM sessions", "--markdown").out
    assert "1 more row" in ccprof.run("sql", "SELECT project FROM sessions", "--limit", 1).out
    assert "cost_usd" in ccprof.run("sql").out


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM turns",
        "CREATE TEMP TABLE copy AS SELECT * FROM turns",
        "ATTACH 'made.db' AS other",
        "VACUUM INTO 'made.db'",
        "VACUUM INTO (SELECT 'made.db')",
        "PRAGMA query_only = OFF",
        "SELECT load_extension('made.db')",
        "SELECT 1; ATTACH 'made.db' AS other",
        "SELECT nothing FROM turns",
        "",
    ],
)
def test_sql_takes_one_valid_select_and_nothing_else(ccprof, query):
    ccprof.save(busy_session())
    ccprof.run("sql", query, status=2)
    assert not os.path.exists("made.db")
