"""The times and sessions in the names of files that a PreCompact hook saved."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from ccprof.errors import CcprofError

_SESSION = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_DATE_TIME = re.compile(
    r"(?<!\d)(20\d\d)[-_./]?(\d\d)[-_./]?(\d\d)(?:[-T_ ./]|--|_at_| at )?"
    r"(\d\d)[-_:.h]?(\d\d)(?:[-_:.m]?(\d\d)(?:[-.,]\d{3,9}(?=[Z+]))?)?(?!\d)(Z|\+\d\d:?\d\d(?!\d))?"
)
_UNIX_TIME = re.compile(r"(?<![\da-f])([12]\d{9})(?:\d{3})?(?![\da-f])")


class Saved(NamedTuple):
    name: str  # its path below the folder
    session: str | None
    moment: datetime | None  # without a zone, unless the name gives one


def saved_files(folder: str) -> Iterator[Saved]:
    """Only names are read."""
    root = os.path.expanduser(folder)
    try:
        os.listdir(root)
    except OSError as error:
        raise CcprofError(f"Cannot read the archive folder {folder}: {error.strerror}") from error
    for parent, _, names in sorted(os.walk(root)):
        for name in sorted(names):
            if not name.startswith("."):
                relative = os.path.relpath(os.path.join(parent, name), root).replace(os.sep, "/")
                session = _SESSION.search(relative)
                moment = _moment(_SESSION.sub("#", name)) or _moment(_SESSION.sub("#", relative))
                yield Saved(relative, session[0] if session else None, moment)


def _moment(name: str) -> datetime | None:
    for found in _DATE_TIME.finditer(name):
        year, month, day, hour, minute, second, zone = found.groups("")
        try:
            return datetime.fromisoformat(f"{year}-{month}-{day}T{hour}:{minute}:{second or '00'}{zone}")
        except ValueError:
            continue
    seconds = _UNIX_TIME.search(name)
    return datetime.fromtimestamp(int(seconds[1]), UTC) if seconds else None
