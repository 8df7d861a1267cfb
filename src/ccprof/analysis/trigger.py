"""The context size at which Claude Code compacts: predicted from settings, or observed in compactions.

The status line imports this, so it stays light.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

SMALL_WINDOW, LARGE_WINDOW = 200_000, 1_000_000
SPIKE_TOKENS = 10_000
THRASHING_RUN, THRASHING_GAP = 3, 5  # compactions in a row, and the most requests between two of them

_DEFAULT_WINDOW = 400_000  # on a model with a large window
_OUTPUT_RESERVE, _BUFFER = 20_000, 13_000
_NOISE = 1.03  # the client's own count is partly an estimate
_USUAL_SHARE = 0.99


class Settings(Protocol):
    @property
    def window(self) -> int | None: ...
    @property
    def percent(self) -> float | None: ...
    @property
    def max_output(self) -> int | None: ...
    @property
    def model_window(self) -> int | None: ...
    @property
    def automatic(self) -> bool: ...


class Observation(NamedTuple):
    """An automatic compaction of a full context. Manual and idle ones say nothing about the line."""

    at: float
    model: str
    passed: int  # a size that the client saw just before, and let pass
    reached: int  # the size at which it compacted
    overshot: bool = False  # a large step or an advisor call took it there


class Regime(NamedTuple):
    """Consecutive observations on one model that agree on a line, which lies from `low` to `high`."""

    observations: list[Observation]
    low: int
    high: int

    @property
    def is_close(self) -> bool:
        """Whether the line was reached in a small step, so that `high` is near it."""
        return any(not seen.overshot and seen.reached <= self.high * _NOISE for seen in self.observations)

    @property
    def tokens(self) -> int:
        """The best single figure."""
        return self.high if self.is_close else (self.low + self.high) // 2


def predicted_trigger(settings: Settings, model_window: int) -> int | None:
    """The line that the settings give. None if the client compacts only once the API refuses a prompt, or never."""
    model_window = settings.model_window or model_window
    if not settings.automatic or (settings.window is None and model_window <= SMALL_WINDOW):
        return None
    window = min(settings.window or _DEFAULT_WINDOW, model_window)
    usable = window - min(settings.max_output or _OUTPUT_RESERVE, _OUTPUT_RESERVE)
    line = usable - _BUFFER
    if settings.percent is not None:
        line = min(line, int(usable * settings.percent / 100))
    return line if line > 0 else None


def likely_window(listed: int | None, peak: int) -> int:
    """A model's window. No id reveals it, but a context beyond the small one proves the large one."""
    return LARGE_WINDOW if listed is None or peak > listed else listed


def regimes(observations: Iterable[Observation]) -> list[Regime]:
    """Each model's observations, cut wherever no one line can explain them. The latest regime comes last."""
    groups: list[list[Observation]] = []
    passed = reached = 0
    for seen in sorted(observations, key=lambda seen: (seen.model, seen.at)):
        passed, reached = max(passed, seen.passed), min(reached, seen.reached)
        if not groups or seen.model != groups[-1][-1].model or outgrew(passed, reached):
            groups.append([])
            passed, reached = seen.passed, seen.reached
        groups[-1].append(seen)
    return [_regime(group) for group in sorted(groups, key=lambda group: group[-1])]


def outgrew(size: int, line: int) -> bool:
    """Whether a context of this size, left uncompacted, rules out that line."""
    return size > line * _NOISE


def is_spike(step_tokens: int, headroom: int | None) -> bool:
    return step_tokens >= SPIKE_TOKENS and (headroom is None or step_tokens * 4 >= headroom)


def thrashing_runs(gaps: Sequence[int | None]) -> list[range]:
    """The positions of compactions that came in quick succession.

    Each gap is the number of requests since the compaction before; None unless both were automatic.
    """
    runs = []
    start = 0
    for position, gap in enumerate([*gaps, None]):
        if gap is None or gap > THRASHING_GAP:
            if position - start >= THRASHING_RUN:
                runs.append(range(start, position))
            start = position
    return runs


def largest_usual_step(step_tokens: Iterable[int]) -> int | None:
    """The growth that 99 steps in 100 stay within."""
    ordered = sorted(step_tokens)
    return ordered[math.ceil(round(_USUAL_SHARE * len(ordered), 9)) - 1] if ordered else None


def _regime(group: list[Observation]) -> Regime:
    passed = max(seen.passed for seen in group)
    reached = min(seen.reached for seen in group)
    return Regime(group, min(passed, reached), max(passed, reached))
