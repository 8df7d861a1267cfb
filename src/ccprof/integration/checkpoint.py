"""Follow a transcript across runs of the status line, a bounded number of bytes at a time."""

import os
import pickle
import time
from contextlib import suppress
from typing import NamedTuple

from ccprof import __version__
from ccprof.analysis.window import Window
from ccprof.environment.folders import make_private, write_atomically
from ccprof.environment.hook_records import checkpoint_folder
from ccprof.integration.summary import Summary, extended
from ccprof.model import Thread
from ccprof.transcript.reader import READER_VERSION, Reader
from ccprof.transcript.resume import advance_to_rest, without_words

BUDGET = 2_000_000  # bytes a run
_FORMAT = 3  # raise it when `_Checkpoint` or `Summary` changes
_HEADER = f"ccprof {__version__} {READER_VERSION} {_FORMAT}\n".encode()
_KEEP_S, _KEEP_PARTIAL_S = 30 * 86400, 3600


class Progress(NamedTuple):
    summary: Summary | None  # None until the reader has caught up
    share_read: float


class _Start(NamedTuple):
    """The file's beginning or a compaction."""

    offset: int
    earlier: Summary  # of all that lies before it


class _Checkpoint(NamedTuple):
    start: _Start
    reader: Reader
    fallback: _Start  # the start before this one
    hold_until: int  # a line before this offset reaches back, so no compaction before it can be a start


def _checkpoint_at(transcript: str, start: _Start | None = None, hold_until: int = 0) -> _Checkpoint:
    beginning = _Start(0, Summary())
    start = start or beginning
    return _Checkpoint(start, Reader(transcript, start.offset), beginning, hold_until)


def catch_up(home: str, session: str, transcript: str) -> Progress:
    path = os.path.join(checkpoint_folder(home), f"{session}.checkpoint")
    try:
        return _go_on(_load(path, transcript), path)
    except Exception:  # there is none yet, or it is of no use; being only a cache, it can always be made again
        with suppress(OSError):
            _remove_old(os.path.dirname(path))
        return _go_on(_checkpoint_at(transcript), path)


def _load(path: str, transcript: str) -> _Checkpoint:
    with open(path, "rb") as file:
        if file.readline(len(_HEADER)) != _HEADER:
            raise ValueError("another version wrote it")
        checkpoint: _Checkpoint = pickle.loads(file.read())
    if checkpoint.reader.path != transcript:
        raise ValueError("the transcript has moved")
    return checkpoint


def _go_on(checkpoint: _Checkpoint, path: str) -> Progress:
    earlier, reader = checkpoint.start.earlier, checkpoint.reader
    offset = reader.offset
    reached_end = advance_to_rest(reader, BUDGET)
    transcript = reader.fold.result()
    thread = transcript.main
    if earlier.boundary and not _begins_at(thread, earlier.boundary):
        raise ValueError("the transcript was rewritten")
    if earlier.boundary and transcript.log.broken_links:  # as after a rewind to before the start
        hold_until = max(reader.offset, checkpoint.hold_until)
        return _go_on(_checkpoint_at(reader.path, checkpoint.fallback, hold_until), path)
    summary = earlier
    if thread is not None:
        window = Window(thread)
        summary = extended(earlier, window) if reached_end else earlier
        checkpoint = _from_latest_compaction(checkpoint, window)
    if reader.offset != offset:
        with suppress(OSError):  # a session that fits one budget can do without
            make_private(os.path.dirname(path))
            write_atomically(path, _HEADER + without_words(checkpoint))
    if reached_end:
        return Progress(summary, 1.0)
    return Progress(None, reader.offset / max(os.path.getsize(reader.path), reader.offset))


def _begins_at(thread: Thread | None, boundary: str) -> bool:
    if thread is None or not thread.compactions or thread.compactions[0].id != boundary:
        return False
    return all(addition.seq > thread.compactions[0].seq for addition in thread.additions[:1])


def _from_latest_compaction(checkpoint: _Checkpoint, window: Window) -> _Checkpoint:
    """Sum up what lies before a compaction and let go of it, so that the checkpoint does not grow with the session."""
    start, requests = checkpoint.start, window.thread.requests
    # Only once a reply follows it are the turn that it interrupted, and its own notice of idleness, complete.
    settled = [compaction for compaction in window.compactions if requests and compaction.seq < requests[-1].seq]
    if not settled or settled[-1].id == start.earlier.boundary or settled[-1].offset < checkpoint.hold_until:
        return checkpoint
    later = _Start(settled[-1].offset, extended(start.earlier, Window(window.thread, settled[-1].seq)))
    return _checkpoint_at(checkpoint.reader.path, later)._replace(fallback=start)


def _remove_old(folder: str) -> None:
    """Remove the checkpoints of sessions long past, and what a killed run left half written."""
    now = time.time()
    for entry in os.scandir(folder):
        if now - entry.stat().st_mtime > (_KEEP_PARTIAL_S if entry.name.endswith(".partial") else _KEEP_S):
            os.remove(entry.path)
