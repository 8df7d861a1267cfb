"""One thread of a session at one moment: what `files` and `context` look at."""

import math
import re
from datetime import timedelta
from typing import TypedDict

from msgspec import Struct

from ccprof import units
from ccprof.analysis.window import Window, end_of_turn, just_before
from ccprof.errors import UsageError
from ccprof.model import Thread, Turn
from ccprof.reports.base import Report
from ccprof.reports.calendar import Calendar
from ccprof.reports.session import OpenSession, Part

_TURN = re.compile(r"\d{1,7}")  # eight digits are a date
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d)?")


class ThreadReport(Report, kw_only=True):
    """A report on one thread of one session."""

    session: str
    agent: str | None
    folder: str  # where the session started
    transcript_deleted: bool


class ThreadFields(TypedDict):
    session: str
    agent: str | None
    folder: str
    transcript_deleted: bool
    warnings: list[str]


class Viewpoint(Struct):
    session: OpenSession
    part: Part
    window: Window

    @property
    def thread(self) -> Thread:
        return self.window.thread

    @property
    def turn(self) -> int | None:
        return self.thread.branches[self.window.leaf].turn or None

    @property
    def is_past(self) -> bool:
        return self.window.until_seq != math.inf

    @property
    def folder(self) -> str:
        return self.session.main.transcript.cwd or self.part.transcript.cwd

    def report_fields(self) -> ThreadFields:
        """What every `ThreadReport` opens with."""
        return ThreadFields(
            session=self.session.id,
            agent=self.thread.agent or None,
            folder=self.folder,
            transcript_deleted=self.part.was_deleted,
            warnings=self.session.warnings(),
        )

    def notes(self) -> list[str]:
        found = []
        if not self.part.path:
            found.append("No session matches the filters. `ccprof sessions` lists them.")
        if self.part.was_deleted:
            found.append("The transcript has been deleted. This is what ccprof kept: names and numbers, but no text.")
        if self.turn and self.is_past and self.window.leaf not in Window(self.thread).branches:
            found.append(f"Turn {self.turn} was later undone by a rewind.")
        return found


def viewpoint(
    session: OpenSession, calendar: Calendar, at: int | str | None = None, agent: str | None = None
) -> Viewpoint:
    """`at` is a turn, meaning its end, or a time. Without it: the turn in `SESSION:TURN`, else now."""
    part, thread = session.thread(agent)
    if at is None:
        at = session.turn
    if at is None:
        window = Window(thread)
    elif isinstance(at, int) or _TURN.fullmatch(at):
        window = end_of_turn(thread, turn_numbered(thread, int(at)))
    else:
        window = just_before(thread, calendar.span(_with_day(at, part, calendar))[1])
    return Viewpoint(session, part, window)


def turn_numbered(thread: Thread, number: int) -> Turn:
    turn = next((turn for turn in thread.turns if turn.number == number), None)
    if turn is None:
        known = (
            f"the turns are {thread.turns[0].number} to {thread.turns[-1].number}" if thread.turns else "it has none"
        )
        raise UsageError(f"There is no turn {units.number(number)} in this conversation; {known}.")
    return turn


def _with_day(text: str, part: Part, calendar: Calendar) -> str:
    """A bare time of day is on the session's last day, or on the day before if the session ended earlier."""
    first, last = part.transcript.first_at, part.transcript.last_at
    if not _TIME_OF_DAY.fullmatch(text) or first is None or last is None:
        return text
    clock = text if text[2] == ":" else f"0{text}"
    end = calendar.moment(last)
    on_last_day, day_before = f"{end.date()} {clock}", f"{end.date() - timedelta(1)} {clock}"
    if calendar.span(on_last_day)[0] > last and calendar.span(day_before)[1] > first:
        return day_before
    return on_last_day
