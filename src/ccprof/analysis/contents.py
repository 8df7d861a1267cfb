"""What a request's context is made of, in pieces that add up to its measured size."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from ccprof.analysis.steps import BYTES_PER_TOKEN, Step, estimate, steps
from ccprof.analysis.window import Window
from ccprof.model import AGENT_TOOLS, TYPED_KINDS, Addition, Request, Thread, ToolCall

PieceKind = Literal[
    "prefix",  # the system prompt and tool definitions, as far as the transcript does not tell them apart
    "system_prompt",
    "tool_definitions",
    "instructions",
    "skills",
    "summary",
    "prompt",
    "reply",
    "thinking",
    "tool_call",  # its input, such as the text of an edit
    "file",
    "tool_result",
    "agent_report",
    "image",
    "client_text",  # reminders, listings and the like
    "unexplained",
]
_ENOUGH_TO_CALIBRATE = 2000  # tokens


class Piece(Struct, gc=False):
    kind: PieceKind
    tokens: float
    source: Request | ToolCall | Addition | None = None
    skill: str = ""  # whose instructions it is


class Contents(Struct):
    pieces: list[Piece]  # whole tokens, none of them zero
    left_unrecorded: int  # tokens that left the context with no line to say which


def contents(thread: Thread, request: Request) -> Contents:
    window = Window(thread, request.seq, request.branch)
    latest = window.compactions[-1] if window.compactions else None
    start = latest.seq if latest else 0
    excerpt = window.excerpt(min((start, *latest.kept)) if latest else 0)
    walk = steps(excerpt)[:-1]
    density = _density(walk)
    sorter = _Sorter(window, excerpt)

    # The first request since the compaction fixes the prefix: it is what that request's messages do not explain.
    opening = next(position for position, step in enumerate(walk) if step.request and step.request.seq >= start)
    first = walk[opening].request or request
    at_opening = Window(thread, first.seq, first.branch)
    early = [piece for step in walk[: opening + 1] for piece in sorter.pieces(step, density)]
    early = [piece for piece in early if _is_held(at_opening, piece)]
    prefix = _prefix(thread, first.context - _total(early), density)
    _shrink(early, _total(early) - first.context)

    later = [piece for step in walk[opening + 1 :] for piece in sorter.pieces(step, density)]
    held = [piece for piece in (*early, *later) if _is_held(window, piece)]
    excess = _total(prefix) + _total(held) - request.context
    if excess < 0:
        held.append(Piece("unexplained", -excess))
    # The API drops the thinking of earlier turns on many models, so that is the first suspect.
    turn = thread.turn_of(request)
    old = [piece for piece in held if piece.kind == "thinking" and piece.source and thread.turn_of(piece.source) < turn]
    unrecorded = _shrink(old, excess)
    _shrink(prefix, _shrink(held, unrecorded))
    return Contents(_rounded([*prefix, *held]), round(unrecorded))


class _Sorter:
    """Names the parts of each step."""

    def __init__(self, window: Window, excerpt: Thread) -> None:
        self._agents = {call.agent for call in window.thread.calls if call.agent}
        self._calls: dict[int, list[ToolCall]] = {}
        for call in excerpt.calls:
            self._calls.setdefault(call.request_seq, []).append(call)

    def pieces(self, step: Step, density: float) -> Iterator[Piece]:
        if step.previous is not None:
            yield from self._written(step.previous, step.reply_tokens)
        skill = ""
        for part in step.inputs:
            item, tokens = part.item, part.tokens * (density if step.previous is None else 1)
            if skill and isinstance(item, Addition) and item.kind == "injected" and not item.images:
                yield Piece("skills", tokens, item, skill)
            else:
                yield Piece(self._kind(item), tokens, item)
            skill = item.subject if _loads_a_skill(item) else ""

    def _written(self, request: Request, tokens: int) -> Iterator[Piece]:
        calls = self._calls.get(request.seq, [])
        size = request.text_size + sum(call.input_size for call in calls)
        if request.thinking_tokens is not None:
            thinking = float(min(request.thinking_tokens, tokens))
        elif request.thinking_size:
            thinking = tokens * request.thinking_size / (request.thinking_size + size)
        else:  # hidden thinking is what the visible output leaves over
            thinking = max(tokens - size / BYTES_PER_TOKEN, 0) if request.thinking_blocks else 0
        visible = tokens - thinking
        yield Piece("thinking", thinking, request)
        yield Piece("reply", visible * request.text_size / size if size else visible, request)
        for call in calls:
            yield Piece("tool_call", visible * call.input_size / size if size else 0, call)

    def _kind(self, item: ToolCall | Addition) -> PieceKind:
        if isinstance(item, ToolCall):
            if item.result_images:
                return "image"
            if item.name in AGENT_TOOLS and not item.background:
                return "agent_report"
            return "file" if any(use.how in ("read", "shell") for use in item.files) else "tool_result"
        if item.images:
            return "image"
        if item.kind in ("instructions", "skills", "tool_definitions"):
            return item.kind
        if item.files:
            return "file"
        if item.kind in TYPED_KINDS or item.kind == "task":
            return "prompt"
        if item.kind == "notification" and item.subject in self._agents:
            return "agent_report"
        return "summary" if item.kind == "summary" else "client_text"


def _loads_a_skill(item: ToolCall | Addition) -> bool:
    """If so, text that the client adds right after it is the skill's body."""
    return item.name == "Skill" if isinstance(item, ToolCall) else item.kind == "command"


def _is_held(window: Window, piece: Piece) -> bool:
    source = piece.source
    if isinstance(source, ToolCall) and piece.kind != "tool_call":
        return window.result_remover(source) is None
    return source is None or window.remover(source) is None


def _density(walk: list[Step]) -> float:
    """How this conversation's measured tokens compare with estimates from size, for input that was not measured."""
    inputs = [part for step in walk if step.previous and abs(step.unexplained) <= 10 for part in step.inputs]
    expected = sum(estimate(part.item) for part in inputs)
    return sum(part.tokens for part in inputs) / expected if expected >= _ENOUGH_TO_CALIBRATE else 1.0


def _prefix(thread: Thread, tokens: float, density: float) -> list[Piece]:
    if tokens <= 0:
        return []
    sizes: dict[PieceKind, int | None]
    sizes = {"system_prompt": thread.system_prompt_size, "tool_definitions": thread.tool_definitions_size}
    known = [Piece(kind, size / BYTES_PER_TOKEN * density) for kind, size in sizes.items() if size]
    _shrink(known, _total(known) - tokens)
    return [*known, Piece("prefix", max(tokens - _total(known), 0))]


def _total(pieces: list[Piece]) -> float:
    return sum(piece.tokens for piece in pieces)


def _shrink(pieces: list[Piece], tokens: float) -> float:
    """Take `tokens` from the pieces in proportion. Returns what they could not give."""
    total = _total(pieces)
    taken = min(max(tokens, 0), total)
    for piece in pieces if taken else ():
        piece.tokens *= 1 - taken / total
    return max(tokens - taken, 0)


def _rounded(pieces: list[Piece]) -> list[Piece]:
    """Rounding the running total keeps the sum."""
    exact, given = 0.0, 0
    for piece in pieces:
        exact += piece.tokens
        piece.tokens = round(exact) - given
        given = round(exact)
    return [piece for piece in pieces if piece.tokens]
