"""What a thread's context window holds at one moment: the live branch, less what was compacted or cleared."""

import math
from bisect import bisect_right
from operator import attrgetter

from ccprof.model import Addition, Compaction, Mark, Request, Thread, ToolCall

Removal = Compaction | Mark
_SEQ = attrgetter("seq")


def lineage(thread: Thread, leaf: int) -> set[int]:
    """A branch and those that it grew from."""
    found = set()
    index: int | None = leaf
    while index is not None:
        found.add(index)
        index = thread.branches[index].parent
    return found


class Window:
    def __init__(self, thread: Thread, until_seq: int | None = None) -> None:
        """The window now, or just after the line `until_seq`."""
        self.thread = thread
        self.until_seq = math.inf if until_seq is None else until_seq
        leaf = thread.leaf if until_seq is None else bisect_right(thread.branches, until_seq, key=_SEQ) - 1
        self.branches = lineage(thread, max(leaf, 0))
        self.compactions = [compaction for compaction in thread.compactions if self.is_live(compaction)]
        self._seqs = [compaction.seq for compaction in self.compactions]
        self._kept = [frozenset(compaction.kept) for compaction in self.compactions]
        clearings = [mark for mark in thread.marks if mark.kind == "cleared" and self.is_live(mark)]
        self._cleared = {seq: mark for mark in reversed(clearings) for seq in mark.cleared}
        self._cleared_calls = {seq: mark for mark in reversed(clearings) for seq in mark.cleared_calls}

    def is_live(self, item: Request | ToolCall | Addition | Compaction | Mark) -> bool:
        """Whether it had happened by this moment, and was not rewound."""
        return item.seq <= self.until_seq and item.branch in self.branches

    def has_result(self, call: ToolCall) -> bool:
        return call.result_seq is not None and call.result_seq <= self.until_seq and call.branch in self.branches

    def remover(self, item: Request | ToolCall | Addition) -> Removal | None:
        """What took a live item out of the context, if anything did. Of a call, this is about its input."""
        return self._cleared.get(item.seq) or self._compaction_after(item.seq)

    def result_remover(self, call: ToolCall) -> Removal | None:
        return self._cleared_calls.get(call.seq) or self._compaction_after(call.result_seq or call.seq)

    def _compaction_after(self, seq: int) -> Compaction | None:
        position = bisect_right(self._seqs, seq)
        while position < len(self._seqs):
            if seq not in self._kept[position]:
                return self.compactions[position]
            position += 1
        return None
