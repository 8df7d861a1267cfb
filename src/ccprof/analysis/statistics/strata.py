"""The like-for-like ratio: how much the same kind of work changed, whatever happened to the mix."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec import Struct

from ccprof.analysis.statistics.critical_values import t_critical
from ccprof.analysis.statistics.jackknife import MIN_DEGREES, effective_sessions
from ccprof.analysis.statistics.observations import FALSE_ALARM_RATE, MIN_SESSIONS, Observation

# Asked of one side only: a long past may hold much that has no counterpart in a short present.
MIN_COVERAGE = 0.25


class LikeForLike(Struct):
    """A ratio of geometric means within the strata that both sides have, with a 95% interval."""

    ratio: float
    low: float
    high: float
    coverage_before: float  # the share of the side's turns that was used
    coverage_after: float
    strata: int


class _Cell(Struct):
    """Turns and their summed log values on each side of a stratum, or of one session's part in it."""

    before: int = 0
    after: int = 0
    log_before: float = 0.0
    log_after: float = 0.0

    def weight(self) -> float:
        """The precision of the difference, as in a regression with an intercept for each stratum."""
        return self.before * self.after / (self.before + self.after) if self.before and self.after else 0.0

    def weighted_difference(self) -> float:
        weight = self.weight()
        return weight * (self.log_after / self.after - self.log_before / self.before) if weight else 0.0

    def plus(self, other: "_Cell", sign: int = 1) -> "_Cell":
        return _Cell(
            self.before + sign * other.before,
            self.after + sign * other.after,
            self.log_before + sign * other.log_before,
            self.log_after + sign * other.log_after,
        )


def like_for_like(before: Sequence[Observation], after: Sequence[Observation]) -> LikeForLike | None:
    """None where the sides overlap too little. Zeros have no logarithm and count as not covered."""
    sessions = _shared_cells(before, after)
    strata: dict[Hashable, _Cell] = defaultdict(_Cell)
    for cells in sessions:
        for stratum, cell in cells.items():
            strata[stratum] = strata[stratum].plus(cell)
    sizes_before, sizes_after = _weighted_sizes(sessions, strata)
    if min(len(sizes_before), len(sizes_after)) < MIN_SESSIONS:
        return None
    coverage_before = sum(cell.before for cell in strata.values()) / len(before)
    coverage_after = sum(cell.after for cell in strata.values()) / len(after)
    if max(coverage_before, coverage_after) < MIN_COVERAGE:
        return None

    estimate, standard_error = _jackknife(sessions, strata)
    degrees = min(effective_sessions(sizes_before), effective_sessions(sizes_after)) - 1
    margin = t_critical(FALSE_ALARM_RATE, max(degrees, MIN_DEGREES)) * standard_error
    return LikeForLike(
        ratio=math.exp(estimate),
        low=math.exp(estimate - margin),
        high=math.exp(estimate + margin),
        coverage_before=coverage_before,
        coverage_after=coverage_after,
        strata=len(strata),
    )


def _shared_cells(before: Sequence[Observation], after: Sequence[Observation]) -> list[dict[Hashable, _Cell]]:
    """For each session, its part in each stratum that both sides have."""
    shared = {each.stratum for each in before if each.value} & {each.stratum for each in after if each.value}
    sessions: dict[Hashable, dict[Hashable, _Cell]] = defaultdict(lambda: defaultdict(_Cell))
    for observation in before:
        if observation.value and observation.stratum in shared:
            cell = sessions[observation.session][observation.stratum]
            cell.before += 1
            cell.log_before += math.log(observation.value)
    for observation in after:
        if observation.value and observation.stratum in shared:
            cell = sessions[observation.session][observation.stratum]
            cell.after += 1
            cell.log_after += math.log(observation.value)
    return list(sessions.values())


def _weighted_sizes(
    sessions: list[dict[Hashable, _Cell]], strata: dict[Hashable, _Cell]
) -> tuple[list[float], list[float]]:
    """How much each session weighs in the estimate, on each side where it has turns."""
    sizes_before, sizes_after = [], []
    for cells in sessions:
        before = after = 0.0
        for stratum, cell in cells.items():
            whole = strata[stratum]
            before += whole.weight() * cell.before / whole.before
            after += whole.weight() * cell.after / whole.after
        if before:
            sizes_before.append(before)
        if after:
            sizes_after.append(after)
    return sizes_before, sizes_after


def _jackknife(sessions: list[dict[Hashable, _Cell]], strata: dict[Hashable, _Cell]) -> tuple[float, float]:
    """The log ratio, and its standard error from leaving out one session at a time."""
    difference = math.fsum(cell.weighted_difference() for cell in strata.values())
    weight = math.fsum(cell.weight() for cell in strata.values())
    estimate = difference / weight
    squares = []
    for cells in sessions:
        difference_left, weight_left = difference, weight
        for stratum, cell in cells.items():
            whole = strata[stratum]
            rest = whole.plus(cell, sign=-1)
            difference_left += rest.weighted_difference() - whole.weighted_difference()
            weight_left += rest.weight() - whole.weight()
        # A stratum with a turn on each side weighs at least a half, so less is only rounding error.
        if weight_left < 0.25:
            return estimate, math.log(1000)
        squares.append((difference_left / weight_left - estimate) ** 2)
    return estimate, math.sqrt(math.fsum(squares) * (len(sessions) - 1) / len(sessions))
