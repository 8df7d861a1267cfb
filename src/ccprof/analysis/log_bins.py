"""Round edges for a histogram on a logarithmic scale."""

import math
from collections.abc import Sequence

from ccprof.analysis.distribution import percentile

MOST_BINS = 20
_STEPS_IN_A_DECADE = (
    (1, 1.1, 1.2, 1.4, 1.6, 1.8, 2, 2.2, 2.5, 2.8, 3.2, 3.6, 4, 4.5, 5, 5.6, 6.3, 7, 8, 9),
    (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8),
    (1, 1.5, 2, 3, 5, 7),
    (1, 2, 5),
    (1,),
)


def log_edges(*samples: Sequence[float]) -> list[float]:
    """Edges between bins that show all but the outermost hundredths of each sample; those fall in the end bins."""
    positive = [ordered for sample in samples if (ordered := sorted(filter(None, sample)))]
    if not positive:
        return []
    low = min(percentile(ordered, 0.01) for ordered in positive)
    high = max(percentile(ordered, 0.99) for ordered in positive)
    decades = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    for steps in _STEPS_IN_A_DECADE:
        candidates = (float(f"{step}e{decade}") for decade in decades for step in steps)
        edges = [edge for edge in candidates if low < edge <= high]
        if len(edges) < MOST_BINS:
            break
    return edges[1 - MOST_BINS :]
