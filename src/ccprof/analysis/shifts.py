"""What else differs between two sides, and what began where they meet."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Literal, NamedTuple

from msgspec import Struct

from ccprof.analysis.conditions import Sample
from ccprof.analysis.statistics import MIN_SESSIONS, categories_differ, means_differ, medians_differ
from ccprof.analysis.statistics.factors import enough_sessions, mean, median

Side = Sequence[Sample]
Unit = Literal["name", "tokens", "count", "share", "s", "tokens_per_s", "per_turn"]

# Releases follow each other so fast that each may have a session or two, which no test can tell from chance.
_NEW_VERSIONS_SHARE = 0.5
_LOADED_SHARE_MOVED = 0.5
_ONSET_SLACK_SESSIONS = 3  # a cutoff that was searched for can be off by about this many


class Shift(Struct):
    """Names stand only in `added`, `removed`, and where `unit` is "name" in `before` and `after`.

    There, `before` is the name that lost most turns and `after` the one that gained most.
    """

    factor: str
    unit: Unit
    before: str | float
    after: str | float
    share_before: float | None = None  # of the turns before that have the name `before`
    share_after: float | None = None
    added: list[str] = []
    removed: list[str] = []


class FirstSighting(NamedTuple):
    factor: str
    name: str
    at: float


class _Amount(NamedTuple):
    factor: str
    unit: Unit
    field: str
    min_difference: float
    often_zero: bool = False  # so its mean is compared, not its median


LABELS: dict[str, Callable[[Sample], str]] = {
    "version": attrgetter("turn.version"),
    "model": attrgetter("turn.model"),
    "effort": attrgetter("turn.effort"),
    "speed": lambda sample: "fast" if sample.turn.fast else "standard",
    "project": attrgetter("project"),
}
_LOADED: dict[str, Callable[[Sample], list[str] | None]] = {
    "skills": lambda sample: sample.setup.skills if sample.setup.skills or sample.setup.skill_count == 0 else None,
    "mcp_servers": attrgetter("setup.mcp_servers"),
}
_AMOUNTS = (
    _Amount("context", "tokens", "known_context", 2000),
    _Amount("prefix", "tokens", "prefix_tokens", 1000),
    _Amount("cache_misses", "share", "cache_miss", 0.1, often_zero=True),
    _Amount("thinking_share", "share", "thought", 0.15, often_zero=True),
    _Amount("thinking", "tokens", "thinking_tokens", 30),
    _Amount("generation_speed", "tokens_per_s", "tokens_per_s", 0),
    _Amount("hooks", "s", "hooks_s", 0.1, often_zero=True),
    _Amount("retries", "per_turn", "retries", 0.05, often_zero=True),
)
_OF_FIRST_REPLY = (_Amount("output", "tokens", "first_output_tokens", 30),)
_OF_WHOLE_TURN = (_Amount("output", "tokens", "output_tokens", 30), _Amount("requests", "count", "requests", 1))


def find_shifts(before: Side, after: Side, whole_turn: bool) -> list[Shift]:
    """Only differences that are large, and more than sessions differ by anyway."""
    amounts = (*_AMOUNTS, *(_OF_WHOLE_TURN if whole_turn else _OF_FIRST_REPLY))
    old_sessions, new_sessions = _one_per_session(before), _one_per_session(after)
    found = [
        *(_label_shift(factor, before, after) for factor in LABELS),
        *(_loaded_shift(factor, old_sessions, new_sessions) for factor in _LOADED),
        *(_amount_shift(amount, before, after) for amount in amounts),
    ]
    return [shift for shift in found if shift]


def first_sightings(before: Side, after: Side, shifts: Sequence[Shift]) -> list[FirstSighting]:
    """Names that were first seen within a few sessions of the cutoff, and then stayed. Sides are in time order."""
    old, new = _one_per_session(before), _one_per_session(after)
    slack = min(_ONSET_SLACK_SESSIONS, len(old) // 2)
    earlier, near = old[: len(old) - slack], old[len(old) - slack :] + new
    found = []
    for shift in shifts:
        if shift.factor not in LABELS and shift.factor not in _LOADED:
            continue
        seen = {name for sample in earlier for name in _names(shift, sample)}
        for position, sample in enumerate(near[: slack + _ONSET_SLACK_SESSIONS + 1]):
            following = near[position : position + MIN_SESSIONS]
            for name in sorted(set(_names(shift, sample)) - seen):
                seen.add(name)
                if sum(name in _names(shift, other) for other in following) * 2 > len(following):
                    found.append(FirstSighting(shift.factor, name, sample.turn.at))
    return found


def _names(shift: Shift, sample: Sample) -> Iterator[str]:
    if shift.factor in _LOADED:
        return (name for name in _LOADED[shift.factor](sample) or () if name in shift.added)
    return filter(None, [LABELS[shift.factor](sample)])


def _one_per_session(side: Side) -> list[Sample]:
    first: dict[str, Sample] = {}
    for sample in side:
        first.setdefault(sample.session, sample)
    return list(first.values())


def _label_shift(factor: str, before: Side, after: Side) -> Shift | None:
    label_of = LABELS[factor]
    old, new = ([(each.session, label) for each in side if (label := label_of(each))] for side in (before, after))
    if not enough_sessions(old, new):
        return None
    old_turns, new_turns = Counter([label for _, label in old]), Counter([label for _, label in new])
    gains = {label: new_turns[label] / len(new) - old_turns[label] / len(old) for label in old_turns | new_turns}
    if not ((factor == "version" and _moved_on(old_turns, new_turns)) or categories_differ(old, new)):
        return None
    lost, gained = min(gains, key=gains.__getitem__), max(gains, key=gains.__getitem__)
    return Shift(factor, "name", lost, gained, old_turns[lost] / len(old), new_turns[gained] / len(new))


def _moved_on(before: Counter[str], after: Counter[str]) -> bool:
    """Whether most turns ran on versions not seen before, and later than the middle one of those that were."""
    middle = sorted(map(_release, before))[len(before) // 2]
    later = sum(turns for version, turns in after.items() if version not in before and _release(version) > middle)
    return later >= after.total() * _NEW_VERSIONS_SHARE


def _release(version: str) -> list[str]:
    return [part.zfill(10) for part in version.split(".")]


def _loaded_shift(factor: str, before: Side, after: Side) -> Shift | None:
    """Takes one sample of each session."""
    names_of = _LOADED[factor]
    old, new = (
        [(each.session, names) for each in side if (names := names_of(each)) is not None] for side in (before, after)
    )
    if not enough_sessions(old, new):
        return None
    old_uses, new_uses = (Counter([name for _, names in side for name in names]) for side in (old, new))
    added: list[str] = []
    removed: list[str] = []
    for name in sorted(old_uses | new_uses):
        gain = new_uses[name] / len(new) - old_uses[name] / len(old)
        if abs(gain) >= _LOADED_SHARE_MOVED:
            has_it = ([(session, name in names) for session, names in side] for side in (old, new))
            if categories_differ(*has_it):
                (added if gain > 0 else removed).append(name)
    old_counts, new_counts = ([(session, len(names)) for session, names in side] for side in (old, new))
    if not added and not removed and not medians_differ(old_counts, new_counts, min_difference=1):
        return None
    return Shift(factor, "count", median(old_counts), median(new_counts), added=added, removed=removed)


def _amount_shift(amount: _Amount, before: Side, after: Side) -> Shift | None:
    value_of = attrgetter(amount.field)
    old, new = (
        [(each.session, value) for each in side if (value := value_of(each.turn)) is not None]
        for side in (before, after)
    )
    differ, typical = (means_differ, mean) if amount.often_zero else (medians_differ, median)
    if not differ(old, new, min_difference=amount.min_difference):
        return None
    return Shift(amount.factor, amount.unit, typical(old), typical(new))
