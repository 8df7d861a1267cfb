"""Compressed copies of a transcript as it stood before each compaction."""

import gzip
import os
from contextlib import suppress
from typing import BinaryIO

from ccprof.environment.config import Archive
from ccprof.environment.folders import make_private
from ccprof.environment.hook_records import archive_file, archive_sizes, remove_archives

FLUSH_S = 1.0  # before an automatic compaction, the last reply may take this long to reach the file
_CHUNK = 1024 * 1024
_LEVEL = 3  # the user is waiting


def save(home: str, session: str, transcript: str, at: float) -> None:
    path = archive_file(home, session, at)
    partial = f"{path}.{os.getpid()}.partial"
    with open(transcript, "rb") as source:
        remaining = _finished_length(source)
        source.seek(0)
        make_private(os.path.dirname(path))
        try:
            with (
                open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file,
                gzip.GzipFile(f"{session}.jsonl", "wb", _LEVEL, file) as packed,
            ):
                while chunk := source.read(min(remaining, _CHUNK)):
                    packed.write(chunk)
                    remaining -= len(chunk)
            os.replace(partial, path)
        finally:
            with suppress(FileNotFoundError):
                os.remove(partial)


def apply_limits(home: str, limits: Archive, now: float) -> None:
    """Remove the archives that are too old, and then the oldest until the rest fit. The newest always fits."""
    keep_from = now - limits.keep_days * 86400
    newest_first = sorted(archive_sizes(home), reverse=True)
    total = 0
    for position, (_, size) in enumerate(newest_first):
        total += size
        if position and total > limits.keep_megabytes * 1_000_000:
            keep_from = max(keep_from, newest_first[position - 1][0])
            break
    remove_archives(home, keep_from)


def _finished_length(source: BinaryIO) -> int:
    """The bytes up to the last newline: what follows is still being written."""
    end = source.seek(0, os.SEEK_END)
    while end:
        start = source.seek(max(end - _CHUNK, 0))
        newline = source.read(end - start).rfind(b"\n")
        if newline >= 0:
            return start + newline + 1
        end = start
    return 0
