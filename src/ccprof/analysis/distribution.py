"""Percentiles, summaries and histograms of a sample."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise

from msgspec import Struct


class Summary(Struct):
    """A sample's figures, in the sample's own unit. All but `n` are None when it is empty."""

    n: int = 0
    mean: float | None = None
    p50: float | None = None
    p90: float | None = None
    p99: float | None = None
    max: float | None = None


def percentile(sorted_values: Sequence[float], share: float) -> float:
    """The nearest-rank percentile, which is always a value that occurred."""
    rank = math.ceil(round(share * len(sorted_values), 9))  # 0.07 * 100 is 7.000000000000001
    return sorted_values[max(rank, 1) - 1]


def summarise(values: Iterable[float]) -> Summary:
    ordered = sorted(values)
    if not ordered:
        return Summary()
    return Summary(
        n=len(ordered),
        mean=math.fsum(ordered) / len(ordered),
        p50=percentile(ordered, 0.5),
        p90=percentile(ordered, 0.9),
        p99=percentile(ordered, 0.99),
        max=ordered[-1],
    )


def histogram(values: Iterable[float], edges: Sequence[float]) -> list[int]:
    """Counts below the first edge, from each edge up to the next, and from the last edge on."""
    ordered = sorted(values)
    cuts = [0, *(bisect_left(ordered, edge) for edge in edges), len(ordered)]
    return [high - low for low, high in pairwise(cuts)]
