"""The conditions under which each turn ran: whatever may differ between the two sides of a comparison."""

from collections import Counter

from msgspec import Struct
from msgspec.structs import astuple

from ccprof.analysis.steps import BYTES_PER_TOKEN, estimate
from ccprof.analysis.turns import TurnRow, requests_by_turn, turn_rows
from ccprof.model import TYPED_KINDS, Addition, Record, Request, Thread, Transcript

# A shorter response is mostly the wait for its first token, and says little about the rate of writing.
_LONG_ENOUGH_TO_TIME = 200


class Conditions(TurnRow):
    """A turn and its circumstances. None is unknown."""

    thought: bool = False  # this and the next two are of its first request
    thinking_tokens: int | None = None
    first_output_tokens: int | None = None
    output_tokens: int | None = None
    tokens_per_s: float | None = None
    hooks_s: float = 0.0
    retries: int = 0
    opening_context: int | None = None  # this and the next are on a session's first turn only
    prefix_tokens: int | None = None

    @property
    def known_context(self) -> int | None:
        return self.context or None

    @property
    def cache_miss(self) -> bool | None:
        return None if self.cache_hit is None else not self.cache_hit


class SessionConditions(Record):
    skills: list[str]
    skill_count: int | None
    mcp_servers: list[str] | None  # None where the client does not record what is loaded
    turns: list[Conditions]


class Sample(Struct, gc=False):
    """One measured turn."""

    session: str
    project: str
    reader: int
    setup: SessionConditions
    turn: Conditions
    value: float


def session_conditions(transcript: Transcript) -> list[SessionConditions]:
    """One row, or none for a transcript without turns of its own."""
    thread = transcript.main
    turns = [Conditions(*astuple(row)) for row in turn_rows(transcript)]
    if thread is None or not turns:
        return []
    requests = requests_by_turn(thread)
    retries = Counter(thread.turn_of(mark) for mark in thread.marks if mark.kind == "retry")
    hooks_s: dict[int, float] = {}
    for hook in thread.hooks:
        number = thread.turn_of(hook)
        hooks_s[number] = hooks_s.get(number, 0.0) + (hook.duration_s or 0.0)
    for turn in turns:
        turn.retries = retries[turn.number]
        turn.hooks_s = hooks_s.get(turn.number, 0.0)
        if turn.number in requests:
            _note_output(turn, requests[turn.number])
    _note_opening(turns[0], thread)
    recorded = transcript.mcp_servers or transcript.skill_count is not None
    servers = transcript.mcp_servers if recorded else None
    return [SessionConditions(transcript.skills, transcript.skill_count, servers, turns)]


def _note_output(turn: Conditions, requests: list[Request]) -> None:
    first = requests[0]
    turn.thought = first.thinking_blocks > 0
    turn.thinking_tokens = first.thinking_tokens or round(first.thinking_size / BYTES_PER_TOKEN) or None
    finished = [request for request in requests if request.finished]
    if first.finished:
        turn.first_output_tokens = first.output_tokens
    if len(finished) == len(requests):
        turn.output_tokens = sum(request.output_tokens for request in finished)
    tokens, seconds = 0, 0.0
    for request in finished:
        took = request.ended_at - (request.sent_at or request.asked_at)
        if request.output_tokens >= _LONG_ENOUGH_TO_TIME and took > 0 and not request.advisor_calls:
            tokens += request.output_tokens
            seconds += took
    if tokens:
        turn.tokens_per_s = tokens / seconds


def _note_opening(turn: Conditions, thread: Thread) -> None:
    """Only where the session began empty: not a fork, one that opens with a summary, or a forgotten start."""
    first = next((request for request in thread.requests if request.context), None)
    if first is None or first.inherited or turn.number != 1 or thread.turn_of(first) != 1:
        return
    earlier = [addition for addition in thread.additions if addition.seq < first.seq]
    if any(addition.kind == "summary" for addition in earlier):
        return
    typed = sum(estimate(addition) for addition in earlier if _is_from_the_person(addition))
    turn.opening_context = first.context
    turn.prefix_tokens = max(round(first.context - typed), 0) or None


def _is_from_the_person(addition: Addition) -> bool:
    return addition.kind in TYPED_KINDS or any(use.how in ("mention", "selection") for use in addition.files)
