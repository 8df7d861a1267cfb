"""Two sides by name: which versions, models or projects a user means."""

from collections.abc import Callable, Sequence

from ccprof import units
from ccprof.analysis.conditions import Sample
from ccprof.analysis.shifts import LABELS
from ccprof.errors import UsageError
from ccprof.reports.grouping import natural_order
from ccprof.reports.selection import match_projects


def split_by_name(samples: Sequence[Sample], factor: str, names: tuple[str, str]) -> tuple[list[Sample], list[Sample]]:
    label_of = LABELS[factor]
    known = set(filter(None, map(label_of, samples)))
    first, second = (_MATCHERS[factor](name, known) for name in names)
    # "opus" against "opus-5" means the other Opus models against that one.
    if first < second:
        second -= first
    elif second < first:
        first -= second
    elif shared := first & second:
        raise UsageError(f"{names[0]!r} and {names[1]!r} both match {min(shared)}. Name two different {factor}s.")
    return [each for each in samples if label_of(each) in first], [each for each in samples if label_of(each) in second]


def _match_versions(wanted: str, known: set[str]) -> set[str]:
    """A version, a series such as 2.1, or an inclusive range such as 2.1.100..2.1.150 with either end optional."""
    low, dots, high = wanted.partition("..")
    if not dots:
        high = low

    def is_within(version: str) -> bool:
        parts, end = natural_order(version), natural_order(high)
        return (not low or parts >= natural_order(low)) and (not high or parts[: len(end)] <= end)

    return set(filter(is_within, known))


def _match_models(wanted: str, known: set[str]) -> set[str]:
    wanted = wanted.casefold()
    exact = {model for model in known if wanted in (model.casefold(), units.model_name(model).casefold())}
    return exact or {model for model in known if wanted in model.casefold()}


_MATCHERS: dict[str, Callable[[str, set[str]], set[str]]] = {
    "version": _match_versions,
    "model": _match_models,
    "project": match_projects,
}
