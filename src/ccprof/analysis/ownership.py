"""Which of several transcripts owns a request, turn or event that they all hold.

The most complete copy wins, then the one in the likelier original. Every transcript reaches the same verdict
on its own, so the order in which files arrive does not matter.
"""

from collections import Counter
from collections.abc import Iterable
from zlib import crc32

from ccprof.model import Compaction, Mark, Request, Thread, Transcript, Turn

Key = tuple[str, int]
Claims = dict[Key, tuple[tuple[float, ...], Request | Turn | Compaction | Mark]]  # how complete a copy is, and the copy
_ANY_USAGE = 0  # with a response's id: the key under which a zeroed copy meets the real one
_NO_REQUEST = -1


def fingerprints(transcript: Transcript) -> list[int]:
    """Numbers that two transcripts share if one holds copies from the other, and seldom otherwise."""
    found = []
    for thread in transcript.threads:
        found += [crc32(request.id.encode()) << 31 ^ request.opening_context for request in thread.requests]
        found += [crc32(turn.id.encode()) << 31 ^ int(turn.at) for turn in thread.turns]
        found += [crc32(compaction.id.encode()) << 31 for compaction in thread.compactions]
    return found


def claims(transcript: Transcript) -> Claims:
    found: Claims = {}
    for thread in transcript.threads:
        # A side question's file replays its parent's messages; progress lines repeat a subagent's own file.
        standing = -1 if thread.embedded else int(thread.kind == "main")
        # A copy that was taken while a tool ran has the call, but neither its result nor the turn's end.
        unanswered = Counter([call.request_seq for call in thread.calls if call.result_seq is None])
        for request in thread.requests:
            recorded = (request.context > 0, request.finished, request.output_tokens, request.call_count)
            claim = (*recorded, -unanswered.get(request.seq, 0), standing, request.sent_at is not None), request
            found[request.id, _ANY_USAGE] = found[request.id, request.opening_context] = claim
        branches = thread.branches
        requests_by_turn = Counter([branches[request.branch].turn for request in thread.requests])
        for turn in thread.turns:
            found[turn.id, _NO_REQUEST] = (standing, requests_by_turn[turn.number], turn.ended_at - turn.at), turn
        events: list[Compaction | Mark] = [*thread.compactions, *thread.marks]
        for event in events:
            found[event.id, _NO_REQUEST] = (standing,), event
    return found


def mark_inherited(transcript: Transcript, own: Claims, rivals: Iterable[tuple[Claims, bool]]) -> None:
    """Flag what a rival owns. Each rival comes with whether it is the likelier original."""
    for theirs, is_earlier in rivals:
        for key in own.keys() & theirs.keys():
            strength, item = own[key]
            their_strength, other = theirs[key]
            if isinstance(item, Request) and item.opening_context and (key[1] == _ANY_USAGE or _differ(item, other)):
                continue
            if their_strength > strength or (is_earlier and their_strength == strength):
                item.inherited = True
    for thread in transcript.threads:
        _pass_on(thread)


def _differ(request: Request, other: object) -> bool:
    """Whether two responses only share an id and a size, as the first ones of two sessions behind a gateway can."""
    if not isinstance(other, Request):
        return False
    if request.sent_at and other.sent_at and request.sent_at != other.sent_at:
        return True
    is_split_alike = request.input_tokens == other.input_tokens and request.cache_read_tokens == other.cache_read_tokens
    return not is_split_alike and request.finished and other.finished


def _pass_on(thread: Thread) -> None:
    """A call goes with its request, and so does a turn that has no prompt to know it by."""
    inherited = {request.seq for request in thread.requests if request.inherited}
    for call in thread.calls:
        call.inherited = call.request_seq in inherited
    copied = {thread.turn_of(request) for request in thread.requests if request.inherited}
    copied -= {thread.turn_of(request) for request in thread.requests if not request.inherited}
    for turn in thread.turns:
        if turn.kind == "automatic" and turn.number in copied:
            turn.inherited = True
