"""For each project: where it compacts now, and how much room that leaves."""

from datetime import datetime
from statistics import median_low

from msgspec import Struct

from ccprof.analysis.causes import Era
from ccprof.analysis.timelines import Stretch, Timeline
from ccprof.analysis.trigger import largest_usual_step
from ccprof.reports.compaction_rows import Explained, Place
from ccprof.reports.history import History
from ccprof.reports.room import Basis, Present, room

_FEW_STEPS = 4


class EarlierRegime(Struct):
    model: str
    first: datetime
    last: datetime
    compactions: int
    trigger_low_tokens: int
    trigger_high_tokens: int
    floor_tokens: int | None


class ProjectRow(Struct):
    project: str
    model: str  # the one that was used last, which the figures are for
    last_at: datetime
    compactions: int  # of any cause and regime
    trigger_tokens: int | None
    trigger_basis: Basis
    trigger_predicted: bool
    trigger_low_tokens: int | None
    trigger_high_tokens: int | None
    observations: int
    floor_tokens: int | None
    headroom_tokens: int | None
    headroom_low_tokens: int | None
    headroom_high_tokens: int | None
    usual_step_tokens: int | None  # 99 steps in 100 add no more
    is_tight: bool  # a few such steps fill the headroom
    compaction_cost_usd: float | None  # the median
    earlier: list[EarlierRegime]


def project_rows(history: History, found: list[tuple[Place, Timeline]], drops: list[Explained]) -> list[ProjectRow]:
    """Those that compact most come first, then the most recent."""
    stretches: dict[str, list[tuple[Place, Stretch]]] = {}
    for place, timeline in found:
        for stretch in history.passing(timeline.stretches):
            stretches.setdefault(place.project, []).append((place, stretch))
    compactions: dict[str, list[Explained]] = {}
    for one in drops:
        if one.blame is not None and not one.drop.agent:
            compactions.setdefault(one.place.project, []).append(one)
    rows = [_row(history, own, compactions.get(project, [])) for project, own in stretches.items()]
    return sorted(rows, key=lambda row: (row.compactions, row.last_at, row.project), reverse=True)


def _row(history: History, stretches: list[tuple[Place, Stretch]], compactions: list[Explained]) -> ProjectRow:
    place, latest = max(stretches, key=lambda pair: (pair[1].at, pair[0]))
    passed = [(stretch.at, stretch.peak) for _, stretch in stretches if stretch.model == latest.model]
    space = room(history, [one.drop for one in compactions], Present(place.project, place.path, latest.model, passed))
    current = {id(drop) for drop in space.current.drops} if space.current else set()
    alike = [one for one in compactions if (id(one.drop) in current if current else one.model == latest.model)]
    costs = [one.cost for one in alike if one.cost is not None]
    usual_step = largest_usual_step(tokens for _, stretch in stretches for tokens in stretch.growths)
    return ProjectRow(
        project=place.project,
        model=latest.model,
        last_at=history.calendar.moment(latest.at),
        compactions=len(compactions),
        trigger_tokens=space.trigger,
        trigger_basis=space.basis,
        trigger_predicted=space.basis == "predicted",
        trigger_low_tokens=space.low,
        trigger_high_tokens=space.high,
        observations=len(current),
        floor_tokens=space.floor,
        headroom_tokens=space.headroom,
        headroom_low_tokens=space.above_floor(space.low),
        headroom_high_tokens=space.above_floor(space.high),
        usual_step_tokens=usual_step,
        is_tight=space.headroom is not None and (usual_step or 0) * _FEW_STEPS >= space.headroom,
        compaction_cost_usd=median_low(costs) if costs else None,
        earlier=[_earlier(history, era) for era in space.earlier],
    )


def _earlier(history: History, era: Era) -> EarlierRegime:
    first, last = (history.calendar.moment(drop.at) for drop in (era.drops[0], era.drops[-1]))
    return EarlierRegime(era.drops[0].model, first, last, len(era.drops), era.regime.low, era.regime.high, era.floor)
