"""A conversation that the client wrote a second time, from its start, under new uuids and with the old timestamps."""

from bisect import bisect_left, bisect_right

from ccprof.model import Mark
from ccprof.transcript.records import Line
from ccprof.transcript.state import OpenBranch, OpenThread, State


class Retold:
    def __init__(self) -> None:
        self._places: dict[str | None, OpenBranch] = {}  # by a copy's uuid, the branch of the line that it repeats
        self._results: set[str | None] | None = None  # the calls that the copy answers, until it has ended

    def takes(self, state: State, line: Line) -> bool:
        """Whether a line is part of such a copy."""
        if line.parent_uuid and line.parent_uuid not in self._places:
            return False
        thread, message = state.threads.get(""), line.message
        if thread is None or line.timestamp is None or not line.uuid or line.is_sidechain:
            return False
        at = line.timestamp.timestamp()
        is_old = at < state.last_at or (at == state.last_at and message is not None and message.id in state.requests)
        if not (is_old and (line.parent_uuid or _opens_again(state, thread, at))):
            return False
        if not line.parent_uuid:
            self._results = set()
        if self._results is not None and message is not None and isinstance(message.content, list):
            self._results.update(block.tool_use_id for block in message.content)
        # A prompt is as old as the branch that it opens.
        opened_by = bisect_right if line.type == "user" else bisect_left
        self._places[line.uuid] = thread.branches[opened_by(thread.branches, at, 1, key=_opened_at) - 1]
        return True

    def going_on(self, state: State, line: Line) -> OpenBranch | None:
        """The branch of a new line that follows a copy. The calls that the copy left out are then cleared."""
        branch = self._places.get(line.parent_uuid)
        if branch is not None and self._results is not None:
            thread = branch.thread.model
            if lost := tuple(call.seq for call in thread.calls if call.result_seq and call.id not in self._results):
                mark = Mark(state.seq + 1, branch.index, f"{line.parent_uuid}:cleared", state.last_at, "cleared")
                mark.cleared = mark.cleared_calls = lost
                thread.marks.append(mark)
            self._results = None
        return branch


def _opens_again(state: State, thread: OpenThread, at: float) -> bool:
    turns, requests = thread.model.turns, thread.model.requests
    return bool(turns and requests) and at < requests[0].at and at in (turns[0].at, state.transcript.first_at)


def _opened_at(branch: OpenBranch) -> float:
    return branch.turn.at
