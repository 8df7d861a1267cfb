"""Make the commands that a report suggests or mentions look at the same transcripts as the report."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from ccprof.render.blocks import MENTION, Block, Paragraph, Suggestion, quoted
from ccprof.reports.history import Query

_FILTERS = ("since", "until", "project", "session", "model")
_READ_NO_HISTORY = ("setup", "hook", "statusline", "completion")


def completed(blocks: Sequence[Block], query: Query) -> list[Block]:
    return [_completed(block, query) for block in blocks]


def completed_text(text: str, query: Query) -> str:
    """For ccprof's own words, which put a command in backticks. Never for a transcript's."""

    def mention(found: re.Match[str]) -> str:
        return found[0] if found["name"] in _READ_NO_HISTORY else f"`{_with_options(found['command'], query)}`"

    return MENTION.sub(mention, text)


def _completed(block: Block, query: Query) -> Block:
    if isinstance(block, Suggestion):
        return replace(block, command=_with_options(block.command, query, block.keeps_filters))
    if isinstance(block, Paragraph) and block.is_hint:
        return replace(block, text=completed_text(block.text, query))
    return block


def _with_options(command: str, query: Query, keeps_filters: bool = False) -> str:
    words = []
    for name in (*(_FILTERS if keeps_filters else ()), "timezone"):
        value = getattr(query, name)
        if value and f"--{name}" not in command.split():
            words += [f"--{name}", value]
    for folder in query.dirs:
        words += ["--dir", folder]
    if query.demo:
        words.append("--demo")
    return " ".join([command, *map(quoted, words)])
