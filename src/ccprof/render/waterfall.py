"""A session's turns as strips, and one turn step by step."""

from collections import defaultdict
from collections.abc import Iterator

from ccprof import units
from ccprof.render.blocks import Block, Cell, Column, Heading, Lines, Span, Table, left_out
from ccprof.reports.base import limited
from ccprof.reports.timeline import SessionTimeReport, TimeSpan, TurnTimeline

# Each bucket has a shape as well as a colour, so that a strip can be read without colour.
MARKS = {
    "model": Span("█", "blue"),
    "tools": Span("=", "orange"),
    "hooks": Span("h", "magenta"),
    "retries": Span("r", "red"),
    "compaction": Span("c", "cyan"),
    "user": Span("?", "green"),
    "other": Span("·", "dim"),
    "away": Span("z", "dim"),
}
PART_NAMES = {
    "waiting": "waiting to start",
    "thinking": "thinking",
    "writing": "writing",
    "interrupted": "cut short by Esc",
    "tool": "running",
    "tool_or_approval": "tool or approval",
    "subagent": "subagent",
    "hook": "hook",
    "retry": "retry",
    "failed_request": "failed request",
    "compaction": "compaction",
    "approval": "approval",
    "answer": "answer",
    "before_request": "hooks or client",
    "before_tool": "approval, hooks or queue",
    "unrecorded": "no record",
    "away": "away",
}
SHORTEST_SHOWN_S = 0.005
_STRIP_WIDTH = 48
_STEP_WIDTH = 38
_STEPS_OF_LONGEST = 8


def waterfalls(report: SessionTimeReport, most_steps: int) -> list[Block]:
    """Only a report on one turn has room for `most_steps` of its steps; 0 means all."""
    turns = [turn for turn in report.timeline if turn.spans]
    if not turns:
        return []
    if len(report.timeline) == 1 and not report.rows_left_out:
        return _steps(turns[0], most_steps)
    strips: list[list[Cell]] = [[Span("turn  started        length  from its start to its end", "dim")]]
    for turn in report.timeline:
        length = units.seconds(turn.totals.wall_s)
        strips.append([f"{turn.turn:>4}  {turn.started_at:%m-%d %H:%M}  {length:>8}  ", *_strip(turn)])
    used = {span.bucket for turn in turns for span in turn.spans}
    legend = [cell for bucket, mark in MARKS.items() if bucket in used for cell in (mark, Span(f" {bucket}  ", "dim"))]
    return [
        Heading("The longest turns" if report.rows_left_out else "Turns"),
        Lines([*strips, legend]),
        *left_out(report, "turn"),
        *_steps(max(turns, key=lambda turn: turn.totals.wall_s), _STEPS_OF_LONGEST),
    ]


def step_name(part: str, label: str) -> str:
    if part in ("tool", "tool_or_approval"):
        return label
    if part in ("subagent", "hook", "approval", "answer") and label:
        return f"{PART_NAMES[part]}: {label}"
    return PART_NAMES[part]


def _placed(turn: TurnTimeline, width: int) -> Iterator[tuple[float, float, TimeSpan]]:
    """Each span's columns. Time away takes none, or a night would leave no room for the work."""
    scale = width / (turn.totals.wall_s or 1)
    left = 0.0
    for span in turn.spans:
        right = left if span.bucket == "away" else left + span.seconds * scale
        yield left, right, span
        left = right


def _strip(turn: TurnTimeline) -> list[Span]:
    """Each column shows the bucket that has most of it."""
    columns: list[dict[str, float]] = [defaultdict(float) for _ in range(_STRIP_WIDTH)]
    for left, right, span in _placed(turn, _STRIP_WIDTH):
        if span.bucket == "away":
            columns[min(int(left), _STRIP_WIDTH - 1)]["away"] = 2  # more than any other can have
        for column in range(int(left), min(int(right) + 1, _STRIP_WIDTH)):
            columns[column][span.bucket] += min(right, column + 1) - max(left, column)
    return [MARKS[max(column, key=column.__getitem__)] for column in columns if column]


def _steps(turn: TurnTimeline, most: int) -> list[Block]:
    placed = [step for step in _placed(turn, _STEP_WIDTH) if step[2].seconds >= SHORTEST_SHOWN_S]
    longest = limited(sorted(range(len(placed)), key=lambda index: -placed[index][2].seconds), most)
    rows: list[list[Cell]] = []
    for left, right, span in (placed[index] for index in sorted(longest)):
        mark, first = MARKS[span.bucket], min(round(left), _STEP_WIDTH - 1)
        drawn = " " * first + mark.text * max(round(right) - first, 1)
        rows.append([step_name(span.part, span.label), units.seconds(span.seconds), Span(drawn, mark.style)])
    which = "step by step" if len(rows) == len(placed) else f"the {len(rows)} longest of {len(placed):,} steps"
    axis = "0" + units.seconds(turn.totals.wall_s).rjust(_STEP_WIDTH - 1)
    columns = [Column("step", "left", cut="end"), Column("length"), Column(axis, "left")]
    return [Heading(f"Turn {turn.turn}, {which}"), Table(columns, rows)]
