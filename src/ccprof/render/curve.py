"""A context curve as a chart of columns, with its drops lettered below."""

from ccprof import units
from ccprof.render.blocks import CHART_WIDTH, LEVELS, Block, Cell, Lines, Paragraph, Span
from ccprof.reports.curve import ContextCurve, CurveDrop

_AXIS = 8  # columns for the scale
_LETTERS = {
    "gradual": "G",
    "spike": "S",
    "advisor": "A",
    "manual": "M",
    "idle": "I",
    "compaction": "C",
    "rewind": "r",
    "cleared": "c",
    "other": "?",
}
_MEANINGS = {"C": "compaction of unknown cause", "r": "rewind", "c": "results cleared", "?": "unexplained"}
_VISIBLE_FALL = 0.05  # of the peak


def draw_curve(curve: ContextCurve, height: int = 8) -> list[Block]:
    """The chart, its legend and a line on the trigger. Nothing if no request has a size."""
    if not curve.points or not curve.peak_tokens:
        return []
    count = len(curve.points)
    width = min(CHART_WIDTH - _AXIS, count * 4)
    columns = []
    for column in range(width):
        start = column * count // width
        covered = curve.points[start : max((column + 1) * count // width, start + 1)]
        columns.append(max(point.context_tokens for point in covered))

    # A line far above the curve would flatten it.
    trigger = curve.trigger_tokens if (curve.trigger_tokens or 0) <= 2 * curve.peak_tokens else None
    top = max(curve.peak_tokens, trigger or 0)
    trigger_row = max(round(trigger / top * height) - 1, 0) if trigger else None
    lines = []
    for row in reversed(range(height)):
        level = trigger if row == trigger_row else top * (row + 1) / height
        is_labelled = row == trigger_row or row in (height - 1, height // 2 - 1)
        scale = Span(f"{units.tokens(level) if is_labelled else '':>{_AXIS - 2}} {'┤' if is_labelled else '│'}", "dim")
        lines.append([scale, *_row([size / top * height - row for size in columns], row == trigger_row)])

    marks, legend = _marks(curve, width)
    first, last = f"turn {max(curve.points[0].turn, 1)}", f"turn {max(curve.points[-1].turn, 1)}"
    ends = first if first == last else f"{first} {last:>{max(width - len(first) - 1, 0)}}"
    lines += [[Span(f"{'0':>{_AXIS - 2}} └", "dim"), *marks], [Span(" " * _AXIS + ends, "dim")]]
    blocks: list[Block] = [Lines(lines)]
    if legend:
        blocks.append(Paragraph(legend, "dim", " " * _AXIS, tight=True))
    return [*blocks, Paragraph(room_text(curve), "dim", " " * _AXIS, tight=True)]


def room_text(curve: ContextCurve) -> str:
    if curve.trigger_tokens is None:
        return "The size at which it compacts is not known yet."
    line = trigger_text(curve.trigger_basis, curve.trigger_tokens, curve.trigger_low_tokens, curve.trigger_high_tokens)
    text = f"Trigger {line}" + (" (predicted from settings)" if curve.trigger_predicted else "")
    if curve.floor_tokens is not None:
        about = "about " if curve.trigger_basis == "bounded" else ""
        text += f", floor {units.tokens(curve.floor_tokens)}, headroom {about}{units.tokens(curve.headroom_tokens)}"
    return text + "."


def trigger_text(basis: str, tokens: int | None, low: int | None, high: int | None) -> str:
    """The range that was observed, the one figure that was predicted, or the most that was let pass."""
    if tokens is None:
        return units.UNKNOWN if low is None else f">{units.tokens(low)}"
    if basis == "predicted" or units.tokens(low) == units.tokens(high):
        return units.tokens(tokens)
    return f"{units.tokens(low)}-{units.tokens(high)}"


def _row(fills: list[float], has_trigger: bool) -> list[Cell]:
    cells: list[Cell] = []
    for fill in fills:
        level = LEVELS[round(min(max(fill, 0), 1) * 8)]
        cells.append(Span("╌", "orange") if has_trigger and level == " " else Span(level, "blue"))
    return _joined(cells)


def _marks(curve: ContextCurve, width: int) -> tuple[list[Cell], str]:
    cells: list[Cell] = [Span("─", "dim")] * width
    meanings = {}
    shown = [drop for drop in curve.drops if _is_visible(drop, curve.peak_tokens or 0)]
    for drop in sorted(shown, key=lambda drop: drop.kind == "compaction"):  # a compaction wins a shared column
        letter = _LETTERS[drop.cause or drop.kind]
        column = min(-((1 - drop.request) * width // len(curve.points)), width - 1)
        cells[column] = Span(letter, "orange" if drop.kind == "compaction" else "")
        meanings[letter] = _MEANINGS.get(letter, f"{drop.cause} compaction")
    return _joined(cells), ", ".join(f"{letter} {meaning}" for letter, meaning in sorted(meanings.items()))


def _is_visible(drop: CurveDrop, peak: int) -> bool:
    """The size that usage reports falls after an advisor call or a resume, but the curve does not."""
    if drop.kind in ("advisor", "resume"):
        return False
    return drop.kind != "other" or (drop.before_tokens or 0) - (drop.after_tokens or 0) >= peak * _VISIBLE_FALL


def _joined(cells: list[Cell]) -> list[Cell]:
    runs: list[Span] = []
    for cell in cells:
        span = cell if isinstance(cell, Span) else Span(cell)
        if runs and runs[-1].style == span.style:
            span = Span(runs.pop().text + span.text, span.style)
        runs.append(span)
    return list(runs)
