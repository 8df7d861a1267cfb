"""What it cost to carry some input through later requests, until it left the context."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable

from ccprof.analysis.bills import Bill, empty_bill
from ccprof.analysis.steps import Input, Step
from ccprof.analysis.usage import context_band
from ccprof.analysis.window import Clearings
from ccprof.model import Request, Thread, ToolCall


class Carrier:
    """A thread's steps as a tree, in which a rewind starts a new limb."""

    def __init__(self, thread: Thread, thread_steps: list[Step], billed_elsewhere: set[int]) -> None:
        """`billed_elsewhere` has the `seq` of the requests whose reading belongs to another finding."""
        self._steps = thread_steps
        self._children: list[list[int]] = [[] for _ in thread_steps]
        self._tariff_of: list[int | None] = [None] * len(thread_steps)
        self._examples: list[Request] = []
        self._seqs: list[int] = []
        tariffs: dict[tuple[object, ...], int] = {}
        positions: dict[int, int] = {}
        for position, step in enumerate(thread_steps[:-1]):
            item, parent, request = step.request or step.compaction, step.previous or step.after, step.request
            self._seqs.append(item.seq if item else 0)
            positions[id(item)] = position
            if parent is not None:
                self._children[positions[id(parent)]].append(position)
            # What follows a compaction is written anew, and that is the compaction's cost.
            if request and not (request.inherited or step.after or request.seq in billed_elsewhere):
                key = (request.model, context_band(request.context), request.fast, request.us_only, _caches(request))
                self._tariff_of[position] = tariffs.setdefault(key, len(tariffs))
                if len(tariffs) > len(self._examples):
                    self._examples.append(request)

        self._clearings = Clearings(thread.marks)
        self._after_clearing = {bisect_right(self._seqs, mark.seq) for mark in self._clearings.marks}

    def holders(self, position: int, part: Input) -> list[int]:
        """The steps whose context holds an input of the step at `position`."""
        item = part.item
        is_result = isinstance(item, ToolCall)
        seq = item.result_seq if isinstance(item, ToolCall) else item.seq
        clearing = (self._clearings.of_results if is_result else self._clearings.of_additions).get(item.seq)
        found = []
        waiting = [position] if position < len(self._seqs) else []
        while waiting:
            at = waiting.pop()
            step = self._steps[at]
            if clearing is not None and self._seqs[at] > clearing.seq:
                continue
            if step.compaction is not None:
                if seq not in step.compaction.kept:
                    continue
            elif step.unexplained <= -part.tokens and at != position and at not in self._after_clearing:
                continue  # this much left without a marker, so it may have been this
            found.append(at)
            waiting += self._children[at]
        return found

    def bills(self, positions: Iterable[int], tokens: int) -> list[Bill]:
        """Reading `tokens` in each of these steps."""
        counts = Counter(map(self._tariff_of.__getitem__, positions))
        return [reading_bill(self._examples[key], count * tokens) for key, count in counts.items() if key is not None]


def reading_bill(request: Request, tokens: int) -> Bill:
    """Sending tokens again: at the price of a cache hit, unless the request used no cache at all."""
    bill = empty_bill(request)
    bill.read, bill.input = (tokens, 0) if _caches(request) else (0, tokens)
    return bill


def _caches(request: Request) -> bool:
    return bool(request.cache_read_tokens or request.cache_write_tokens)
