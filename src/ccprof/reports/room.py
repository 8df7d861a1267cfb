"""The trigger line that holds now, and the room below it: from compactions if they tell, else from settings."""

import os
from typing import Literal, NamedTuple

from ccprof.analysis.causes import Era, eras, median
from ccprof.analysis.drops import Drop
from ccprof.analysis.trigger import likely_window, outgrew, predicted_trigger
from ccprof.environment.settings import CompactionSettings, compaction_settings, config_folder_of
from ccprof.reports.history import History

# "bounded": every compaction overshot the line, so that only a range is known.
Basis = Literal["observed", "bounded", "predicted", "unknown"]


class Room(NamedTuple):
    basis: Basis
    trigger: int | None
    low: int | None
    high: int | None
    floor: int | None
    current: Era | None
    earlier: list[Era]

    @property
    def headroom(self) -> int | None:
        return self.above_floor(self.trigger)

    def above_floor(self, size: int | None) -> int | None:
        return None if size is None or self.floor is None else max(size - self.floor, 0)


class Present(NamedTuple):
    """Where and how work goes on now."""

    project: str
    path: str  # of a transcript, which lies beside the user's settings
    model: str
    passed: list[tuple[float, int]]  # times and sizes at which the client let a context on this model go on


def room(history: History, drops: list[Drop], present: Present) -> Room:
    earlier = eras(drops)
    last = next((era for era in reversed(earlier) if era.drops[-1].model == present.model), None)
    since = last.drops[-1].at if last else 0.0
    peak = max((size for at, size in present.passed if at > since), default=0)
    if last is not None and not outgrew(peak, last.regime.high):
        regime = last.regime
        earlier = [era for era in earlier if era is not last]
        if regime.is_close:
            return Room("observed", regime.tokens, regime.low, regime.high, last.floor, last, earlier)
        line = _predicted(history, present)
        if line is not None and regime.low <= line <= regime.high:
            return Room("predicted", line, regime.low, regime.high, last.floor, last, earlier)
        return Room("bounded", regime.tokens, regime.low, regime.high, last.floor, last, earlier)

    floor = median(drop.after for drop in drops if drop.facts is not None and drop.model == present.model)
    line = _predicted(history, present)
    if line is None or outgrew(peak, line):
        return Room("unknown", None, peak or None, None, floor, None, earlier)
    return Room("predicted", line, None, None, floor, None, earlier)


def settings_for(history: History, project: str, path: str, model: str) -> CompactionSettings:
    if history.query.demo:  # the user's own settings say nothing about the sample
        return compaction_settings("", model, os.path.join(history.library.home, "claude"), {})
    return compaction_settings(project, model, config_folder_of(path))


def model_window(history: History, model: str, peak: int) -> int:
    price = history.prices.price_of(model)
    return likely_window(price.window if price else None, peak)


def _predicted(history: History, present: Present) -> int | None:
    settings = settings_for(history, present.project, present.path, present.model)
    peak = max((size for _, size in present.passed), default=0)
    return predicted_trigger(settings, model_window(history, present.model, peak))
