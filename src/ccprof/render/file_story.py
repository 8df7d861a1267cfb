"""One file's story."""

from ccprof import units
from ccprof.render.blocks import Block, Cell, Column, Heading, Headline, Paragraph, Span, Table, left_out
from ccprof.render.files import HOW, lines_text, removed_text
from ccprof.render.thread import relative, sentence, where, who
from ccprof.reports.file_story import FileEvent, FileStory, OtherUse

_DISK = {"changed": " It has changed on disk since.", "missing": " It has been deleted from disk since."}


def headline(report: FileStory) -> str:
    file, name, place = report.file, relative(report.path, report.folder), where(report, report.turn)
    has = "had" if report.is_past else "has"
    if file is None:
        return sentence(f"{who(report)} {has} not seen {name} {place}.")
    if file.removed:
        when = f" in turn {file.removed.turn}" if file.removed.turn else ""
        text = f"{who(report)} no longer {has} {name} {place}: a {file.removed.by}{when} removed it."
    else:
        amount = "all" if file.whole else lines_text(file.lines) if file.lines else "part"
        edits = ", and edited it" if file.state == "edited" else ""
        text = f"{who(report)} {has} {amount} of {name} {place}{edits}."
    return sentence(text) + _DISK.get(file.on_disk or "", "")


def draw(report: FileStory) -> list[Block]:
    blocks: list[Block] = [Headline(headline(report))]
    if report.events:
        columns = [Column("turn"), Column("time", "left"), Column("how", "left"), Column("what", "left")]
        columns += [Column("tokens"), Column("removed by", "left")]
        blocks += [Table(columns, [_event(event) for event in report.events]), *left_out(report, "earlier row")]
    if not report.others:
        return [*blocks, Paragraph("No other session read or edited it.", "dim")]
    columns = [Column("last turn", "left"), Column("time", "left"), Column("reads"), Column("edits")]
    blocks += [Heading("Other sessions and subagents"), Table(columns, [_other(use) for use in report.others])]
    if report.others_left_out:
        blocks.append(Paragraph(f"{report.others_left_out:,} more; --limit 0 shows all.", "dim", tight=True))
    return blocks


def _event(event: FileEvent) -> list[Cell]:
    what = "whole" if event.whole else lines_text(event.lines) if event.lines else "part"
    removed = removed_text(event.removed) if event.removed else Span("(in context)", "blue")
    turn = str(event.turn or units.UNKNOWN)
    return [turn, units.minute(event.at), HOW[event.how], what, units.tokens(event.tokens), removed]


def _other(use: OtherUse) -> list[Cell]:
    name = units.turn_name(use.session, use.last_turn)
    if use.agent:
        name = f"{units.short_id(use.session)} --agent {units.short_id(use.agent)}"
    return [name, units.minute(use.last_at), units.number(use.reads), units.number(use.edits)]
