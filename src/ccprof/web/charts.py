"""Where a chart's marks go. Positions are percentages of the plot, from its left and its top."""

import math
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

_ROUND_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 60, 120, 300, 600)
_WIDEST_RATIO = 20


class Mark(Struct):
    position: float
    label: str
    link: str | None = None
    tip: str = ""
    style: str = ""


class Column(Struct):
    left: float
    width: float
    tops: list[float]  # one for each series
    tip: str
    link: str | None = None

    @property
    def middle(self) -> float:
        return round(self.left + self.width / 2, 3)


class Chart(Struct):
    columns: list[Column]
    levels: list[Mark]
    ticks: list[Mark]
    versions: list[Mark] = []
    changes: list[Mark] = []

    def line(self, series: int, backwards: bool = False) -> str:
        columns = reversed(self.columns) if backwards else self.columns
        return " ".join(f"{column.middle},{column.tops[series]}" for column in columns)


class BarRow(Struct):
    """A row of a table that has a bar in it."""

    label: str
    share: float
    figures: list[str]
    link: str | None = None
    style: str = "model"


class Scale(Struct):
    top_of: Callable[[float], float]
    levels: list[Mark]


def column(index: int, count: int, tops: Iterable[float], tip: str, link: str | None = None) -> Column:
    return Column(edge(index, count), round(100 / count, 3), list(tops), tip, link)


def edge(index: float, count: int) -> float:
    return round(index / count * 100, 3)


def linear_scale(largest: float, text: Callable[[float], str]) -> Scale:
    """From zero, in at most four round steps."""
    largest = largest or 1
    power = 10.0 ** math.floor(math.log10(largest / 4))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * 4 >= largest)
    steps = math.ceil(largest / step)

    def top_of(value: float) -> float:
        return round(100 - value / (step * steps) * 100, 2)

    return Scale(top_of, [Mark(top_of(step * index), text(step * index)) for index in range(steps + 1)])


def seconds_scale(values: Sequence[float]) -> Scale:
    """Logarithmic, so that a doubling looks the same everywhere and one bad day flattens nothing."""
    low = max((level for level in _ROUND_SECONDS[:-1] if level <= min(values)), default=_ROUND_SECONDS[0])
    high = min((level for level in _ROUND_SECONDS if level >= max(values) and level > low), default=_ROUND_SECONDS[-1])

    def top_of(value: float) -> float:
        return round(100 - math.log(min(max(value, low), high) / low) / math.log(high / low) * 100, 2)

    levels = [level for level in _ROUND_SECONDS if low <= level <= high]
    texts = [f"{level:g} s" if level < 60 else f"{level / 60:g} min" for level in levels]
    return Scale(top_of, list(map(Mark, map(top_of, levels), texts)))


def spaced(marks: Iterable[Mark], gap: float) -> list[Mark]:
    """The marks, with a label only where it has room."""
    kept, free = [], -math.inf
    for mark in marks:
        has_room = mark.position >= free
        kept.append(Mark(mark.position, mark.label if has_room else "", mark.link, mark.tip, mark.style))
        free = mark.position + gap if has_room else free
    return kept


def ratio_position(ratio: float, all_ratios: Sequence[float]) -> float:
    """On a logarithmic axis with 1 in the middle, which reaches as far as the ratios do."""

    def size(value: float) -> float:
        return math.log(min(max(value, 1 / _WIDEST_RATIO), _WIDEST_RATIO))

    reach = max(abs(size(value)) for value in (*all_ratios, 1.5))
    return round(50 + size(ratio) / reach * 47, 2)
