"""The names for what a stretch of time was spent on, and how overlapping stretches become one timeline."""

from heapq import heappop, heappush
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from ccprof.model import Compaction, HookRun, Mark, Request, Thread, ToolCall

Interval = tuple[float, float]
Bucket = Literal["model", "tools", "hooks", "retries", "compaction", "user", "other", "away"]
RunKind = Literal["tool", "subagent", "hook", "approval", "answer"]

BUCKET_OF: dict[str, Bucket] = {
    "waiting": "model",  # for thinking to begin, where the client records that
    "thinking": "model",
    "writing": "model",
    "interrupted": "model",
    "tool": "tools",
    "tool_or_approval": "tools",
    "subagent": "tools",
    "hook": "hooks",
    "retry": "retries",
    "failed_request": "retries",
    "compaction": "compaction",
    "approval": "user",
    "answer": "user",
    "before_request": "other",
    "before_tool": "other",
    "unrecorded": "other",
    "away": "away",
}


class Span(Struct, gc=False):
    start: float
    end: float
    part: str  # a key of `BUCKET_OF`
    label: str = ""  # the model, tool or hook
    rank: int = 0  # where spans overlap, the lowest has the time
    pending: str = ""  # of time away: the part that would otherwise have had it


class Run(Struct, gc=False):
    """A tool, subagent, hook or wait from start to end, whatever else went on meanwhile."""

    start: float
    end: float
    kind: RunKind
    name: str  # the tool, the subagent's type or the hook's program
    subject: str = ""  # the shell program, file or skill, or the hook's event
    call: str = ""
    away_s: float = 0.0

    @property
    def seconds(self) -> float:
        return max(self.end - self.start - self.away_s, 0.0)


class Records(Struct, gc=False):
    """What a thread holds of one turn."""

    requests: list[Request] = []
    calls: list[ToolCall] = []
    hooks: list[HookRun] = []
    marks: list[Mark] = []
    compactions: list[Compaction] = []


def records_by_turn(thread: Thread) -> dict[int, Records]:
    by_turn = {branch.turn: Records() for branch in thread.branches}
    by_branch = [by_turn[branch.turn] for branch in thread.branches]
    for request in thread.requests:
        by_branch[request.branch].requests.append(request)
    for call in thread.calls:
        by_branch[call.branch].calls.append(call)
    for hook in thread.hooks:
        by_branch[hook.branch].hooks.append(hook)
    for mark in thread.marks:
        by_branch[mark.branch].marks.append(mark)
    for compaction in thread.compactions:
        by_branch[compaction.branch].compactions.append(compaction)
    return by_turn


def flatten(claims: list[Span], start: float, end: float) -> list[Span]:
    """Spans that cover `start` to `end` exactly once. Of claims of equal rank, the earlier has the time."""
    waiting = sorted((claim for claim in claims if claim.end > claim.start), key=attrgetter("start"))
    waiting.append(Span(end, end, ""))  # so that there is always a next one
    unclaimed = Span(start, end, "unrecorded")
    running: list[tuple[int, int, Span]] = []
    spans: list[Span] = []
    now, position, previous = start, 0, None
    while now < end:
        while (claim := waiting[position]).start <= now:
            heappush(running, (claim.rank, position, claim))
            position += 1
        while running and running[0][2].end <= now:
            heappop(running)
        winner = running[0][2] if running else unclaimed
        until = min(claim.start, winner.end, end)
        if winner is previous:
            spans[-1].end = until
        else:
            spans.append(Span(now, until, winner.part, winner.label, winner.rank, winner.pending))
        now, previous = until, winner
    return spans


def overlap(start: float, end: float, intervals: list[Interval]) -> float:
    return sum(max(min(end, until) - max(start, since), 0.0) for since, until in intervals)
