"""User lines: who wrote each, and whether it starts a turn."""

import re

from ccprof.model import AdditionKind, TurnKind
from ccprof.transcript.records import Block, Line, Origin
from ccprof.transcript.results import read_result
from ccprof.transcript.shell.printing import printings, really_printed
from ccprof.transcript.state import OpenBranch, State, size_of

_TAG = re.compile(r"\s*<([a-z_-]+)>")
_KIND_BY_TAG: dict[str, AdditionKind] = {
    "command-name": "command",
    "command-message": "command",
    "bash-input": "shell",
    "user-memory-input": "command_output",
    "local-command-stdout": "command_output",
    "local-command-stderr": "command_output",
    "bash-stdout": "command_output",
    "bash-stderr": "command_output",
    "task-notification": "notification",
    "ci-monitor-event": "notification",
    "teammate-message": "notification",
    "local-command-caveat": "injected",
}
_TURN_KINDS: dict[AdditionKind, TurnKind] = {"prompt": "prompt", "command": "command", "shell": "shell"}
_ADDED_BY_CLIENT = re.compile(r"\s*<(ide_opened_file|ide_selection|system-reminder)>.*?</\1>", re.DOTALL)
_COMMAND_NAME = re.compile(r"<command-name>(/?[\w:.-]{1,80})</command-name>")
_TASK_ID = re.compile(r"<task-id>([\w-]{1,80})</task-id>")
_INTERRUPTION = "[Request interrupted by user"
_ONLY_INTERRUPTION = re.compile(r"\[Request interrupted by user[^\]]*+\]?\s*")
_CLOCK_RESET_S = 1800.0  # an earlier input that is stamped so much later than a prompt had a wrong clock
_AT_ONCE_S = 2.0  # text that the client adds this soon belongs to what came before it


def read_user(state: State, branch: OpenBranch, line: Line, at: float) -> OpenBranch:
    if line.message is None or not (content := line.message.content):
        return branch
    if type(content) is not list:
        branch = _read_text(state, branch, line, content, at)
    elif len(content) == 1 and (block := content[0]).type == "tool_result":  # by far the most common
        read_result(state, branch, line, block, at)
    else:
        branch = _read_blocks(state, branch, line, content, at)
    thread = branch.thread
    thread.leaf = branch
    if at > thread.input_at:
        thread.input_at = at
    return branch


def _read_blocks(state: State, branch: OpenBranch, line: Line, blocks: list[Block], at: float) -> OpenBranch:
    results = [block for block in blocks if block.type == "tool_result"]
    if not results:
        return _read_text(state, branch, line, blocks, at)
    for block in results:
        read_result(state, branch, line, block, at)
    _read_feedback(state, branch, blocks, at)
    return branch


def text_and_images(content: str | list[Block] | None) -> tuple[str, int]:
    if content is None or isinstance(content, str):
        return content or "", 0
    text = "\n".join(block.text for block in content if block.type == "text" and block.text)
    return text, sum(block.type in ("image", "document") for block in content)


def as_typed(text: str) -> str:
    """What the person typed, without the client's wrapping."""
    if "<" not in text:
        return text.strip()
    text = _unwrapped(text)
    kind = kind_by_tag(text)
    if kind == "command" and (name := _COMMAND_NAME.search(text)):
        return f"{name[1]} {_inside(text, 'command-args')}".strip()
    if kind == "shell":
        return f"!{_inside(text, 'bash-input')}"
    return text.strip()


def _unwrapped(text: str) -> str:
    """Without what the client puts in front, such as the file that is open in the editor."""
    start = 0
    while wrapped := _ADDED_BY_CLIENT.match(text, start):
        start = wrapped.end()
    return text[start:]


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def kind_by_tag(text: str) -> AdditionKind | None:
    tag = _TAG.match(text)
    return _KIND_BY_TAG.get(tag[1]) if tag else None


def is_from_a_person(origin: Origin | None) -> bool:
    return origin is None or origin.kind in (None, "human")


def task_id(text: str) -> str:
    found = _TASK_ID.search(text)
    return found[1] if found else ""


def _kind_of(line: Line, text: str, images: int, sidechain: bool) -> AdditionKind:
    if line.is_compact_summary:
        return "summary"
    tagged = kind_by_tag(_unwrapped(text)) if "<" in text else None
    if tagged == "notification" or not is_from_a_person(line.origin):
        return "notification"
    if line.is_meta:
        return "injected"
    if tagged == "command_output" or tagged == "injected":
        return tagged
    if sidechain or len(line.plan_content) > len("null"):
        return "task"
    if tagged is None and not images and line.origin is None and text.startswith("<") and not as_typed(text):
        return "injected"
    return tagged or "prompt"


def _read_text(state: State, branch: OpenBranch, line: Line, content: str | list[Block], at: float) -> OpenBranch:
    text, images = text_and_images(content)
    thread = branch.thread
    if text.startswith(_INTERRUPTION) and _ONLY_INTERRUPTION.fullmatch(text):
        _read_interruption(state, branch, line, at)
        return branch

    kind = _kind_of(line, text, images, thread.sidechain)
    if kind in _TURN_KINDS:
        branch = state.open_turn(branch, line, at, _TURN_KINDS[kind])
        branch.turn.prompt_chars = len(as_typed(text))
    elif _starts_work(branch, kind, text, at):
        branch = state.open_turn(branch, line, at, "automatic")
    if kind == "prompt":
        thread.count_turn(branch.turn)
        if thread.input_at > at + _CLOCK_RESET_S:
            thread.input_at = at

    addition = state.add(branch, at, kind, size_of(text))
    addition.images = images
    if kind == "command" and (name := _COMMAND_NAME.search(text)):
        addition.subject = name[1]
    elif kind == "notification":
        addition.subject = task_id(text)
    elif kind == "shell":
        state.typed_printings = printings(as_typed(text)[1:], line.cwd or "")
    elif kind == "command_output" and text.startswith("<bash-stdout>"):
        addition.files = really_printed(state.typed_printings, _typed_output(text), succeeded=False)
        state.typed_printings = []
    elif kind == "command_output" and branch.turn.kind == "command":
        thread.awaiting = False
    return branch


def _typed_output(text: str) -> str:
    return f"{_inside(text, 'bash-stdout')}\n{_inside(text, 'bash-stderr')}".strip()


def _starts_work(branch: OpenBranch, kind: AdditionKind, text: str, at: float) -> bool:
    """Whether a reply to this line would be a new, automatic turn, and not more of the running one."""
    turn, thread = branch.turn, branch.thread
    at_once = at - max(turn.ended_at, thread.input_at) < _AT_ONCE_S
    if kind == "notification":
        return turn.replied_at is not None or not at_once
    if kind == "injected":
        return not (thread.awaiting or at_once or text.startswith("Stop hook feedback"))
    return kind == "task"


def _read_interruption(state: State, branch: OpenBranch, line: Line, at: float) -> None:
    state.mark(branch, line, at, "interrupt")
    branch.turn.interrupted = True
    branch.turn.ended_at = max(branch.turn.ended_at, at)
    branch.thread.awaiting = False


def _read_feedback(state: State, branch: OpenBranch, content: str | list[Block], at: float) -> None:
    """Text beside a tool's result: a person's comment on the call, or a note from the client."""
    text, _ = text_and_images(content)
    if text:
        typed = not text.startswith(("<", "Tool loaded", _INTERRUPTION)) and not branch.thread.sidechain
        state.add(branch, at, "queued" if typed else "injected", size_of(text))
