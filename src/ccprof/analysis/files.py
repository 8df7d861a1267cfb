"""Which files' text a context window holds."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Literal, NamedTuple

from ccprof.analysis.steps import BYTES_PER_TOKEN, estimate, steps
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

    @property
    def at(self) -> float:
        source = self.source
        return source.ended_at or source.at if isinstance(source, ToolCall) else source.at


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
    for sighting in sorted(found, key=itemgetter(0)):
        by_path.setdefault(path_key(sighting.use.path), []).append(sighting)
    return {seen[-1].use.path: seen for seen in by_path.values()}


def path_key(path: str) -> str:
    """Equal for two spellings of one file: Windows ignores case."""
    return path if path.startswith("/") else path.casefold()


def state_of(seen: list[Sighting]) -> FileState:
    held = [sighting for sighting in seen if sighting.removed_by is None]
    if not held:
        return "stale"
    return "edited" if any(sighting.use.how in CHANGES for sighting in held) else "read"


def last_stay(seen: list[Sighting]) -> list[Sighting]:
    """The sightings that the context holds or, of a stale file, those that left it last."""
    stay = [sighting for sighting in seen if sighting.removed_by is None]
    if not stay:
        last = max(sighting.removed_by.seq for sighting in seen if sighting.removed_by)
        stay = [sighting for sighting in seen if sighting.removed_by and sighting.removed_by.seq == last]
    resent = [sighting for sighting in stay if sighting.use.how == "instructions"][:-1]
    return [sighting for sighting in stay if not any(sighting is copy for copy in resent)]


def is_whole(use: FileUse) -> bool:
    return not use.partial and use.how != "edit"


def line_ranges(uses: Iterable[FileUse]) -> list[tuple[int, int]]:
    """The lines that are known to have been shown, with overlapping and adjacent ranges joined."""
    joined: list[tuple[int, int]] = []
    for first, last in sorted((use.first_line, use.last_line) for use in uses if use.first_line and use.last_line):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = (joined[-1][0], max(joined[-1][1], last))
        elif first <= last:
            joined.append((first, last))
    return joined


class FileTokens:
    """Estimates for some sightings. Only the part of the thread from the earliest of them on is measured."""

    def __init__(self, window: Window, wanted: Iterable[Sighting]) -> None:
        first = min((sighting.source.seq for sighting in wanted), default=None)
        measured = [] if first is None else steps(window.excerpt(first))
        self._scaled = {id(part.item): part.tokens for step in measured for part in step.inputs}

    def of(self, sighting: Sighting) -> int:
        source = sighting.source
        tokens = self._scaled.get(id(source), estimate(source))
        if isinstance(source, ToolCall) and sighting.use.how in CHANGES:
            tokens += source.input_size / BYTES_PER_TOKEN
        return round(tokens / len(source.files))  # nothing says how one output divides among its files
