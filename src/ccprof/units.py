"""Numbers as people read them. An unknown value is a dash, never a zero."""

from datetime import datetime

UNKNOWN = "-"


def seconds(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    if value < 0.995:
        return f"{value:.2f} s" if value else "0 s"
    if value < 99.95:
        return f"{value:.1f} s"
    if value < 5997:
        return f"{value / 60:.1f} min"
    return f"{value / 3600:.1f} h" if value < 360_000 else f"{value / 3600:,.0f} h"


def tokens(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        scaled = value / unit
        if abs(scaled) >= 0.9995:
            return f"{scaled:.1f}{suffix}" if abs(scaled) < 99.95 else f"{scaled:,.0f}{suffix}"
    return f"{value:.0f}"


def size(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    for unit, suffix in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if value >= unit * 0.9995:
            return f"{value / unit:.1f} {suffix}"
    return f"{value:.0f} B"


def dollars(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    if 0 < value < 0.005:
        return "<$0.01"
    sign = "-" if value <= -0.005 else ""
    return f"{sign}${abs(value):,.2f}" if abs(value) < 1000 else f"{sign}${abs(value):,.0f}"


def percent(share: float | None) -> str:
    if share is None:
        return UNKNOWN
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def number(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.0f}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 turn" or "1,200 turns"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def day(moment: datetime | None) -> str:
    return UNKNOWN if moment is None else f"{moment.day} {moment:%b %Y}"


def minute(moment: datetime | None) -> str:
    return UNKNOWN if moment is None else f"{moment:%Y-%m-%d %H:%M}"


def short_id(session: str) -> str:
    """Enough of a session's id to paste into any command."""
    return session[:8]


def turn_name(session: str, turn: int | None) -> str:
    return f"{short_id(session)}:{turn}" if turn else short_id(session)


def model_name(model: str | None) -> str:
    """A model's id without the maker's name and the release date."""
    name, _, ending = (model or UNKNOWN).removeprefix("claude-").rpartition("-")
    return name if len(ending) == 8 and ending.isdigit() else f"{name}-{ending}".lstrip("-") or UNKNOWN


def base_name(path: str) -> str:
    """The last part of a path, in either style."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2] or path
