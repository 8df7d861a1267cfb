"""Whether something besides the measured value differs between the sides.

Each function takes `(session, value)` for every turn where the factor is known. It answers True only for
a difference that is both large and more than sessions differ by anyway; with too few sessions, False.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from ccprof.analysis.distribution import percentile
from ccprof.analysis.statistics.critical_values import chi_square_critical, t_critical
from ccprof.analysis.statistics.jackknife import (
    Uncertainty,
    combined_error,
    correlation,
    degrees_of_difference,
    uncertainty_of_mean,
)
from ccprof.analysis.statistics.observations import MIN_SESSIONS, Observation, stand_in_for_zero
from ccprof.analysis.statistics.percentile_ratio import Side, log_percentile_ratio

Amounts = Sequence[tuple[Hashable, float]]
Labels = Sequence[tuple[Hashable, Hashable]]

# A report tests a dozen factors or more, so each gets a stricter level than the verdict.
ALPHA = 0.01
MIN_RATIO = 1.2
MIN_SHARE_MOVED = 0.2


def median(side: Amounts) -> float:
    return percentile(sorted([value for _, value in side]), 0.5)


def mean(side: Amounts) -> float:
    return math.fsum([value for _, value in side]) / len(side)


def medians_differ(
    before: Amounts, after: Amounts, *, min_ratio: float = MIN_RATIO, min_difference: float = 0.0
) -> bool:
    """For an amount that every turn has, such as context size. No amount may be negative."""
    if not enough_sessions(before, after):
        return False
    if not _far_apart(median(before), median(after), min_ratio, min_difference):
        return False
    old = Side([Observation(session, 0.0, value) for session, value in before])
    new = Side([Observation(session, 0.0, value) for session, value in after])
    zero = stand_in_for_zero(old.values + new.values)
    return log_percentile_ratio(old, new, 0.5, ALPHA, zero).strength() > 1


def means_differ(before: Amounts, after: Amounts, *, min_ratio: float = MIN_RATIO, min_difference: float = 0.0) -> bool:
    """For a rate or an amount that is often zero, such as retries, cache misses or hook time."""
    if not enough_sessions(before, after):
        return False
    old_mean, new_mean = mean(before), mean(after)
    if not _far_apart(old_mean, new_mean, min_ratio, min_difference):
        return False
    old, new = _uncertainty(before), _uncertainty(after)
    # A small side often sees none of a rare event and then looks certain. Were nothing different,
    # its sessions would vary as much as those of the larger side.
    small, large = sorted((old, new), key=lambda side: side.degrees)
    small.variance = max(small.variance, large.variance * (large.degrees + 1) / (small.degrees + 1))
    error = combined_error(math.sqrt(old.variance), math.sqrt(new.variance), correlation(old, new))
    return abs(new_mean - old_mean) > t_critical(ALPHA, degrees_of_difference(old, new)) * error


def categories_differ(before: Labels, after: Labels, *, min_share_moved: float = MIN_SHARE_MOVED) -> bool:
    """For a label such as the model. `min_share_moved` of the turns must have gone to other labels."""
    if not enough_sessions(before, after):
        return False
    old_turns = Counter([label for _, label in before])
    new_turns = Counter([label for _, label in after])
    labels = old_turns.keys() | new_turns.keys()
    gaps = [abs(old_turns[label] / len(before) - new_turns[label] / len(after)) for label in labels]
    if len(labels) < 2 or math.fsum(gaps) / 2 < min_share_moved:
        return False
    statistic = _chi_square(_session_votes(before), _session_votes(after))
    return statistic > chi_square_critical(ALPHA, len(labels) - 1)


def enough_sessions(before: Sequence[tuple[Hashable, object]], after: Sequence[tuple[Hashable, object]]) -> bool:
    return all(len({session for session, _ in side}) >= MIN_SESSIONS for side in (before, after))


def _far_apart(first: float, second: float, min_ratio: float, min_difference: float) -> bool:
    low, high = sorted((first, second))
    return high > low and high >= low * min_ratio and high - low >= min_difference


def _uncertainty(side: Amounts) -> Uncertainty:
    totals: dict[Hashable, float] = defaultdict(float)
    for session, value in side:
        totals[session] += value
    return uncertainty_of_mean(totals, Counter([session for session, _ in side]))


def _session_votes(side: Labels) -> dict[Hashable, float]:
    """Each session has one vote, shared among the labels of its turns."""
    sizes = Counter([session for session, _ in side])
    votes: dict[Hashable, float] = defaultdict(float)
    for (session, label), turns in Counter(side).items():
        votes[label] += turns / sizes[session]
    return votes


def _chi_square(before: dict[Hashable, float], after: dict[Hashable, float]) -> float:
    """The smaller of Pearson's and the likelihood-ratio statistic; rare labels inflate one or the other."""
    total = sum(before.values()) + sum(after.values())
    pearson = likelihood_ratio = 0.0
    for side in (before, after):
        side_share = sum(side.values()) / total
        for label in before.keys() | after.keys():
            expected = side_share * (before.get(label, 0.0) + after.get(label, 0.0))
            observed = side.get(label, 0.0)
            pearson += (observed - expected) ** 2 / expected
            if observed:
                likelihood_ratio += 2 * observed * math.log(observed / expected)
    return min(pearson, likelihood_ratio)
