"""What the tables' rows are made from: each turn, request, call and compaction once, with an id for it.

An id comes from the transcript alone, so that it is the same on every machine and in every fork.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from typing import Generic, TypeVar

from msgspec import Struct

from ccprof.analysis.turns import TurnRow, requests_by_turn, turn_row
from ccprof.analysis.usage import roll_up
from ccprof.model import Compaction, Request, Thread, ToolCall, Turn
from ccprof.reports.history import History
from ccprof.reports.latency import TURNS
from ccprof.reports.time import TurnTime, time_in, turn_time
from ccprof.reports.usage import USAGE, usage_in
from ccprof.store.sources import Source

Value = TypeVar("Value")


class Scope:
    """What the rows of one export or query share. Each part is worked out only if a column needs it."""

    def __init__(self, history: History, idle: float) -> None:
        self.history = history
        self.idle = idle

    @cached_property
    def times(self) -> dict[tuple[int, int], TurnTime]:
        rows = ((source, row) for source, rows in time_in(self.history, self.idle) for row in rows if not row.agent)
        return {(source.id, row.number): turn_time(self.history, source.session, row) for source, row in rows}


class Place:
    """A thread of a transcript, and the ids in it."""

    def __init__(self, scope: Scope, source: Source, thread: Thread) -> None:
        self.scope = scope
        self.source = source
        self.thread = thread

    @cached_property
    def request_ids(self) -> dict[int, str]:
        """By `seq`. A gateway may give many responses one id, so the size of the context is part of it."""
        seen: Counter[str] = Counter()
        ids = {}
        for request in self.thread.requests:
            if request.context or request.output_tokens:
                name = f"{request.id}/{request.opening_context}"
                seen[name] += 1
                ids[request.seq] = name if seen[name] == 1 else f"{name}/{seen[name]}"
        return ids

    @cached_property
    def turn_ids(self) -> dict[int, str]:
        """By number. Only the main thread has turns."""
        turns = self.thread.turns if self.thread.kind == "main" else []
        return {turn.number: turn.id or f"{self.source.session}:{turn.number}" for turn in turns}

    def cost(self, request: Request) -> float | None:
        costs = map(self.scope.history.prices.cost, roll_up(self.thread, [request]))
        priced = [cost for cost in costs if cost is not None]
        return sum(priced) if priced else None


class Item(Struct, Generic[Value], gc=False):
    place: Place
    id: str
    at: float  # this and the next are what the filters go by
    model: str
    turn: int | None
    value: Value


class TurnFacts(Struct, gc=False):
    turn: Turn
    row: TurnRow


class SessionFacts(Struct):
    id: str
    project: str
    title: str
    started_at: float | None
    ended_at: float | None


def turns(place: Place) -> Iterator[Item[TurnFacts]]:
    requests = requests_by_turn(place.thread) if place.turn_ids else {}
    for turn in place.thread.turns:
        if turn.number in place.turn_ids and not turn.inherited:
            row = turn_row(turn, requests.get(turn.number, []))
            yield Item(place, place.turn_ids[turn.number], turn.at, row.model, turn.number, TurnFacts(turn, row))


def requests(place: Place) -> Iterator[Item[Request]]:
    ids = place.request_ids
    for request in place.thread.requests:
        if request.seq in ids and not request.inherited:
            yield Item(place, ids[request.seq], request.at, request.model, _turn(place, request), request)


def tool_calls(place: Place) -> Iterator[Item[ToolCall]]:
    models = {request.seq: request.model for request in place.thread.requests}
    for call in place.thread.calls:
        if not call.inherited:
            name = f"{call.id}/{call.at * 1000:.0f}"  # some gateways number calls from zero in every response
            yield Item(place, name, call.at, models.get(call.request_seq, ""), _turn(place, call), call)


def compactions(place: Place) -> Iterator[Item[Compaction]]:
    requests = place.thread.requests
    for compaction in place.thread.compactions:
        if not compaction.inherited:
            before = max(bisect_left(requests, compaction.seq, key=attrgetter("seq")) - 1, 0)
            model = requests[before].model if requests else ""
            yield Item(place, compaction.id, compaction.at, model, _turn(place, compaction), compaction)


def sessions(history: History) -> list[SessionFacts]:
    """The sessions that reach into the period and, with a model filter, used that model."""
    history.prepare(USAGE, TURNS)
    # As in `ccprof sessions`, a file with only local commands such as /model, or only copies, is no session.
    wanted = {source.session for source, slices in history.unfiltered_rows(USAGE) if slices}
    wanted |= {source.session for source, typed in history.unfiltered_rows(TURNS) if typed}
    if history.query.model:
        wanted = {source.session for source, _ in usage_in(history)}
    files: dict[str, list[Source]] = {}
    for source in history.library.snapshot().sources:
        if source.session in wanted and source.last_at is not None:
            files.setdefault(source.session, []).append(source)
    return [_session(session, sources) for session, sources in files.items()]


def _session(session: str, sources: list[Source]) -> SessionFacts:
    main = max(sources, key=lambda source: (source.kind == "main", source.last_at))
    ended_at = max(source.last_at or 0.0 for source in sources)
    return SessionFacts(session, main.project, main.title, main.opened_at or main.first_at, ended_at)


def _turn(place: Place, item: Request | ToolCall | Compaction) -> int | None:
    number = place.thread.turn_of(item)
    return number if number in place.turn_ids else None
