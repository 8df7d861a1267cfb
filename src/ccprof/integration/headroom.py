"""The room left before a compaction, from what the client says and, where it is silent, from the transcript."""

from typing import Literal, NamedTuple

from ccprof.analysis.trigger import LARGE_WINDOW, largest_usual_step, outgrew, predicted_trigger, regimes
from ccprof.environment.settings import (
    SMALLEST_WINDOW,
    CompactionSettings,
    compaction_settings,
    config_folder_of,
    settings_layers,
)
from ccprof.integration.summary import Summary
from ccprof.transcript.live_input import StatusInput

Danger = Literal["thrashing", "due", "step", "advisor"]
_ROUNDING = 0.0051  # of a share that is given in whole percent


class Room(NamedTuple):
    context: int | None
    left: int | None  # before the client compacts; None where it does not do so at a size
    danger: Danger | None


def room(given: StatusInput, summary: Summary) -> Room:
    last = summary.last
    context, output = given.context, given.output_tokens
    if context is None and last is not None:
        context, output = last.context, last.output_tokens
    thrashing: Danger | None = "thrashing" if summary.is_thrashing else None
    line = _trigger(given, summary) if context else None
    if not context or line is None:
        return Room(context or None, None, thrashing)

    left = max(line - context - output, 0)  # the client counts the last reply's output too
    danger: Danger | None = None
    if not left:
        danger = "due"
    elif left <= (largest_usual_step(summary.steps) or 0):
        danger = "step"
    elif left <= context and _has_advisor(given, summary) and not _is_doubled(context, summary):
        danger = "advisor"  # the client adds up both halves of such a request, and so sees twice the context
    return Room(context, left, thrashing or danger)


def _has_advisor(given: StatusInput, summary: Summary) -> bool:
    layers = settings_layers(given.project, config_folder_of(given.transcript))
    return summary.uses_advisor or any(layer.get("advisorModel") for layer in layers)


def _is_doubled(context: int, summary: Summary) -> bool:
    """Whether the client's figure is already the sum that an advisor call leaves."""
    return summary.last is not None and summary.last.advisor_calls > 0 and context > summary.last.context


def _trigger(given: StatusInput, summary: Summary) -> int | None:
    settings = compaction_settings(given.project, given.model, config_folder_of(given.transcript))
    if not settings.automatic:
        return None
    model_window = given.model_window or LARGE_WINDOW
    if window := _window_in_use(given, settings):
        return predicted_trigger(settings._replace(window=window), model_window)

    predicted = predicted_trigger(settings, model_window)
    last = summary.last
    if last is None or not summary.observations:
        return predicted
    observed = regimes(summary.observations)[-1]
    if observed.observations[-1].model != last.model or outgrew(last.context, observed.high):
        return predicted
    agrees = predicted is not None and not outgrew(observed.low, predicted) and not outgrew(predicted, observed.high)
    return predicted if agrees else observed.tokens


def _window_in_use(given: StatusInput, settings: CompactionSettings) -> int | None:
    """A new client's percentage is of its compaction window, which shows one that was set on its command line."""
    context, share, model_window = given.context, given.used_share, given.model_window
    if not context or not model_window or share is None or not _ROUNDING < share < 1:
        return None
    low, high = context / (share + _ROUNDING), context / (share - _ROUNDING)
    if high >= model_window or high < SMALLEST_WINDOW:
        return None
    if settings.window and low <= settings.window <= high:
        return settings.window
    round_figures = (round(context / share / step) * step for step in (100_000, 10_000, 1_000))
    return next((figure for figure in round_figures if low <= figure <= high), None)
