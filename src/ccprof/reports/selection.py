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


def match_projects(wanted: str, projects: Iterable[str], look_above: bool = True) -> set[str]:
    """For a folder: its project, else those below it, else the one that it is in. For a word: those named so."""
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
    if not look_above:
        return set()
    above = [project for project in known if any(_is_part_of(project, spelling) for spelling in spellings)]
    # A session once started in the home folder does not make everything in it one project.
    above = [project for project in above if not _holds(project, os.path.expanduser("~"))]
    return {max(above, key=len)} if above else set()


def _is_part_of(project: str, folder: str) -> bool:
    """A repository inside a project's folder is a project of its own, even if no session has started in it."""
    if not _holds(project, folder):
        return False
    while not _holds(folder, project):
        if os.path.isdir(os.path.join(folder, ".git")):  # a worktree has a file of that name
            return False
        folder = os.path.dirname(folder)
    return True


def _holds(folder: str, path: str) -> bool:
    return bool(folder) and os.path.join(path, "").startswith(os.path.join(folder, ""))
