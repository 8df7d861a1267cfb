"""How uncertain a mean over turns is, judged by leaving out one session at a time."""

import math
from collections.abc import Hashable, Iterable, Mapping

from msgspec import Struct

# With one session holding nearly all turns the estimate below falls to zero, where t has no finite value.
MIN_DEGREES = 2.0


class Uncertainty(Struct):
    variance: float
    degrees: float
    influences: dict[Hashable, float]  # how far the mean falls when the session is left out


def effective_sessions(sizes: Iterable[float]) -> float:
    """How many sessions of equal size carry as much information as these (Kish's formula)."""
    listed = list(sizes)
    return sum(listed) ** 2 / sum(size * size for size in listed)


def uncertainty_of_mean(totals: Mapping[Hashable, float], sizes: Mapping[Hashable, int]) -> Uncertainty:
    """From the total and the number of turns of each of two or more sessions. A missing total is zero."""
    turns = sum(sizes.values())
    mean = math.fsum(totals.values()) / turns
    influences = {session: (totals.get(session, 0) - mean * size) / (turns - size) for session, size in sizes.items()}
    squares = math.fsum(influence * influence for influence in influences.values())
    return Uncertainty(
        variance=squares * (len(sizes) - 1) / len(sizes),
        degrees=max(effective_sessions(sizes.values()) - 1, 1.0),
        influences=influences,
    )


def correlation(before: Uncertainty, after: Uncertainty) -> float:
    """Between the two sides' errors, which arises from sessions with turns on both."""
    shared = before.influences.keys() & after.influences.keys()
    if not shared or not before.variance or not after.variance:
        return 0.0
    products = math.fsum(before.influences[session] * after.influences[session] for session in shared)
    # Scaled as the variances are, which keeps the result between -1 and 1.
    scale = math.sqrt((1 - 1 / len(before.influences)) * (1 - 1 / len(after.influences)))
    return products * scale / math.sqrt(before.variance * after.variance)


def degrees_of_difference(before: Uncertainty, after: Uncertainty) -> float:
    """Welch and Satterthwaite's degrees of freedom, with a session on both sides counted once."""
    spread = before.variance**2 / before.degrees + after.variance**2 / after.degrees
    degrees = (before.variance + after.variance) ** 2 / spread if spread else math.inf
    sessions = len(before.influences.keys() | after.influences.keys())
    return max(min(degrees, sessions - 1), MIN_DEGREES)


def combined_error(first: float, second: float, correlated: float) -> float:
    """The error of a difference, from the errors of its terms."""
    return math.sqrt(max(first**2 + second**2 - 2 * correlated * first * second, 0.0))
