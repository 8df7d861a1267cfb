"""Add one session to the store."""

import glob
import os
from contextlib import closing

from ccprof.environment.folders import claude_folders, make_private
from ccprof.errors import CcprofError
from ccprof.store.database import connect, explained
from ccprof.store.refresh import refresh
from ccprof.transcript.layout import FoundFile, find_transcripts, search_paths

_BUSY_S = 600.0  # nobody waits for this process


def store_session(home: str, transcript: str) -> None:
    failures: list[str] = []
    # Old clients put subagents' files beside the sessions, under names that do not say whose they are.
    beside = glob.glob(os.path.join(glob.escape(os.path.dirname(os.path.realpath(transcript))), "agent-*.jsonl"))
    files = _as_reports_name_them(find_transcripts([*search_paths(transcript), *beside], failures))
    with explained(home), closing(connect(make_private(home), _BUSY_S)) as database:
        failures += refresh(database, files)
    if failures:
        raise CcprofError(f"could not read {failures[0]}")


def _as_reports_name_them(files: list[FoundFile]) -> list[FoundFile]:
    """A file behind a link has two paths, and a report finds its rows only under the one in the config folder."""
    by_target = {os.path.realpath(file.path): file for file in files}
    names = {os.path.basename(file.path) for file in files}
    roots = [path for folder in claude_folders() for path in search_paths(folder)]
    for file in find_transcripts(roots, []):
        if os.path.basename(file.path) in names and (target := os.path.realpath(file.path)) in by_target:
            by_target[target] = file
    return list(by_target.values())
