"""What every method here takes, and the estimate that most of them give."""

from collections.abc import Hashable, Iterable

from msgspec import Struct

MIN_SESSIONS = 5
FALSE_ALARM_RATE = 0.05


class Observation(Struct, frozen=True, gc=False):
    """One turn's measurement. `value` is finite and not negative; `time` is in seconds."""

    session: Hashable
    time: float
    value: float
    stratum: Hashable = None


class Ratio(Struct, frozen=True):
    """After divided by before, with an interval that contains it."""

    ratio: float
    low: float
    high: float


def stand_in_for_zero(values: Iterable[float]) -> float:
    """A value that ranks below all positive ones and has a logarithm."""
    return min(filter(None, values), default=1.0) / 2
