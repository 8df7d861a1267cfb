"""Where some of a context's input came from, in a form that can be stored and named later."""

from collections.abc import Sequence
from typing import Literal

from ccprof.analysis.steps import Input
from ccprof.model import AGENT_TOOLS, SHELL_TOOLS, TYPED_KINDS, Addition, Record, ToolCall

OriginKind = Literal["file", "command", "paste", "report", "tool", "injected", "advisor"]


class Origin(Record):
    kind: OriginKind
    name: str  # a tool's, or the kind of an addition
    subject: str  # a file, program, agent type or attachment type
    offset: int = 0  # with `call_id`, enough to read a call's arguments from the transcript
    call_id: str = ""


class Intake(Record):
    """One step's input, and the largest part of it."""

    tokens: int
    parts: int
    largest: Origin
    largest_tokens: int


def origin_of(item: ToolCall | Addition) -> Origin:
    if isinstance(item, ToolCall):
        return Origin(_call_kind(item), item.name, item.subject, item.offset, item.id)
    if item.files:
        return Origin("file", item.kind, item.files[0].path)
    if item.kind == "notification":
        return Origin("report", item.kind, "")
    if item.kind == "command_output":
        return Origin("command", item.kind, item.subject)
    return Origin("paste" if item.kind in TYPED_KINDS or item.kind == "task" else "injected", item.kind, item.subject)


def intake_of(inputs: Sequence[Input]) -> Intake | None:
    if not inputs:
        return None
    largest = max(inputs, key=lambda part: part.tokens)
    total = sum(part.tokens for part in inputs)
    notable = sum(part.tokens * 20 >= total for part in inputs)  # reminders come with most steps
    return Intake(total, max(notable, 1), origin_of(largest.item), largest.tokens)


def _call_kind(call: ToolCall) -> OriginKind:
    if call.name in SHELL_TOOLS:
        return "command"
    if call.name in AGENT_TOOLS:
        return "report"
    return "file" if call.name in ("Read", "NotebookRead") else "tool"
