"""The name of a file, command or report, short enough for a table."""

from ccprof import units


def short_subject(subject: str, kind: str | None) -> str:
    return units.base_name(subject) if kind in ("file", "project") else subject
