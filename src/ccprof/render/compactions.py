"""The `compactions` report as text."""

from ccprof import units
from ccprof.render.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    Headline,
    Paragraph,
    Span,
    Suggestion,
    Table,
    left_out,
    period_text,
)
from ccprof.render.compaction_checks import draw_archive, draw_replay, draw_verdicts
from ccprof.render.curve import draw_curve, trigger_text
from ccprof.render.subjects import short_subject
from ccprof.reports.compaction_projects import ProjectRow
from ccprof.reports.compaction_rows import DropRow
from ccprof.reports.compactions import CompactionsReport, Thrashing

_CAUSES = {
    "gradual": "from gradual growth",
    "spike": "from one large step",
    "advisor": "after an advisor call",
    "manual": "by hand",
    "idle": "while idle",
    None: "of unknown cause",
}
_OTHER_DROPS = {
    "advisor": "after an advisor call",
    "resume": "at a resume",
    "rewind": "at a rewind",
    "cleared": "from cleared results",
    "other": "with no marker",
}
_MOST_LOOPS = _MOST_FILES = 3


def draw(report: CompactionsReport) -> list[Block]:
    asked: list[Block] = []
    if report.replay is not None:
        asked += draw_replay(report.replay)
    if report.rule == "cache-write":
        asked += draw_verdicts(report)
    if report.archive is not None:
        asked += draw_archive(report.archive)
    if asked:
        return asked
    if not report.projects and not report.drops:
        return [Headline("No requests match.")]
    blocks: list[Block] = [Headline(headline(report)), Paragraph(_totals(report), "dim", tight=True)]
    if report.curve is not None:
        blocks += draw_curve(report.curve)
    blocks += _drops(report)
    for number, loop in enumerate(report.thrashing[-_MOST_LOOPS:]):
        blocks.append(Paragraph(_loop_text(loop), "orange", tight=number > 0))
    blocks += _projects(report)
    if report.advice:
        blocks.append(Heading("What to do"))
    for number, advice in enumerate(report.advice, 1):
        text = f"{advice.topic.capitalize()}: {advice.text}"
        blocks.append(Paragraph(text, bullet=f"{number}. ", tight=True, is_hint=True))
    return blocks


def headline(report: CompactionsReport) -> str:
    if not report.compactions:
        return "This session has not compacted." if report.session else "No session compacted."
    causes = ", ".join(f"{row.compactions:,} {_CAUSES[row.cause]}" for row in report.causes)
    if len(report.causes) == 1:
        causes = ("all " if report.compactions > 1 else "") + _CAUSES[report.causes[0].cause]
    return f"{units.counted(report.compactions, 'compaction')}: {causes}."


def _totals(report: CompactionsReport) -> str:
    where = f"Session {units.short_id(report.session)}" if report.session else "History"
    text = f"{where} {period_text(report.period)}." if report.period.first else ""
    if report.compactions:
        text += f" {'It' if report.compactions == 1 else 'They'} cost {units.dollars(report.cost_usd)}"
        text += f" and {units.seconds(report.waiting_s)} of waiting." if report.waiting_s else "."
    if report.reread_files:
        text += f" Afterwards {units.counted(report.reread_files, 'file')} had to be read again."
    return text.strip()


def _drops(report: CompactionsReport) -> list[Block]:
    """Other drops and cache writes are listed only if every row was asked for, or there is one session."""
    lists_all = report.session is not None or not report.rows_left_out
    rows = [row for row in report.drops if lists_all or row.kind == "compaction"]
    columns = [
        Column("turn", "left"),
        Column("day", "left", optional=True),
        Column("cause", "left"),
        *map(Column, ("from", "to", "write") if lists_all else ("from", "to")),
        *map(Column, ("took", "cost")),
        Column("culprit", "left", cut="end"),
    ]
    blocks: list[Block] = [Table(columns, [_drop_cells(row, lists_all) for row in rows])] if rows else []
    if rows and lists_all:
        blocks.append(Paragraph("Write is what the next request wrote to the prompt cache.", "dim", tight=True))
    if report.session is not None:
        blocks += [Paragraph(_reread_text(row), "dim", tight=True) for row in rows if row.reread_files]
    if lists_all:
        return blocks + left_out(report, "drop")
    others = ", ".join(
        f"{count:,} {_OTHER_DROPS[kind]}" for kind, count in report.kinds.items() if kind in _OTHER_DROPS
    )
    text = f"The latest {len(rows)}. " if len(rows) < report.compactions else ""
    text += f"Drops that were no compaction: {others}. " if others else ""
    text += "--limit 0 shows all."
    blocks.append(Paragraph(text, "dim", tight=bool(rows)))
    if rows:
        command = f"ccprof compactions {units.short_id(rows[-1].session)}"
        blocks.append(Suggestion("One session's curve:", command, tight=True))
    return blocks


def _drop_cells(row: DropRow, with_write: bool) -> list[Cell]:
    place = [units.turn_name(row.session, row.turn), f"{row.at:%m-%d}"]
    sizes = [units.tokens(row.before_tokens), units.tokens(row.after_tokens)]
    if with_write:
        sizes.append(units.tokens(row.next_cache_write_tokens))
    if row.marker_kind != "compaction":
        return [Span(text, "dim") for text in (*place, f"({row.kind})", *sizes, "", "", row.reason or "")]
    culprit = "in a subagent" if row.agent else ""
    if row.culprit is not None:
        culprit = f"{units.tokens(row.culprit_tokens)} {short_subject(row.culprit, row.culprit_kind)}"
    took = units.UNKNOWN if row.duration_s is None else f"{row.duration_s:.0f} s"
    return [*place, row.cause or "unknown", *sizes, took, units.dollars(row.cost_usd), culprit]


def _reread_text(row: DropRow) -> str:
    names = ", ".join(map(units.base_name, row.reread_files[:_MOST_FILES]))
    if len(row.reread_files) > _MOST_FILES:
        names += f" and {len(row.reread_files) - _MOST_FILES} more"
    return f"Read again after turn {row.turn}'s compaction ({units.tokens(row.reread_tokens)}): {names}"


def _loop_text(loop: Thrashing) -> str:
    place = units.turn_name(loop.session, loop.turn)
    text = f"Thrashing in {place}: {loop.compactions} compactions, each within a few steps of the last"
    if loop.culprit is None:
        return text + "."
    return f"{text}, fed by {short_subject(loop.culprit, loop.culprit_kind)} ({units.tokens(loop.culprit_tokens)})."


def _projects(report: CompactionsReport) -> list[Block]:
    if not report.projects:
        return []
    columns = [Column("project", "left", cut="start"), *map(Column, ("trigger", "floor", "headroom", "usual step"))]
    names = _short_names([row.project for row in report.projects])
    rows = [[names[row.project], *_project_cells(row)] for row in report.projects]
    blocks: list[Block] = [Table([*columns, Column("each costs")], rows)]
    key = ["99 steps in 100 are within the usual step."]
    if any(row.trigger_predicted for row in report.projects):
        key.append("~ is predicted from today's settings.")
    if report.projects_left_out:
        key.append(f"{units.counted(report.projects_left_out, 'more project')}.")
    blocks.append(Paragraph(" ".join(key), "dim", tight=True))
    earlier = [_earlier_text(row, names[row.project]) for row in report.projects if row.earlier]
    return blocks + [Paragraph(text, "dim", tight=True) for text in earlier]


def _short_names(projects: list[str]) -> dict[str, str]:
    """Each folder's name, or its whole path where two have the same name."""
    names = [units.base_name(project) for project in projects]
    return {project: name if names.count(name) == 1 else project for project, name in zip(projects, names, strict=True)}


def _project_cells(row: ProjectRow) -> list[Cell]:
    line = trigger_text(row.trigger_basis, row.trigger_tokens, row.trigger_low_tokens, row.trigger_high_tokens)
    headroom = units.tokens(row.headroom_tokens)
    if row.trigger_basis == "bounded":
        headroom = trigger_text("bounded", row.headroom_tokens, row.headroom_low_tokens, row.headroom_high_tokens)
    return [
        f"~{line}" if row.trigger_predicted else line,
        units.tokens(row.floor_tokens),
        headroom,
        Span(units.tokens(row.usual_step_tokens), "orange" if row.is_tight else ""),
        units.dollars(row.compaction_cost_usd),
    ]


def _earlier_text(row: ProjectRow, name: str) -> str:
    last = row.earlier[-1]
    line = trigger_text("observed", last.trigger_high_tokens, last.trigger_low_tokens, last.trigger_high_tokens)
    model = units.model_name(last.model)
    more = f" (+{len(row.earlier) - 1} more)" if len(row.earlier) > 1 else ""
    return f"Earlier in {name}: {line} on {model}, until {units.day(last.last)}{more}."
