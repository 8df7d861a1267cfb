"""What each page about the whole history shows. A page's template has its name."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from ccprof import units
from ccprof.render import compactions as compactions_text
from ccprof.render import latency as latency_text
from ccprof.render import sessions as sessions_text
from ccprof.render import waste as waste_text
from ccprof.render.blocks import Headline
from ccprof.render.compaction_checks import draw_replay
from ccprof.reports.compactions import compactions
from ccprof.reports.compare import compare
from ccprof.reports.first_seen import first_seen
from ccprof.reports.grouping import check_choice
from ccprof.reports.growth import growth
from ccprof.reports.history import History
from ccprof.reports.latency import TURNS, latency
from ccprof.reports.replay import COURSES
from ccprof.reports.samples import CONDITIONS, SPENDING
from ccprof.reports.sessions import OUTLINES, sessions
from ccprof.reports.time import TIME, longest_turns
from ccprof.reports.waste import DIGESTS as WASTE_DIGESTS
from ccprof.reports.waste import waste
from ccprof.store.digest import Digest
from ccprof.web import words
from ccprof.web.address import Address
from ccprof.web.audience import Audience
from ccprof.web.charts import BarRow
from ccprof.web.comparison import comparison_view
from ccprof.web.overview import Context, finding_row, latency_panel

DIGESTS: list[Digest[Any]] = [TURNS, CONDITIONS, SPENDING, TIME, OUTLINES, COURSES, *WASTE_DIGESTS]
_ROWS = 50
_GROWTH_ROWS = 8
_WINDOWS = (100_000, 200_000, 400_000, 600_000, 1_000_000)


def prepare(history: History) -> None:
    """Scan and derive all that any page needs, so that no page has to."""
    history.prepare(*DIGESTS)
    everything = history.narrowed(since=None, until=None, project=None, session=None)
    for digest in DIGESTS:
        for _ in everything.unfiltered_rows(digest):
            pass


def projects(history: History) -> list[str]:
    """Those with the most sessions first."""
    counts = Counter(source.project for source in history.library.snapshot().sources if source.kind == "main")
    return [project for project, _ in counts.most_common() if project]


def _limit(address: Address, usual: int = _ROWS) -> int:
    return address.number("rows") or usual


def _overview(history: History, address: Address) -> Context:
    return {"latency": latency_panel(history, Audience(address, sees_names=True))}


def _compare(history: History, address: Address) -> Context:
    by = address.get("by", "search")
    check_choice("The way to choose sides", by, tuple(words.SIDES))
    choices, chosen = _sides(history, address, by)
    options: dict[str, Any] = {}
    if by == "cutoff":
        options["cutoff"] = address.get("cutoff", "7d")
    elif chosen:
        options[f"{by}s"] = chosen
    elif by != "search":
        return {"by": by, "choices": choices, "view": None}
    report = compare(
        history, metric=address.get("metric", "first-reply"), per_session=True, limit=_limit(address, 16), **options
    )
    view = comparison_view(report, Audience(address, sees_names=True))
    return {"by": by, "choices": choices, "chosen": chosen, "view": view, "report": report}


def _sides(history: History, address: Address, by: str) -> tuple[list[str], tuple[str, str] | None]:
    """The names to choose from, and the two that are chosen: unless the address says, the most used."""
    if by in ("search", "cutoff"):
        return [], None
    if by == "project":
        names = projects(history)
        usual = names[:2]
    else:
        seen = first_seen(history, by)
        names = [each.name for each in seen]
        most_used = sorted(seen, key=lambda each: -each.turns)[:2]
        usual = [each.name for each in seen if each in most_used]
    if address.get("a") and address.get("b"):
        return names, (address.get("a"), address.get("b"))
    return names, (usual[0], usual[1]) if len(usual) == 2 else None


def _turns(history: History, address: Address) -> Context:
    by, limit = address.get("by", "reply"), _limit(address)
    check_choice("The order", by, ("reply", "wall", *words.BUCKETS))
    return {"by": by, **(_slow_replies(history, limit) if by == "reply" else _long_turns(history, by, limit))}


def _slow_replies(history: History, limit: int) -> Context:
    """Only the turns that the figures count: a longer wait is time away."""
    idle = latency(history).left_out_idle
    report = latency(history, slow=0, limit=limit + idle)
    headline = "No answered turns match."
    if report.summary.n:
        headline = (
            f"The slowest first reply took {units.seconds(report.summary.max_s)}. {latency_text.headline(report)}"
        )
    return {"headline": headline, "slow": report.slow[idle:], "left_out": report.rows_left_out, "report": report}


def _long_turns(history: History, by: str, limit: int) -> Context:
    report = longest_turns(history, by=by, limit=limit)
    headline = "No turn spent any time on this."
    if report.rows:
        top = f"The top {len(report.rows):,} of {units.counted(report.turn_count, 'turn')}"
        headline = f"{top} took {units.percent(report.share)} of {units.seconds(report.total_s)}."
    places = {source.session: source for source in history.sources if source.kind == "main"}
    left_out = report.rows_left_out
    return {"headline": headline, "timed": report.rows, "places": places, "left_out": left_out, "report": report}


def _sessions(history: History, address: Address) -> Context:
    wanted, limit = address.get("q").casefold(), _limit(address)
    report = sessions(history, sort=address.get("sort", "end"), limit=0 if wanted else limit)
    rows = [row for row in report.rows if wanted in f"{row.session} {row.project} {row.title or ''}".casefold()]
    headline = sessions_text.headline(report)
    if wanted:
        headline = f"{len(rows):,} of {units.counted(report.sessions, 'session')} match “{address.get('q')}”."
    left_out = report.rows_left_out + len(rows[limit:])
    return {"report": report, "headline": headline, "rows": rows[:limit], "left_out": left_out}


def _compactions(history: History, address: Address) -> Context:
    report = compactions(history, window=address.number("window"), limit=_limit(address))
    drops = [drop for drop in reversed(report.drops) if drop.kind == "compaction"]
    causes = [
        BarRow(
            words.CAUSES[row.cause] if row.cause else words.UNKNOWN_CAUSE,
            row.compactions / report.compactions,
            [units.number(row.compactions), units.dollars(row.cost_usd), units.seconds(row.waiting_s)],
            "#drops",
            "compaction",
        )
        for row in report.causes
    ]
    what_if = (
        [block.text for block in draw_replay(report.replay) if isinstance(block, Headline)] if report.replay else []
    )
    return {
        "report": report,
        "headline": compactions_text.headline(report),
        "causes": causes,
        "drops": drops,
        "left_out": report.compactions - len(drops),
        "what_if": " ".join(what_if),
        "windows": _WINDOWS,
    }


def _waste(history: History, address: Address) -> Context:
    report = waste(history, kind=address.get("kind") or None, limit=_limit(address))
    dearest = max((row.cost_usd or 0 for row in report.kinds), default=0) or 1
    kinds = [
        BarRow(
            words.FINDINGS[row.kind],
            (row.cost_usd or 0) / dearest,
            [units.dollars(row.cost_usd), f"{row.findings:,}×"],
            address.to("waste", kind=row.kind),
            "compaction",
        )
        for row in report.kinds
    ]
    sources = [
        BarRow(
            row.subject or row.kind.capitalize(),
            row.tokens / report.growth[0].tokens,
            [units.tokens(row.tokens), units.percent(row.share)],
            address.to("growth", kind=row.kind, tool=row.subject),
            "tools" if row.subject else "model",
        )
        for row in report.growth[:_GROWTH_ROWS]
    ]
    findings = [finding_row(finding, Audience(address, sees_names=True)) for finding in report.findings]
    headline = waste_text.headline(report)
    return {"report": report, "headline": headline, "kinds": kinds, "growth": sources, "findings": findings}


def _growth(history: History, address: Address) -> Context:
    tool = address.get("tool") or None
    kind = "tool" if tool else address.get("kind", "replies")
    report = growth(history, kind, tool, limit=_limit(address))
    added = f"{units.tokens(report.tokens)} tokens in {units.counted(report.sessions, 'session')}"
    return {
        "report": report,
        "headline": f"{tool or kind.capitalize()}: {added}.",
        "style": "tools" if tool else "model",
    }


PAGES: dict[str, Callable[[History, Address], Context]] = {
    "overview": _overview,
    "compare": _compare,
    "turns": _turns,
    "sessions": _sessions,
    "compactions": _compactions,
    "waste": _waste,
    "growth": _growth,
}
