"""What was read, skipped or not understood."""

import os
from collections import Counter

from msgspec import Struct

from ccprof import __version__, units
from ccprof.environment.folders import config_file
from ccprof.environment.hook_records import hook_failures
from ccprof.model import ReadLog, Transcript
from ccprof.reports.base import Report, limited
from ccprof.reports.grouping import natural_order
from ccprof.reports.history import History
from ccprof.store.database import FILE_NAME
from ccprof.store.digest import Digest


def read_log(transcript: Transcript) -> list[ReadLog]:
    return [transcript.log]


LOGS = Digest("logs", 1, ReadLog, read_log)


class Folder(Struct):
    path: str
    exists: bool


class TypeCount(Struct):
    type: str
    subtype: str | None
    lines: int


class UnknownType(Struct):
    type: str
    version: str
    lines: int


class UnreadableLine(Struct):
    path: str
    line: int
    reason: str


class DoctorReport(Report):
    version: str
    folders: list[Folder]
    store: str
    store_bytes: int
    config: str | None  # None if there is no such file
    transcripts: int
    transcript_bytes: int
    gone_transcripts: int  # deleted, but kept in the store
    lines: int
    line_types: dict[str, int]
    rows: list[TypeCount]
    unknown_types: list[UnknownType]
    unreadable_lines: int
    unreadable: list[UnreadableLine]  # the first few of each file
    unreadable_files: list[str]
    pending_lines: int
    repeated_lines: int
    broken_links: int
    odd_values: int
    reused_ids: int
    hook_failures: list[str]


def doctor(history: History, *, limit: int = 0) -> DoctorReport:
    """Where ccprof looked and what it found there. Filters choose whole files."""
    history.prices  # noqa: B018  # a bad config.toml is for this command to find
    logs = [(source, log) for source, found in history.unfiltered_rows(LOGS) for log in found]
    labels: Counter[str] = Counter()
    unknown: Counter[tuple[str, str]] = Counter()
    for _, log in logs:
        labels.update(log.line_types)
        for label, versions in log.unknown_types.items():
            unknown.update({(label, version): count for version, count in versions.items()})
    rows = [_type_count(label, count) for label, count in sorted(labels.items(), key=lambda pair: (-pair[1], pair[0]))]
    types: Counter[str] = Counter()
    for row in rows:
        types[row.type] += row.lines
    unreadable = [UnreadableLine(source.path, bad.line, bad.reason) for source, log in logs for bad in log.problems]
    sizes = {file.path: file.size for file in history.library.files}
    store = os.path.join(history.library.home, FILE_NAME)
    report = DoctorReport(
        version=__version__,
        folders=[Folder(folder, os.path.exists(folder)) for folder in history.library.folders],
        store=store,
        store_bytes=sum(os.path.getsize(path) for path in (store, store + "-wal") if os.path.exists(path)),
        config=config_file() if os.path.exists(config_file()) else None,
        transcripts=len(logs),
        transcript_bytes=sum(sizes.get(source.path, 0) for source, _ in logs),
        gone_transcripts=sum(source.path not in sizes for source, _ in logs),
        lines=labels.total(),
        line_types=dict(types.most_common()),
        rows=limited(rows, limit),
        unknown_types=[UnknownType(*key, unknown[key]) for key in sorted(unknown, key=_by_type_and_version)],
        unreadable_lines=sum(log.unreadable for _, log in logs),
        unreadable=limited(unreadable, limit),
        unreadable_files=history.library.failures,
        pending_lines=sum(log.pending for _, log in logs),
        repeated_lines=sum(log.repeated for _, log in logs),
        broken_links=sum(log.broken_links for _, log in logs),
        odd_values=sum(log.odd_values for _, log in logs),
        reused_ids=sum(log.reused_ids for _, log in logs),
        hook_failures=hook_failures(history.library.home),
    )
    report.rows_left_out = len(rows) - len(report.rows)
    if report.unreadable_lines:
        report.warnings.append(f"Skipped {units.counted(report.unreadable_lines, 'unreadable line')}.")
    return report


def _type_count(label: str, lines: int) -> TypeCount:
    kind, _, subtype = label.partition("/")
    return TypeCount(kind, subtype or None, lines)


def _by_type_and_version(key: tuple[str, str]) -> tuple[str, tuple[str, ...]]:
    return key[0], natural_order(key[1])
