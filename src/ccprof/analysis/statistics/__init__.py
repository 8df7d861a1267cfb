"""The statistics behind `compare`. Sessions are the independent units, and nothing is drawn at random.

docs/statistics.md describes the method and its measured error rates.
"""

from ccprof.analysis.statistics.change_points import Change, Search, find_changes
from ccprof.analysis.statistics.comparison import Comparison, Extent, Verdict, compare
from ccprof.analysis.statistics.factors import categories_differ, means_differ, medians_differ
from ccprof.analysis.statistics.observations import MIN_SESSIONS, Observation, Ratio
from ccprof.analysis.statistics.strata import LikeForLike, like_for_like

__all__ = [
    "MIN_SESSIONS",
    "Change",
    "Comparison",
    "Extent",
    "LikeForLike",
    "Observation",
    "Ratio",
    "Search",
    "Verdict",
    "categories_differ",
    "compare",
    "find_changes",
    "like_for_like",
    "means_differ",
    "medians_differ",
]
