"""Saved baselines: a file each, which only its owner can read."""

import math
import os
import re
from collections.abc import Collection

import msgspec
from msgspec import Struct

from ccprof.environment.folders import make_private, write_atomically
from ccprof.environment.setup_files import HashedFile, is_within
from ccprof.errors import CcprofError, UsageError

FORMAT = 1
_NAME = re.compile(r"\w[\w.-]{0,59}")
_FILE_NAME = re.compile(r"baseline-(.+)\.json")
_KEY_BYTES = 32


class Figures(Struct):
    """Of one metric, in its unit."""

    metric: str
    unit: str
    n: int
    sessions: int
    mean: float | None
    p50: float | None
    p90: float | None
    p99: float | None
    max: float | None


class Baseline(Struct, kw_only=True):
    format: int = FORMAT
    name: str
    at: float
    folder: str
    config_folders: list[str]
    commit: str | None
    dirty: bool | None
    version: str | None
    since: str | None  # this and the next two: the filters that it was saved with
    project: str | None
    model: str | None
    watched: list[str]
    key_id: str
    files: dict[str, HashedFile]
    figures: list[Figures]
    sessions: dict[str, float]  # those behind the figures, with each one's first turn


class _Header(Struct):
    format: int


class Baselines:
    def __init__(self, home: str) -> None:
        self._folder = os.path.join(home, "baselines")

    def names(self) -> list[str]:
        files = os.listdir(self._folder) if os.path.isdir(self._folder) else []
        return sorted(found[1] for found in map(_FILE_NAME.fullmatch, files) if found and _NAME.fullmatch(found[1]))

    def exists(self, name: str) -> bool:
        return os.path.exists(self._path(name))

    def load(self, name: str) -> Baseline:
        self._check_exists(name)
        with open(self._path(name), "rb") as file:
            data = file.read()
        try:
            if msgspec.json.decode(data, type=_Header).format > FORMAT:
                raise CcprofError(f"The baseline {name} was saved by a newer ccprof. Upgrade to use it.")
            return msgspec.json.decode(data, type=Baseline)
        except (ValueError, msgspec.MsgspecError) as error:
            remedy = f"`ccprof baseline remove {name}` removes it."
            raise CcprofError(f"The baseline {name} is damaged. {remedy}") from error

    def save(self, baseline: Baseline) -> None:
        make_private(self._folder)
        write_atomically(self._path(baseline.name), msgspec.json.encode(baseline))

    def remove(self, name: str) -> None:
        self._check_exists(name)
        os.remove(self._path(name))

    def key(self) -> bytes:
        """The key of the files' hashes. It is kept apart, so that a baseline's file gives nothing away."""
        path = os.path.join(make_private(self._folder), "key")
        if not os.path.exists(path) or os.path.getsize(path) != _KEY_BYTES:
            write_atomically(path, os.urandom(_KEY_BYTES))
        with open(path, "rb") as file:
            return file.read()

    def _path(self, name: str) -> str:
        if not _NAME.fullmatch(name):
            raise UsageError(f"A baseline's name takes up to 60 letters, digits, '.', '-' and '_'; not {name!r}.")
        return os.path.join(self._folder, f"baseline-{name}.json")

    def _check_exists(self, name: str) -> None:
        if not self.exists(name):
            others = f"There are: {', '.join(names)}." if (names := self.names()) else "None has been saved."
            raise CcprofError(f"There is no baseline named {name}. {others}")


def forget_in_baselines(
    home: str, *, sessions: Collection[str] = (), projects: Collection[str] = (), before: float = math.inf
) -> list[str]:
    """Remove what baselines hold from before a moment, and return the names of those that changed or went.

    A baseline of one of `projects` goes. Any other loses its figures if one of `sessions` is part of them.
    """
    baselines = Baselines(home)
    forgotten = []
    for name in baselines.names():
        try:
            baseline = baselines.load(name)
        except CcprofError:
            continue  # `baseline list` reports it
        of_project = any(_is_of(baseline, project) for project in projects)
        if of_project and baseline.at < before:
            baselines.remove(name)
        elif any(baseline.sessions.get(session, math.inf) < before for session in sessions):
            baselines.save(msgspec.structs.replace(baseline, figures=[], sessions={}))
        else:
            continue
        forgotten.append(name)
    return forgotten


def _is_of(baseline: Baseline, project: str) -> bool:
    worktrees = os.path.join(project, ".claude", "worktrees")
    return bool(project) and (project in (baseline.folder, baseline.project) or is_within(baseline.folder, worktrees))
