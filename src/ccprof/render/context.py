"""What fills a context: its growth, its kinds of content, and the largest items."""

from ccprof import units
from ccprof.render.blocks import Block, Cell, Column, Headline, Span, Suggestion, Table, bar, left_out
from ccprof.render.curve import draw_curve
from ccprof.render.thread import arguments, relative, sentence, where, who
from ccprof.reports.context import ContextItem, ContextReport, PieceKind

# The name of all of a kind, and of one item.
NAMES: dict[PieceKind, tuple[str, str]] = {
    "prefix": ("fixed prefix, not itemised", "prefix"),
    "system_prompt": ("system prompt", "prefix"),
    "tool_definitions": ("tool definitions", "tools"),
    "instructions": ("instruction files", "instructions"),
    "skills": ("skills", "skill"),
    "summary": ("compaction summary", "summary"),
    "prompt": ("prompts", "prompt"),
    "reply": ("replies", "replies"),
    "thinking": ("thinking", "thinking"),
    "tool_call": ("tool inputs", "input"),
    "file": ("files read", "file"),
    "tool_result": ("other tool results", "result"),
    "agent_report": ("subagent reports", "report"),
    "image": ("images", "image"),
    "client_text": ("text added by Claude Code", "added"),
    "unexplained": ("growth that no line explains", "other"),
}
_BAR = 24


def headline(report: ContextReport) -> str:
    place = where(report, report.turn)
    if report.context_tokens is None:
        return sentence(f"{who(report)} had made no request of a known size {place}.")
    verb = "held" if report.is_past or report.compacted_since else "holds"
    text = f"{who(report)}'s context {verb} {units.tokens(report.context_tokens)} tokens {place}"
    if report.compacted_since:
        text += ", and was then compacted"
    elif report.curve and report.curve.left_tokens:
        text += f", about {units.tokens(report.curve.left_tokens)} short of compaction"
    largest = report.kinds[0]
    return sentence(f"{text}. The largest share, {units.percent(largest.share)}: {NAMES[largest.kind][0]}.")


def draw(report: ContextReport) -> list[Block]:
    blocks: list[Block] = [Headline(headline(report))]
    if report.context_tokens is None:
        return blocks
    if report.curve:
        blocks += draw_curve(report.curve, height=6)
    columns = [Column("tokens"), Column("turn"), Column("item", "left", "end"), Column("", "left", "end")]
    blocks += [_kinds(report), Table(columns, [_item(item, report.folder) for item in report.items])]
    blocks += left_out(report, "item")
    turn = next((item.turn for item in report.items if item.turn), None)
    if turn:
        blocks.append(Suggestion("To read a turn:", f"ccprof show {arguments(report, turn)}"))
    return blocks


def _kinds(report: ContextReport) -> Table:
    shown = [(NAMES[kind.kind][0], kind.tokens, kind.share) for kind in report.kinds]
    if small := report.small_kinds:
        shown[-small.kinds :] = [(f"{small.kinds} smaller kinds", small.tokens, small.share)]
    top = max(share for _, _, share in shown)
    rows: list[list[Cell]] = [
        [units.tokens(tokens), units.percent(share), name, Span(bar(share / top, _BAR), "blue")]
        for name, tokens, share in shown
    ]
    return Table([Column("tokens"), Column("share"), Column("kind", "left"), Column("", "left", optional=True)], rows)


def _item(item: ContextItem, folder: str) -> list[Cell]:
    whole, single = NAMES[item.kind]
    subject = ", ".join(relative(part, folder) for part in (item.subject or "").split(", "))
    if item.kind in ("tool_definitions", "client_text", "skills"):
        subject = subject.removesuffix("_delta").replace("_", " ")
    if item.tool and item.kind in ("tool_call", "tool_result"):
        single = f"{item.tool.rpartition('__')[2]} {single}"
    return [units.tokens(item.tokens), str(item.turn or ""), single, subject or ("" if item.turn else whole)]
