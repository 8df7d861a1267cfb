"""A comparison as a page shows it: only numbers, fixed words and what its audience admits."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ccprof import units
from ccprof.render import compare_words
from ccprof.render.compare import FACTOR_TITLES, shift_values
from ccprof.reports.comparison import CompareReport, Ratio, Shift, Side
from ccprof.web import charts
from ccprof.web.audience import Audience
from ccprof.web.charts import Chart, Mark

_NOUNS = {"skills": "skill", "mcp_servers": "MCP server"}


class Suspect(Struct):
    title: str
    before: str
    after: str
    remarks: list[str]


class Estimate(Struct):
    """A ratio and its interval, placed on an axis whose middle is no change."""

    title: str
    text: str
    interval: str
    positions: list[float]  # of the low end, the ratio and the high end


def comparison_view(full: CompareReport, audience: Audience) -> dict[str, Any]:
    sides = [_side(side, full, audience, letter) for side, letter in ((full.before, "A"), (full.after, "B"))]
    report = replace(full, before=sides[0], after=sides[1])
    matched_on = [FACTOR_TITLES[factor].removesuffix(" mix") for factor in report.matched_on]
    is_split = report.sides_by != "search" or report.cutoff is not None
    return {
        "headline": compare_words.headline(report),
        "extent": compare_words.extent_sentence(report),
        "verdict": report.verdict,
        "metric": report.metric,
        "unit": report.unit,
        "sides": [side for side in sides if side.n] if is_split else [replace(sides[0], name="all")],
        "cutoff": report.cutoff,
        "is_guess": report.sides_by == "search" and report.verdict == "no_change_detected",
        "chart": _distributions(report) if report.histogram else None,
        "estimates": _estimates(report),
        "matched_on": compare_words.listed(matched_on) if matched_on else "",
        "has_like_turns": report.like_for_like is not None,
        "suspects": [_suspect(shift, report, audience) for shift in report.shifts],
        "changes": report.changes[-2::-1],
        "notes": report.notes,
    }


def _side(side: Side, report: CompareReport, audience: Audience, letter: str) -> Side:
    if side.name is None:
        return side
    name = audience.name(report.sides_by, side.name, f"{report.sides_by} {letter}")
    return replace(side, name=_short(report.sides_by, name))


def _short(kind: str, name: str) -> str:
    return units.base_name(name) if kind == "project" else name


def _suspect(shift: Shift, report: CompareReport, audience: Audience) -> Suspect:
    factor, noun = shift.factor, _NOUNS.get(shift.factor, shift.factor)
    if shift.unit == "name":
        before = _short(factor, audience.name(factor, str(shift.before), f"{noun} A"))
        after = _short(factor, audience.name(factor, str(shift.after), f"{noun} B"))
        shift = replace(shift, before=before, after=after)
    began = [onset.name for onset in report.began if onset.factor == factor]
    remarks = []
    for verb, names in (("Added", shift.added), ("Removed", shift.removed), ("First seen at the cutoff", began)):
        if names and (audience.sees_names or factor in ("version", "model")):
            remarks.append(f"{verb}: {', '.join(audience.name(factor, name) for name in names)}")
        elif names:
            remarks.append(f"{verb}: {units.counted(len(names), noun)}")
    title = FACTOR_TITLES[factor]
    return Suspect(title[0].upper() + title[1:], *shift_values(shift), remarks)


def _distributions(report: CompareReport) -> Chart:
    """Each side's share of its own turns, so that sides of different sizes can be laid over each other."""
    sides, count = (report.before, report.after), len(report.histogram)
    shares = [[part.before_share or 0, part.after_share or 0] for part in report.histogram]
    scale = charts.linear_scale(max(map(max, shares)), lambda share: f"{share * 100:g}%")
    chart = Chart([], scale.levels, [])
    for index, part in enumerate(report.histogram):
        start, below = (compare_words.amount(report.unit, value) for value in (part.start, part.below))
        tip = f"{start} and over" if part.below is None else f"{start} to {below}"
        for side, share in zip(sides, shares[index], strict=True):
            if side.n:
                tip += f"\n{compare_words.side_name(side)}: {getattr(part, side.side):,} ({units.percent(share)})"
        chart.columns.append(charts.column(index, count, map(scale.top_of, shares[index]), tip))
        if index:
            chart.ticks.append(Mark(charts.edge(index, count), start.replace(".0 ", " ")))
    chart.ticks = charts.spaced(chart.ticks, 8)
    return chart


def _estimates(report: CompareReport) -> list[Estimate]:
    like = report.like_for_like
    named = {"Median": report.p50, "p90": report.p90, "Like for like": like and Ratio(like.ratio, like.low, like.high)}
    ratios = {title: ratio for title, ratio in named.items() if ratio}
    ends = [end for ratio in ratios.values() for end in (ratio.low, ratio.high)]
    return [
        Estimate(
            title,
            compare_words.ratio_text(ratio),
            compare_words.interval_text(ratio.low, ratio.high),
            [charts.ratio_position(value, ends) for value in (ratio.low, ratio.ratio, ratio.high)],
        )
        for title, ratio in ratios.items()
    ]
