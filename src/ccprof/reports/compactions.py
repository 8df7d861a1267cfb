"""Why did it compact, and how much room is there?"""

import math
from collections import Counter
from datetime import datetime

from msgspec import Struct

from ccprof import units
from ccprof.analysis.causes import Cause
from ccprof.analysis.origins import Intake, OriginKind
from ccprof.analysis.replay import courses
from ccprof.analysis.timelines import timelines
from ccprof.analysis.trigger import thrashing_runs
from ccprof.reports import advice
from ccprof.reports.base import Period, Report, known_cost, limited
from ccprof.reports.compaction_projects import ProjectRow, project_rows
from ccprof.reports.compaction_rows import TIMELINES, DropRow, Explained, Place, drop_row, explain, stored_timelines
from ccprof.reports.curve import ContextCurve, context_curve
from ccprof.reports.grouping import check_choice
from ccprof.reports.history import History
from ccprof.reports.origins import name_origin
from ccprof.reports.replay import COURSES, Replay, check_window, replay
from ccprof.reports.session import OpenSession, open_session
from ccprof.reports.witnesses import Check, check_archive, check_hook_notes

RULES = ("markers", "cache-write")
RULE_THRESHOLD = 50_000
_SMALL_WRITE = 10_000
_HIGH_FLOOR = 0.4  # of the trigger


class CauseRow(Struct):
    cause: Cause | None
    compactions: int
    cost_usd: float | None
    waiting_s: float | None


class Thrashing(Struct):
    session: str
    turn: int
    agent: str | None
    project: str
    at: datetime
    compactions: int
    cost_usd: float | None
    culprit: str | None  # the input that keeps the loop going
    culprit_kind: OriginKind | None
    culprit_tokens: int | None


class Advice(Struct):
    topic: str  # a cause, "thrashing" or "floor"
    compactions: int
    text: str


class Verdicts(Struct):
    """How many drops of one kind the rule of thumb gives one verdict."""

    marker_kind: str
    verdict: str
    drops: int


class CompactionsReport(Report):
    period: Period
    session: str | None
    rule: str
    compactions: int
    sessions: int  # that compacted
    cost_usd: float | None
    waiting_s: float | None  # idle compactions keep nobody waiting
    reread_files: int  # read again after a compaction had removed them
    kinds: dict[str, int]
    causes: list[CauseRow]
    drops: list[DropRow]
    projects: list[ProjectRow]
    projects_left_out: int
    thrashing: list[Thrashing]
    advice: list[Advice]
    verdicts: list[Verdicts]  # of the rule of thumb, if it was asked for
    rule_found: int | None = None  # marked compactions that it calls one
    rule_invented: int | None = None  # other drops that it calls one
    curve: ContextCurve | None = None
    replay: Replay | None = None
    archive: Check | None = None
    hook_notes: Check | None = None

    def main_table(self) -> str:
        return "drops"


def compactions(
    history: History,
    reference: str | None = None,
    *,
    rule: str = "markers",
    threshold: int = RULE_THRESHOLD,
    window: int | None = None,
    archive: str | None = None,
    limit: int = 0,
) -> CompactionsReport:
    """Every drop in context, in all history or in the session that `reference` names.

    Under a `limit`, the latest compactions come before other drops; with the rule of thumb, its mistakes do.
    """
    check_choice("--rule", rule, RULES)
    if window is not None:
        check_window(window)
    session = None if reference is None else open_session(history, reference)
    if session is None:
        history.prepare(TIMELINES, *([COURSES] if window else []))
        found = stored_timelines(history)
    else:
        parts = [session.main, *session.others]
        found = [(_place(session, part.path), one) for part in parts for one in timelines(part.transcript)]
    drops = history.passing(explain(history, found))
    compacted = [one for one in drops if one.blame is not None]

    verdicts = [_verdict(one, threshold) if rule == "cache-write" else one.drop.kind for one in drops]
    rows = _shown_rows(history, drops, verdicts, limit, by_mistakes=rule == "cache-write")
    projects = project_rows(history, found, drops)
    loops = _thrashing(history, compacted)
    report = CompactionsReport(
        period=history.period(row.at for _, one in found for row in history.passing(one.stretches)),
        session=session.id if session else None,
        rule=rule,
        compactions=len(compacted),
        sessions=len({one.place.session for one in compacted}),
        cost_usd=_cost(compacted),
        waiting_s=_waiting(compacted),
        reread_files=sum(len(one.drop.facts.reread_files) for one in compacted if one.drop.facts),
        kinds=dict(Counter(verdicts).most_common()),
        causes=_causes(compacted),
        drops=rows,
        rows_left_out=len(drops) - len(rows),
        projects=limited(projects, limit),
        projects_left_out=len(projects) - len(limited(projects, limit)),
        thrashing=loops,
        advice=_advice(compacted, loops, projects),
        verdicts=[],
        warnings=session.warnings() if session else history.warnings(),
    )
    if rule == "cache-write":
        pairs = Counter((one.drop.kind, verdict) for one, verdict in zip(drops, verdicts, strict=True))
        report.verdicts = [Verdicts(*pair, count) for pair, count in sorted(pairs.items())]
        report.rule_found = pairs["compaction", "compaction"]
        report.rule_invented = verdicts.count("compaction") - report.rule_found
    if session is not None:
        report.curve = context_curve(history, session, *session.thread())
    if window is not None:
        report.replay = _replay(history, session, window, compacted)
    _add_checks(history, report, compacted, archive)
    report.notes = _notes(report, compacted)
    return report


def _place(session: OpenSession, path: str) -> Place:
    return Place(session.id, session.main.transcript.project, path)


def _verdict(one: Explained, threshold: int) -> str:
    """The rule of thumb, which looks only at the usage on the line that shows the fall."""
    written = one.drop.next_write
    if one.drop.shown_empty:
        return "resume"
    if written is not None and written >= threshold:
        return "compaction"
    return "advisor" if written is not None and written <= _SMALL_WRITE else "undecided"


def _shown_rows(
    history: History, drops: list[Explained], verdicts: list[str], limit: int, by_mistakes: bool
) -> list[DropRow]:
    def importance(position: int) -> tuple[bool, bool, int]:
        kind, verdict = drops[position].drop.kind, verdicts[position]
        return by_mistakes and kind != verdict, "compaction" in (kind, verdict), position

    rows = []
    for position in sorted(limited(sorted(range(len(drops)), key=importance), limit, keep_last=True)):
        rows.append(drop_row(history, drops[position], read_commands=True))
        rows[-1].kind = verdicts[position]
    return rows


def _cost(compacted: list[Explained]) -> float | None:
    return known_cost([one.cost for one in compacted])


def _waiting(compacted: list[Explained]) -> float | None:
    waited = [one.drop.facts.duration_s for one in compacted if one.drop.facts and not one.drop.facts.idle]
    known = [seconds for seconds in waited if seconds is not None]
    return math.fsum(known) if known or not waited else None


def _causes(compacted: list[Explained]) -> list[CauseRow]:
    groups: dict[Cause | None, list[Explained]] = {}
    for one in compacted:
        if one.blame is not None:
            groups.setdefault(one.blame.cause, []).append(one)
    rows = [CauseRow(cause, len(group), _cost(group), _waiting(group)) for cause, group in groups.items()]
    return sorted(rows, key=lambda row: (row.cause is None, -row.compactions, row.cause))


def _thrashing(history: History, compacted: list[Explained]) -> list[Thrashing]:
    threads: dict[tuple[str, str], list[Explained]] = {}
    for one in compacted:
        threads.setdefault((one.place.path, one.drop.agent), []).append(one)
    loops = []
    for own in threads.values():
        for run in thrashing_runs([one.drop.facts.gap if one.drop.facts else None for one in own]):
            loops.append(_loop(history, own[run.start : run.stop]))
    return sorted(loops, key=lambda loop: loop.at)


def _loop(history: History, run: list[Explained]) -> Thrashing:
    """Its culprit is the input that added most on the way to its compactions."""
    inputs: dict[tuple[str, str], list[Intake]] = {}
    for one in run:
        facts = one.drop.facts
        blamed = one.blame.culprit if one.blame else None
        for intake in filter(None, [blamed] if blamed or not facts else [facts.step, facts.earlier_step]):
            inputs.setdefault((intake.largest.name, intake.largest.subject), []).append(intake)
    worst = max(inputs.values(), key=lambda same: sum(intake.largest_tokens for intake in same), default=None)
    place, first = run[0].place, run[0].drop
    return Thrashing(
        session=place.session,
        turn=run[0].turn,
        agent=first.agent or None,
        project=place.project,
        at=history.calendar.moment(first.at),
        compactions=len(run),
        cost_usd=_cost(run),
        culprit=name_origin(worst[-1].largest, place.path) if worst else None,
        culprit_kind=worst[-1].largest.kind if worst else None,
        culprit_tokens=worst[-1].largest_tokens if worst else None,
    )


def _advice(compacted: list[Explained], loops: list[Thrashing], projects: list[ProjectRow]) -> list[Advice]:
    """What would have prevented most compactions comes first, after any loop. Those by hand need no remedy."""
    counts: Counter[tuple[str, str]] = Counter()
    for one in compacted:
        if one.blame is not None and one.blame.cause and one.blame.cause != "manual":
            kind = one.blame.culprit.largest.kind if one.blame.culprit else None
            counts[one.blame.cause, advice.for_compaction(one.blame.cause, kind)] += 1
    found = [Advice(topic, count, text) for (topic, text), count in counts.most_common()]
    lines = {row.project: row.trigger_tokens or math.inf for row in projects}
    # After a spike the floor is high for another reason: the last step stays in context.
    grown = [one for one in compacted if one.blame and one.blame.cause != "spike" and not one.drop.agent]
    crowded = sum((one.drop.after or 0) >= lines.get(one.place.project, math.inf) * _HIGH_FLOOR for one in grown)
    if crowded:
        found.append(Advice("floor", crowded, advice.HEAVY_PREFIX))
    if loops:
        found.insert(0, Advice("thrashing", sum(loop.compactions for loop in loops), advice.THRASHING))
    return found


def _replay(history: History, session: OpenSession | None, window: int, compacted: list[Explained]) -> Replay:
    if session is None:
        threads = [(one.project, one.path, hops) for one, found in history.unfiltered_rows(COURSES) for hops in found]
    else:
        main = session.main
        threads = [(main.transcript.project, main.path, hops) for hops in courses(main.transcript)]
    return replay(history, window, threads, [one.drop for one in compacted])


def _add_checks(history: History, report: CompactionsReport, compacted: list[Explained], archive: str | None) -> None:
    rows = [drop_row(history, one, read_commands=False) for one in compacted]
    sessions = {report.session} if report.session else {source.session for source in history.sources}
    report.hook_notes = check_hook_notes(history, rows, sessions)
    if archive is not None:
        is_narrowed = report.session or history.query.session or history.query.project
        report.archive = check_archive(history, archive, rows, sessions if is_narrowed else None)


def _notes(report: CompactionsReport, compacted: list[Explained]) -> list[str]:
    notes = []
    if report.replay is not None:
        notes.append(
            "The replay is an estimate at list prices: it assumes the same work under both windows, so it misses"
            " what a compaction makes Claude read again or forget. It covers main threads."
        )
        if report.replay.unpriced_requests:
            notes.append(f"It leaves out {units.counted(report.replay.unpriced_requests, 'unpriced request')}.")
    elif compacted:
        estimated = sum(one.summary is None for one in compacted)
        guess = f" The summary was not recorded, and is estimated, for {estimated:,} of them." if estimated else ""
        notes.append(f"A compaction's cost is its summary plus the next cache write, at list prices.{guess}")
        if unpriced := sum(one.cost is None for one in compacted):
            notes.append(f"The cost leaves out {units.counted(unpriced, 'compaction')} with no known price or size.")
    if check := report.hook_notes:
        notes.append(
            f"The PreCompact hook noted {units.counted(check.records, 'compaction')}: {len(check.matched):,} are in"
            f" the transcripts, which hold {len(check.without_record):,} more from that time."
        )
    return notes
