"""Requests that only wait, or ask again for a status when nothing was done in between."""

from ccprof.model import AGENT_TOOLS, ASKING_TOOLS, EDIT_TOOLS, SHELL_TOOLS, Request, Thread, ToolCall

SHORTEST_RUN = 2
_LOOKING_TOOLS = frozenset({"Read", "NotebookRead", "Grep", "Glob", "LS", "TodoWrite", "ToolSearch"})
_STATUS_TOOLS = frozenset({"BashOutput", "TaskOutput", "AgentOutputTool"})
_CHANGING_TOOLS = EDIT_TOOLS | AGENT_TOOLS | ASKING_TOOLS
_SLEEPERS = frozenset({"sleep", "Start-Sleep"})

Poll = tuple[Request, ToolCall]


def polling_runs(thread: Thread) -> list[list[Poll]]:
    """Runs of polls with no prompt, edit or new command among them. Any new command may have been an edit."""
    calls: dict[int, list[ToolCall]] = {}
    for call in thread.calls:
        if call.name not in _LOOKING_TOOLS:
            calls.setdefault(call.request_seq, []).append(call)
    runs: list[list[Poll]] = [[]]
    known: set[int] = set()  # the calls made since the last prompt or edit
    unchanged: dict[int, int] = {}  # and the results of those made since the last new one
    turn = None
    for request in thread.requests:
        own = calls.get(request.seq)
        if own is None:
            continue
        is_edit = any(call.name in _CHANGING_TOOLS for call in own)
        if is_edit or thread.turn_of(request) != turn:
            turn, known = thread.turn_of(request), set()
            unchanged = {}
            runs.append([])
        if is_edit:
            continue
        if len(own) == request.call_count and all(_is_poll(call, unchanged) for call in own):
            runs[-1].append((request, own[0]))
        elif any(call.input_number not in known and not _only_waits(call) for call in own):
            unchanged = {}
            runs.append([])
        for call in own:
            known.add(call.input_number)
            unchanged[call.input_number] = call.result_number
    owned = ([poll for poll in run if not poll[0].inherited] for run in runs if run)
    return [run for run in owned if len(run) >= SHORTEST_RUN]


def _only_waits(call: ToolCall) -> bool:
    return call.name in SHELL_TOOLS and call.subject in _SLEEPERS


def _is_poll(call: ToolCall, unchanged: dict[int, int]) -> bool:
    if call.denied or call.background:
        return False
    if _only_waits(call):
        return True
    if call.name in SHELL_TOOLS or call.name in _STATUS_TOOLS:
        return call.input_number in unchanged
    # Another tool may act, as a click on "next" does; only the same answer shows that it did not.
    return not call.error and unchanged.get(call.input_number) == call.result_number
