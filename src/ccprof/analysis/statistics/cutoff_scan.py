"""Where a history most looks like changing. This only proposes cutoffs; `compare` judges them."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate

from msgspec import Struct

from ccprof.analysis.distribution import percentile
from ccprof.analysis.statistics.observations import MIN_SESSIONS, Observation, stand_in_for_zero

# A session taken up again after this long may have come back to a new client, so a change can start there.
BREAK_S = 3600.0
# Sets how much more a long session weighs than a short one: at most 1 / 0.3 times a single turn.
TYPICAL_CORRELATION_IN_SESSION = 0.3
# A step in the level this clear is placed by the level. The few turns in the tail can line up by chance.
CLEAR_STEP_SCORE = 7.0


class Sitting(Struct, gc=False):
    """A session's turns between two breaks."""

    session: Hashable
    start: float
    end: float
    turns: int = 0
    log_total: float = 0.0
    tail_turns: int = 0


class Proposal(Struct):
    index: int  # of the first sitting after the cutoff
    score: float  # roughly a t statistic
    logit_span: float  # the range of log(weight before / weight after) over the cutoffs looked at


class Scanner:
    """Weighted cumulative sums, over sittings, of the log values and of the turns above the overall p90."""

    def __init__(self, in_time_order: Sequence[Observation]) -> None:
        self.sittings = _sittings(in_time_order)
        sizes = Counter([observation.session for observation in in_time_order])
        self._weights = [
            sitting.turns / (1 + (sizes[sitting.session] - 1) * TYPICAL_CORRELATION_IN_SESSION)
            for sitting in self.sittings
        ]
        self._series = (
            [sitting.log_total / sitting.turns for sitting in self.sittings],
            [sitting.tail_turns / sitting.turns for sitting in self.sittings],
        )

    def best_cutoff(self, start: int, stop: int) -> Proposal | None:
        """Among `sittings[start:stop]`; None if no cutoff leaves enough sessions on both sides."""
        sittings = self.sittings[start:stop]
        first = _sittings_for_enough_sessions(sittings)
        last = len(sittings) - _sittings_for_enough_sessions(reversed(sittings))
        cuts = [cut for cut in range(first, last + 1) if sittings[cut].start > sittings[cut - 1].start]
        if not cuts:
            return None
        weights = self._weights[start:stop]
        level, tail = (_best_step(series[start:stop], weights, cuts) for series in self._series)
        score, cut = level if level[0] >= CLEAR_STEP_SCORE else max(level, tail)
        first_odds = sum(weights[: cuts[0]]) / sum(weights[cuts[0] :])
        last_odds = sum(weights[: cuts[-1]]) / sum(weights[cuts[-1] :])
        return Proposal(start + cut, score, math.log(last_odds / first_odds))


def _sittings(in_time_order: Sequence[Observation]) -> list[Sitting]:
    values = sorted([observation.value for observation in in_time_order])
    tail_start = percentile(values, 0.9)
    # A few instant replies would otherwise outweigh everything else on the log scale.
    lowest = percentile(values, 0.02) or stand_in_for_zero(values)
    sittings: list[Sitting] = []
    latest: dict[Hashable, Sitting] = {}
    for observation in in_time_order:
        sitting = latest.get(observation.session)
        if sitting is None or observation.time - sitting.end >= BREAK_S:
            sitting = Sitting(observation.session, observation.time, observation.time)
            latest[observation.session] = sitting
            sittings.append(sitting)
        sitting.end = observation.time
        sitting.turns += 1
        sitting.log_total += math.log(max(observation.value, lowest))
        sitting.tail_turns += observation.value > tail_start
    return sittings


def _sittings_for_enough_sessions(sittings: Iterable[Sitting]) -> int:
    """How many of these it takes to see enough sessions: one more than there are if they never do."""
    seen = set()
    count = 0
    for count, sitting in enumerate(sittings, 1):
        seen.add(sitting.session)
        if len(seen) == MIN_SESSIONS:
            return count
    return count + 1


def _best_step(series: list[float], weights: list[float], cuts: list[int]) -> tuple[float, int]:
    """The score and place of the step that fits the series best, by weighted least squares."""
    weighted = list(zip(weights, series, strict=True))
    total = sum(weights)
    mean = sum(weight * value for weight, value in weighted) / total
    squares = sum(weight * (value - mean) ** 2 for weight, value in weighted)
    if squares < 1e-12:
        return 0.0, cuts[len(cuts) // 2]
    weight_before = list(accumulate(weights, initial=0.0))
    excess_before = list(accumulate((weight * (value - mean) for weight, value in weighted), initial=0.0))
    explained, best = max(
        (excess_before[cut] ** 2 * total / (weight_before[cut] * (total - weight_before[cut])), cut) for cut in cuts
    )
    noise = max(squares - explained, 1e-12) / (len(series) - 2)
    return math.sqrt(explained / noise), best
