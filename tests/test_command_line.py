"""Filters, formats and the finding of a command."""

import csv
import io
import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from histories import FORMATS, HISTORY_REPORTS, SESSION_REPORTS, busy_session, short_session
from rich.cells import cell_len

from ccprof.transcript.writer import SessionWriter


def replies_at(*moments):
    session = SessionWriter()
    for moment in moments:
        session.now = datetime.fromisoformat(moment).replace(tzinfo=UTC) - timedelta(seconds=2)
        session.prompt()
        session.reply(seconds=2)
    return session


def requests(ccprof, *args):
    return ccprof.json("usage", "--timezone", "utc", *args)["totals"]["requests"]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("2026-04", 6),
        ("2026-W15", 5),
        ("2026-04-08", 4),
        ("20260408", 4),
        ("2026-04-08T09", 3),
        ("2026-04-08 09:28", 2),
        ("2026-04-08 9:28", 2),
        ("2026-04-08T18:28+09:00", 2),
        ("2026-04-08T09:28:30Z", 1),
        ("2026-04-08T09:28:30.5Z", 0),
    ],
)
def test_a_time_covers_all_of_its_last_unit_even_inside_a_slice(ccprof, text, count):
    day = [f"2026-04-08T{clock}" for clock in ("09:28:00", "09:28:30", "09:29:00", "23:59:59")]
    ccprof.save(replies_at("2026-03-31T23:59:59", *day, "2026-04-09T00:00", "2026-04-13T00:00", "2026-05-01T00:00"))
    assert requests(ccprof, "--since", text, "--until", text) == count


def test_times_before_now(ccprof, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: datetime(2026, 4, 8, 12, tzinfo=UTC).timestamp())
    ccprof.save(replies_at("2026-03-27T12:00", "2026-04-02T12:00", "2026-04-07T01:00", "2026-04-08T01:00"))
    counts = {text: requests(ccprof, "--since", text) for text in ("30m", "12h", "today", "yesterday", "7d", "2w")}
    assert list(counts.values()) == [0, 1, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "args",
    [
        ("--since", "soon"),
        ("--since", "2026-04-08+09:00"),
        ("--until", "2026-02-30"),
        ("--timezone", "Asia"),
        ("--since", "2026-04-09", "--until", "2026-04-08"),
        ("--json", "--csv"),
    ],
)
def test_wrong_usage(ccprof, args):
    assert args[1] in ccprof.run("usage", *args, status=2).err


def test_a_day_of_25_hours(ccprof):
    ccprof.save(replies_at("2026-11-01T03:59:59", "2026-11-01T04:00", "2026-11-02T04:59:59", "2026-11-02T05:00"))
    zone = ("--timezone", "America/New_York")
    days = {row["key"]: row["requests"] for row in ccprof.json("usage", *zone)["rows"]}
    assert days == {"2026-10-31": 1, "2026-11-01": 2, "2026-11-02": 1}
    assert requests(ccprof, *zone, "--since", "2026-11-01", "--until", "2026-11-01") == 2


def test_the_project_of_the_current_folder(ccprof, scratch_home, monkeypatch):
    shop = scratch_home.resolve() / "shop"
    (shop / "src").mkdir(parents=True)
    (shop / "other" / ".git").mkdir(parents=True)
    session = short_session(cwd=str(shop))
    ccprof.save(session, short_session(cwd=f"{shop}-two"), short_session(cwd=str(shop / "docs")))
    for folder, count in {".": 1, "src": 1, "other": 0}.items():
        monkeypatch.chdir(shop / folder)
        assert requests(ccprof, "--project", ".") == count
    assert requests(ccprof, "--project", "SHOP") == 3
    assert requests(ccprof, "--project", shop / "docs", "--session", session.session_id) == 0


@pytest.mark.parametrize("filters", [(), ("--project", "nothing")])
def test_every_report_in_every_format(ccprof, filters):
    ccprof.save(busy_session())
    for command in (*([name] for name in {*HISTORY_REPORTS, *SESSION_REPORTS}), ["sql", "SELECT * FROM turns"]):
        table, as_json, as_csv, markdown = (ccprof.run(*command, *filters, *format_).out for format_ in FORMATS)
        assert markdown.strip() and (table.strip() or command == ["files"]), command  # in a pipe, a line a file
        assert {"schema_version", "notes"} <= json.loads(as_json).keys(), command
        assert len({len(row) for row in csv.reader(io.StringIO(as_csv))}) == 1, command


def test_hostile_text_stays_text(ccprof):
    session = short_session()
    session.title("=1|<b>\x1b[2J\x9b\u202e[a](b) http://x.test", custom=True)
    session.reply("Fine.\n  # Heading")
    ccprof.save(session)
    table, as_json, as_csv, markdown = (ccprof.run("sessions", *format_).out for format_ in FORMATS)
    assert not set(table + as_csv + markdown) & set("\x1b\x9b\u202e")
    assert not set(as_json) & set("\x1b\x9b")
    assert next(csv.DictReader(io.StringIO(as_csv)))["title"].startswith("'=1")
    assert r"\|\<b\>" in markdown and r"\[a\](b) http\://" in markdown
    assert "  # Heading" not in ccprof.run("show", "--markdown").out.split("```")[0]


def test_korean_text_is_aligned_and_fits(ccprof):
    korean, english = short_session(cwd="/집/아주아주긴프로젝트이름"), short_session()
    korean.title("장바구니 반올림 오류를 고치고 시험을 추가하기")
    ccprof.save(korean, english)
    rows = [line for line in ccprof.run("sessions").out.splitlines() if "$" in line]
    assert len(rows) == 2 and len({cell_len(row.partition("$")[0]) for row in rows}) == 1
    assert max(map(cell_len, rows)) <= 80


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("latncy", "latency"), ("compact", "compactions"), ("Usage", "usage"), ("cost", "usage"), ("help", "--help")],
)
def test_a_mistyped_command(ccprof, typed, meant):
    assert f"Did you mean '{meant}'" in ccprof.run(typed, status=2).err


@pytest.mark.parametrize("options", [("--by", "model"), ("--by=model",), ("--project", "time"), ("--match", "time")])
def test_options_may_come_before_the_command(ccprof, options):
    ccprof.save(busy_session())
    assert ccprof.run("--json", *options, "tools").out == ccprof.run("tools", "--json", *options).out


def test_a_file_with_only_a_local_command_is_no_session(ccprof):
    idle = SessionWriter()
    idle.local_command("model")
    ccprof.save(idle, short_session())
    assert ccprof.json("sessions")["sessions"] == 1
    assert ccprof.run("sql", "SELECT count(*) FROM sessions", "--csv").out.split()[1] == "1"


@pytest.mark.parametrize(("model", "turns", "compactions"), [("sonnet", 2, 0), ("opus", 1, 1)])
def test_a_session_counts_only_the_chosen_model(ccprof, model, turns, compactions):
    session = short_session(model="claude-opus-4-6")
    session.compact()
    session.model = "claude-sonnet-4-6"
    for _ in range(2):
        session.prompt()
        session.reply()
    ccprof.save(session)
    [row] = ccprof.json("sessions", "--model", model)["rows"]
    assert (row["turns"], row["compactions"]) == (turns, compactions)
    assert len(ccprof.json("compactions", "--model", model)["drops"]) == compactions


@pytest.mark.parametrize("report", ["latency", "usage", "tools"])
def test_a_limit_keeps_the_newest_versions_and_the_largest_of_other_rows(ccprof, report):
    for version, project, count in (("2.1.10", "/small", 1), ("2.1.9", "/large", 3), ("2.1.8", "/middle", 2)):
        ccprof.save(*(busy_session(version=version, cwd=project) for _ in range(count)))
    for by, keys in (("version", ["2.1.9", "2.1.10"]), ("project", ["/large", "/middle"])):
        found = ccprof.json(report, "--by", by, "--limit", 2)
        assert ([row["key"] for row in found["rows"]], found["rows_left_out"]) == (keys, 1)
