"""What the session page asks for: the profile, the moment at a turn, and the words of some turns."""

import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ccprof import units
from ccprof.render import context as context_text
from ccprof.render import files as files_text
from ccprof.render.curve import room_text
from ccprof.render.time import shares_text
from ccprof.render.waterfall import PART_NAMES
from ccprof.reports.context import context_in
from ccprof.reports.files import files_in
from ccprof.reports.history import History, Query
from ccprof.reports.live_session import LiveSession
from ccprof.reports.session_profile import SessionProfile, session_profile
from ccprof.reports.show import Message, show_in
from ccprof.web import words
from ccprof.web.address import Address
from ccprof.web.file_tree import file_tree
from ccprof.web.templating import render

_MOST_OPEN = 6
_MOST_ITEMS = 12


class OpenSessions:
    """The sessions that pages have open. Requests come on several threads, and take turns here."""

    def __init__(self, query: Query) -> None:
        self._query = Address("", {}).query(query)
        self._open: dict[str, LiveSession] = {}
        self._lock = threading.Lock()

    @contextmanager
    def use(self, session_id: str, afresh: bool = False) -> Iterator[tuple[History, LiveSession]]:
        with self._lock, History(self._query) as history:
            live = self._open.pop(session_id, None)
            if live is None or afresh:
                live = LiveSession(history, session_id)
            self._open[live.session.id] = live
            if len(self._open) > _MOST_OPEN:
                del self._open[next(iter(self._open))]
            yield history, live


def profile(history: History, live: LiveSession, address: Address) -> dict[str, Any] | None:
    """None if the page has this revision already."""
    live.poll()
    revision = str(zlib.crc32(live.stamp.encode()))
    if revision == address.get("revision"):
        return None
    report = session_profile(history, live.session, address.get("agent") or None)
    curve = report.curve
    points = sorted(zip(report.positions, curve.points, strict=True), key=lambda pair: pair[0])
    copied = {turn.number for turn in report.turns if turn.inherited}
    drops = zip(report.drop_positions, curve.drops, strict=True)
    return {
        "revision": revision,
        "summary": render("session_summary", history.query, report=report, headline=_headline(report)),
        "room": room_text(curve),
        "lastAt": live.session.main.transcript.last_at,
        "length": report.length,
        "turns": report.turns,
        "spans": report.spans,
        "runs": report.runs,
        "agents": report.agents,
        "points": [(at, point.context_tokens, point.turn) for at, point in points if point.turn not in copied],
        "drops": [(at, drop) for at, drop in drops if drop.turn not in copied],
        "trigger": curve.trigger_tokens,
        "triggerPredicted": curve.trigger_predicted,
        "floor": curve.floor_tokens,
        "names": {**PART_NAMES, **words.CAUSES},
    }


def _headline(report: SessionProfile) -> str:
    if not report.buckets:
        return "Nothing here took any time that a record shows."
    text = shares_text(report.wall_s, report.buckets[:1])
    if report.curve.points:
        text += f" The context ends at {units.tokens(report.curve.points[-1].context_tokens)} tokens"
        left = report.curve.left_tokens
        text += f", about {units.tokens(left)} short of compaction." if left else "."
    return text


def moment(history: History, live: LiveSession, address: Address) -> dict[str, str]:
    turn, agent = address.number("turn"), address.get("agent") or None
    files = files_in(history, live.session, at=turn, agent=agent)
    context = context_in(history, live.session, at=turn, agent=agent, limit=_MOST_ITEMS, with_curve=False)
    tree = file_tree(files.files, files.folder)
    return {
        "files": render("session_files", history.query, report=files, headline=files_text.headline(files), tree=tree),
        "context": render("session_context", report=context, headline=context_text.headline(context)),
    }


def conversation(history: History, live: LiveSession, address: Address) -> dict[int, str]:
    """The messages of a range of turns, by turn. What comes before the first turn is shown with it."""
    agent = address.get("agent") or None
    _, thread = live.session.thread(agent)
    first = thread.turns[0].number if thread.turns else 0
    start, end = address.number("from") or 0, address.number("to") or 0
    turns = f"{0 if start <= first else start}-{end}" if thread.turns else None
    report = show_in(history, live.session, turns=turns, abandoned=True, summaries=True, agent=agent)
    by_turn: dict[int, list[Message]] = {}
    for message in report.messages:
        by_turn.setdefault(message.turn or first, []).append(message)
    links = {
        each.agent: address.to("session", id=report.session, agent=each.agent)
        for _, each in live.session.threads()
        if each.kind == "subagent"
    }
    return {
        turn: render("session_messages", messages=messages, links=links, folder=report.folder)
        for turn, messages in by_turn.items()
    }
