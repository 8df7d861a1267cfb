"""Where do tokens leak, and what is to be done about it?"""

import math
from collections import Counter
from datetime import datetime

from msgspec import Struct

from ccprof import units
from ccprof.analysis.leaks import Leaks, Prefix, leaks
from ccprof.environment.thresholds import Thresholds
from ccprof.reports.base import Period, Report, known_cost, limited
from ccprof.reports.compaction_rows import TIMELINES, Place, TurnFinder, explain, stored_timelines
from ccprof.reports.findings import Kind, Lead, checked_thresholds, compaction_leads, prefix_lead, thread_leads
from ccprof.reports.grouping import check_choice
from ccprof.reports.history import History
from ccprof.reports.origins import name_intake
from ccprof.reports.usage import USAGE, added_up, usage_in
from ccprof.store.digest import Digest

LEAKS = Digest("leaks", 2, Leaks, leaks)
DIGESTS = (LEAKS, TIMELINES, USAGE)
KINDS = ("spike", "compaction", "cache_rewrite", "polling", "large_result", "agent_report", "reread", "prefix")


class Finding(Struct):
    """Only `subject` and `project` can hold a path, a command or another name of the user's."""

    kind: Kind
    session: str
    turn: int
    agent: str | None
    project: str
    at: datetime
    subject: str
    subject_kind: str | None  # file, command, paste, report, tool, injected, advisor or project
    detail: str
    cause: str | None  # of a compaction or a cache rewrite
    tokens: int
    requests: int | None  # that carried it, or that polled
    cost_usd: float | None
    advice: str


class KindRow(Struct):
    kind: Kind
    findings: int
    tokens: int
    cost_usd: float | None
    share: float | None  # as in the report


class GrowthRow(Struct):
    kind: str  # thinking, replies, prompts, notifications, injected, unexplained or tool
    subject: str | None  # the tool
    tokens: int
    share: float


class Advisor(Struct):
    calls: int
    cost_usd: float | None
    share: float | None


class WasteReport(Report):
    period: Period
    finding_count: int
    cost_usd: float | None  # of all findings
    usage_cost_usd: float | None
    unrecorded_cost_usd: float  # estimated, of compaction summaries that are not in usage
    share: float | None  # of the two above
    kinds: list[KindRow]
    findings: list[Finding]
    growth: list[GrowthRow]
    advisor: Advisor
    thresholds: Thresholds

    def main_table(self) -> str:
        return "findings"


def waste(history: History, *, kind: str | None = None, limit: int = 0) -> WasteReport:
    """Findings ranked by cost, of one `kind` or of all. No cost is in two of them."""
    if kind is not None:
        check_choice("--kind", kind, KINDS)
    thresholds = checked_thresholds(history)
    history.prepare(*DIGESTS)
    timelines = stored_timelines(history)
    drops = history.passing(explain(history, timelines))
    leads = list(compaction_leads(drops))
    prefixes: dict[str, list[tuple[Place, Prefix]]] = {}
    sources: dict[str, int] = {}
    for source, threads in history.unfiltered_rows(LEAKS):
        place = Place(source.session, source.project, source.path)
        for thread in threads:
            leads += thread_leads(history, place, thread, thresholds)
            for prefix in history.passing(thread.prefixes):
                prefixes.setdefault(place.project, []).append((place, prefix))
            for part in history.passing(thread.growth):
                for name, tokens in part.tokens.items():
                    sources[name] = sources.get(name, 0) + tokens
    leads += filter(None, (prefix_lead(history, sessions, thresholds.prefix) for sessions in prefixes.values()))
    leads = [lead for lead in leads if kind in (None, lead.kind)]
    leads.sort(key=lambda lead: (-(lead.cost or 0), -lead.tokens, lead.at, lead.place.session))

    slices = [part for _, part in usage_in(history)]
    used = added_up("total", slices, history.prices)
    # Findings include the summaries that usage has no record of, so the whole that they are a share of does too.
    unrecorded = math.fsum(one.summary_cost or 0 for one in drops if one.summary is None)
    spent = None if used.cost_usd is None else used.cost_usd + unrecorded
    shown = limited(leads, limit)
    turns = TurnFinder(timelines)
    return WasteReport(
        period=history.period([part.at for part in slices] + [part.last_at for part in slices]),
        finding_count=len(leads),
        cost_usd=_cost(leads),
        usage_cost_usd=used.cost_usd,
        unrecorded_cost_usd=unrecorded,
        share=_share(_cost(leads), spent),
        kinds=_kinds(leads, spent),
        findings=[_finding(history, lead, turns) for lead in shown],
        growth=_growth(sources),
        advisor=Advisor(used.advisor_calls, used.advisor_cost_usd, _share(used.advisor_cost_usd, used.cost_usd)),
        thresholds=thresholds,
        rows_left_out=len(leads) - len(shown),
        notes=_notes(leads),
        warnings=history.warnings(),
    )


def _finding(history: History, lead: Lead, turns: TurnFinder) -> Finding:
    subject, place = lead.subject, lead.place
    if isinstance(subject, str):
        name, subject_kind = subject, "project" if lead.kind == "prefix" else None
    else:
        name, subject_kind = name_intake(subject, place.path), subject.largest.kind
    turn = turns.turn_at(place.session, lead.agent, lead.at) if lead.agent else lead.turn
    return Finding(
        lead.kind, place.session, turn, lead.agent or None, place.project, history.calendar.moment(lead.at),
        name, subject_kind, lead.detail, lead.cause, lead.tokens, lead.requests, lead.cost, lead.advice,
    )  # fmt: skip


def _cost(leads: list[Lead]) -> float | None:
    return known_cost([lead.cost for lead in leads])


def _share(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def _kinds(leads: list[Lead], spent: float | None) -> list[KindRow]:
    groups: dict[Kind, list[Lead]] = {}
    for lead in leads:
        groups.setdefault(lead.kind, []).append(lead)
    rows = [
        KindRow(kind, len(group), sum(lead.tokens for lead in group), _cost(group), _share(_cost(group), spent))
        for kind, group in groups.items()
    ]
    return sorted(rows, key=lambda row: (-(row.cost_usd or 0), row.kind))


def _growth(sources: dict[str, int]) -> list[GrowthRow]:
    total = sum(sources.values())
    rows = []
    for name, tokens in Counter(dict(sorted(sources.items()))).most_common():
        kind, subject = (name.strip("()"), None) if name.startswith("(") else ("tool", name)
        if tokens > 0:
            rows.append(GrowthRow(kind, subject, tokens, tokens / total))
    return rows


def _notes(leads: list[Lead]) -> list[str]:
    notes = [
        "Costs are estimates at list prices, and no dollar is counted twice. Each is the most that its remedy could"
        " save: some of it was needed."
    ]
    if unpriced := sum(lead.cost is None for lead in leads):
        notes.append(f"No price is known for {units.counted(unpriced, 'finding')}. Add prices in config.toml.")
    return notes if leads else []
