"""Where Claude Code puts transcripts, and what a file's place says about it."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ccprof.model import ThreadKind

_SIDE_CALLS = "calls.jsonl.record"
_ENDINGS = (".jsonl", ".jsonl.gz", _SIDE_CALLS)
_NOT_TRANSCRIPTS = frozenset({"tool-results", "memory", "journal.jsonl"})
_FINDER_DATA = "._"  # macOS puts such a file beside each one that it copies to another kind of disk
_DESKTOP_TASK = "local_"  # such a folder also holds an audit log and the user's own files
_TASK_TRANSCRIPTS = os.path.join(".claude", "projects")
_LONG_PATH = 240


class FoundFile(NamedTuple):
    path: str
    size: int
    stamp: str  # changes whenever the file does, also if it is rewritten and its mtime put back


def identify(path: str) -> tuple[ThreadKind, str, str]:
    """A file's kind, session and agent, as far as its path tells. Its lines have the last word on the session."""
    *folders, name = path.encode(errors="backslashreplace").decode().split(os.sep)  # a name need not be UTF-8
    stem = stem_of(name)
    session = folders[folders.index("subagents", -4) - 1] if "subagents" in folders[-4:] else stem
    if name == _SIDE_CALLS:
        return "side_call", session, "model-calls"
    if stem.startswith("agent-"):
        return (
            "compaction" if stem.startswith("agent-acompact") else "subagent",
            session,
            stem[len("agent-") :],
        )
    return "main", stem, ""


def stem_of(path: str) -> str:
    """A transcript's name, which stays the same when it is moved or archived."""
    return os.path.basename(path).partition(".jsonl")[0]


def meta_file(path: str) -> str:
    return path.rpartition(".jsonl")[0] + ".meta.json"


def openable(path: str) -> str:
    """Windows opens a long path only under a prefix, and a project's folder alone can take 200 characters."""
    if len(path) < _LONG_PATH or os.sep != "\\" or path.startswith("\\\\?\\"):
        return path
    return f"\\\\?\\UNC{path[1:]}" if path.startswith("\\\\") else f"\\\\?\\{path}"


def search_paths(root: str) -> list[str]:
    """What a config folder, any folder below it or one file stands for. It need not exist any more."""
    root = os.path.realpath(root)
    if root.endswith(_ENDINGS) or os.path.isfile(root):
        return [root, root.rpartition(".jsonl")[0]] if root.endswith(".jsonl") else [root]
    return [root]


def find_transcripts(paths: Iterable[str], failures: list[str]) -> list[FoundFile]:
    """Every transcript at or below the paths. What cannot be listed is added to `failures`."""
    found: dict[str, FoundFile] = {}
    for path in paths:
        if os.path.isfile(path):
            found[path] = _described(path, os.stat(path))
        elif os.path.isdir(path):
            projects = os.path.join(path, "projects")
            start = projects if os.path.isdir(projects) else path
            found.update((file.path, file) for file in _walk(start, failures))
    return list(found.values())


def _walk(start: str, failures: list[str]) -> Iterator[FoundFile]:
    folders, followed = [start], {os.path.realpath(start)}
    is_config_folder = os.path.isfile(os.path.join(start, "settings.json"))
    while folders:
        try:
            entries = list(os.scandir(openable(folder := folders.pop())))
        except OSError as error:
            failures.append(f"{folder}: {error.strerror}")
            continue
        inside = os.path.join(folder, "")
        if os.path.basename(folder).startswith(_DESKTOP_TASK) and os.path.isdir(inside + _TASK_TRANSCRIPTS):
            folders.append(inside + _TASK_TRANSCRIPTS)
            continue
        for entry in entries:
            name = entry.name
            path = inside + name
            try:
                if name in _NOT_TRANSCRIPTS or (name == "history.jsonl" and is_config_folder):
                    continue
                if name.endswith(_ENDINGS) and entry.is_file():
                    if not name.startswith(_FINDER_DATA):
                        yield _described(path, entry.stat())
                elif entry.is_dir() and not (entry.is_symlink() and _is_loop(path, followed)):
                    folders.append(path)
            except FileNotFoundError:
                continue
            except OSError as error:
                failures.append(f"{path}: {error.strerror}")


def _is_loop(link: str, followed: set[str]) -> bool:
    """Whether a link leads to, into or above a folder that is searched already."""
    target = os.path.realpath(link)
    inside = os.path.join(target, "")
    if any(os.path.join(seen, "").startswith(inside) or target.startswith(seen + os.sep) for seen in followed):
        return True
    followed.add(target)
    return False


def _described(path: str, status: os.stat_result) -> FoundFile:
    return FoundFile(path, status.st_size, f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}")
