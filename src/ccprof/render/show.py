"""A conversation, turn by turn."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ccprof import units
from ccprof.render.blocks import Block, Cell, Heading, Headline, Lines, Paragraph, Span
from ccprof.render.thread import relative
from ccprof.reports.show import Conversation, Message

_GONE = "(text deleted)"
_LONGEST_NOTIFICATION = 150
_AROUND_A_MATCH = 150


def headline(report: Conversation) -> str:
    name = f"session {units.short_id(report.session)}" if report.session else "any matching session"
    if report.agent:
        name = f"subagent {units.short_id(report.agent)} of {name}"
    if report.title:
        name += f" ({report.title})"
    if report.search is not None:
        found = len(report.messages) + report.rows_left_out
        verb = "contains" if found == 1 else "contain"
        return f'{units.counted(found, "message")} in {name} {verb} "{report.search}".'
    if not report.messages:
        return f"Nothing to show of {name}."
    first, last = report.first_turn, report.last_turn
    if first is None:
        return f"Before the first turn of {name}."
    return f"{f'Turn {first}' if first == last else f'Turns {first} to {last}'} of {report.turns} in {name}."


def draw(report: Conversation) -> list[Block]:
    blocks: list[Block] = [Headline(headline(report)), *draw_messages(report, report.messages)]
    hints = []
    if report.rows_left_out:
        hints.append(f"{units.counted(report.rows_left_out, 'earlier message')}; --limit 0 shows all.")
    if report.abandoned_turns_left_out:
        hints.append(f"--abandoned adds {units.counted(report.abandoned_turns_left_out, 'rewound turn')}.")
    return [*blocks, *(Paragraph(hint, "dim", tight=number > 0) for number, hint in enumerate(hints))]


def draw_messages(report: Conversation, messages: Sequence[Message], open_turn: int | None = None) -> list[Block]:
    """`open_turn` has its heading already."""
    blocks: list[Block] = []
    for is_call, run in groupby(messages, key=lambda message: message.role == "tool"):
        calls: list[Sequence[Cell]] | None = None
        for message in run:
            if message.turn != open_turn and message.turn and message.kind != "rewind":
                undone = ", rewound" if message.abandoned else ""
                blocks.append(Heading(f"Turn {message.turn} · {units.minute(message.at)}{undone}"))
                open_turn, calls = message.turn, None
            if not is_call:
                blocks += _said(message, report.search)
                continue
            if calls is None:
                calls = []
                blocks.append(Lines(calls, tight=True))
            calls.append(_call(message, report.folder))
    return blocks


def _said(message: Message, search: str | None) -> Iterator[Block]:
    text = _GONE if message.text is None else message.text
    if search:
        text = _around(text, search)
    if message.images:
        text = f"{text} [{units.counted(message.images, 'image')}]".strip()
    if message.role == "user":
        prefix = "(typed meanwhile) " if message.kind == "queued" else ""
        yield Paragraph(prefix + text, "cyan", "> ")
    elif message.role == "assistant":
        yield Paragraph(text, "dim" if message.abandoned else "", "● ")
    elif message.kind == "summary":
        yield Paragraph(text, "dim", "  ")
    elif message.agent and not search:
        yield Paragraph(f"Background task {units.short_id(message.agent)} reported back", "dim", "── ")
    elif message.kind == "notification":
        words = " ".join(text[: _LONGEST_NOTIFICATION * 4].split())
        yield Paragraph(words[:_LONGEST_NOTIFICATION] + "…" * (len(words) > _LONGEST_NOTIFICATION), "dim", "── ")
    else:
        yield Paragraph(text, "orange", "── ")


def _around(text: str, search: str) -> str:
    """The lines that match, and of a long line the part around its first match."""
    folded, shown = search.casefold(), []
    for line in text.split("\n"):
        if (position := line.casefold().find(folded)) >= 0:
            start, end = max(position - _AROUND_A_MATCH, 0), position + len(search) + _AROUND_A_MATCH
            shown.append("…" * (start > 0) + line[start:end] + "…" * (end < len(line)))
    return "\n".join(shown) or text


def _call(message: Message, folder: str) -> list[Cell]:
    status = "" if message.status == "ok" else f"[{message.status}] "
    agent = f"{units.short_id(message.agent)} " if message.agent else ""
    return [
        Span(f"{units.seconds(message.seconds):>10}  ", "dim"),
        f"{message.tool} {agent}",
        Span(status, "red" if message.status in ("error", "denied") else "dim"),
        Span(relative(message.text or "", folder), "dim"),
    ]
