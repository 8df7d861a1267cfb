"""What a thread's context window holds at one moment: the live branch, less what was compacted or cleared."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from ccprof.model import Addition, Compaction, Mark, Request, Thread, ToolCall, Turn

Removal = Compaction | Mark
Item = TypeVar("Item", Request, ToolCall, Addition, Compaction, Mark)
_SEQ = attrgetter("seq")


def lineage(thread: Thread, leaf: int) -> set[int]:
    """A branch and those that it grew from."""
    found = set()
    index: int | None = leaf
    while index is not None:
        found.add(index)
        index = thread.branches[index].parent
    return found


class Clearings:
    """The clearing that first removed each attachment, and each call's result, by their `seq`."""

    def __init__(self, marks: Iterable[Mark]) -> None:
        self.marks = [mark for mark in marks if mark.kind == "cleared"]
        self.of_additions = {seq: mark for mark in reversed(self.marks) for seq in mark.cleared}
        self.of_results = {seq: mark for mark in reversed(self.marks) for seq in mark.cleared_calls}


class Window:
    def __init__(self, thread: Thread, until_seq: int | None = None, leaf: int | None = None) -> None:
        """The window now, or just after the line `until_seq`, which is on the branch `leaf` if that is known."""
        self.thread = thread
        self.until_seq = math.inf if until_seq is None else until_seq
        if leaf is None:
            leaf = thread.leaf if until_seq is None else bisect_right(thread.branches, until_seq, key=_SEQ) - 1
        self.leaf = max(leaf, 0)
        self.branches = lineage(thread, self.leaf)
        self.compactions = [compaction for compaction in thread.compactions if self.is_live(compaction)]
        self._seqs = [compaction.seq for compaction in self.compactions]
        self._kept = [frozenset(compaction.kept) for compaction in self.compactions]
        self._clearings = Clearings(filter(self.is_live, thread.marks))

    def is_live(self, item: Request | ToolCall | Addition | Compaction | Mark) -> bool:
        """Whether it had happened by this moment, and was not rewound."""
        return item.seq <= self.until_seq and item.branch in self.branches

    def has_result(self, call: ToolCall) -> bool:
        return call.result_seq is not None and call.result_seq <= self.until_seq and call.branch in self.branches

    def remover(self, item: Request | ToolCall | Addition) -> Removal | None:
        """What took a live item out of the context, if anything did. Of a call, this is about its input."""
        return self._clearings.of_additions.get(item.seq) or self._compaction_after(item.seq)

    def result_remover(self, call: ToolCall) -> Removal | None:
        return self._clearings.of_results.get(call.seq) or self._compaction_after(call.result_seq or call.seq)

    def last_request(self, before_seq: float = math.inf) -> Request | None:
        """The latest live request that has usage."""
        requests = self.thread.requests
        end = bisect_left(requests, min(before_seq, self.until_seq + 1), key=_SEQ)
        earlier = (requests[position] for position in reversed(range(end)))
        return next((request for request in earlier if request.context and self.is_live(request)), None)

    def excerpt(self, first_seq: int) -> Thread:
        """The live items from the request before `first_seq` on: all that it takes to measure what followed."""
        before = self.last_request(first_seq)
        start, thread = before.seq if before else 0, self.thread
        return replace(
            thread,
            leaf=self.leaf,
            requests=self._live_from(thread.requests, start),
            calls=self._live_from(thread.calls, start),
            additions=self._live_from(thread.additions, start),
            compactions=self._live_from(thread.compactions, start),
            marks=self._live_from(thread.marks, start),
        )

    def _live_from(self, items: list[Item], seq: int) -> list[Item]:
        stretch = items[bisect_left(items, seq, key=_SEQ) : bisect_right(items, self.until_seq, key=_SEQ)]
        return [item for item in stretch if item.branch in self.branches]

    def _compaction_after(self, seq: int) -> Compaction | None:
        position = bisect_right(self._seqs, seq)
        while position < len(self._seqs):
            if seq not in self._kept[position]:
                return self.compactions[position]
            position += 1
        return None


def end_of_turn(thread: Thread, turn: Turn) -> Window:
    """The window when Claude had finished a turn: before any compaction that came while it was idle."""
    branches = thread.branches
    answered = (request.branch for request in thread.requests if branches[request.branch].turn == turn.number)
    leaf = max(answered, default=turn.branch)
    return Window(thread, branches[leaf + 1].seq - 1 if leaf + 1 < len(branches) else None, leaf)


def just_before(thread: Thread, at: float) -> Window:
    """The window up to the first line stamped `at` or later. Some lines carry an earlier time than their place."""
    items: list[Request | Addition | Compaction | Mark]
    items = [*thread.requests, *thread.additions, *thread.compactions, *thread.marks]
    later = [item.seq for item in items if item.at >= at]
    later += [call.result_seq for call in thread.calls if call.result_seq and (call.ended_at or 0) >= at]
    return Window(thread, min(later) - 1 if later else None)


def up_to(thread: Thread, seq: int) -> Thread:
    """The thread as it stood just after a line, rewound branches included."""

    def cut(items: list[Item]) -> list[Item]:
        return items[: bisect_right(items, seq, key=_SEQ)]

    return replace(
        thread,
        leaf=max(bisect_right(thread.branches, seq, key=_SEQ) - 1, 0),
        requests=cut(thread.requests),
        calls=cut(thread.calls),
        additions=cut(thread.additions),
        compactions=cut(thread.compactions),
        marks=cut(thread.marks),
    )
