"""What `forget` is about to remove, as text."""

from ccprof import units
from ccprof.render.blocks import Block, Headline, Paragraph, period_text
from ccprof.reports.forget import Forgetting

_PROJECTS_NAMED = 8


def draw(chosen: Forgetting) -> list[Block]:
    if not chosen.sessions:
        return [Headline("Nothing that ccprof keeps matches.")]
    sessions = units.counted(len(chosen.sessions), "session")
    when = f", {period_text(chosen.period)}" if chosen.period.first else ""
    named = chosen.projects[:_PROJECTS_NAMED]
    if more := len(chosen.projects) - len(named):
        named.append(f"and {units.counted(more, 'more project')}")
    later = f" What {chosen.partly:,} of them did later is kept." if chosen.partly else ""
    blocks: list[Block] = [
        Headline(f"This deletes what ccprof keeps of {sessions}{when}."),
        *(Paragraph(project, bullet="  ", tight=True) for project in named),
        Paragraph(
            f"Their archives and baselines go too. It cannot be undone, and they will not be read again.{later}"
            " Transcripts are not touched."
        ),
    ]
    if chosen.forks:
        forks = ", ".join(map(units.short_id, chosen.forks))
        blocks.append(Paragraph(f"Sessions that share a conversation with them keep their own copy of it: {forks}."))
    return blocks
