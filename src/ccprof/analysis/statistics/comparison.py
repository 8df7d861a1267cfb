"""The verdict on two given sides."""

import math
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ccprof.analysis.distribution import Summary, percentile, summarise
from ccprof.analysis.statistics.observations import (
    FALSE_ALARM_RATE,
    MIN_SESSIONS,
    Observation,
    Ratio,
    stand_in_for_zero,
)
from ccprof.analysis.statistics.percentile_ratio import MAX_LOG_MARGIN, LogRatio, Side, log_percentile_ratio

Verdict = Literal["slower", "faster", "no_change_detected", "too_few"]
Extent = Literal["whole", "tail", "middle", "opposite"]

MIN_CHANGE = 0.10
SCORE_FOR_80_PERCENT_POWER = 0.8416


class Comparison(Struct):
    """The verdict is read off the two intervals, which hold together at the stated confidence."""

    verdict: Verdict
    before: Summary
    after: Summary
    sessions_before: int
    sessions_after: int
    more_sessions_before: int = 0
    more_sessions_after: int = 0
    # None with too few sessions, and where the percentile before is zero.
    p50: Ratio | None = None
    p90: Ratio | None = None
    # With a change: what moved, and the percentile that the verdict rests on.
    extent: Extent | None = None
    decided_by: Literal["p50", "p90"] | None = None
    # With no change detected: the slowdown of the median that would be found about 4 times in 5,
    # and whether an interval does exclude 1, for a change too small to count.
    detectable_ratio: float | None = None
    small_change: bool = False
    # The largest change that counts, in units of its margin. Above 1 it decides the verdict.
    strength: float = 0.0


def compare(before: Sequence[Observation], after: Sequence[Observation], alpha: float = FALSE_ALARM_RATE) -> Comparison:
    """`slower` means that values grew. With no real change a change is claimed with probability `alpha`."""
    old, new = Side(before), Side(after)
    result = Comparison(
        verdict="too_few",
        before=summarise(old.values),
        after=summarise(new.values),
        sessions_before=len(old.sizes),
        sessions_after=len(new.sizes),
        more_sessions_before=max(MIN_SESSIONS - len(old.sizes), 0),
        more_sessions_after=max(MIN_SESSIONS - len(new.sizes), 0),
    )
    if result.more_sessions_before or result.more_sessions_after:
        return result

    zero = stand_in_for_zero(old.values + new.values)
    middle = log_percentile_ratio(old, new, 0.5, alpha / 2, zero)
    tail = log_percentile_ratio(old, new, 0.9, alpha / 2, zero)
    result.p50 = _raw_ratio(old, new, 0.5, middle)
    result.p90 = _raw_ratio(old, new, 0.9, tail)
    large = [change for change in (middle, tail) if _is_large(change)]
    result.strength = max((change.strength() for change in large), default=0.0)

    proven = [change for change in large if change.strength() > 1]
    if not proven:
        result.verdict = "no_change_detected"
        result.detectable_ratio = _detectable_ratio(middle)
        result.small_change = middle.strength() > 1 or tail.strength() > 1
        return result

    # The median speaks first, except that a faster median must not hide a slower tail.
    deciding = next((change for change in proven if change.estimate > 0), proven[0])
    result.verdict = "slower" if deciding.estimate > 0 else "faster"
    result.decided_by = "p50" if deciding is middle else "p90"
    result.extent = _extent(middle, tail, deciding)
    return result


def _is_large(change: LogRatio) -> bool:
    return round(abs(math.expm1(change.estimate)), 9) >= MIN_CHANGE


def _raw_ratio(before: Side, after: Side, share: float, change: LogRatio) -> Ratio | None:
    old, new = percentile(before.values, share), percentile(after.values, share)
    if not old:
        return None
    if not new:
        return Ratio(0.0, 0.0, math.exp(change.estimate + change.margin_above))
    ratio = new / old
    return Ratio(ratio, ratio / math.exp(change.margin_below), ratio * math.exp(change.margin_above))


def _extent(middle: LogRatio, tail: LogRatio, deciding: LogRatio) -> Extent:
    other = tail if deciding is middle else middle
    if _is_large(other):
        followed = other.estimate / deciding.estimate
        if other.strength() > 1:
            return "whole" if followed > 0 else "opposite"
        # Unproven is not unmoved: a percentile that went half as far is no ground for saying "only".
        if followed >= 0.5:
            return "whole"
    return "middle" if deciding is middle else "tail"


def _detectable_ratio(change: LogRatio) -> float:
    needed = change.margin_below * (1 + SCORE_FOR_80_PERCENT_POWER / change.critical_value)
    standard_error = change.margin_below / change.critical_value
    large_enough = math.log1p(MIN_CHANGE) + SCORE_FOR_80_PERCENT_POWER * standard_error
    return math.exp(min(max(needed, large_enough), MAX_LOG_MARGIN))
