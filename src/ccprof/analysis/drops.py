"""Every fall in the size that a thread's usage reports, and the facts about each compaction."""

from bisect import bisect_left, bisect_right
from typing import Literal

from ccprof.analysis.bills import (
    FIVE_MINUTES_S,
    ONE_HOUR_S,
    Bill,
    empty_bill,
    lifetime_after,
    started_at,
    write_bill,
)
from ccprof.analysis.files import CHANGES
from ccprof.analysis.origins import Intake, intake_of
from ccprof.analysis.steps import Step, estimate
from ccprof.model import Compaction, Mark, Record, Request, Thread, ToolCall

DropKind = Literal["compaction", "advisor", "resume", "rewind", "cleared", "other"]
_LONGEST_COMPACTION_S = 600  # a longer silence before the marker was not all spent compacting


class Facts(Record):
    """What a transcript shows of one compaction. Its cause also depends on the headroom."""

    trigger: Literal["auto", "manual"]
    idle: bool
    line: int
    passed: int | None = None  # the last size that the client is known to have let pass
    context: int = 0  # of the last request before it
    advisor_excess: int = 0  # what an advisor call added to the client's count
    step: Intake | None = None
    earlier_step: Intake | None = None  # the way to the last request
    gap: int | None = None  # requests since the compaction before, if both were automatic
    duration_s: float | None = None
    timed: bool = False  # by the client, as against from timestamps
    summary: Bill | None = None  # an estimate of the summarising request
    rewrite: Bill | None = None
    reread_files: tuple[str, ...] = ()
    reread_tokens: int = 0


class Drop(Record):
    at: float
    model: str
    agent: str
    turn: int
    seq: int
    kind: DropKind
    before: int | None
    after: int | None = None  # the next request's context
    next_write: int | None = None
    shown_empty: bool = False  # the line that shows the fall has no usage
    reason: str = ""
    facts: Facts | None = None
    inherited: bool = False


def find_drops(thread: Thread, thread_steps: list[Step]) -> list[Drop]:
    """A thread's drops in order, on all branches, with those that it inherited."""
    finder = _Finder(thread)
    marks = [mark for mark in reversed(thread.marks) if mark.kind in ("resume", "cleared")]
    for step in thread_steps:
        item = step.request or step.compaction
        while marks and (item is None or marks[-1].seq < item.seq):
            finder.take_mark(marks.pop())
        if step.request is not None:
            finder.take_request(step, step.request)
        elif step.compaction is not None:
            finder.take_compaction(step, step.compaction)
    _note_rereads(thread, finder.compactions)
    return finder.drops


class _Finder:
    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self.drops: list[Drop] = []
        self.compactions: list[tuple[Compaction, Facts]] = []
        self._open: list[Drop] = []  # those that wait for the next request
        self._last: Request | None = None
        self._last_step: Step | None = None
        self._cleared = False
        self._requests = 0  # since the last compaction
        self._lifetime_s = FIVE_MINUTES_S

    def take_mark(self, mark: Mark) -> None:
        if mark.kind == "cleared":
            self._cleared = True
        elif self._open:  # the size has already fallen, and this is the line that shows it
            self._open[-1].shown_empty = True
        elif self._last is not None:
            self._add(mark, "resume", self._last.reported_size).shown_empty = True

    def take_request(self, step: Step, request: Request) -> None:
        last = self._last
        if not self._open and last is not None and request.reported_size < last.reported_size:
            kind = self._kind(step, last)
            drop = self._add(request, kind, last.reported_size)
            drop.reason = _reason(self.thread, last, request) if kind == "other" else ""
        for drop in self._open:
            drop.model = drop.model or request.model
            if drop.facts is None or (step.after is not None and step.after.seq == drop.seq):
                drop.after, drop.next_write = request.context, request.cache_write_tokens
                if drop.facts is not None:
                    _look_ahead(step, request, drop.before, drop.facts)
        self._open = []
        self._last, self._last_step, self._cleared = request, step, False
        self._requests += 1
        self._lifetime_s = lifetime_after(request, self._lifetime_s)

    def take_compaction(self, step: Step, compaction: Compaction) -> None:
        facts = Facts(compaction.trigger, compaction.idle, compaction.line, step=intake_of(step.inputs))
        facts.duration_s, facts.timed = compaction.duration_s, compaction.duration_s is not None
        if self.compactions and _is_automatic(compaction) and _is_automatic(self.compactions[-1][0]):
            facts.gap = self._requests
        if step.previous is not None:
            self._look_back(step, step.previous, compaction, facts)
        self._add(compaction, "compaction", compaction.pre_tokens or facts.context or None).facts = facts
        self.compactions.append((compaction, facts))
        self._requests = 0

    def _look_back(self, step: Step, previous: Request, compaction: Compaction, facts: Facts) -> None:
        facts.context = facts.passed = previous.context
        way = self._last_step
        if way is not None and way.request is previous and way.previous is not None:
            # The client checked an estimate of the last request; only the one before it is certain.
            facts.passed = min(way.previous.context + way.previous.output_tokens, previous.context)
            facts.earlier_step = intake_of(way.inputs)
        excess = previous.reported_size - previous.context
        added = step.reply_tokens + (facts.step.tokens if facts.step else 0)
        # Newer clients count an advisor call rightly; the size that they state shows which it was.
        counted = compaction.pre_tokens is None or compaction.pre_tokens > previous.context + added + excess / 2
        if excess > 0 and counted:
            facts.advisor_excess = excess

        ends = [part.item.ended_at if isinstance(part.item, ToolCall) else part.item.at for part in step.inputs]
        silence = compaction.at - max([previous.ended_at, *(end for end in ends if end and end < compaction.at)])
        if facts.duration_s is None and _is_automatic(compaction) and 0 < silence <= _LONGEST_COMPACTION_S:
            facts.duration_s = silence

        facts.summary = summary = empty_bill(previous)
        is_warm = compaction.at - (facts.duration_s or 0) - started_at(previous) <= self._lifetime_s
        summary.read = previous.context if is_warm else 0
        summary.input = previous.context + added - summary.read

    def _kind(self, step: Step, last: Request) -> DropKind:
        if step.rewound:
            return "rewind"
        if self._cleared:
            return "cleared"
        return "advisor" if last.reported_size > last.context else "other"

    def _add(self, item: Request | Compaction | Mark, kind: DropKind, before: int | None) -> Drop:
        model = self._last.model if self._last else ""
        drop = Drop(item.at, model, self.thread.agent, self.thread.turn_of(item), item.seq, kind, before)
        drop.inherited = item.inherited
        self.drops.append(drop)
        self._open.append(drop)
        return drop


def _is_automatic(compaction: Compaction) -> bool:
    return compaction.trigger == "auto" and not compaction.idle


def _look_ahead(step: Step, request: Request, before: int | None, facts: Facts) -> None:
    facts.rewrite = write_bill(request, request.cache_write_tokens)
    if facts.summary is None and before is not None:  # the file begins at this compaction
        facts.summary = empty_bill(request)
        facts.summary.context = facts.summary.read = before
    if facts.summary is not None:
        written = (part for part in step.inputs if not isinstance(part.item, ToolCall) and part.item.kind == "summary")
        facts.summary.output = sum(part.tokens for part in written)


def _reason(thread: Thread, last: Request, request: Request) -> str:
    """What coincides with a fall that no marker explains."""
    if request.model != last.model:
        return "the model changed"
    if request.version != last.version:
        return "the client version changed"
    if started_at(request) - last.ended_at > ONE_HOUR_S:
        return "unexplained, after more than an hour idle"
    if thread.turn_of(request) != thread.turn_of(last):
        return "unexplained, at a new turn (earlier thinking may have been dropped)"
    return "unexplained"


def _note_rereads(thread: Thread, compactions: list[tuple[Compaction, Facts]]) -> None:
    """The files that each compaction removed, and that were read again before the next one."""
    if not compactions:
        return
    calls = [call for call in thread.calls if call.files and call.result_seq is not None]
    seqs = [call.seq for call in calls]
    edges = [0, *(compaction.seq for compaction, _ in compactions), seqs[-1] + 1 if seqs else 0]
    for (compaction, facts), start, end in zip(compactions, edges, edges[2:], strict=False):
        middle = bisect_left(seqs, compaction.seq)
        before = calls[bisect_left(seqs, start) : middle]
        kept = set(compaction.kept)
        lost = {use.path for call in before if call.result_seq not in kept for use in call.files}
        for call in calls[middle : bisect_right(seqs, end)]:
            again = [use.path for use in call.files if use.path in lost and use.how not in CHANGES]
            if again:
                lost.difference_update(again)
                facts.reread_files += tuple(dict.fromkeys(again))
                facts.reread_tokens += round(estimate(call))
