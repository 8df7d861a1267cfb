"""When each client version and model was first used."""

from datetime import datetime

from msgspec import Struct

from ccprof.reports.history import History
from ccprof.reports.latency import TURNS


class FirstSeen(Struct):
    name: str
    at: datetime
    turns: int


def first_seen(history: History, field: str) -> list[FirstSeen]:
    """Each `version` or `model` of the turns that pass the filters, in the order in which they appeared."""
    times: dict[str, list[float]] = {}
    for _, turn in history.rows(TURNS):
        if name := getattr(turn, field):
            times.setdefault(name, []).append(turn.at)
    found = [FirstSeen(name, history.calendar.moment(min(own)), len(own)) for name, own in times.items()]
    return sorted(found, key=lambda seen: seen.at)
