import html
import json
import queue
import re
import signal
import socket
import subprocess
import sys
import webbrowser
from datetime import timedelta
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import pytest
from web_support import get, serve  # noqa: F401

from ccprof import units
from ccprof.transcript.writer import SessionWriter
from ccprof.web.server import browser_at

PAGES = ("", "compare", "turns", "turns?by=tools", "compactions?window=200000", "waste", "growth", "sessions")
PANELS = ("panel/time", "panel/cost", "panel/findings")


def talk(words="Private words.", **settings):
    session = SessionWriter(**settings)
    session.prompt(words)
    session.read("cart.py")
    session.reply()
    return session


@pytest.fixture
def session(ccprof):
    session = talk()
    ccprof.save(session)
    return session


@pytest.fixture
def root(serve):  # noqa: F811
    return serve()


def profile(root, session, **more):
    query = "".join(f"&{name}={value}" for name, value in more.items())
    return json.loads(get(f"{root}api/profile?id={session.session_id}{query}").text)


def test_every_address_needs_the_token_and_this_machines_name(root, session):
    origin, token, _ = root.rsplit("/", 2)
    for page in ("sessions", f"api/conversation?id={session.session_id}&from=1&to=1", "static/page.js"):
        assert get(root + page).status == 200
        assert get(root + page, Host=f"localhost:{urlsplit(root).port}").status == 200
        for wrong in ("", f"/{token[:-1]}", f"/{token}0", "/%C3%A9"):
            assert get(f"{origin}{wrong}/{page}").status == 403
        for host in (f"example.test:{urlsplit(root).port}", "127.0.0.1", "127.0.0.1:1", ""):
            refused = get(root + page, Host=host)
            assert refused.status == 403 and "Private" not in refused.text


def test_no_page_holds_the_token_and_all_carry_the_policy(root, session):
    for page in (*PAGES, *PANELS, f"session?id={session.session_id}", "nothing"):
        response = get(root + page)
        assert response.status == (404 if page == "nothing" else 200)
        assert root.split("/")[3] not in response.text
        policy = response.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy
        assert response.headers["Referrer-Policy"] == "no-referrer"


def test_a_request_never_names_a_file(ccprof, root, session, tmp_path):
    outside = talk("Outside words.").save(tmp_path / "elsewhere")
    inside = ccprof.save(session)
    claimant = talk(session_id="claimant")
    for line in claimant.lines:
        line["sessionId"] = str(outside)
    ccprof.save(claimant)
    for path in (outside, inside):
        for page in ("session", "api/profile", "api/conversation"):
            assert get(f"{root}{page}?id={quote(str(path))}&from=1&to=1").status == 404
    for page in ("static/../app.py", "static/..%2Fapp.py", f"static/{quote(str(outside), safe='')}", "session"):
        assert get(root + page).status == 404
    assert "Outside" not in get(f"{root}sessions?dirs={quote(str(outside))}&session={quote(str(outside))}").text


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("?since=soon", "Cannot read"),
        ("?project=/a%00", "no filter can"),
        ("compactions?window=7", "must be from"),
        ("sessions?rows=many", "whole number"),
        ("compare?by=colour", "takes search"),
    ],
)
def test_a_bad_address_is_explained(root, session, page, words):
    response = get(root + page)
    assert response.status == 400 and words in response.text


def test_pages_with_nothing_to_show_say_so(ccprof, root):
    unanswered = SessionWriter()
    unanswered.prompt()
    ccprof.save(unanswered)
    for page in (*PAGES, *PANELS, "compare?by=model", "compare?by=cutoff"):
        assert get(root + page).status == 200
        filtered = get(f"{root}{page}{'&' if '?' in page else '?'}since=2030-01-01")
        assert filtered.status == 200
        assert page.startswith(("panel", "compare?by=model")) or "Nothing passes these filters" in filtered.text
    assert profile(root, unanswered)["points"] == []
    assert "no files" in get(f"{root}api/moment?id={unanswered.session_id}").text


def test_the_profile_cuts_out_the_time_between_turns_and_agrees_with_the_commands(ccprof, root, session):
    session.prompt("Later.", after_s=7200)
    with session.subagent() as agent:
        agent.reply(seconds=5)
    session.reply(seconds=3)
    ccprof.save(session)
    found = profile(root, session)
    assert found["length"] == pytest.approx(ccprof.json("time")["totals"]["wall_s"], abs=0.01)
    assert found["turns"][1]["start"] == found["turns"][0]["end"]
    assert f"${ccprof.json('usage')['totals']['cost_usd']:.2f}" in found["summary"]
    assert [each["agent"] for each in found["agents"]] == [agent.agent_id]


def test_each_growth_bar_leads_to_the_sessions_that_make_it_up(ccprof, root, session):
    reader = talk()
    reader.read("schema.sql", tokens=8_000)
    reader.reply()
    ccprof.save(reader)
    links = [html.unescape(link) for link in re.findall('href="(growth.*?)"', get(root + "waste?model=claude").text)]
    rows = ccprof.json("waste")["growth"]
    assert len(links) == len(rows) > 1 and all("model=claude" in link for link in links)
    for link, row in zip(links, rows, strict=True):
        assert f": {units.tokens(row['tokens'])} tokens in " in get(root + link).text
    assert re.findall(r"id=([\w-]+)", get(root + links[0]).text) == [reader.session_id, session.session_id]


def test_a_growing_fork_takes_in_new_subagents_and_still_leaves_out_its_copies(ccprof, root, session):
    fork = session.fork()
    fork.now += timedelta(hours=1)
    fork.prompt("In the fork.")
    fork.reply()
    ccprof.save(fork)
    before = profile(root, fork)
    assert get(f"{root}api/profile?id={fork.session_id}&revision={before['revision']}").status == 204
    with fork.subagent() as agent:
        agent.reply()
    ccprof.save(fork)
    after = profile(root, fork, revision=before["revision"])
    assert [turn["inherited"] for turn in after["turns"]] == [True, False]
    assert (len(before["agents"]), len(after["agents"])) == (0, 1)


def test_text_that_utf8_cannot_hold_is_still_shown(ccprof, root):
    session = talk("Half HALF pair.", cwd="/home/HALF")
    session.read("HALF.py")
    path = ccprof.save(session)
    path.write_bytes(path.read_bytes().replace(b"HALF", b"\\ud83d"))
    parts = [f"{part}?id={session.session_id}&from=1&to=1" for part in ("session", "api/profile", "api/moment")]
    assert {get(root + page).status for page in (*PAGES, *PANELS, *parts)} == {200}
    assert "pair." in get(f"{root}api/conversation?id={session.session_id}&from=1&to=1").text


def test_a_deleted_transcript_keeps_its_numbers(ccprof, root, session):
    ccprof.run("sessions")
    ccprof.save(session).unlink()
    assert len(profile(root, session)["points"]) == 2
    assert "The text is gone" in get(f"{root}api/conversation?id={session.session_id}&from=1&to=1").text


def test_the_browser_is_not_given_the_token_as_an_argument(monkeypatch):
    opened = queue.Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    with browser_at("http://127.0.0.1:1/the-token/"):
        argument = opened.get(timeout=10)
        file = Path(url2pathname(urlsplit(argument).path))
        assert "the-token" not in argument and "the-token" in file.read_text()
        assert sys.platform == "win32" or file.parent.stat().st_mode & 0o077 == 0
    assert not file.exists()


def test_a_port_in_use_is_explained(ccprof, session):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in ccprof.run("web", "--no-browser", "--port", taken.getsockname()[1], status=1).err


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process there.")
def test_the_command_prints_a_working_address_and_stops_at_ctrl_c(session):
    command = [sys.executable, "-m", "ccprof", "web", f"{session.session_id[:8]}:1", "--no-browser", "--model", "opus"]

    def hear_ctrl_c():  # a test run that was started in the background ignores it
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            assert url.endswith(f"/session?model=opus&id={session.session_id}&turn=1")
            assert get(url).status == 200
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()
