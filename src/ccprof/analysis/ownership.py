"""Which of several transcripts owns a request, turn or event that they all hold.

The most complete copy wins, then the one in the likelier original. Every transcript reaches the same verdict
on its own, so the order in which files arrive does not matter.
"""

from collections.abc import Iterable, Iterator
from zlib import crc32

from ccprof.model import Compaction, Mark, Request, Thread, Transcript, Turn

Key = tuple[str, int]
Claims = dict[Key, tuple[int, ...]]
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
    """How complete this transcript's copy of each item is."""
    found: Claims = {}
    for thread in transcript.threads:
        for key, strength, item in _items(thread):
            found[key] = strength
            if isinstance(item, Request):
                found[item.id, _ANY_USAGE] = strength
    return found


def mark_inherited(transcript: Transcript, rivals: Iterable[tuple[Claims, bool]]) -> None:
    """Flag what a rival owns. Each rival comes with whether it is the likelier original."""
    rivals = list(rivals)
    for thread in transcript.threads:
        for key, strength, item in _items(thread):
            item.inherited = any(
                key in theirs and (theirs[key], is_earlier) > (strength, False) for theirs, is_earlier in rivals
            )
        _pass_on(thread)


def _items(thread: Thread) -> Iterator[tuple[Key, tuple[int, ...], Request | Turn | Compaction | Mark]]:
    # A side question's file replays its parent's messages; progress lines repeat a subagent's own file.
    standing = -1 if thread.embedded else int(thread.kind == "main")
    requests_by_turn: dict[int, int] = {}
    for request in thread.requests:
        turn_number = thread.turn_of(request)
        requests_by_turn[turn_number] = requests_by_turn.get(turn_number, 0) + 1
        recorded = (request.context > 0, request.finished, request.output_tokens, request.call_count)
        yield (
            (request.id, request.opening_context),
            (*recorded, standing, request.sent_at is not None),
            request,
        )
    for turn in thread.turns:
        yield (turn.id, _NO_REQUEST), (standing, requests_by_turn.get(turn.number, 0)), turn
    for compaction in thread.compactions:
        yield (compaction.id, _NO_REQUEST), (standing,), compaction
    for mark in thread.marks:
        yield (mark.id, _NO_REQUEST), (standing,), mark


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
