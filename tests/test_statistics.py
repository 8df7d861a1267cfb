import math
import random

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from ccprof.analysis.statistics import (
    Observation,
    categories_differ,
    compare,
    find_changes,
    like_for_like,
    means_differ,
    medians_differ,
)
from ccprof.analysis.statistics.critical_values import chi_square_critical, normal_quantile, t_critical
from ccprof.analysis.statistics.jackknife import uncertainty_of_mean

DAY = 86_400


@pytest.fixture
def rng():
    return random.Random(1)


def sessions(rng, days, factor=1.0, *, size=15, spread=0.4, stratum=None, bend=lambda value: value):
    """One session a day, each with a pace of its own. With `size=None` their sizes are very uneven."""
    turns = []
    for day in days:
        pace = 8 * factor * rng.lognormvariate(0, spread)
        for turn in range(size or min(1 + int(rng.lognormvariate(1.5, 1.4)), 300)):
            value = bend(pace * rng.lognormvariate(0, 0.5))
            turns.append(Observation(f"s{day}", day * DAY + turn * 60, value, stratum))
    return turns


def scaled(turns, factor, suffix="'"):
    return [Observation(turn.session + suffix, turn.time, turn.value * factor) for turn in turns]


def amounts(turns):
    return [(turn.session, turn.value) for turn in turns]


@pytest.mark.parametrize("alpha", [0.2, 0.05, 0.025, 1e-3, 1e-5])
def test_critical_values_match_scipy(alpha):
    assert normal_quantile(1 - alpha) == pytest.approx(special.ndtri(1 - alpha))
    for degrees in (2, 2.5, 3, 4.7, 9, 38, 2000):
        assert t_critical(alpha, degrees) == pytest.approx(-special.stdtrit(degrees, alpha / 2), rel=2e-3)


def test_chi_square_matches_scipy():
    for degrees in (1, 2, 5, 40):
        assert chi_square_critical(0.01, degrees) == pytest.approx(special.chdtri(degrees, 0.01), rel=0.01)


def test_jackknife_of_single_turns_is_the_usual_standard_error():
    found = uncertainty_of_mean({"a": 1, "b": 2, "c": 6}, {"a": 1, "b": 1, "c": 1})
    assert (found.variance, found.degrees) == pytest.approx((7 / 3, 2))


@pytest.mark.parametrize("size", [15, None])
def test_false_alarms_are_rare_with_or_without_a_search(rng, size):
    given_alarms = searched_alarms = 0
    for _ in range(300):
        before, after = sessions(rng, range(20), size=size), sessions(rng, range(20, 40), size=size)
        given_alarms += compare(before, after).verdict != "no_change_detected"
        searched_alarms += find_changes(before + after).verdict != "no_change_detected"
    assert given_alarms <= 18
    assert searched_alarms <= 15


@pytest.mark.parametrize(("factor", "verdict"), [(2, "slower"), (0.5, "faster")])
def test_a_doubling_is_found_and_lies_in_both_intervals(rng, factor, verdict):
    results = [compare(sessions(rng, range(20)), sessions(rng, range(20, 40), factor)) for _ in range(100)]
    assert sum(result.verdict == verdict for result in results) >= 97
    assert sum(result.extent == "whole" for result in results) >= 90
    covered = [all(r.low < factor < r.high for r in (result.p50, result.p90)) for result in results]
    assert sum(covered) >= 92


@pytest.mark.parametrize(
    ("bend", "expected"),
    [
        (lambda value: value * 3 if value > 12 else value, ("slower", "tail", "p90")),
        (lambda value: max(value, 12), ("slower", "middle", "p50")),
        (lambda value: value * 3 if value > 12 else value / 2, ("slower", "opposite", "p90")),
        (lambda value: min(value, 10), ("faster", "tail", "p90")),
    ],
)
def test_the_part_that_moved_is_named(rng, bend, expected):
    result = compare(sessions(rng, range(80), spread=0.1), sessions(rng, range(80, 160), spread=0.1, bend=bend))
    assert (result.verdict, result.extent, result.decided_by) == expected


def test_a_certain_change_counts_from_ten_percent():
    before = [Observation(f"s{day}", day, 10.0) for day in range(5)]
    small = compare(before, scaled(before, 1.09))
    assert (small.verdict, small.small_change) == ("no_change_detected", True)
    assert compare(before, scaled(before, 1.1)).verdict == "slower"
    assert compare(before, scaled(before, 0.9)).verdict == "faster"


def test_too_few_says_how_many_more_sessions_are_needed(rng):
    result = compare(sessions(rng, range(9)), sessions(rng, range(9, 12), 10, size=200))
    assert (result.verdict, result.more_sessions_before, result.more_sessions_after) == ("too_few", 0, 2)
    search = find_changes(sessions(rng, range(7)))
    assert (search.verdict, search.latest, search.more_sessions) == ("too_few", None, 3)


def test_the_detectable_change_is_found_about_four_times_in_five(rng):
    found = 0
    for _ in range(200):
        ratio = compare(sessions(rng, range(20)), sessions(rng, range(20, 40))).detectable_ratio or 1.6
        found += compare(sessions(rng, range(20)), sessions(rng, range(20, 40), ratio)).verdict == "slower"
    assert 140 <= found <= 185


def test_sessions_on_both_sides_are_compared_with_themselves(rng):
    before = sessions(rng, range(30), spread=0.8, size=30)
    assert compare(before, scaled(before, 1.3, suffix="")).verdict == "slower"
    assert compare(before, scaled(before, 1.3)).verdict == "no_change_detected"


def test_a_rise_from_zero_has_a_verdict_but_no_ratio(rng):
    after = sessions(rng, range(10))
    result = compare(scaled(after, 0), after)
    assert (result.verdict, result.p50) == ("slower", None)
    assert compare(scaled(after, 0), scaled(after, 0)).verdict == "no_change_detected"


def test_a_huge_ratio_with_a_wider_margin_is_no_change():
    before = [Observation(day, day, 10.0**power) for day, power in enumerate([-6, -5, -2, 5, 6])]
    after = [Observation(day, day, 10.0**power) for day, power in enumerate([-6, -5, 2, 5, 6], start=5)]
    assert compare(before, after).verdict == "no_change_detected"


def test_the_search_finds_the_date(rng):
    search = find_changes(sessions(rng, range(28)) + sessions(rng, range(28, 48), 3))
    assert (search.verdict, search.changes) == ("slower", [search.latest])
    assert search.latest.cutoff == pytest.approx(28 * DAY, abs=DAY)


def test_a_slow_spell_that_ended_is_two_changes(rng):
    history = sessions(rng, range(200)) + sessions(rng, range(200, 240), 3) + sessions(rng, range(240, 440))
    search = find_changes(history)
    began, ended = search.changes
    assert (began.comparison.verdict, search.verdict) == ("slower", "faster")
    assert (began.cutoff, ended.cutoff) == pytest.approx((200 * DAY, 240 * DAY), abs=2 * DAY)
    assert (began.since, ended.since, ended.until) == (0, began.cutoff, history[-1].time)
    assert ended.comparison.after.n == sum(turn.time >= ended.cutoff for turn in history)


def test_order_and_spelling_do_not_matter(rng):
    history = sessions(rng, range(30), size=None) + sessions(rng, range(30, 60), 2, size=None)
    names = {turn.session: rng.random() for turn in history}
    renamed = [Observation(names[turn.session], turn.time, turn.value) for turn in history]
    rng.shuffle(renamed)
    assert find_changes(renamed) == find_changes(history)


def test_like_for_like_tells_a_slower_model_from_slower_work(rng):
    fast = sessions(rng, range(50), stratum="fast")
    slow = sessions(rng, range(50, 100), 4, stratum="slow")

    def mix(fast_sessions, factor, suffix):
        turns = fast[: 15 * fast_sessions] + slow[: 15 * (60 - fast_sessions)]
        return [Observation(t.session + suffix, t.time, t.value * factor, t.stratum) for t in turns]

    before, moved, slowed = mix(48, 1, "a"), mix(12, 1, "b"), mix(48, 2, "b")
    assert compare(before, moved).verdict == "slower"
    assert like_for_like(before, moved).low < 1 < like_for_like(before, moved).high < 1.5
    assert like_for_like(before, slowed).ratio == pytest.approx(2)
    assert like_for_like(before, slowed).low > 1.5


def test_like_for_like_reports_its_coverage_and_needs_overlap(rng):
    before = sessions(rng, range(10), stratum="old") + sessions(rng, range(10, 20), stratum="kept")
    matched = like_for_like(before, sessions(rng, range(20, 25), stratum="kept"))
    assert (matched.coverage_before, matched.coverage_after, matched.strata) == (0.5, 1, 1)
    assert like_for_like(before, sessions(rng, range(20, 24), stratum="kept")) is None
    assert like_for_like(before, sessions(rng, range(20, 40), stratum="new")) is None


@pytest.mark.parametrize("differ", [medians_differ, means_differ])
def test_an_amount_must_differ_clearly_and_by_enough(rng, differ):
    steady = sessions(rng, range(300), spread=0)
    assert differ(amounts(steady), amounts(scaled(steady, 1.3)))
    assert not differ(amounts(steady), amounts(scaled(steady, 1.15)))
    assert not differ(amounts(steady), amounts(scaled(steady, 1.3)), min_difference=5)
    erratic = sessions(rng, range(6), spread=1, size=200)
    assert not differ(amounts(erratic), amounts(scaled(erratic, 1.3)))


def test_a_rare_event_missing_from_a_small_side_is_no_shift():
    many = [(session, float(session % 10 == 0)) for session in range(300)]
    assert not means_differ(many, [(session, 0.0) for session in range(300, 306)])
    assert means_differ(many, [(session, 0.0) for session in range(300, 600)])


def test_labels_differ_by_sessions_not_turns():
    old = [(session, "old") for session in range(5)]
    assert categories_differ(old, [(session, "new") for session in range(5, 10)])
    assert not categories_differ(old, [(session, "old") for session in range(5, 10)])
    one_long_session = [(session, "old") for session in range(5, 10)] + [(10, "new")] * 300
    assert not categories_differ(old, one_long_session)
    versions = [(session, session // 4) for session in range(80)]
    assert categories_differ(versions[:40], versions[40:])
    assert not categories_differ(versions[::2], versions[1::2])


observations = st.builds(
    Observation,
    session=st.integers(0, 14),
    time=st.integers(0, 40).map(lambda hour: hour * 3600),
    value=st.sampled_from([0.0, 1.0]) | st.floats(1e-6, 1e6),
    stratum=st.integers(0, 2),
)


@given(st.lists(observations, min_size=20, max_size=60), st.lists(observations, max_size=60))
def test_any_input_gives_finite_intervals_that_agree_with_the_verdict(before, after):
    latest = find_changes(before + after).latest
    for result in [compare(before, after)] + ([latest.comparison] if latest else []):
        ratios = [ratio for ratio in (result.p50, result.p90) if ratio]
        assert all(0 <= ratio.low <= ratio.ratio <= ratio.high < math.inf for ratio in ratios)
        if len(ratios) == 2 and not result.small_change:
            excluded = any(ratio.low > 1 + 1e-9 or ratio.high < 1 - 1e-9 for ratio in ratios)
            assert excluded == (result.verdict in ("slower", "faster"))
        msgspec.json.encode(result)
    matched = like_for_like(before, after)
    assert matched is None or matched.low <= matched.ratio <= matched.high
    for differ in (medians_differ, means_differ, categories_differ):
        assert differ(amounts(before), amounts(after)) == differ(amounts(after), amounts(before))


def test_a_clear_step_is_dated_by_the_level_even_where_the_tail_lines_up_elsewhere():
    turns = [(day, turn) for day in range(16) for turn in range(4)]
    history = [
        Observation(day, day * 86_400 + turn, (12 if day >= 8 else 3) + turn / 4 + day / 20) for day, turn in turns
    ]
    assert find_changes(history).latest.cutoff == 8 * 86_400
