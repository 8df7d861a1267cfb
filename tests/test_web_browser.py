# ruff: noqa: F811
import queue
import re

import pytest
from planted_history import CUTOFF, planted_sessions
from playwright.sync_api import expect
from web_support import browser, page, serve  # noqa: F401

from ccprof.transcript.writer import SessionWriter
from ccprof.web.server import browser_at

HTML = "\"'><img src=x onerror=alert(1) class=planted><script>{{7*7}}"
CHOSEN = ".turn[aria-current]"
expect.set_options(timeout=15_000)


def long_talk(turns=30):
    """It reads a file a turn, and compacts in the tenth."""
    session = SessionWriter()
    for number in range(1, turns + 1):
        session.prompt(f"Question {number}.", after_s=60)
        if number == 10:
            session.compact("auto")
        session.read(f"src/file_{number}.py", tokens=3000)
        session.reply(f"Answer {number}.", seconds=4)
    return session


def grow(ccprof, session, path):
    """Append what the session has gained, as the client would."""
    with path.open("ab") as file:
        file.write(session.save(ccprof.config.parent / "draft").read_bytes()[path.stat().st_size :])


def view(page):
    return [float(end) for end in page.locator("#waterfall").get_attribute("data-view").split()]


def expect_turn(page, number):
    expect(page.locator(CHOSEN)).to_have_attribute("data-number", str(number))
    expect(page.locator(f"{CHOSEN}.loaded")).to_be_in_viewport()
    expect(page.locator("#files .lead")).to_contain_text(re.compile(rf":{number}\b"))
    expect(page.locator("#context .lead")).to_contain_text(re.compile(rf":{number}\b"))


@pytest.fixture
def history(ccprof):
    sessions = planted_sessions("shop")
    ccprof.save(*sessions)
    return sessions


def test_from_a_day_on_the_overview_down_to_its_slowest_turn(page, serve, history):
    page.goto(serve())
    expect(page.locator(".answer p")).to_contain_text("Slower since 9 Apr 2026")
    expect(page.locator(".change")).to_contain_text("slower")
    expect(page.locator(".version").first).to_contain_text("2.1.8")
    expect(page.locator(".findings")).to_contain_text("shop1.py")
    day = page.locator(".trend a[href*='since=2026-04-11']")
    day.hover()
    expect(page.locator("#tip")).to_contain_text("11 Apr 2026")
    day.click()
    expect(page.locator("tbody tr")).to_have_count(4)
    page.locator("tbody td.dim").first.click()
    expect(page).to_have_url(re.compile(f"id={history[10].session_id}&turn=4"))
    expect_turn(page, 4)


def test_compare_takes_two_sides_and_leads_to_a_turn(page, serve, history):
    page.goto(serve())
    page.locator(".change text").click()
    expect(page.locator("path.before, path.after")).to_have_count(2)
    expect(page.locator("#suspects")).to_contain_text("Added: shop1")
    page.goto(page.url.partition("?")[0])
    page.get_by_role("link", name="Projects").click()
    expect(page.locator(".answer p")).to_contain_text("Slower in shop1 than in shop0")
    page.get_by_label("Measure").select_option("context")
    expect(page.locator(".answer h1")).to_contain_text("Context at start")
    page.locator("#sessions a").first.click()
    expect_turn(page, 1)


def test_compactions_replay_a_window_and_waste_leads_to_a_turn(page, serve, history):
    page.goto(serve() + "compactions")
    expect(page.locator(".answer p")).to_contain_text("2 compactions")
    page.get_by_role("link", name="400k").click()
    expect(page.locator("#what-if")).to_contain_text("a window of 400k")
    page.locator("#drops a").first.click()
    expect(page.locator(f"{CHOSEN} .compaction-event")).to_be_visible()
    page.keyboard.press("5")
    page.locator(".bars").get_by_role("link", name="Compaction").click()
    expect(page.locator(".findings tbody tr")).to_have_count(2)
    page.locator(".findings a").first.click()
    expect_turn(page, 4)


def test_sessions_sort_and_filter_by_the_address_and_the_keyboard(page, serve, history):
    page.goto(serve() + "sessions")
    page.get_by_label("Project").select_option("/home/shop0/shop0")
    expect(page.locator("tbody tr")).to_have_count(8)
    page.get_by_role("link", name="Peak").click()
    expect(page).to_have_url(re.compile(r"\?project=%2Fhome%2Fshop0%2Fshop0&sort=context$"))
    expect(page.locator("tbody a").first).to_have_attribute("href", re.compile(history[7].session_id))
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type(history[2].session_id[:8] + "\n")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.wait_for_load_state()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_have_attribute("data-session", history[2].session_id)


def test_the_parts_of_a_session_share_one_selection(ccprof, page, serve):
    session = long_talk()
    ccprof.save(session)
    page.goto(f"{serve()}session?id={session.session_id}&turn=9")
    expect_turn(page, 9)
    expect(page.locator(".file.read")).to_have_count(9)
    page.keyboard.press("j")
    expect_turn(page, 10)
    expect(page.locator(".file.stale", has_text="file_3.py")).to_be_visible()
    expect(page).to_have_url(re.compile("turn=10$"))

    page.locator("#curve").click(position={"x": 95, "y": 60})
    expect_turn(page, 1)
    page.keyboard.press("0")
    expect(page.locator("#waterfall")).to_have_attribute("data-view", re.compile(r"^0\.0 \d{3}"))
    whole = view(page)
    page.locator("#waterfall").click(position={"x": 1380, "y": 30})
    expect_turn(page, 30)
    page.mouse.wheel(0, -400)
    expect(page.locator("#waterfall")).not_to_have_attribute("data-view", re.compile(r"^0\.0 "))
    assert view(page)[1] - view(page)[0] < whole[1] / 2
    page.locator(".file", has_text="file_12.py").click()
    expect_turn(page, 12)


def test_a_call_in_the_waterfall_is_found_in_a_long_turn(ccprof, page, serve):
    session = SessionWriter()
    session.prompt()
    for number in range(81):
        session.bash("pytest --slow" if number == 40 else "ls", run_s=300 if number == 40 else 0.1)
    ccprof.save(session)
    page.goto(f"{serve()}session?id={session.session_id}&turn=1")
    expect_turn(page, 1)
    page.locator("#waterfall").click(position={"x": 740, "y": 80})
    expect(page.locator("#tip")).to_contain_text("Bash pytest")
    expect(page.locator(".picked", has_text="pytest --slow")).to_be_in_viewport()


def test_a_live_update_keeps_scroll_and_selection(ccprof, page, serve):
    session = long_talk()
    path = ccprof.save(session)
    page.goto(f"{serve()}session?id={session.session_id}&turn=15")
    expect_turn(page, 15)
    page.locator("#conversation").evaluate("pane => pane.scrollBy(0, 40)")
    page.locator("#files").evaluate("pane => pane.scrollTo(0, 30)")
    answer = page.get_by_text("Answer 15.")
    answer.select_text()
    place, zoom = answer.bounding_box(), view(page)

    session.prompt("A new question.")
    session.reply("A new answer.")
    with page.expect_response(re.compile("api/conversation")):
        grow(ccprof, session, path)
    expect(page.locator("#position")).to_have_text("Turn 15 of 31")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert answer.bounding_box() == pytest.approx(place, abs=1) and view(page) == zoom
    assert page.evaluate("getSelection().toString()") == "Answer 15."
    assert page.locator("#files").evaluate("pane => pane.scrollTop") == 30

    page.keyboard.press("l")
    expect_turn(page, 31)
    session.prompt("And another.")
    session.edit("src/new.py")
    grow(ccprof, session, path)
    expect_turn(page, 32)
    expect(page.locator(".file.edited")).to_contain_text("new.py")


def test_a_transcript_full_of_html_stays_text(ccprof, page, serve, scratch_home):
    sessions = planted_sessions(HTML)
    ccprof.save(*sessions)
    root = serve()
    ccprof.run("report", "--include-names")
    pages = ("", "compare", "compare?by=model", "compare?by=project", "turns", "compactions", "waste", "sessions")
    for url in [*(root + name for name in pages), (scratch_home / "ccprof-report.html").as_uri()]:
        page.goto(url)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        expect(page.locator("main")).to_contain_text("<img src=x")
        expect(page.locator(".planted, body script")).to_have_count(0)
    page.goto(f"{root}session?id={sessions[-1].session_id}")
    for part in ("h1", "#conversation", "#files"):
        expect(page.locator(part)).to_contain_text("<img src=x")
    expect(page.locator(".planted, body script")).to_have_count(0)
    page.get_by_role("link", name="open", exact=True).click()
    expect(page.locator("#conversation")).to_contain_text("Report \"'><img src=x")
    expect(page.locator(".planted, body script")).to_have_count(0)


def test_a_wrong_token_or_host_shows_nothing(browser, serve, history):
    root, page = serve(), browser.new_page()
    assert page.goto(f"{root[:-2]}x/sessions").status == 403
    expect(page.locator("body")).to_contain_text("lacks the token")
    # Chromium itself resolves every name under .localhost to loopback, as a rebinding attack would its own.
    assert page.goto(root.replace("127.0.0.1", "other.localhost") + "sessions").status == 403
    assert "shop" not in page.content()
    page.close()


def test_the_launcher_leads_to_the_overview_and_the_theme_is_kept(page, serve, history, monkeypatch):
    opened = queue.Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    with browser_at(serve()):
        page.goto(opened.get(timeout=10), wait_until="commit")
        expect(page.locator(".findings")).to_be_visible()
    page.keyboard.press("t")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 23)")


def test_the_one_file_report_is_styled_offline(ccprof, page, history, scratch_home):
    ccprof.run("report", "--cutoff", CUTOFF)
    page.context.set_offline(True)
    page.goto((scratch_home / "ccprof-report.html").as_uri())
    expect(page.locator("path.after")).to_have_css("stroke", "rgb(217, 86, 28)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("path.after")).to_have_css("stroke", "rgb(245, 131, 69)")
