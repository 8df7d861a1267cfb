"""Which sessions there are."""

from collections.abc import Callable
from datetime import datetime

from msgspec import Struct

from ccprof import units
from ccprof.analysis.usage import UsageSlice
from ccprof.model import Addition, Record, Thread, Transcript
from ccprof.reports.base import Period, Report, limited
from ccprof.reports.grouping import check_choice, grouped
from ccprof.reports.history import History
from ccprof.reports.usage import USAGE, added_up, usage_in
from ccprof.store.digest import Digest
from ccprof.store.sources import Source
from ccprof.transcript.texts import Texts

_TITLE_CHARS = 120


class Event(Record):
    at: float
    model: str  # of a turn's first request, or of the last request before a compaction


class Outline(Record):
    """A main transcript's own turns and compactions."""

    opening: Addition | None  # the line whose text stands in for a missing title
    turns: list[Event]
    compactions: list[Event]


def outline(transcript: Transcript) -> list[Outline]:
    thread = transcript.main
    if thread is None:
        return []
    own = [turn for turn in thread.turns if not turn.inherited] or thread.turns
    typed = [turn for turn in own if turn.kind != "automatic"]
    first = next(iter(typed or own), None)
    opening = next((addition for addition in thread.additions if first and addition.seq == first.seq), None)
    models = {thread.turn_of(request): request.model for request in reversed(thread.requests)}
    turns = [Event(turn.at, models.get(turn.number, "")) for turn in typed if not turn.inherited]
    compactions = [Event(each.at, _model_before(thread, each.seq)) for each in thread.compactions if not each.inherited]
    return [Outline(opening, turns, compactions)]


def _model_before(thread: Thread, seq: int) -> str:
    return next((request.model for request in reversed(thread.requests) if request.seq < seq and request.context), "")


OUTLINES = Digest("outlines", 2, Outline, outline)


class SessionRow(Struct):
    session: str
    project: str
    title: str | None
    started_at: datetime
    ended_at: datetime
    turns: int  # that a person started
    requests: int
    peak_context_tokens: int | None
    compactions: int
    cost_usd: float | None
    unpriced_requests: int
    path: str | None  # None once the transcript is gone


class SessionsReport(Report):
    period: Period
    sort: str
    sessions: int
    projects: int
    rows: list[SessionRow]


class _Tally(Struct):
    source: Source
    opening: Addition | None = None
    turns: list[float] = []
    compactions: int = 0
    slices: list[UsageSlice] = []

    def times(self) -> list[float]:
        return self.turns + [at for part in self.slices for at in (part.at, part.last_at)]

    def peak(self) -> int:
        return max((part.most_context for part in self.slices if part.role == "main"), default=0)


SORTS = ("start", "end", "cost", "turns", "context", "compactions", "project")


def sessions(history: History, *, sort: str = "start", limit: int = 0) -> SessionsReport:
    """A row for each session, newest or largest first. Its figures cover what passes the filters."""
    check_choice("--sort", sort, SORTS)
    history.prepare(USAGE, OUTLINES)
    on_disk = {file.path for file in history.library.files}
    tallies = _tallies(history, on_disk)
    spans = {session: (min(times), max(times)) for session, tally in tallies.items() if (times := tally.times())}
    orders: dict[str, Callable[[str], float | str]] = {
        "start": lambda session: -spans[session][0],
        "end": lambda session: -spans[session][1],
        "cost": lambda session: -(added_up("", tallies[session].slices, history.prices).cost_usd or 0),
        "turns": lambda session: -len(tallies[session].turns),
        "context": lambda session: -tallies[session].peak(),
        "compactions": lambda session: -tallies[session].compactions,
        "project": lambda session: tallies[session].source.project,
    }
    ordered = sorted(sorted(spans, key=orders["start"]), key=orders[sort])
    rows = [_row(history, tallies[session], spans[session], on_disk) for session in limited(ordered, limit)]
    gone = sum(tallies[session].source.path not in on_disk for session in spans)
    return SessionsReport(
        period=history.period(at for span in spans.values() for at in span),
        sort=sort,
        sessions=len(spans),
        projects=len({tallies[session].source.project for session in spans}),
        rows=rows,
        rows_left_out=len(spans) - len(rows),
        notes=[f"The transcripts of {units.counted(gone, 'session')} are gone; their numbers are kept."] * bool(gone),
        warnings=history.warnings(),
    )


def _tallies(history: History, on_disk: set[str]) -> dict[str, _Tally]:
    def standing(source: Source) -> tuple[bool, bool, float]:
        """Of several copies, such as a file that was moved and what is kept of it, the one to show."""
        return source.kind == "main", source.path in on_disk, source.last_at or 0

    tallies: dict[str, _Tally] = {}
    for source, outlines in history.unfiltered_rows(OUTLINES):
        tally = tallies.setdefault(source.session, _Tally(source))
        for found in outlines:
            if source is tally.source or standing(source) >= standing(tally.source):
                tally.source, tally.opening = source, found.opening
            tally.turns += [turn.at for turn in history.passing(found.turns)]
            tally.compactions += len(history.passing(found.compactions))
    for session, slices in grouped(usage_in(history), lambda source, _: source.session).items():
        tallies[session].slices = slices
    return {session: tally for session, tally in tallies.items() if tally.slices or not history.query.model}


def _row(history: History, tally: _Tally, span: tuple[float, float], on_disk: set[str]) -> SessionRow:
    source = tally.source
    used = added_up(source.session, tally.slices, history.prices)
    return SessionRow(
        session=source.session,
        project=source.project,
        title=source.title or _first_words(source.path, tally.opening),
        started_at=history.calendar.moment(span[0]),
        ended_at=history.calendar.moment(span[1]),
        turns=len(tally.turns),
        requests=used.requests,
        peak_context_tokens=tally.peak() or None,
        compactions=tally.compactions,
        cost_usd=used.cost_usd,
        unpriced_requests=used.unpriced_requests,
        path=source.path if source.path in on_disk else None,
    )


def _first_words(path: str, opening: Addition | None) -> str | None:
    if opening is None:
        return None
    with Texts(path) as texts:
        return " ".join((texts.said(opening) or "")[: _TITLE_CHARS * 2].split())[:_TITLE_CHARS] or None
