"""What another `autoCompactWindow` would have done to the user's own history."""

import functools
from collections.abc import Iterable

from msgspec import Struct

from ccprof.analysis.causes import median
from ccprof.analysis.drops import Drop
from ccprof.analysis.replay import Hop, Outcome, Typical, as_recorded, courses, replayed
from ccprof.analysis.trigger import LARGE_WINDOW, predicted_trigger
from ccprof.environment.settings import LARGEST_WINDOW, SMALLEST_WINDOW
from ccprof.errors import UsageError
from ccprof.reports.history import History
from ccprof.reports.room import model_window, settings_for
from ccprof.store.digest import Digest

COURSES = Digest("courses", 2, list[Hop], courses)
_WITHOUT_EXAMPLES = Typical(prefix_tokens=20_000, kept_tokens=20_000, summary_tokens=4_000, duration_s=80.0)
_LARGEST_USUAL_PREFIX = 50_000


class Replay(Struct):
    """An estimate, for main threads. Manual and idle compactions stay where they were, and are not counted."""

    window_tokens: int
    today: Outcome
    estimated: Outcome
    extra_cost_usd: float  # negative for a saving
    sessions: int
    capped_models: list[str]  # their own window is smaller
    unpriced_requests: int


def check_window(window: int) -> None:
    if not SMALLEST_WINDOW <= window <= LARGEST_WINDOW:
        raise UsageError(f"--window must be from {SMALLEST_WINDOW} to {LARGEST_WINDOW}, as autoCompactWindow must.")


def replay(history: History, window: int, found: Iterable[tuple[str, str, list[Hop]]], drops: list[Drop]) -> Replay:
    """`found` gives each main thread's project, path and requests."""
    threads = [(project, path, passing) for project, path, hops in found if (passing := history.passing(hops))]
    peaks: dict[str, int] = {}
    counts: dict[str, int] = {}
    for _, _, hops in threads:
        for hop in hops:
            peaks[hop.model] = max(peaks.get(hop.model, 0), hop.context)
            counts[hop.model] = counts.get(hop.model, 0) + 1
    windows = {model: model_window(history, model, peak) for model, peak in peaks.items()}
    paths = {project: path for project, path, _ in threads}

    @functools.cache
    def line_for(project: str, model: str) -> int:
        settings = settings_for(history, project, paths[project], model)._replace(window=window, automatic=True)
        return predicted_trigger(settings, windows[model]) or LARGE_WINDOW

    typical = _typical([hops for _, _, hops in threads], drops)
    today, estimated = Outcome(), Outcome()
    for project, _, hops in threads:
        as_recorded(hops, typical, history.prices, today)
        replayed(hops, functools.partial(line_for, project), typical, history.prices, estimated)
    return Replay(
        window_tokens=window,
        today=today,
        estimated=estimated,
        extra_cost_usd=estimated.cost_usd - today.cost_usd,
        sessions=len(threads),
        capped_models=sorted(model for model, own in windows.items() if own < window),
        unpriced_requests=sum(count for model, count in counts.items() if history.prices.price_of(model) is None),
    )


def _typical(threads: list[list[Hop]], drops: list[Drop]) -> Typical:
    kept = []
    prefixes = [min(hop.context for hop in hops) for hops in threads]
    for hops, prefix in zip(threads, prefixes, strict=True):
        kept += [hop.context - prefix for hop in hops if hop.reset]
    known = [drop.facts for drop in drops if drop.facts is not None]
    summary = median(facts.summary.output for facts in known if facts.summary)
    duration = median(round(facts.duration_s) for facts in known if facts.duration_s is not None)
    return Typical(
        prefix_tokens=min(median(prefixes) or _WITHOUT_EXAMPLES.prefix_tokens, _LARGEST_USUAL_PREFIX),
        kept_tokens=median(kept) or _WITHOUT_EXAMPLES.kept_tokens,
        summary_tokens=summary or _WITHOUT_EXAMPLES.summary_tokens,
        duration_s=_WITHOUT_EXAMPLES.duration_s if duration is None else duration,
    )
