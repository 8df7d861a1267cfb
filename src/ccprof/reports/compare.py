"""Did it get slower, since when, and why."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from ccprof import units
from ccprof.analysis import likeness, statistics
from ccprof.analysis.conditions import Sample
from ccprof.analysis.distribution import histogram, summarise
from ccprof.analysis.log_bins import log_edges
from ccprof.analysis.shifts import find_shifts, first_sightings
from ccprof.errors import UsageError
from ccprof.model import IDLE_S
from ccprof.reports.base import limited
from ccprof.reports.comparison import Bin, CompareReport, FoundChange, Onset, SessionRow, Side, SideName, SidesBy
from ccprof.reports.grouping import check_choice
from ccprof.reports.history import History
from ccprof.reports.samples import METRICS, Measured, measure
from ccprof.reports.sides import split_by_name

Pair = tuple[str, str]

_METRIC_NOTES = {
    "turn": "A whole turn includes tools, and waits for your approval.",
    "cost": "Cost is recorded usage at list prices, with the subagents that a turn started. Subscribers do not pay it.",
    "context": "Context at session start is the size of the first request, with the first prompt.",
}


class _Split(Struct):
    by: SidesBy
    before: list[Sample]
    after: list[Sample]
    comparison: statistics.Comparison
    cutoff: float | None = None
    names: tuple[str | None, str | None] = (None, None)
    search: statistics.Search | None = None


def compare(
    history: History,
    *,
    cutoff: str | None = None,
    versions: Pair | None = None,
    models: Pair | None = None,
    projects: Pair | None = None,
    baseline: str | None = None,
    watch: Sequence[str] = (),
    metric: str = "first-reply",
    idle: float = IDLE_S,
    per_session: bool = False,
    explain: bool = True,
    limit: int = 0,
) -> CompareReport:
    """Compare the two sides given, or with none search for changes and report the latest.

    `explain=False` is quicker, and leaves out `shifts`, `began`, `like_for_like` and `cause`.
    """
    check_choice("--metric", metric, tuple(METRICS))
    ways = {"cutoff": cutoff, "versions": versions, "models": models, "projects": projects, "baseline": baseline}
    given = [name for name, value in ways.items() if value is not None]
    if len(given) > 1:
        raise UsageError(f"Choose one of --{' and --'.join(given)}.")
    if watch and baseline is None:
        raise UsageError("--watch needs --baseline.")
    at = None if cutoff is None else history.calendar.span(cutoff)[0]
    if baseline is not None:
        from ccprof.reports import experiment  # git and hashing, which no other comparison needs

        saved = experiment.open_baseline(history, baseline)
        history, at = experiment.under_its_filters(history, saved), saved.at

    measured = measure(history, metric, idle)
    if at is not None:
        split = _at_cutoff(measured.samples, at, "cutoff" if baseline is None else "baseline")
    elif names := versions or models or projects:
        split = _by_name(measured.samples, "version" if versions else "model" if models else "project", names)
    else:
        split = _searched(measured.samples)
    report = _report(history, metric, split)
    report.left_out = {str(reason): count for reason, count in measured.left_out.items()}
    if explain and report.verdict != "too_few":
        _explain(history, report, split)
    if per_session:
        rows = _session_rows(history, "before", split.before) + _session_rows(history, "after", split.after)
        report.per_session, report.sessions = True, _around_the_middle(rows, limit)
        report.rows_left_out = len(rows) - len(report.sessions)
    report.notes = _notes(report, measured, idle)
    if baseline is not None:
        experiment.add_to(report, history, saved, watch)
    return report


def _observations(side: Sequence[Sample]) -> list[statistics.Observation]:
    return [statistics.Observation(sample.session, sample.turn.at, sample.value) for sample in side]


def _compared(before: list[Sample], after: list[Sample]) -> statistics.Comparison:
    return statistics.compare(_observations(before), _observations(after))


def _at_cutoff(samples: list[Sample], cutoff: float, by: SidesBy) -> _Split:
    before = [sample for sample in samples if sample.turn.at < cutoff]
    after = samples[len(before) :]
    return _Split(by, before, after, _compared(before, after), cutoff)


def _by_name(samples: list[Sample], by: SidesBy, names: Pair) -> _Split:
    before, after = split_by_name(samples, by, names)
    return _Split(by, before, after, _compared(before, after), names=names)


def _searched(samples: list[Sample]) -> _Split:
    search = statistics.find_changes(_observations(samples))
    change = search.latest
    if change is None:
        return _Split("search", samples, [], _compared(samples, []), search=search)
    before = [sample for sample in samples if change.since <= sample.turn.at < change.cutoff]
    after = [sample for sample in samples if change.cutoff <= sample.turn.at <= change.until]
    return _Split("search", before, after, change.comparison, change.cutoff, search=search)


def _report(history: History, metric: str, split: _Split) -> CompareReport:
    comparison, search, unit = split.comparison, split.search, METRICS[metric].unit
    before, after = _side(history, split, "before", unit == "s"), _side(history, split, "after", unit == "s")
    needed = before.more_sessions_needed + after.more_sessions_needed
    return CompareReport(
        metric=metric,
        unit=unit,
        sides_by=split.by,
        period=history.period(
            sample.turn.at for side in (split.before, split.after) for sample in side[:1] + side[-1:]
        ),
        verdict=comparison.verdict,
        cutoff=None if split.cutoff is None else history.calendar.moment(split.cutoff),
        before=before,
        after=after,
        p50=comparison.p50,
        p90=comparison.p90,
        decided_by=comparison.decided_by,
        extent=comparison.extent,
        detectable_ratio=comparison.detectable_ratio,
        small_change=comparison.small_change,
        more_sessions_needed=search.more_sessions if search and search.latest is None else needed,
        histogram=_bins(split),
        rows=[before, after],
        changes=[_found_change(history, change) for change in search.changes] if search else [],
        readers_differ=_readers(split.before) != _readers(split.after) and bool(split.before and split.after),
        warnings=history.warnings(),
    )


def _side(history: History, split: _Split, side: SideName, in_seconds: bool) -> Side:
    result = split.comparison
    if side == "before":
        samples, name, summary = split.before, split.names[0], result.before
        sessions, needed = result.sessions_before, result.more_sessions_before
    else:
        samples, name, summary = split.after, split.names[1], result.after
        sessions, needed = result.sessions_after, result.more_sessions_after
    period = history.period(sample.turn.at for sample in samples[:1] + samples[-1:])
    figures = (summary.mean, summary.p50, summary.p90, summary.p99, summary.max)
    times = figures if in_seconds else (None,) * 5
    return Side(side, name, period.first, period.last, summary.n, sessions, needed, *figures, *times)


def _readers(side: list[Sample]) -> set[int]:
    return {sample.reader for sample in side}


def _bins(split: _Split) -> list[Bin]:
    before, after = [sample.value for sample in split.before], [sample.value for sample in split.after]
    if not before and not after:
        return []
    edges = log_edges(before, after)
    counts = histogram(before, edges), histogram(after, edges)
    return list(map(Bin, (0.0, *edges), (*edges, None), *counts, *map(_shares, counts)))


def _shares(counts: list[int]) -> list[float | None]:
    total = sum(counts)
    return [count / total if total else None for count in counts]


def _found_change(history: History, change: statistics.Change) -> FoundChange:
    result, moment = change.comparison, history.calendar.moment
    percentile = result.decided_by or "p50"
    return FoundChange(
        cutoff=moment(change.cutoff),
        since=moment(change.since),
        until=moment(change.until),
        verdict=result.verdict,
        decided_by=percentile,
        before=getattr(result.before, percentile),
        after=getattr(result.after, percentile),
        ratio=getattr(result, percentile),
    )


def _explain(history: History, report: CompareReport, split: _Split) -> None:
    metric = METRICS[report.metric]
    ignored = {split.by, *metric.unrelated}  # what defines the sides explains nothing
    shifts = find_shifts(split.before, split.after, metric.whole_turn)
    report.shifts = [shift for shift in shifts if shift.factor not in ignored]
    report.matched_on = likeness.matching_factors(split.before, split.after, ignored)
    report.like_for_like = likeness.like_turns(split.before, split.after, report.matched_on)
    report.mix_shifts = likeness.mix_shifts(report.shifts, report.matched_on)
    report.cause = likeness.cause_of(split.comparison, report.like_for_like, bool(report.mix_shifts))
    if split.cutoff is not None:
        sightings = first_sightings(split.before, split.after, report.shifts)
        report.began = [Onset(factor, name, history.calendar.moment(at)) for factor, name, at in sightings]


def _session_rows(history: History, side: SideName, samples: list[Sample]) -> list[SessionRow]:
    sessions: dict[str, list[Sample]] = {}
    for sample in samples:
        sessions.setdefault(sample.session, []).append(sample)
    rows = []
    for session, turns in sessions.items():
        summary = summarise(sample.value for sample in turns)
        row = SessionRow(
            session=session,
            side=side,
            started_at=history.calendar.moment(turns[0].turn.at),
            n=summary.n,
            p50=summary.p50,
            p90=summary.p90,
            max=summary.max,
            max_turn=max(turns, key=lambda sample: sample.value).turn.number,
            model=Counter(sample.turn.model for sample in turns).most_common(1)[0][0],
            version=Counter(sample.turn.version for sample in turns).most_common(1)[0][0],
            project=turns[0].project,
        )
        rows.append(row)
    return rows


def _around_the_middle(rows: list[SessionRow], limit: int) -> list[SessionRow]:
    """Under a limit, the last sessions before and the first ones after, so that both sides show."""
    if not limit:
        return rows
    before = sum(row.side == "before" for row in rows)
    start = max(min(before - limit // 2, len(rows) - limit), 0)
    return limited(rows[start:], limit)


def _notes(report: CompareReport, measured: Measured, idle: float) -> list[str]:
    notes = []
    if report.readers_differ:
        notes.append(
            "The sides were measured by different rules: some transcripts were gone before this version of ccprof"
            " could read them again. That alone can look like a change."
        )
    if report.metric in _METRIC_NOTES:
        notes.append(_METRIC_NOTES[report.metric])
    if report.unit == "s":
        notes.append(
            "Transcripts cannot separate client, network and server time."
            " Single turns, and differences under 100 ms, are noise."
        )
    reasons = {
        "idle": ("turn", f"that waited over {idle:g} s (--idle)"),
        "unanswered": ("turn", "with no reply"),
        "untimed": ("turn", "with impossible timestamps"),
        "unpriced": ("turn", "with no usage or no price"),
        "no_opening": ("session", "with no recorded start, such as forks"),
    }
    parts = [
        f"{units.counted(report.left_out[reason], noun)} {words}"
        for reason, (noun, words) in reasons.items()
        if reason in report.left_out
    ]
    if measured.unplaced_threads:
        parts.append(f"{units.counted(measured.unplaced_threads, 'subagent')} that no turn is known to have started")
    return [*notes, f"Left out: {', '.join(parts)}."] if parts else notes
