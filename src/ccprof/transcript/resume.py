"""Take a reader from one process to the next, without any of the transcript's words."""

import io
import pickle
from typing import Any

from ccprof.transcript.reader import Reader
from ccprof.transcript.records import Line


def advance_to_rest(reader: Reader, budget: int) -> bool:
    """As `Reader.advance`, but on to a point at which no line waits for its parent, so that it can be saved."""
    reached_end = reader.advance(budget)
    limit = reader.offset + budget
    while reader.fold.orphans and not reached_end and reader.offset < limit:
        reached_end = reader.advance(1)
    reader.fold.rest()
    return reached_end


def without_words(holder: object) -> bytes:
    """Pickle an object that holds a reader at rest."""
    buffer = io.BytesIO()
    _WordlessPickler(buffer, pickle.HIGHEST_PROTOCOL).dump(holder)
    return buffer.getvalue()


class _WordlessPickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Line):  # the last message, of which the fold goes on to need only this
            return _bare_line, (value.session_id, value.version)
        return NotImplemented


def _bare_line(session_id: str | None, version: str | None) -> Line:
    return Line(session_id=session_id, version=version)
