"""Paths inside a transcript, read in their own style and not the host's."""

import ntpath
import posixpath
import re
from functools import lru_cache

LONGEST_PATH = 4096
_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_TIDY_WINDOWS_PATH = re.compile(r"[A-Z]:(?:\\\.?[^\\/.][^\\/]*+)++")
_GIT_BASH_DRIVE = re.compile(r"/([A-Za-z])(?:/|$)")
_WORKTREE = re.compile(r"[\\/]\.claude[\\/]worktrees[\\/]")


@lru_cache(maxsize=4096)
def absolute(path: str, cwd: str = "") -> str:
    """One spelling for a path, taken from `cwd` if it is relative."""
    if _TIDY_WINDOWS_PATH.fullmatch(path):  # the usual case, for which ntpath takes ten times as long
        return path
    if not (_WINDOWS.match(path) or _WINDOWS.match(cwd)):
        return posixpath.normpath(posixpath.join(cwd, path))
    if drive := _GIT_BASH_DRIVE.match(path):
        path = f"{drive[1]}:/{path[drive.end() :]}"
    elif path.startswith("/") and not path.startswith("//"):
        return posixpath.normpath(path)  # such as Git Bash's /tmp, which is on no known drive
    joined = ntpath.normpath(ntpath.join(cwd, path))
    return joined[0].upper() + joined[1:]


def project_of(cwd: str) -> str:
    """The folder itself, or the repository of a worktree that Claude Code made."""
    return _WORKTREE.split(absolute(cwd))[0] if cwd else ""
