"""The keys of `--by`."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from functools import cache
from typing import Any, Protocol, TypeVar

from ccprof.errors import UsageError
from ccprof.reports.base import limited
from ccprof.reports.calendar import Calendar
from ccprof.store.sources import Source

Row = TypeVar("Row")
KeyFunction = Callable[[Source, Any], str]

BY_TIME = ("day", "week", "month")
COMMON_GROUPINGS = (*BY_TIME, "session", "project", "model", "version", "branch")
NONE = "(none)"
_FIELDS = {"branch": "git_branch"}


class Keyed(Protocol):
    key: str


KeyedRow = TypeVar("KeyedRow", bound=Keyed)


def check_choice(option: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"{option} takes {', '.join(choices)}; not {value!r}.")


def key_function(by: str, calendar: Calendar) -> KeyFunction:
    """A row's key. Rows have `at`, and a field for each other grouping that their report offers."""
    if by in BY_TIME:
        return lambda source, row: _label(by, calendar.day(row.at))
    if by == "session":
        return lambda source, row: source.session
    if by == "project":
        return lambda source, row: source.project or NONE
    field = _FIELDS.get(by, by)
    return lambda source, row: getattr(row, field) or NONE


def grouped(rows: Iterable[tuple[Source, Row]], key_of: KeyFunction) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for source, row in rows:
        groups.setdefault(key_of(source, row), []).append(row)
    return groups


def arranged(rows: list[KeyedRow], by: str, limit: int, size: Callable[[KeyedRow], Any]) -> list[KeyedRow]:
    """By time or version, the newest rows, oldest first. By anything else, the largest, largest first."""
    rows = sorted(rows, key=lambda row: natural_order(row.key))
    if by in BY_TIME or by == "version":
        return limited(rows, limit, keep_last=True)
    return limited(sorted(rows, key=size, reverse=True), limit)


def natural_order(key: str) -> tuple[str, ...]:
    """Sorts dates, and 2.1.9 before 2.1.10."""
    return tuple(part.zfill(10) for part in key.split("."))


@cache
def _label(by: str, day: date) -> str:
    if by == "week":
        return (day - timedelta(day.weekday())).isoformat()  # its Monday
    return day.isoformat()[: 7 if by == "month" else 10]
