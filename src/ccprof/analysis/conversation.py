"""A thread's messages and events in order, without their text."""

from bisect import bisect_left
from operator import attrgetter, itemgetter

from msgspec import Struct

from ccprof.model import TYPED_KINDS, Addition, Compaction, Mark, Request, Thread, ToolCall

_SAID = TYPED_KINDS | {"task", "notification", "summary"}
_EVENTS = frozenset({"interrupt", "error", "cleared", "resume", "model_fallback"})


class Rewind(Struct):
    """The conversation going on from an earlier point. `seq` and `branch` are of where it goes on."""

    seq: int
    branch: int
    at: float
    first_turn: int  # of those undone
    last_turn: int


Entry = Rewind | Compaction | Addition | Request | ToolCall | Mark


def entries(thread: Thread, branches: set[int]) -> list[Entry]:
    """What happened on these branches. A request stands for its text, and is left out if it has none."""
    by_rank: list[list[Entry]] = [
        [rewind for rewind in rewinds(thread) if rewind.branch in branches],
        [compaction for compaction in thread.compactions if compaction.branch in branches],
        [request for request in thread.requests if request.branch in branches and request.text_offsets],
        [call for call in thread.calls if call.branch in branches],
        [added for added in thread.additions if added.branch in branches and added.kind in _SAID],
        [mark for mark in thread.marks if mark.branch in branches and mark.kind in _EVENTS],
    ]
    ranked = [(entry.seq, rank, entry) for rank, found in enumerate(by_rank) for entry in found]
    return [entry for _, _, entry in sorted(ranked, key=itemgetter(0, 1))]


def rewinds(thread: Thread) -> list[Rewind]:
    found = []
    for index, branch in enumerate(thread.branches):
        parent = -1 if branch.parent is None else branch.parent
        if parent == index - 1:
            continue
        first, end = (bisect_left(thread.turns, each, key=attrgetter("branch")) for each in (parent + 1, index))
        if undone := thread.turns[first:end]:
            opening = bisect_left(thread.additions, branch.seq, key=attrgetter("seq"))
            at = thread.additions[opening].at if opening < len(thread.additions) else undone[-1].ended_at
            found.append(Rewind(branch.seq, index, at, undone[0].number, undone[-1].number))
    return found
