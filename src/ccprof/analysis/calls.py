"""Tool calls, gathered by what they ran."""

from collections.abc import Callable

from ccprof.model import AGENT_TOOLS, SHELL_TOOLS, Record, ToolCall, Transcript

_PROGRESS_EVERY_S = 60.0  # at the least, while a command runs


class CallGroup(Record):
    """One transcript's calls of one tool or program. The lists hold an entry for each call."""

    tool: str
    program: str
    model: str
    version: str
    git_branch: str
    times: list[float]
    seconds: list[float | None]
    shown_working: list[bool]  # whether a record shows that the tool was at work all that time
    result_sizes: list[int]
    errors: list[bool]

    @property
    def at(self) -> float:
        return self.times[0]

    def split(self, key_of: Callable[[float], object]) -> "list[CallGroup]":
        """Parts whose calls' times have the same key."""
        keys = list(map(key_of, self.times))
        distinct = dict.fromkeys(keys)
        if len(distinct) == 1:
            return [self]
        columns = (self.times, self.seconds, self.shown_working, self.result_sizes, self.errors)
        names = (self.tool, self.program, self.model, self.version, self.git_branch)
        parts = []
        for wanted in distinct:
            kept = [[value for value, key in zip(column, keys, strict=True) if key == wanted] for column in columns]
            parts.append(CallGroup(*names, *kept))  # type: ignore[arg-type]
        return parts


def call_groups(transcript: Transcript, keep: Callable[[ToolCall], bool] | None = None) -> list[CallGroup]:
    groups: dict[tuple[str, str, str, str, str], CallGroup] = {}
    for thread in transcript.threads:
        requests = {request.seq: request for request in thread.requests}
        for call in thread.calls:
            request = requests.get(call.request_seq)
            if call.inherited or request is None or (keep and not keep(call)):
                continue
            program = call.subject if call.name in SHELL_TOOLS else ""
            key = (call.name, program, request.model, request.version, request.git_branch)
            group = groups.get(key) or groups.setdefault(key, CallGroup(*key, [], [], [], [], []))
            group.times.append(call.at)
            group.seconds.append(_seconds(call))
            group.shown_working.append(_shown_working(call))
            group.result_sizes.append(call.result_size)
            group.errors.append(call.error)
    return list(groups.values())


def _seconds(call: ToolCall) -> float | None:
    """None for a call that never ended, was refused, or only started work in the background."""
    if call.ended_at is None or call.background or (call.denied and call.started_at is None):
        return None
    if call.own_s is not None:
        return call.own_s
    return max(call.ended_at - (call.started_at or call.at), 0.0)


def _shown_working(call: ToolCall) -> bool:
    if call.name in AGENT_TOOLS:
        return call.own_s is not None
    if call.active_until is None or call.ended_at is None or call.quiet:
        return False
    return call.ended_at - call.active_until < _PROGRESS_EVERY_S
