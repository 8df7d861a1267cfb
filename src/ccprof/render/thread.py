"""Wording that the reports on one thread share."""

from ccprof import units
from ccprof.reports.viewpoint import ThreadReport


def who(report: ThreadReport) -> str:
    return f"subagent {units.short_id(report.agent)}" if report.agent else "Claude"


def where(report: ThreadReport, turn: int | None) -> str:
    """The turn as other commands take it. A subagent's turns are its own, so they are not named with the session."""
    if not report.session:
        return "in any matching session"
    if turn is None or report.agent:
        return f"in session {units.short_id(report.session)}"
    return f"at turn {units.turn_name(report.session, turn)}"


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def arguments(report: ThreadReport, turn: int | None = None) -> str:
    """What another command needs to look at the same thread."""
    agent = f" --agent {units.short_id(report.agent)}" if report.agent else ""
    return units.turn_name(report.session, turn) + agent


def relative(path: str, folder: str) -> str:
    """A path without the project's folder, in the style that it was written in."""
    folder = folder.rstrip("/\\")
    start, rest = path[: len(folder)], path[len(folder) :]
    same = start == folder if path.startswith("/") else start.casefold() == folder.replace("/", "\\").casefold()
    return rest[1:] if folder and same and rest[:1] in ("/", "\\") else path
