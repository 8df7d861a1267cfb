"""What was really run, how often and how slowly."""

import math
from collections.abc import Iterator

from msgspec import Struct

from ccprof import units
from ccprof.analysis.calls import CallGroup, call_groups
from ccprof.analysis.distribution import summarise
from ccprof.errors import UsageError
from ccprof.model import ASKING_TOOLS, IDLE_S, SHELL_TOOLS, ToolCall, mcp_server
from ccprof.reports.base import Period, Report
from ccprof.reports.grouping import BY_TIME, COMMON_GROUPINGS, arranged, check_choice, grouped, key_function
from ccprof.reports.history import History
from ccprof.store.digest import Digest
from ccprof.store.sources import Source
from ccprof.transcript.texts import Texts

CALLS = Digest("calls", 1, CallGroup, call_groups)
GROUPINGS = ("tool", "server", "program", *COMMON_GROUPINGS)


class ToolRow(Struct):
    key: str
    calls: int
    errors: int
    total_s: float | None
    p50_s: float | None
    p90_s: float | None
    max_s: float | None
    result_bytes: int
    untimed_calls: int  # unfinished, refused, in the background, or silent for longer than `idle`


class ToolsReport(Report):
    period: Period
    by: str
    match: str | None
    tool: str | None
    totals: ToolRow
    sessions: int
    unsearchable_sessions: int  # with `match`: those whose transcripts are gone
    rows: list[ToolRow]


def tools(
    history: History,
    *,
    by: str | None = None,
    match: str | None = None,
    tool: str | None = None,
    idle: float = IDLE_S,
    limit: int = 0,
) -> ToolsReport:
    """Calls, errors, time and result size. `match` keeps shell commands, or `tool`'s inputs, that contain it."""
    by = by or ("tool" if match is None else "session")
    check_choice("--by", by, GROUPINGS)
    if match == "":
        raise UsageError("--match needs some text to look for.")
    unsearchable: set[str] = set()
    found = history.unfiltered_rows(CALLS) if match is None else _matching(history, match, tool, unsearchable)
    groups = [(source, group) for source, some in found for group in _chosen(history, some, by, tool)]
    key_of = _server if by == "server" else key_function(by, history.calendar)
    rows = [_row(key, some, idle) for key, some in grouped(groups, key_of).items()]
    shown = arranged(rows, by, limit, size=lambda row: row.calls)
    report = ToolsReport(
        period=history.period(at for _, group in groups for at in (min(group.times), max(group.times))),
        by=by,
        match=match,
        tool=tool,
        totals=_row("total", [group for _, group in groups], idle),
        sessions=len({source.session for source, _ in groups}),
        unsearchable_sessions=len(unsearchable),
        rows=shown,
        rows_left_out=len(rows) - len(shown),
        warnings=history.warnings(),
    )
    report.notes = _notes(report, idle, any(group.tool in ASKING_TOOLS for _, group in groups))
    return report


def _is_named(name: str, tool: str) -> bool:
    return tool.casefold() in (name.casefold(), (mcp_server(name) or "").casefold())


def _server(source: Source, group: CallGroup) -> str:
    return mcp_server(group.tool) or ""


def _chosen(history: History, groups: list[CallGroup], by: str, tool: str | None) -> list[CallGroup]:
    if tool:
        groups = [group for group in groups if _is_named(group.tool, tool)]
    if by in ("server", "program"):
        groups = [group for group in groups if (group.program if by == "program" else mcp_server(group.tool))]
    if history.query.since or history.query.until:
        groups = [part for group in groups for part in group.split(lambda at: history.since <= at < history.until)]
    if by in BY_TIME:
        groups = [part for group in groups for part in group.split(history.calendar.day)]
    return history.passing(groups)


def _matching(
    history: History, text: str, tool: str | None, unsearchable: set[str]
) -> Iterator[tuple[Source, list[CallGroup]]]:
    for source in history.sources:
        with Texts(source.path) as texts:

            def contains(call: ToolCall, session: str = source.session, texts: Texts = texts) -> bool:
                wanted = _is_named(call.name, tool) if tool else call.name in SHELL_TOOLS
                if not wanted or not history.since <= call.at < history.until:
                    return False
                searched = texts.command(call) if call.name in SHELL_TOOLS else texts.arguments(call)
                if searched is None and texts.arguments(call) is None:
                    unsearchable.add(session)
                return _holds(searched, text)

            yield source, call_groups(history.transcript(source), contains)


def _holds(value: object, text: str) -> bool:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str) and text in value:
            return True
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
    return False


def _row(key: str, groups: list[CallGroup], idle: float) -> ToolRow:
    seconds = [
        value
        for group in groups
        for value, working in zip(group.seconds, group.shown_working, strict=True)
        if value is not None and (value <= idle or working)
    ]
    times, calls = summarise(seconds), sum(len(group.times) for group in groups)
    return ToolRow(
        key=key,
        calls=calls,
        errors=sum(sum(group.errors) for group in groups),
        total_s=math.fsum(seconds) if seconds else None,
        p50_s=times.p50,
        p90_s=times.p90,
        max_s=times.max,
        result_bytes=sum(sum(group.result_sizes) for group in groups),
        untimed_calls=calls - len(seconds),
    )


def _notes(report: ToolsReport, idle: float, has_questions: bool) -> list[str]:
    notes = []
    if report.unsearchable_sessions:
        sessions = units.counted(report.unsearchable_sessions, "session")
        notes.append(f"{sessions} can no longer be searched: the transcript is gone, and commands are not stored.")
    if report.totals.calls:
        questions = " Question and plan tools wait for you." if has_questions else ""
        notes.append(f"Time includes hooks, and waits for approval where the client does not mark them.{questions}")
    if report.totals.untimed_calls:
        notes.append(
            f"No time is counted for {units.counted(report.totals.untimed_calls, 'call')}: unfinished, refused, in"
            f" the background, or silent for over {idle:g} s (--idle)."
        )
    return notes
