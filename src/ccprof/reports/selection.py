"""What a user means by a session or a project."""

import os
import re
from collections.abc import Iterable

from ccprof.errors import UsageError

_TURN = re.compile(r"(.{2,}):(\d{1,9})")


def split_turn(reference: str) -> tuple[str, int | None]:
    """`SESSION:TURN` as its two parts."""
    found = _TURN.fullmatch(reference)
    return (found[1], int(found[2])) if found and not os.path.exists(reference) else (reference, None)


def match_session(prefix: str, sessions: Iterable[str]) -> str | None:
    matches = sorted({session for session in sessions if session.startswith(prefix)})
    if len(matches) > 1 and prefix not in matches:
        listed = ", ".join(matches[:3]) + (", ..." if len(matches) > 3 else "")
        raise UsageError(f"{len(matches)} sessions begin with {prefix!r} ({listed}). Give more of the id.")
    return matches[0] if matches else None


def match_projects(wanted: str, projects: Iterable[str]) -> set[str]:
    """The project of that key or that holds that folder, else those below it, else those with it in their name."""
    known = set(projects)
    if wanted in known:
        return {wanted}
    if not (os.path.isabs(wanted) or wanted in (".", "..") or wanted.startswith(("./", "../", "~", ".\\"))):
        return {project for project in known if wanted.casefold() in project.casefold()}
    folder = os.path.expanduser(wanted)
    spellings = {os.path.abspath(folder), os.path.realpath(folder)}
    if exact := known & spellings:
        return exact
    if below := {project for project in known if any(_holds(spelling, project) for spelling in spellings)}:
        return below
    above = [project for project in known if any(_holds(project, spelling) for spelling in spellings)]
    # A session once started in the home folder does not make everything in it one project.
    above = [project for project in above if not _holds(project, os.path.expanduser("~"))]
    return {max(above, key=len)} if above else set()


def _holds(folder: str, path: str) -> bool:
    return bool(folder) and os.path.join(path, "").startswith(os.path.join(folder, ""))
