"""The sentences of the `compare` report."""

from ccprof import units
from ccprof.reports.comparison import CompareReport, Ratio, Side

_SUBJECTS = {
    "first-reply": "first reply",
    "turn": "turn",
    "cost": "cost per turn",
    "context": "context at session start",
}
_DIRECTIONS = {"s": ("slower", "faster"), "usd": ("dearer", "cheaper"), "tokens": ("larger", "smaller")}
_MOVES = {
    "model": "a move to another model",
    "effort": "a change of effort",
    "speed": "a change in the use of fast mode",
    "project": "a move to other projects",
    "context": "a change in context size",
}
_ASPECTS = {
    "model": "the model",
    "effort": "effort",
    "speed": "fast mode",
    "project": "the projects",
    "context": "context size",
}
_NOTHING_KNOWN = 100  # an interval that reaches this far has no useful end


def amount(unit: str, value: float | None) -> str:
    if unit == "usd":
        return f"${value:.3f}" if value is not None and 0.0005 <= value < 0.0995 else units.dollars(value)
    return units.seconds(value) if unit == "s" else units.tokens(value)


def factor_text(ratio: float) -> str:
    """More decimals near 1, where fewer would hide whether an interval holds it."""
    if 0 < abs(ratio - 1) < 0.005:
        return f"{ratio:.3f}"
    return f"{ratio:.2f}" if ratio < 1.195 else f"{ratio:.1f}" if ratio < 99.95 else f"{ratio:,.0f}"


def ratio_text(ratio: Ratio | None) -> str:
    return units.UNKNOWN if ratio is None else f"{factor_text(ratio.ratio)}x"


def interval_text(low: float, high: float) -> str:
    return f"{factor_text(low)} to {factor_text(high)}"


def direction(unit: str, verdict: str) -> str:
    return _DIRECTIONS[unit][verdict == "faster"]


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def side_name(side: Side) -> str:
    return side.name or side.side


def headline(report: CompareReport) -> str:
    """It holds a name only where the sides were chosen by name."""
    if report.verdict == "too_few":
        return _too_few(report)
    if report.verdict == "no_change_detected":
        return _no_change(report)
    word = direction(report.unit, report.verdict).capitalize()
    return f"{word} {_where(report)}: {_movement(report, report.decided_by or 'p50')}{_cause(report)}."


def extent_sentence(report: CompareReport) -> str:
    if report.verdict == "no_change_detected":
        return _what_could_be_missed(report)
    sentences = {
        "whole": "The whole distribution moved, not only its tail.",
        "tail": "Only the tail moved: the median shows no such change.",
        "middle": "The middle moved; the tail (p90) shows no such change.",
        "opposite": "The median and the tail (p90) moved in opposite directions.",
    }
    return sentences.get(report.extent or "", "")


def _where(report: CompareReport) -> str:
    if report.sides_by == "baseline":
        return f"since the baseline of {units.day(report.cutoff)}"
    if report.cutoff is not None:
        return f"since {units.day(report.cutoff)}"
    if report.verdict == "no_change_detected":
        return f"from {report.before.name} to {report.after.name}"
    preposition = {"version": "on", "model": "with"}.get(report.sides_by, "in")
    return f"{preposition} {report.after.name} than {preposition} {report.before.name}"


def _movement(report: CompareReport, percentile: str) -> str:
    before, after = (amount(report.unit, getattr(side, percentile)) for side in (report.before, report.after))
    ratio: Ratio | None = getattr(report, percentile)
    name = "median" if percentile == "p50" else "90th-percentile"
    size = f" ({ratio_text(ratio)}, 95% interval {interval_text(ratio.low, ratio.high)})" if ratio else ""
    values = f"went from {before} to {after}" if report.cutoff else f"is {after} against {before}"
    return f"the {name} {_SUBJECTS[report.metric]} {values}{size}"


def _cause(report: CompareReport) -> str:
    word = direction(report.unit, report.verdict)
    if report.cause == "same_work":
        return f", and the same work {'got' if report.cutoff else 'is'} {word}"
    if report.cause in (None, "unclear"):
        return ""
    if report.cutoff is None:
        return f", but the sides also differ in {listed([_ASPECTS[name] for name in report.mix_shifts])}"
    leading = report.mix_shifts[0]
    move = _MOVES[leading]
    if report.cause == "confounded":
        return f", along with {move}, so the work is not the same"
    if report.mix_shifts == ["model"]:
        move = f"a move to a {word} model" if report.unit != "tokens" else move
    elif len(report.mix_shifts) > 1:
        move = f"a change in {listed([_ASPECTS[name] for name in report.mix_shifts])}"
    if report.cause == "both":
        return f", partly from {move}, and partly because the same work got {word}"
    return f", probably from {move}, not because the same work got {word}"


def _no_change(report: CompareReport) -> str:
    if report.sides_by == "search":
        period = f"from {units.day(report.period.first)} to {units.day(report.period.last)}"
        subject = "turn length" if report.metric == "turn" else _SUBJECTS[report.metric]
        return f"No change detected in {subject} {period}."
    return f"No change detected {_where(report)}: {_movement(report, 'p50')}."


def _what_could_be_missed(report: CompareReport) -> str:
    small = "There is a change, but under the 10% that counts. " if report.small_change else ""
    if report.detectable_ratio is None or report.detectable_ratio >= _NOTHING_KNOWN:
        return f"{small}These sessions vary so much that a change of any size could have been missed."
    return f"{small}A rise of the median by less than {factor_text(report.detectable_ratio)}x could have been missed."


def _too_few(report: CompareReport) -> str:
    def more(count: int) -> str:
        return units.counted(count, "more session")

    if report.cutoff is None and report.sides_by == "search":
        found = units.counted(report.before.sessions, "session")
        return (
            f"Too few sessions to look for a change: {found} so far, and it takes {more(report.more_sessions_needed)}."
        )
    if report.cutoff is None:
        places = (f"of {report.sides_by} {report.before.name}", f"of {report.sides_by} {report.after.name}")
    else:
        moment = "the baseline" if report.sides_by == "baseline" else units.day(report.cutoff)
        places = (f"before {moment}", f"since {moment}")
    sides = zip((report.before, report.after), places, strict=True)
    needs = [f"{more(side.more_sessions_needed)} {place}" for side, place in sides if side.more_sessions_needed]
    return f"Too few sessions to tell: it takes {listed(needs)}."
