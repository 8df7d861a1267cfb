"""Which files a transcript changed, and when it last did."""

from ccprof.analysis.files import CHANGES
from ccprof.model import Record, Transcript


class FileEdit(Record):
    at: float
    turn: int | None  # None in a subagent
    path: str


def last_edits(transcript: Transcript) -> list[FileEdit]:
    """The last edit of each file. Rewound ones count, since the file may have kept them."""
    edits: dict[str, FileEdit] = {}
    for thread in transcript.threads:
        for call in thread.calls:
            for use in call.files:
                known = edits.get(use.path)
                if use.how in CHANGES and not call.inherited and (known is None or known.at <= call.at):
                    turn = thread.turn_of(call) if thread.kind == "main" else None
                    edits[use.path] = FileEdit(call.at, turn, use.path)
    return list(edits.values())
