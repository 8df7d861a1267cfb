"""Write an export without ever harming another file."""

import os
from collections.abc import Mapping

from ccprof.environment.folders import make_private, write_atomically
from ccprof.errors import UsageError

_TRANSCRIPT_ENDINGS = (".jsonl", ".jsonl.gz", ".jsonl.record", ".meta.json")


def write_exports(files: Mapping[str, bytes], opening: bytes) -> None:
    """Write each file for its owner alone. One that exists must begin with `opening`, as an earlier export does."""
    for path in files:
        _check(path, opening)
    for path, data in files.items():
        make_private(os.path.dirname(os.path.abspath(path)))
        write_atomically(path, data)


def _check(path: str, opening: bytes) -> None:
    if path.lower().endswith(_TRANSCRIPT_ENDINGS):
        raise UsageError(f"{path} is named like a transcript, and ccprof never writes those. Choose another with -o.")
    if os.path.exists(path) and not _is_replaceable(path, opening):
        raise UsageError(f"{path} exists and is no earlier export, so it was left alone. Choose another with -o.")


def _is_replaceable(path: str, opening: bytes) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(opening)) in (opening, b"")
