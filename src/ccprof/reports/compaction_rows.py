"""Drops as rows, with their causes and costs. Both `compactions` and `waste` start from these."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from ccprof.analysis.bills import Bill, cost_of
from ccprof.analysis.causes import Blame, Cause, blames
from ccprof.analysis.drops import Drop, DropKind, Facts
from ccprof.analysis.origins import OriginKind
from ccprof.analysis.timelines import Timeline, timelines
from ccprof.reports.history import History
from ccprof.reports.origins import name_intake
from ccprof.store.digest import Digest

TIMELINES = Digest("timelines", 3, Timeline, timelines)
_RECORD_DELAY_S = 10  # a summarising request may be logged just after its compaction
_PREPARED_AHEAD_S = 3600  # and may be made in the background well before it


class Place(NamedTuple):
    session: str
    project: str
    path: str


class DropRow(Struct):
    session: str
    turn: int
    agent: str | None
    project: str
    at: datetime
    model: str
    kind: str  # by the rule that was asked for
    marker_kind: DropKind
    reason: str | None
    before_tokens: int | None
    after_tokens: int | None
    next_cache_write_tokens: int | None
    trigger: str | None = None  # this and the rest are of compactions only
    cause: Cause | None = None
    culprit: str | None = None
    culprit_kind: OriginKind | None = None
    culprit_tokens: int | None = None
    line: int | None = None
    duration_s: float | None = None
    duration_estimated: bool | None = None
    cost_usd: float | None = None
    summary_cost_usd: float | None = None
    summary_estimated: bool | None = None
    rewrite_cost_usd: float | None = None
    reread_files: tuple[str, ...] = ()
    reread_tokens: int | None = None


class Explained(Struct):
    place: Place
    drop: Drop
    blame: Blame | None
    turn: int = 0
    summary: Bill | None = None  # as recorded
    summary_cost: float | None = None
    rewrite_cost: float | None = None
    cost: float | None = None

    @property
    def at(self) -> float:
        return self.drop.at

    @property
    def model(self) -> str:
        return self.drop.model


class TurnFinder:
    """A subagent's events are named by the session's turn that started it, else by the one that was running."""

    def __init__(self, found: list[tuple[Place, Timeline]]) -> None:
        self._mains = {place.session: timeline for place, timeline in found if timeline.turns}

    def turn_at(self, session: str, agent: str, at: float) -> int:
        main = self._mains.get(session)
        if main is None:
            return 0
        return main.launches.get(agent) or max((number for start, number in main.turns if start <= at), default=0)


def stored_timelines(history: History) -> list[tuple[Place, Timeline]]:
    rows = history.unfiltered_rows(TIMELINES)
    return [(Place(source.session, source.project, source.path), one) for source, found in rows for one in found]


def explain(history: History, found: list[tuple[Place, Timeline]]) -> list[Explained]:
    """Every drop in order of time, whatever the time and model filters, so that they change no cause."""
    groups: dict[tuple[str, str], list[tuple[Place, Drop]]] = {}
    for place, timeline in found:
        if timeline.drops:  # a subagent may have a window of its own
            groups.setdefault((place.project, timeline.agent), []).extend((place, drop) for drop in timeline.drops)
    explained = []
    for group in groups.values():
        causes = blames([drop for _, drop in group])
        explained += [Explained(place, drop, blame) for (place, drop), blame in zip(group, causes, strict=True)]
    explained.sort(key=lambda one: (one.at, one.place.session, one.drop.agent, one.drop.seq))
    _attach_summaries(explained, ((place.session, bill) for place, timeline in found for bill in timeline.summaries))
    turns = TurnFinder(found)
    for one in explained:
        one.turn = turns.turn_at(one.place.session, one.drop.agent, one.at) if one.drop.agent else one.drop.turn
        if one.drop.facts is not None:
            _price(history, one, one.drop.facts)
    return explained


def drop_row(history: History, one: Explained, read_commands: bool) -> DropRow:
    place, drop, facts = one.place, one.drop, one.drop.facts
    row = DropRow(
        place.session, one.turn, drop.agent or None, place.project, history.calendar.moment(drop.at), drop.model,
        drop.kind, drop.kind, drop.reason or None, drop.before, drop.after, drop.next_write,
    )  # fmt: skip
    if facts is None or one.blame is None:
        return row
    row.trigger, row.cause, row.line = facts.trigger, one.blame.cause, facts.line
    if culprit := one.blame.culprit:
        row.culprit = name_intake(culprit, place.path if read_commands else None)
        row.culprit_kind, row.culprit_tokens = culprit.largest.kind, culprit.tokens
    if facts.duration_s is not None:
        row.duration_s, row.duration_estimated = facts.duration_s, not facts.timed
    row.cost_usd, row.summary_cost_usd, row.rewrite_cost_usd = one.cost, one.summary_cost, one.rewrite_cost
    row.summary_estimated = one.summary is None
    row.reread_files, row.reread_tokens = facts.reread_files, facts.reread_tokens
    return row


def _attach_summaries(explained: list[Explained], summaries: Iterable[tuple[str, Bill]]) -> None:
    """Give each recorded summarising request to the next compaction of its session."""
    by_session: dict[str, list[Explained]] = {}
    for one in explained:
        if one.drop.facts is not None:
            by_session.setdefault(one.place.session, []).append(one)
    for session, bill in sorted(summaries, key=lambda pair: -pair[1].at):
        near = [one for one in by_session.get(session, ()) if -_RECORD_DELAY_S <= one.at - bill.at <= _PREPARED_AHEAD_S]
        nearest = min(near, key=lambda one: abs(one.at - bill.at), default=None)
        if nearest is not None and nearest.summary is None:
            nearest.summary = bill


def _price(history: History, one: Explained, facts: Facts) -> None:
    summary = one.summary or facts.summary
    one.summary_cost = cost_of([summary], history.prices) if summary else None
    one.rewrite_cost = cost_of([facts.rewrite], history.prices) if facts.rewrite else None
    if summary or facts.rewrite:
        one.cost = cost_of(filter(None, (summary, facts.rewrite)), history.prices)
