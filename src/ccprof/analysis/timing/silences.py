"""Long stretches in which no record shows work.

A duration that a tool reports is no such record: the clock that measured it also ran while the laptop slept.
"""

from collections.abc import Sequence

from ccprof.analysis.timing.spans import Interval, Records
from ccprof.model import AGENT_TOOLS, Thread, ToolCall


def silences(start: float, end: float, signs: list[Interval], idle_s: float) -> list[Interval]:
    found = []
    quiet_since = start
    for since, until in sorted([*signs, (end, end)]):
        since = min(since, end)
        if since - quiet_since > idle_s:
            found.append((quiet_since, since))
        quiet_since = max(quiet_since, until)
    return found


def signs_of_work(records: Records | Thread, agents: Sequence[Thread]) -> list[Interval]:
    """When something is known to have happened, here or in a subagent that a call was waiting for."""
    moments: list[float | None] = []
    signs = [(mark.at, mark.at + mark.wait_s) for mark in records.marks]
    for request in records.requests:
        moments += (request.asked_at, request.sent_at, request.at, request.ended_at)
    for hook in records.hooks:
        moments += (hook.at - (hook.duration_s or 0.0), hook.at)
    for compaction in records.compactions:
        moments += (compaction.at - (compaction.duration_s or 0.0), compaction.at)
    for call in records.calls:
        moments += (call.at, call.started_at, call.active_until, call.ended_at)
        if call.ended_at is not None and call.own_s is not None:
            moments.append(call.ended_at - call.own_s)
        if call.name in AGENT_TOOLS:
            signs += _signs_in_subagent(call, agents)
        elif call.active_until is not None:
            edges = [call.started_at or call.at, *(edge for gap in call.quiet for edge in gap), call.active_until]
            signs += zip(edges[::2], edges[1::2], strict=True)
    return signs + [(moment, moment) for moment in moments if moment is not None]


def _signs_in_subagent(call: ToolCall, agents: Sequence[Thread]) -> list[Interval]:
    if call.background:
        return []
    started = [thread for thread in agents if was_started_by(thread, call)]
    others = [thread for thread in agents if not was_started_by(thread, call)] if started else []
    signs = (sign for thread in started for sign in signs_of_work(thread, others))
    return [sign for sign in signs if call.at <= sign[0] and (call.ended_at is None or sign[1] <= call.ended_at)]


def was_started_by(thread: Thread, call: ToolCall) -> bool:
    if thread.launched_by == call.id or (call.agent and thread.agent == call.agent):
        return True
    if thread.launched_by or call.agent or not thread.requests:
        return False
    # The oldest clients link neither to the other, and an interrupted call names no agent.
    return call.at <= thread.requests[0].asked_at <= (call.ended_at or call.at)
