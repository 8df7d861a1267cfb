"""Which files' text a context window holds."""

from typing import Literal, NamedTuple

from ccprof.analysis.window import Removal, Window
from ccprof.model import Addition, FileUse, ToolCall

FileState = Literal["read", "edited", "stale"]
CHANGES = ("edit", "write")


class Sighting(NamedTuple):
    """One time that some of a file's text came into the context."""

    seq: int
    use: FileUse
    source: ToolCall | Addition
    removed_by: Removal | None


def sightings(window: Window) -> dict[str, list[Sighting]]:
    """Each file's sightings on the live branch, in order."""
    found = []
    for call in window.thread.calls:
        if call.files and window.has_result(call):
            for use in call.files:
                # What Claude writes stands in its call, which a clearing of results leaves alone.
                remover = window.remover(call) if use.how in CHANGES else window.result_remover(call)
                found.append(Sighting(call.result_seq or call.seq, use, call, remover))
    for addition in window.thread.additions:
        if addition.files and window.is_live(addition):
            for use in addition.files:
                # The client sends the root instruction files again after every compaction.
                remover = None if use.how == "instructions" else window.remover(addition)
                found.append(Sighting(addition.seq, use, addition, remover))
    by_path: dict[str, list[Sighting]] = {}
    for sighting in sorted(found, key=lambda sighting: sighting.seq):
        by_path.setdefault(sighting.use.path, []).append(sighting)
    return by_path


def state_of(seen: list[Sighting]) -> FileState:
    held = [sighting for sighting in seen if sighting.removed_by is None]
    if not held:
        return "stale"
    return "edited" if any(sighting.use.how in CHANGES for sighting in held) else "read"
