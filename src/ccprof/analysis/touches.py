"""How often each thread read and edited each file, on any branch."""

from ccprof.analysis.files import CHANGES
from ccprof.model import Addition, Record, ToolCall, Transcript


class Touch(Record):
    path: str
    agent: str
    at: float = 0.0  # this and `turn` are of the last time
    turn: int = 0
    reads: int = 0
    edits: int = 0


def touches(transcript: Transcript) -> list[Touch]:
    found: dict[tuple[str, str], Touch] = {}
    for thread in transcript.threads:
        sources: list[ToolCall | Addition] = [
            call for call in thread.calls if call.files and call.result_seq is not None and not call.inherited
        ]
        # An addition does not say whether it is a copy, but its turn does.
        copied = {turn.number for turn in thread.turns if turn.inherited}
        sources += [added for added in thread.additions if added.files and thread.turn_of(added) not in copied]
        for source in sources:
            for use in source.files:
                touch = found.setdefault((thread.agent, use.path), Touch(use.path, thread.agent))
                touch.edits += use.how in CHANGES
                touch.reads += use.how not in CHANGES
                if source.at >= touch.at:
                    touch.at, touch.turn = source.at, thread.turn_of(source)
    return list(found.values())
