"""A folder's commit, dirty state and log. Without git, or outside a repository, all are unknown."""

import os
import re
import subprocess
from typing import NamedTuple

_TIMEOUT_S = 10
_COMMIT_ID = re.compile(r"[0-9a-f]{40,64}")
# Set inside a git hook, where they would point every call at that hook's repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitState(NamedTuple):
    commit: str | None
    dirty: bool | None


class LoggedCommit(NamedTuple):
    id: str
    at: float
    subject: str
    paths: list[str]  # absolute


def git_state(folder: str) -> GitState:
    commit = _git(folder, "rev-parse", "--verify", "--quiet", "HEAD")
    status = _git(folder, "status", "--porcelain")
    return GitState(commit.strip() if commit else None, None if status is None else bool(status))


def commits_since(folder: str, commit: str | None, at: float) -> list[LoggedCommit] | None:
    """Those that `commit` lacks, newest first; by date if there was no commit or it no longer exists."""
    root = _git(folder, "rev-parse", "--show-toplevel")
    if root is None:
        return None
    # NUL can be in neither a subject nor a path, and no path is empty, so two in a row open a commit.
    log = ("log", "-z", "--name-only", "--no-renames", "--no-show-signature", "--format=%x00%H %ct %s")
    found = _git(folder, *log, f"{commit}..HEAD", "--") if commit and _COMMIT_ID.fullmatch(commit) else None
    if found is None:
        found = _git(folder, *log, f"--max-age={int(at)}", "HEAD", "--")
    if found is None:
        return None
    return [_parsed(entry, root.rstrip("\n")) for entry in f"\0{found}".split("\0\0")[1:]]


def _parsed(entry: str, root: str) -> LoggedCommit:
    heading, *names = entry.split("\0")
    commit, at, subject = heading.split(" ", 2)
    paths = [os.path.normpath(os.path.join(root, name.lstrip("\n"))) for name in names if name]
    return LoggedCommit(commit, float(at or 0), subject, paths)


def _git(folder: str, *arguments: str) -> str | None:
    # These only read: no index refresh, and no file-system monitor to start.
    settings = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "diff.relative=false")
    try:
        done = subprocess.run(
            ["git", *settings, "-C", folder, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_S,
            env={name: value for name, value in os.environ.items() if name not in _REDIRECTS},
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace") if done.returncode == 0 else None
