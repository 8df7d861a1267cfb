"""Make the commands that a report suggests look at the same transcripts as the report."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from ccprof.render.blocks import Block, Suggestion, quoted
from ccprof.reports.history import Query
from ccprof.reports.selection import split_turn

_FILTERS = ("since", "until", "project", "session", "model")


def query_behind(query: Query, reference: str | None) -> Query:
    """A transcript that was named by its path may lie outside every folder that is searched."""
    name, _ = split_turn(reference or "")
    return replace(query, dirs=(name,), demo=False) if os.path.isfile(name) else query


def completed(blocks: Sequence[Block], query: Query) -> list[Block]:
    return [_completed(block, query) if isinstance(block, Suggestion) else block for block in blocks]


def _completed(suggestion: Suggestion, query: Query) -> Suggestion:
    words = []
    for name in (*(_FILTERS if suggestion.keeps_filters else ()), "timezone"):
        value = getattr(query, name)
        if value and f"--{name}" not in suggestion.command.split():
            words += [f"--{name}", value]
    for folder in query.dirs:
        words += ["--dir", folder]
    if query.demo:
        words.append("--demo")
    return replace(suggestion, command=" ".join([suggestion.command, *map(quoted, words)]))
