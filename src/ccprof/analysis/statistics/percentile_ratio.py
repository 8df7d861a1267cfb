"""An interval for the ratio of two sides' percentiles.

A percentile is too jumpy to jackknife, but the share of turns above it is a plain mean. Woodruff's method
finds an interval for that share and reads the percentile's limits off the sorted sample. The two sides'
limits are then combined as in Zou and Donner's MOVER, which keeps their asymmetry.
"""

import math
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from ccprof.analysis.distribution import percentile
from ccprof.analysis.statistics.critical_values import normal_cdf, normal_density, normal_quantile, t_critical
from ccprof.analysis.statistics.jackknife import (
    Uncertainty,
    combined_error,
    correlation,
    degrees_of_difference,
    effective_sessions,
    uncertainty_of_mean,
)
from ccprof.analysis.statistics.observations import Observation

# A few sessions can agree by luck, so turns of one session are taken to be at least this correlated.
# This and SLOPE_REACH were set to hold false alarms under 5% on random halves of real projects.
MIN_CORRELATION_IN_SESSION = 0.1
# In normal scores: around the median, the stretch from p23 to p77.
SLOPE_REACH = 0.75
# Limits further than a factor of 1,000 beyond both the estimate and 1 all say the same: nothing is known.
MAX_LOG_MARGIN = math.log(1000)


class LogRatio(Struct):
    """The logarithm of a ratio, and the distances from it to its interval's limits."""

    estimate: float
    margin_below: float
    margin_above: float
    critical_value: float

    def strength(self) -> float:
        """The change in units of its margin: above 1 when the interval excludes "no change"."""
        margin = self.margin_below if self.estimate > 0 else self.margin_above
        # With tied values a limit can be exactly 1, and rounding error must not tip it over.
        return round(abs(self.estimate) / max(margin, 1e-12), 9)


class Side:
    """One side's observations, sorted and counted once for all percentiles."""

    def __init__(self, observations: Sequence[Observation]) -> None:
        self.observations = observations
        self.values = sorted([observation.value for observation in observations])
        self.sizes = Counter([observation.session for observation in observations])

    def uncertainty_of_share(self, share: float) -> Uncertainty:
        threshold = percentile(self.values, share)
        above = Counter([each.session for each in self.observations if each.value > threshold])
        uncertainty = uncertainty_of_mean(above, self.sizes)
        independent = (1 - MIN_CORRELATION_IN_SESSION) / len(self.values)
        correlated = MIN_CORRELATION_IN_SESSION / effective_sessions(self.sizes.values())
        uncertainty.variance = max(uncertainty.variance, share * (1 - share) * (independent + correlated))
        return uncertainty

    def log_margins(self, share: float, share_margin: float, zero: float) -> tuple[float, float]:
        """How far below and above the log percentile its limits lie."""
        # On the scale of normal scores a margin cannot run past 0% or 100%.
        score = normal_quantile(share)
        reach = share_margin / normal_density(score)
        centre = math.log(percentile(self.values, share) or zero)
        # One long session can crowd values around the percentile and make it look well known,
        # so no margin is less than the slope over a wider stretch implies.
        below = above = 0.0
        for stretch in (reach, max(reach, SLOPE_REACH)):
            below = max(below, (centre - self._log_value_at(score - stretch, zero)) * reach / stretch)
            above = max(above, (self._log_value_at(score + stretch, zero) - centre) * reach / stretch)
        return below, above

    def _log_value_at(self, score: float, zero: float) -> float:
        """The sample's normal probability plot (Blom's positions), continued straight past either end."""
        count = len(self.values)
        index = normal_cdf(score) * (count + 0.25) - 0.625
        if 0 <= index < count - 1:
            lower = math.log(self.values[int(index)] or zero)
            upper = math.log(self.values[int(index) + 1] or zero)
            return lower + (upper - lower) * (index % 1)
        median = math.log(percentile(self.values, 0.5) or zero)
        extreme = math.log(self.values[0 if index < 0 else -1] or zero)
        extreme_score = -normal_quantile(0.625 / (count + 0.25))
        return median + (extreme - median) * abs(score) / extreme_score


def log_percentile_ratio(before: Side, after: Side, share: float, alpha: float, zero: float) -> LogRatio:
    """With an interval that misses the truth with probability `alpha`. `zero` stands in for zeros."""
    before_share = before.uncertainty_of_share(share)
    after_share = after.uncertainty_of_share(share)
    critical = t_critical(alpha, degrees_of_difference(before_share, after_share))
    before_below, before_above = before.log_margins(share, critical * math.sqrt(before_share.variance), zero)
    after_below, after_above = after.log_margins(share, critical * math.sqrt(after_share.variance), zero)
    correlated = correlation(before_share, after_share)
    ratio = (percentile(after.values, share) or zero) / (percentile(before.values, share) or zero)
    estimate = math.log(ratio)
    widest = abs(estimate) + MAX_LOG_MARGIN
    return LogRatio(
        estimate=estimate,
        margin_below=min(combined_error(after_below, before_above, correlated), widest),
        margin_above=min(combined_error(after_above, before_below, correlated), widest),
        critical_value=critical,
    )
