"""A row for each turn that a person started."""

from ccprof.model import Record, Request, Thread, Transcript, Turn

_CACHE_HIT_SHARE = 0.5


class TurnRow(Record):
    at: float
    number: int
    line: int
    first_reply_s: float | None  # None if it got no reply, or its timestamps cannot be right
    length_s: float
    answered: bool
    interrupted: bool
    model: str  # this and the next four are of its first request
    effort: str
    fast: bool
    context: int
    cache_hit: bool | None  # whether most of the context was read from the cache
    version: str
    git_branch: str
    prompt_chars: int
    reply_chars: int
    requests: int
    tool_calls: int


def turn_rows(transcript: Transcript) -> list[TurnRow]:
    thread = transcript.main
    if thread is None:
        return []
    requests = requests_by_turn(thread)
    own = (turn for turn in thread.turns if turn.kind != "automatic" and not turn.inherited)
    return [turn_row(turn, requests.get(turn.number, [])) for turn in own]


def requests_by_turn(thread: Thread) -> dict[int, list[Request]]:
    grouped: dict[int, list[Request]] = {}
    branches = thread.branches
    for request in thread.requests:
        grouped.setdefault(branches[request.branch].turn, []).append(request)
    return grouped


def first_reply_s(turn: Turn) -> float | None:
    # A resume has been seen to give a run of lines one timestamp; no real reply takes no time.
    if turn.replied_at is None or not turn.timed or turn.replied_at <= turn.at:
        return None
    return round(turn.replied_at - turn.at, 6)  # timestamps have milliseconds; the rest is float noise


def turn_row(turn: Turn, requests: list[Request]) -> TurnRow:
    first = requests[0] if requests else None
    measured = first if first and first.context else None
    return TurnRow(
        at=turn.at,
        number=turn.number,
        line=turn.line,
        first_reply_s=first_reply_s(turn),
        length_s=round(turn.ended_at - turn.at, 6),
        answered=turn.replied_at is not None,
        interrupted=turn.interrupted,
        model=first.model if first else "",
        effort=first.effort if first else "",
        fast=first.fast if first else False,
        context=measured.context if measured else 0,
        cache_hit=measured.cache_read_tokens >= measured.context * _CACHE_HIT_SHARE if measured else None,
        version=turn.version,
        git_branch=turn.git_branch,
        prompt_chars=turn.prompt_chars,
        reply_chars=sum(request.text_chars for request in requests),
        requests=len(requests),
        tool_calls=sum(request.call_count for request in requests),
    )
