"""What the hooks and the status line keep in the data folder: notes, archives, checkpoints and a log."""

import os
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime

from ccprof.environment.folders import make_private, write_atomically

_NOTES, _ARCHIVES, _CHECKPOINTS, _LOG = "compaction-notes", "archives", "statusline", "hook.log"
_STAMP = "%Y%m%dT%H%M%SZ"
_NO_SESSION = "-"
_LOG_LINES = 100
_LOG_LINE_LENGTH = 500
_RECENT_S = 30 * 86400
_NAME_MARKS = frozenset("-_")


def is_file_name(session: str) -> bool:
    """Whether a session's id can name a file of ours, without leading anywhere else."""
    return 0 < len(session) <= 128 and all(mark.isalnum() or mark in _NAME_MARKS for mark in session)


def checkpoint_folder(home: str) -> str:
    """Each file in it is named after a session, up to its first dot."""
    return os.path.join(home, _CHECKPOINTS)


def note_compaction(home: str, session: str, at: float) -> None:
    path = os.path.join(make_private(os.path.join(home, _NOTES)), session)
    _append(path, f"{at:.3f}")


def noted_compactions(home: str) -> list[tuple[str, float]]:
    """The session and time of each compaction that the PreCompact hook saw begin, oldest first."""
    folder = os.path.join(home, _NOTES)
    sessions = filter(is_file_name, _names_in(folder))
    noted = [(session, at) for session in sessions for at in _times_in(os.path.join(folder, session))]
    return sorted(noted, key=lambda note: note[1])


def archive_file(home: str, session: str, at: float) -> str:
    return os.path.join(home, _ARCHIVES, session, time.strftime(_STAMP, time.gmtime(at)), f"{session}.jsonl.gz")


def archive_sizes(home: str) -> list[tuple[float, int]]:
    """When each archive was saved, and its bytes."""
    root = os.path.join(home, _ARCHIVES)
    found = []
    for session in _names_in(root):
        for name in _names_in(os.path.join(root, session)):
            folder, saved_at = os.path.join(root, session, name), _time_of(name)
            if saved_at is not None:
                with suppress(FileNotFoundError):  # another hook has just removed or renamed it
                    size = sum(os.path.getsize(os.path.join(folder, file)) for file in _names_in(folder))
                    found.append((saved_at, size))
    return found


def remove_archives(home: str, before: float, sessions: Collection[str] | None = None) -> None:
    """Remove the archives saved before a moment: those of some sessions, or of all."""
    import shutil

    root = os.path.join(home, _ARCHIVES)
    for session in _names_in(root):
        if sessions is not None and session not in sessions:
            continue
        folder = os.path.join(root, session)
        for name in _names_in(folder):
            saved_at = _time_of(name)
            if saved_at is not None and saved_at < before:
                with suppress(FileNotFoundError):
                    shutil.rmtree(os.path.join(folder, name))
        with suppress(OSError):  # it still holds archives
            os.rmdir(folder)


def log_failure(home: str, session: str, message: str) -> None:
    path = os.path.join(make_private(home), _LOG)
    plain = "".join(mark if mark.isprintable() else " " for mark in message[:_LOG_LINE_LENGTH])
    named = session if is_file_name(session) else _NO_SESSION
    _append(path, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {named} {plain}")
    lines = _lines_in(path)
    if len(lines) > 2 * _LOG_LINES:
        _rewrite(path, lines[-_LOG_LINES:])


def hook_failures(home: str) -> list[str]:
    """The failures of the last 30 days, oldest first, each as `TIME SESSION MESSAGE`."""
    since = time.time() - _RECENT_S
    return [line for line in _lines_in(os.path.join(home, _LOG))[-_LOG_LINES:] if _logged_at(line) >= since]


def record_times(home: str) -> dict[str, list[float]]:
    """When each session's notes, archives, checkpoint and failures were written."""
    found = noted_compactions(home)
    found += [(_logged_session(line), _logged_at(line)) for line in _lines_in(os.path.join(home, _LOG))]
    for session in _names_in(os.path.join(home, _ARCHIVES)):
        found += [(session, at) for at in archive_times(home, session)]
    for name in _names_in(checkpoint_folder(home)):
        with suppress(FileNotFoundError):
            found.append((name.partition(".")[0], os.path.getmtime(os.path.join(checkpoint_folder(home), name))))
    times: dict[str, list[float]] = {}
    for session, at in found:
        if is_file_name(session) and session != _NO_SESSION:
            times.setdefault(session, []).append(at)
    return times


def archive_times(home: str, session: str) -> list[float]:
    times = map(_time_of, _names_in(os.path.join(home, _ARCHIVES, session)))
    return [at for at in times if at is not None]


def remove_checkpoints(home: str, sessions: Collection[str]) -> None:
    for name in _names_in(checkpoint_folder(home)):
        if name.partition(".")[0] in sessions:
            _remove(os.path.join(checkpoint_folder(home), name))


def forget_records(home: str, sessions: Collection[str], before: float) -> None:
    """Remove what is kept of these sessions from before a moment, which may be infinity."""
    remove_archives(home, before, sessions)
    remove_checkpoints(home, sessions)  # only a cache, and it may hold paths from any time
    for name in _names_in(os.path.join(home, _NOTES)):
        if name.partition(".")[0] in sessions:
            path = os.path.join(home, _NOTES, name)
            _rewrite(path, [f"{at:.3f}" for at in _times_in(path) if at >= before])
    log = os.path.join(home, _LOG)
    lines = _lines_in(log)
    kept = [line for line in lines if _logged_session(line) not in sessions or _logged_at(line) >= before]
    if len(kept) < len(lines):
        _rewrite(log, kept)


def _logged_at(line: str) -> float:
    return _time_of(line.partition(" ")[0]) or 0.0


def _logged_session(line: str) -> str:
    return line.partition(" ")[2].partition(" ")[0]


def _time_of(text: str) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp() if text.endswith("Z") else None
    except ValueError:
        return None


def _times_in(path: str) -> list[float]:
    return [float(line) for line in _lines_in(path) if line.replace(".", "", 1).isdecimal()]


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def _lines_in(path: str) -> list[str]:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read().splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return []


def _append(path: str, line: str) -> None:
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(f"{line}\n".encode())


def _rewrite(path: str, lines: list[str]) -> None:
    if lines:
        write_atomically(path, "".join(f"{line}\n" for line in lines).encode())
    else:
        _remove(path)


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)
