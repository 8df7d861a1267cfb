"""Measure how often `compare` raises a false alarm and how often it finds a real change.

Prints the Markdown tables of docs/statistics.md. Needs SciPy, for the per-turn test shown beside ours.
"""

import argparse
import math
import random
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from scipy.stats import mannwhitneyu

from ccprof.analysis.statistics import Observation, compare, find_changes, like_for_like

SESSION_GAP_S = 6 * 3600
TURN_GAP_S = 60


def even(rng: random.Random) -> int:
    return 15


def single(rng: random.Random) -> int:
    return 1


def uneven(rng: random.Random) -> int:
    """Half of the sessions have up to 5 turns, and a few have hundreds."""
    return min(1 + int(rng.lognormvariate(1.5, 1.4)), 300)


@dataclass(frozen=True)
class Scenario:
    name: str
    before: int
    after: int
    size: Callable[[random.Random], int] = even
    spanning: int = 0  # further sessions, with half of their turns on each side
    session_spread: float = 0.4  # standard deviations of the log value
    turn_spread: float = 0.5


@dataclass(frozen=True)
class Effect:
    whole: float = 1.0
    tail: float = 1.0  # multiplies the turns that are in their session's slowest fifth by chance


SCENARIOS = [
    Scenario("Even, 20 + 20", 20, 20),
    Scenario("Even, 5 + 5", 5, 5),
    Scenario("Even, 60 + 6", 60, 6),
    Scenario("Even, 20 + 20, sessions far apart", 20, 20, session_spread=0.8, turn_spread=0.3),
    Scenario("Even, 20 + 20, sessions alike", 20, 20, session_spread=0.0),
    Scenario("One turn each, 20 + 20", 20, 20, single),
    Scenario("Uneven, 5 + 5", 5, 5, uneven),
    Scenario("Uneven, 20 + 20", 20, 20, uneven),
    Scenario("Uneven, 60 + 6", 60, 6, uneven),
    Scenario("Uneven, 100 + 100", 100, 100, uneven),
    Scenario("Uneven, 15 + 15 and 10 spanning", 15, 15, uneven, spanning=10),
    Scenario("Even, all 12 spanning", 0, 0, spanning=12),
]
EFFECTS = {"1.5x": Effect(whole=1.5), "2x": Effect(whole=2), "3x": Effect(whole=3), "Tail 4x": Effect(tail=4)}
SLOWEST_FIFTH_SCORE = 0.8416


def draw(rng: random.Random, scenario: Scenario, effect: Effect) -> tuple[list[Observation], list[Observation]]:
    """Log-normal turns in sessions that each have a pace of their own. The cutoff is at time zero."""
    starts = [number * SESSION_GAP_S for number in range(-scenario.before, scenario.after)]
    before, after = [], []
    for session in range(len(starts) + scenario.spanning):
        pace = 8 * rng.lognormvariate(0, scenario.session_spread)
        size = scenario.size(rng)
        if session < len(starts):
            times = [starts[session] + turn * TURN_GAP_S for turn in range(size)]
        else:
            offset = rng.uniform(0, SESSION_GAP_S)
            times = [offset + (turn - size // 2) * SESSION_GAP_S for turn in range(size)]
        for moment in times:
            score = rng.gauss(0, 1)
            value = pace * math.exp(score * scenario.turn_spread)
            if moment < 0:
                before.append(Observation(session, moment, value))
            else:
                factor = effect.whole * (effect.tail if score > SLOWEST_FIFTH_SCORE else 1)
                after.append(Observation(session, moment, value * factor))
    return before, after


def false_alarms(rng: random.Random, scenario: Scenario) -> list[bool]:
    before, after = draw(rng, scenario, Effect())
    per_turn = mannwhitneyu([each.value for each in before], [each.value for each in after], method="asymptotic")
    matched = like_for_like(before, after)
    return [
        compare(before, after).verdict in ("slower", "faster"),
        bool(find_changes(before + after).changes),
        matched is not None and not matched.low <= 1 <= matched.high,
        bool(per_turn.pvalue < 0.05),
    ]


def detections(rng: random.Random, scenario: Scenario) -> list[bool]:
    given, searched = [], []
    for effect in EFFECTS.values():
        before, after = draw(rng, scenario, effect)
        given.append(compare(before, after).verdict == "slower")
        searched.append(find_changes(before + after).verdict == "slower")
    return given + searched


def print_table(
    headings: list[str],
    trial: Callable[[random.Random, Scenario], list[bool]],
    runs: int,
    seed: int,
    digits: int,
) -> None:
    print("| Sessions | " + " | ".join(headings) + " |")
    print("|---|" + "--:|" * len(headings))
    for scenario in SCENARIOS:
        rng = random.Random(f"{seed} {scenario.name}")
        outcomes = [trial(rng, scenario) for _ in range(runs)]
        rates = [f"{sum(column) / runs:.{digits}%}" for column in zip(*outcomes, strict=True)]
        print(f"| {scenario.name} | " + " | ".join(rates) + " |", flush=True)


def print_speed(seed: int) -> None:
    print("| Sessions | Turns | Changes found | Search, best of 5 |\n|--:|--:|--:|--:|")
    rng = random.Random(seed)
    for sessions, spells in ((50, 1), (1700, 1), (1700, 2), (1700, 10)):
        history = []
        for spell in range(spells):
            turns, _ = draw(rng, Scenario("", sessions // spells, 0, uneven), Effect())
            for turn in turns:
                moment = turn.time + spell * sessions * SESSION_GAP_S
                history.append(Observation(f"{spell} {turn.session}", moment, turn.value * (1 + spell % 2)))
        seconds = min(timeit.repeat(partial(find_changes, history), number=1, repeat=5))
        found = len(find_changes(history).changes)
        print(f"| {sessions:,} | {len(history):,} | {found} of {spells - 1} | {seconds * 1000:.0f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["false-alarms", "power", "speed"])
    parser.add_argument("--runs", type=int, default=1000, help="histories drawn for each figure")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.table == "false-alarms":
        headings = ["Given cutoff", "Searched", "Like-for-like", "Per-turn Mann-Whitney"]
        print_table(headings, false_alarms, options.runs, options.seed, digits=1)
    elif options.table == "power":
        headings = [*EFFECTS, *(f"Searched {name}" for name in EFFECTS)]
        print_table(headings, detections, options.runs, options.seed, digits=0)
    else:
        print_speed(options.seed)


if __name__ == "__main__":
    main()
