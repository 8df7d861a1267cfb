"""Which of several transcripts owns a request, turn or event that they all hold.

The most complete copy wins, then the one in the likelier original. Every transcript reaches the same verdict
on its own, so the order in which files arrive does not matter.
"""

from collections import Counter
from collections.abc import Iterable
from zlib import crc32

from ccprof.model import Compaction, Mark, Request, Thread, Transcript, Turn

Key = tuple[str, int]  # an id, and a request's opening context
Claim = tuple[tuple[float, ...], Request | Turn | Compaction | Mark]  # how complete a copy is, and the copy
Claims = dict[Key, Claim]
_ZEROED = 0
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
            strength = (
                request.context > 0, request.finished, request.output_tokens, request.call_count,
                -unanswered.get(request.seq, 0), standing, request.sent_at is not None,
            )  # fmt: skip
            found[request.id, request.opening_context] = strength, request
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
    has_zeroed = any(context == _ZEROED for _, context in own)
    for theirs, is_earlier in rivals:
        if has_zeroed:  # such a copy is known by its id alone
            theirs = theirs | {(name, _ZEROED): claim for (name, context), claim in theirs.items() if context > 0}
        for key, (strength, item) in own.items():
            if (claim := theirs.get(key)) is None:
                continue
            their_strength, other = claim
            if their_strength > strength or (is_earlier and their_strength == strength):
                item.inherited = item.inherited or not _differ(item, other)
    for thread in transcript.threads:
        _pass_on(thread)


def _differ(request: object, other: object) -> bool:
    """Whether two responses only share an id and a size, as the first ones of two sessions behind a gateway can."""
    if not (isinstance(request, Request) and isinstance(other, Request) and request.opening_context):
        return False
    if request.sent_at and other.sent_at and request.sent_at != other.sent_at:
        return True
    is_split_alike = request.input_tokens == other.input_tokens and request.cache_read_tokens == other.cache_read_tokens
    return not is_split_alike and request.finished and other.finished


def _pass_on(thread: Thread) -> None:
    """A call goes with its request, and so does a turn that has no prompt to know it by."""
    copies = [request for request in thread.requests if request.inherited]
    if not copies:
        return
    inherited = {request.seq for request in copies}
    for call in thread.calls:
        call.inherited = call.request_seq in inherited
    branches = thread.branches
    copied = {branches[request.branch].turn for request in copies}
    copied -= {branches[request.branch].turn for request in thread.requests if not request.inherited}
    for turn in thread.turns:
        if turn.kind == "automatic" and turn.number in copied:
            turn.inherited = True
