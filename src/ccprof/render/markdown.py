"""Blocks as Markdown in which transcript text stays text."""

import re
from collections.abc import Sequence

from ccprof.render.blocks import Block, Cell, Heading, Headline, Paragraph, Suggestion, Table, one_line, safe

# Inline marks, the ends of a list's numbers, and what turns a bare address into a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$]|(?<=\d)[.)](?= )|:(?=//)|(?<=www)\.", re.IGNORECASE)
_BLOCK_START = re.compile(r"^( *)([#=+-])", re.MULTILINE)


def to_markdown(blocks: Sequence[Block], notes: Sequence[str]) -> str:
    parts = [_block(block) for block in blocks]
    if notes:
        parts.append("\n".join(f"- {_escaped(note)}" for note in notes))
    return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    inline = _MARKUP.sub(r"\\\g<0>", safe(text))
    return _BLOCK_START.sub(r"\1\\\2", inline).replace("\n", "  \n")


def _row(cells: Sequence[Cell]) -> str:
    return "| " + " | ".join(_escaped(one_line(cell).text) for cell in cells) + " |"


def _block(block: Block) -> str:
    if isinstance(block, Headline):
        return f"**{_escaped(block.text)}**"
    if isinstance(block, Heading):
        return f"### {_escaped(block.text)}"
    if isinstance(block, Paragraph):
        return _escaped(block.bullet.lstrip() + block.text) + (f" (`{block.aside}`)" if block.aside else "")
    if isinstance(block, Suggestion):
        command = one_line(block.command).text
        return f"{_escaped(block.text)} {_escaped(command) if '`' in command else f'`{command}`'}"
    if isinstance(block, Table):
        rule = "|" + "".join("---|" if column.align == "left" else "--:|" for column in block.columns)
        rows = [*block.rows, *([block.footer] if block.footer is not None else [])]
        return "\n".join([_row([column.title for column in block.columns]), rule, *map(_row, rows)])
    text = "\n".join("".join(one_line(cell).text for cell in line).rstrip() for line in block.lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
