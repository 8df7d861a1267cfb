"""What each record of a turn says about the time around it. Claims overlap; their ranks settle which one counts."""

from bisect import bisect_left
from functools import cached_property

from ccprof.analysis.timing.spans import Records, Run, RunKind, Span
from ccprof.model import AGENT_TOOLS, ASKING_TOOLS, EDIT_TOOLS, HookRun, Request, ToolCall, Turn

# What the conversation was provably waiting for comes before what it may have been waiting for.
AWAY, _IN_FLIGHT, _STALLED, _HOOK, _ASKED, _RUNNING, _CALLED, _LEADING_UP = range(8)
_INSTANT_TOOLS = EDIT_TOOLS | {"Read"}


class Claims:
    """The spans that a turn's records claim, and its tools, hooks and waits as runs."""

    def __init__(self, turn: Turn, records: Records) -> None:
        self.spans: list[Span] = []
        self.runs: list[Run] = []
        self._turn = turn
        self._records = records
        free_at = turn.at
        for request in records.requests:
            self._claim_request(request, free_at)
            free_at = max(free_at, request.ended_at)
        for call in records.calls:
            self._claim_call(call)
        if records.hooks:
            self._claim_hooks(records.hooks)
        self._claim_events()

    def _claim_request(self, request: Request, free_at: float) -> None:
        add, model = self.spans.append, request.model
        start, rank = max(request.asked_at, free_at), _ASKED
        if request.sent_at is not None:
            add(Span(start, request.sent_at, "before_request", "", _LEADING_UP))
            start, rank = request.sent_at, _IN_FLIGHT
        if not request.thinking_blocks:
            add(Span(start, request.at, "writing", model, rank))
            add(Span(request.at, request.ended_at, "writing", model, _IN_FLIGHT))
            return
        # The length of thinking is known but not its place. It nearly always opens the reply.
        began = request.at - request.thinking_s
        if began > start + 0.001:
            add(Span(start, began, "writing" if request.sent_at is None else "waiting", model, rank))
            start = began
        thought_until = request.at
        if request.thinking_blocks > 1:
            thought_until = min(max(start + request.thinking_s, request.at), request.ended_at)
        add(Span(start, request.at, "thinking", model, rank))
        add(Span(request.at, thought_until, "thinking", model, _IN_FLIGHT))
        add(Span(thought_until, request.ended_at, "writing", model, _IN_FLIGHT))

    def _claim_call(self, call: ToolCall) -> None:
        end = call.ended_at if call.ended_at is not None else self._cut_off_at(call)
        if end is None:
            return
        end = max(end, call.at)
        if call.name in ASKING_TOOLS:
            self._claim_wait(call, end, "answer")
            return
        start = call.started_at if call.own_s is None else end - call.own_s
        if start is None and _never_got_going(call):
            self._claim_wait(call, end, "approval")
            return
        is_timed = start is not None or call.approval == "automatic"
        start = call.at if start is None else min(max(start, call.at), end)
        if call.approval == "asked":
            self._claim_wait(call, start, "approval")
        elif start > call.at:
            self.spans.append(Span(call.at, start, "before_tool", call.name, _LEADING_UP))
        if call.name in AGENT_TOOLS and not call.background:
            self.spans.append(Span(start, end, "subagent", call.subject, _RUNNING))
            self.runs.append(Run(start, end, "subagent", call.subject, "", call.id))
            return
        part, rank = ("tool", _RUNNING) if is_timed else ("tool_or_approval", _CALLED)
        self.spans.append(Span(start, end, part, call.name, rank))
        self.runs.append(Run(start, end, "tool", call.name, call.subject, call.id))

    def _claim_wait(self, call: ToolCall, end: float, kind: RunKind) -> None:
        if end > call.at:
            self.spans.append(Span(call.at, end, kind, call.name, _CALLED))
            self.runs.append(Run(call.at, end, kind, call.name, call.subject, call.id))

    def _cut_off_at(self, call: ToolCall) -> float | None:
        """A call with no result ran until Esc was pressed, or as far as its progress lines go."""
        if self._records.requests and call.request_seq == self._records.requests[-1].seq:
            for mark in self._records.marks:
                if mark.kind == "interrupt" and mark.at >= call.at:
                    return mark.at
        return call.active_until

    def _claim_hooks(self, hooks: list[HookRun]) -> None:
        # A Stop hook that prints something is logged twice: by itself, with an id, and in the summary.
        has_summary = any(hook.event == "Stop" and not hook.call_id for hook in hooks)
        untimed: dict[float, set[str]] = {}
        for hook in hooks:
            if hook.event == "Stop" and hook.call_id and has_summary:
                continue
            if hook.duration_s is not None:
                self._claim_hook(hook.at - hook.duration_s, hook.at, hook.name, hook.event)
            elif hook.event == "Stop":
                untimed.setdefault(hook.at, set()).add(hook.name)
        for at, names in untimed.items():  # they ran side by side, from the last reply until their summary
            self._claim_hook(self._step_before(at), at, " + ".join(sorted(filter(None, names))), "Stop")

    def _claim_hook(self, start: float, end: float, name: str, event: str) -> None:
        if end >= self._turn.at and start <= self._turn.ended_at:
            self.spans.append(Span(start, end, "hook", name or event, _HOOK))
            self.runs.append(Run(start, end, "hook", name or "(unnamed)", event))

    def _claim_events(self) -> None:
        add = self.spans.append
        for mark in self._records.marks:
            if mark.kind == "retry":
                add(Span(self._step_before(mark.at), mark.at + mark.wait_s, "retry", "", _STALLED))
            elif mark.kind == "error":
                add(Span(self._step_before(mark.at), mark.at, "failed_request", mark.detail, _STALLED))
            elif mark.kind == "interrupt":
                add(Span(self._step_before(mark.at), mark.at, "interrupted", "", _LEADING_UP))
        for compaction in self._records.compactions:
            if not compaction.idle:
                length = compaction.duration_s
                start = self._step_before(compaction.at) if length is None else compaction.at - length
                add(Span(start, compaction.at, "compaction", compaction.trigger, _STALLED))

    def _step_before(self, moment: float) -> float:
        """When the conversation last moved before `moment`."""
        return self._steps[max(bisect_left(self._steps, moment) - 1, 0)]

    @cached_property
    def _steps(self) -> list[float]:
        records = self._records
        steps = [self._turn.at, *(request.ended_at for request in records.requests)]
        steps += [call.ended_at for call in records.calls if call.ended_at is not None]
        steps += [mark.at for mark in records.marks if mark.kind in ("retry", "error")]
        steps += [compaction.at for compaction in records.compactions]
        return sorted(steps)


def _never_got_going(call: ToolCall) -> bool:
    """Whether a call with no recorded start was all waiting: it was refused, or allowed and done at once."""
    if call.denied:
        return call.active_until is None and call.name not in AGENT_TOOLS
    return call.approval == "asked" and call.name in _INSTANT_TOOLS
