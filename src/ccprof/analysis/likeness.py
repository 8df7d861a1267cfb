"""Did the same work change, or did the work?"""

import math
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import Literal

from ccprof.analysis.conditions import Sample
from ccprof.analysis.shifts import LABELS, Shift
from ccprof.analysis.statistics import Comparison, LikeForLike, Observation, like_for_like
from ccprof.analysis.statistics.comparison import MIN_CHANGE

# same_work: like turns changed too. mix: they did not, and the kind of turns did. both: each explains a part.
# confounded: the kind of turns changed so much that like turns cannot settle it. unclear: no sign of either.
Cause = Literal["same_work", "mix", "both", "confounded", "unclear"]

# What makes two turns alike, with the likeliest reason for a change first.
MIX_FACTORS = ("model", "effort", "speed", "project", "context")


def matching_factors(before: Sequence[Sample], after: Sequence[Sample], ignored: Collection[str]) -> list[str]:
    """Older clients record no effort, and an unknown one must not make every turn unlike every other."""
    effort_known = all(sum(bool(each.turn.effort) for each in side) * 2 > len(side) for side in (before, after))
    return [factor for factor in MIX_FACTORS if factor not in ignored and (factor != "effort" or effort_known)]


def like_turns(before: Sequence[Sample], after: Sequence[Sample], factors: Sequence[str]) -> LikeForLike | None:
    return like_for_like(_stratified(before, factors), _stratified(after, factors))


def mix_shifts(shifts: Sequence[Shift], factors: Sequence[str]) -> list[str]:
    shifted = set(map(attrgetter("factor"), shifts))
    return [factor for factor in factors if factor in shifted]


def cause_of(comparison: Comparison, like: LikeForLike | None, mix_shifted: bool) -> Cause | None:
    """None unless there is a change to explain."""
    if comparison.verdict not in ("slower", "faster"):
        return None
    undecided: Cause = "confounded" if mix_shifted else "unclear"
    if like is None or like.ratio <= 0:
        return undecided
    grew = comparison.verdict == "slower"
    proven = like.low > 1 if grew else like.high < 1
    # The like-for-like ratio is one of geometric means, so it answers to the median, not to the tail.
    raw = comparison.p50.ratio if comparison.p50 and comparison.decided_by == "p50" else None
    explains_little = raw is not None and raw > 0 and math.log(like.ratio) / math.log(raw) < 0.5
    if proven and abs(like.ratio - 1) >= MIN_CHANGE:
        return "both" if mix_shifted and explains_little else "same_work"
    rules_out_raw = raw is not None and not like.low <= raw <= like.high
    return "mix" if mix_shifted and explains_little and rules_out_raw else undecided


def _stratified(side: Sequence[Sample], factors: Sequence[str]) -> list[Observation]:
    columns = [map(LABELS.get(factor, _context_band), side) for factor in factors]
    strata = zip(*columns, strict=True)
    return [
        Observation(each.session, each.turn.at, each.value, stratum) for each, stratum in zip(side, strata, strict=True)
    ]


def _context_band(sample: Sample) -> int:
    """Contexts in one band are within a factor of two."""
    return (sample.turn.context // 12_500).bit_length()
