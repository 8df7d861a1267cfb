"""Where the transcripts are, and the store that is refreshed from them."""

import math
import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ccprof.environment.folders import claude_folders, data_folder, make_private
from ccprof.errors import CcprofError, UsageError
from ccprof.transcript.layout import FoundFile, find_transcripts, search_paths

if TYPE_CHECKING:  # a report on one file needs none of these, and should start at once
    from ccprof.store.digest import Digest
    from ccprof.store.refresh import Progress
    from ccprof.store.snapshot import Snapshot
    from ccprof.store.sources import Source

_WELCOME = (
    "Claude Code deletes transcripts after 30 days by default. ccprof keeps their numbers, not their text, each"
    " time it runs; `ccprof setup` makes that automatic."
)


class Library:
    """The store, refreshed from some folders when it is first needed."""

    def __init__(self, dirs: Sequence[str], demo: bool, progress: "Progress | None") -> None:
        if demo and dirs:
            raise UsageError("--demo and --dir cannot be used together.")
        if "" in dirs:  # as from a shell variable that is not set
            raise UsageError("--dir needs a folder or a file.")
        self._named = [os.path.expanduser(folder) for folder in dirs]
        self.home = data_folder()
        if demo:
            self.home = _demo_home(self.home)
            dirs = [os.path.join(self.home, "claude")]
        self.folders = [os.path.expanduser(folder) for folder in dirs] or claude_folders()
        self.paths = [path for folder in self.folders for path in search_paths(folder)]
        self.failures: list[str] = []
        self._is_demo = demo
        self._welcome: list[str] = []
        self._covered = list(map(_searched_part, self.paths))
        self._progress = progress
        self._snapshot: Snapshot | None = None

    @cached_property
    def files(self) -> list[FoundFile]:
        return find_transcripts(self.paths, self.failures)

    @property
    def is_open(self) -> bool:
        return self._snapshot is not None

    def snapshot(self, *digests: "Digest[Any]") -> "Snapshot":
        """On the first call, refresh the store; the workers derive `digests` of what they read."""
        if self._snapshot is None:
            self._snapshot = self._refreshed(digests)
            _share_projects(self._snapshot.sources)
            self.failures += _never_there(self._named, self._snapshot.sources)
        if not self._snapshot.sources and not self.files:
            raise self._nothing_found()
        return self._snapshot

    def take_welcome(self) -> list[str]:
        """What to tell a user whose store was made by this run, once."""
        welcome, self._welcome = self._welcome, []
        return welcome

    def widen_to_whole_store(self) -> None:
        """Cover all that was ever read, from any folder. Call it before `snapshot`."""
        self._covered = [""]

    def close(self) -> None:
        if self._snapshot is not None:
            self._snapshot.close()
            self._snapshot = None

    def _refreshed(self, digests: "Sequence[Digest[Any]]") -> "Snapshot":
        from ccprof.store.database import FILE_NAME, connect, explained
        from ccprof.store.refresh import refresh
        from ccprof.store.snapshot import Snapshot

        if not os.path.exists(os.path.join(self.home, FILE_NAME)):
            if not self.files:
                raise self._nothing_found()
            self._welcome = [] if self._is_demo else [_WELCOME]
        with explained(self.home):
            database = connect(make_private(self.home))
            try:
                self.failures += refresh(database, self.files, digests, self._progress)
                return Snapshot(database, self.home, self._covered)
            except BaseException:
                database.close()
                raise

    def _nothing_found(self) -> CcprofError:
        explained = tuple(failure.rpartition(": ")[0] for failure in self.failures)
        unexplained = [folder for folder in self.folders if folder not in explained]
        places = "".join(f"\n  {place}" for place in [*unexplained, *self.failures])
        return CcprofError(
            f"No Claude Code transcripts were found in:{places}\n"
            "Name a folder with --dir, or try ccprof on a sample history with --demo."
        )


def _searched_part(path: str) -> str:
    """Of a config folder only `projects` is searched, so what was once read from elsewhere in it does not count."""
    projects = os.path.join(path, "projects")
    return projects if os.path.isdir(projects) else path


def _never_there(folders: list[str], sources: "list[Source]") -> list[str]:
    """A mistyped folder among several would otherwise go unnoticed."""
    missing = {folder: os.path.realpath(folder) for folder in folders if not os.path.exists(folder)}
    return [
        f"{folder}: No such file or directory"
        for folder, path in missing.items()
        if not any(source.path == path or source.path.startswith(path + os.sep) for source in sources)
    ]


def _share_projects(sources: "list[Source]") -> None:
    """A subagent may work in another folder, but belongs to its session's project."""
    projects: dict[str, str] = {}
    for source in sorted(sources, key=lambda source: (source.kind != "main", source.first_at or math.inf)):
        if source.project:
            projects.setdefault(source.session, source.project)
    for source in sources:
        source.project = projects.get(source.session, "")


def _demo_home(home: str) -> str:
    from ccprof.demo.install import demo_folder
    from ccprof.store.database import explained

    with explained(home):
        return demo_folder(make_private(os.path.join(home, "demo")))
