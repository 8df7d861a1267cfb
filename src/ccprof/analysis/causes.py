"""Why a compaction happened, and what it says about the trigger line."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ccprof.analysis.distribution import percentile
from ccprof.analysis.drops import Drop
from ccprof.analysis.origins import Intake, Origin
from ccprof.analysis.trigger import SPIKE_TOKENS, Observation, Regime, is_spike, regimes

Cause = Literal["manual", "idle", "advisor", "spike", "gradual"]


class Blame(NamedTuple):
    cause: Cause | None  # None where the way to it is not on record
    culprit: Intake | None = None


class Era(NamedTuple):
    """A regime with its compactions."""

    regime: Regime
    drops: list[Drop]
    floor: int | None


def eras(drops: Iterable[Drop]) -> list[Era]:
    """The compactions of full contexts, in order, grouped by the line that they met."""
    seen = [(observation, drop) for drop in drops if (observation := _observation(drop))]
    drop_of = {id(observation): drop for observation, drop in seen}
    found = []
    for regime in regimes(observation for observation, _ in seen):
        own = [drop_of[id(observation)] for observation in regime.observations]
        found.append(Era(regime, own, median(drop.after for drop in own)))
    return found


def blames(drops: list[Drop]) -> list[Blame | None]:
    """The cause of each drop that is a compaction, judged by the headroom of its own era."""
    era_of = {id(drop): era for era in eras(drops) for drop in era.drops}
    return [_blame(drop, era_of.get(id(drop))) for drop in drops]


def median(values: Iterable[int | None]) -> int | None:
    known = sorted(value for value in values if value is not None)
    return int(percentile(known, 0.5)) if known else None


def _observation(drop: Drop) -> Observation | None:
    facts = drop.facts
    if facts is None or facts.trigger == "manual" or facts.idle or facts.passed is None or drop.before is None:
        return None
    passed = min(facts.passed, drop.before)
    overshot = bool(facts.advisor_excess) or drop.before - facts.context >= SPIKE_TOKENS
    return Observation(drop.at, drop.model, passed, drop.before, overshot)


def _blame(drop: Drop, era: Era | None) -> Blame | None:
    facts = drop.facts
    if facts is None:
        return None
    if facts.trigger == "manual":
        return Blame("manual")
    if facts.idle:
        return Blame("idle")
    headroom = era.regime.tokens - era.floor if era and era.floor else None
    was_full = era is not None and era.regime.is_close and facts.context >= era.regime.high
    if facts.advisor_excess and not was_full:
        return Blame("advisor", Intake(facts.advisor_excess, 1, Origin("advisor", "", ""), facts.advisor_excess))
    # The client can notice a step late, when its estimate of that step was too low.
    crossing = facts.earlier_step if was_full else facts.step
    if crossing is not None and is_spike(crossing.tokens, headroom):
        return Blame("spike", crossing)
    return Blame("gradual" if facts.context else None)
