"""One time zone for filters, grouping and display."""

import re
import time
from datetime import UTC, date, datetime, timedelta, tzinfo

from ccprof.errors import UsageError
from ccprof.model import SLOT_S

_AGO = re.compile(r"(\d{1,5})([mhdw])")
_UNIT_S = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DAYS_BACK = {"today": 0, "yesterday": 1}
_MONTH = re.compile(r"\d{4}-\d\d")
_WEEK = re.compile(r"\d{4}-?W\d\d")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{8}|\d{4}-?W\d\d-?\d")
_CLOCK = re.compile(r"[ T]\d\d(?P<minute>:?\d\d)?(?P<second>:?\d\d)?(?P<fraction>[.,]\d)?")
_ONE_DIGIT_HOUR = re.compile(r"(?<=[ T])(?=\d:)")
_LENGTH_S = {None: 3600, "minute": 60, "second": 1, "fraction": 0.0005}  # by the last part that is given


class Calendar:
    def __init__(self, zone_name: str | None = None) -> None:
        self._zone = _zone(zone_name) if zone_name and zone_name != "local" else None  # None is the machine's own
        self.name = str(self._zone or time.strftime("%Z"))
        self._days: dict[float, date] = {}

    def moment(self, at: float) -> datetime:
        moment = datetime.fromtimestamp(round(at, 3), self._zone)
        return moment if self._zone else moment.astimezone()

    def day(self, at: float) -> date:
        slot = at // SLOT_S
        if slot not in self._days:
            self._days[slot] = datetime.fromtimestamp(at, self._zone).date()
        return self._days[slot]

    def start_of(self, day: date) -> float:
        return datetime(day.year, day.month, day.day, tzinfo=self._zone).timestamp()

    def span(self, text: str) -> tuple[float, float]:
        """The start and the exclusive end of what a user means by a date or time."""
        text = text.strip()
        try:
            if ago := _AGO.fullmatch(text.lower()):
                at = max(time.time() - int(ago[1]) * _UNIT_S[ago[2]], 0)
                return at, at
            if text.lower() in _DAYS_BACK:
                return self._whole(self.day(time.time()) - timedelta(_DAYS_BACK[text.lower()]))
            if _DATE.fullmatch(text):
                return self._whole(date.fromisoformat(text))
            if _WEEK.fullmatch(text):
                return self._whole(date.fromisoformat(text), days=7)
            if _MONTH.fullmatch(text):
                first = date.fromisoformat(f"{text}-01")
                return self.start_of(first), self.start_of((first + timedelta(31)).replace(day=1))
            return self._clock_time(_ONE_DIGIT_HOUR.sub("0", text.upper()))
        except (ValueError, OverflowError, OSError):
            raise UsageError(
                f"Cannot read {text!r} as a time. Use 2026-04-08, 20260408, '2026-04-08 09:28', ISO 8601,"
                " 7d, 12h, today or yesterday."
            ) from None

    def _whole(self, day: date, days: int = 1) -> tuple[float, float]:
        return self.start_of(day), self.start_of(day + timedelta(days))

    def _clock_time(self, text: str) -> tuple[float, float]:
        clock = _CLOCK.search(text)
        if clock is None:  # Python takes any character for the "T", and would read an offset as the time
            raise ValueError(text)
        moment = datetime.fromisoformat(text)
        at = (moment if moment.tzinfo else moment.replace(tzinfo=self._zone)).timestamp()
        self.moment(at)  # refuses a year that cannot be shown
        return at, at + _LENGTH_S[clock.lastgroup]


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    if name.upper() == "UTC":
        return UTC
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UsageError(f"Unknown time zone {name!r}. Use a name such as Asia/Seoul or UTC.") from None
