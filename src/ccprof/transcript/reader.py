"""Stream one file into the fold, from its start or from where the last read stopped."""

import gc
import gzip
import math
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader, FileIO
from itertools import repeat
from typing import NamedTuple

import msgspec

from ccprof.model import Problem, Transcript
from ccprof.transcript.decode import REFUSALS, Salvage, salvage
from ccprof.transcript.fold import Fold
from ccprof.transcript.layout import identify, meta_file, openable
from ccprof.transcript.records import AgentMeta

# Raise it when a change to this package alters what is read: surviving transcripts are then read again.
READER_VERSION = 2
LINE_LIMIT = 128 * 1024 * 1024
_CHUNK = 4 * 1024 * 1024
_BUFFER = 256 * 1024
_PROBLEMS_KEPT = 20
_SEAM = 256  # bytes before the stopping point that must be unchanged to go on from there


class _Seam(NamedTuple):
    checksum: int = 0
    ends_line: bool = True


def open_transcript(path: str) -> BufferedIOBase:
    path = openable(path)
    return gzip.GzipFile(path) if path.endswith(".gz") else BufferedReader(FileIO(path), _BUFFER)


def read_transcript(path: str) -> Transcript:
    """Read a whole file. Raises OSError if it cannot be read."""
    reader = Reader(path)
    transcript = reader.read()
    reader.fold.close()
    return transcript


class Reader:
    """Reads a file, and then what is added to it."""

    _settled: bool  # lines were taken in file order whose parents may yet come

    def __init__(self, path: str, start: int = 0) -> None:
        """`start` is the offset of the first line to read. A rewritten file is read again from offset 0."""
        self.path = path
        self._restart()
        if start:
            self.offset = start
            with open_transcript(path) as file:
                self._seam = self._last_bytes(file)

    def read(self) -> Transcript:
        """The transcript as the file now stands. Later calls may change the object returned."""
        self.advance()
        self._settled = self._settled or bool(self.fold.orphans)
        self.fold.give_up_on_parents()
        transcript = self.fold.result()
        if transcript.kind == "subagent":
            _read_agent_meta(self.path, transcript)
        return transcript

    def advance(self, budget: int | None = None) -> bool:
        """Fold the new lines, stopping after about `budget` bytes. Returns whether the end was reached."""
        with open_transcript(self.path) as file:
            try:
                if self.offset and not self._can_go_on(file):
                    self._restart()
                    file.seek(0)
                with _collector_paused():
                    return self._fold_lines(file, budget)
            except (EOFError, zlib.error) as error:
                raise OSError(f"the archive is damaged: {error}") from error

    def _restart(self) -> None:
        kind, session, agent = identify(self.path)
        self.fold = Fold(Transcript(session, kind), agent, os.stat(openable(self.path)).st_mtime)
        self.offset = 0
        self._line_number = 1  # of the line at `offset`
        self._seam = _Seam()
        self._settled = False

    def _can_go_on(self, file: BufferedIOBase) -> bool:
        if self._last_bytes(file) != self._seam:
            return False
        if self._settled and file.read(1):
            return False
        file.seek(self.offset)
        return True

    def _last_bytes(self, file: BufferedIOBase) -> _Seam:
        if self.path.endswith(".gz"):  # an archive never grows, and seeking back would unpack it again
            return _Seam()
        file.seek(max(self.offset - _SEAM, 0))
        last = file.read(min(self.offset, _SEAM))
        return _Seam(zlib.crc32(last), not last or last.endswith(b"\n"))

    def _fold_lines(self, file: BufferedIOBase, budget: int | None) -> bool:
        self.fold.state.transcript.log.pending = False
        stop = math.inf if budget is None else self.offset + budget
        number, offset = self._line_number, self.offset
        while True:
            texts = map(file.readline, repeat(_CHUNK))
            refused = self.fold.feed(texts if budget is None else _up_to(texts, stop - offset), number, offset)
            assert refused is not None  # the end of the file reads as an empty line
            text, number, offset = refused
            length = self._fold_refused(file, text, number, offset) if text else None
            if length is None:
                break
            number, offset = number + 1, offset + length
        if offset != self.offset:
            self.offset = offset
            self._seam = self._last_bytes(file)
            # A whole last record is read without its newline, which then ends the same line.
            self._line_number = number if self._seam.ends_line else number - 1
        return offset < stop

    def _fold_refused(self, file: BufferedIOBase, raw: bytes, number: int, offset: int) -> int | None:
        """Take what can be saved of a line, and return its length. None if it is still being written."""
        log = self.fold.state.transcript.log
        length = len(raw)
        if length == _CHUNK and not raw.endswith(b"\n"):
            raw, length = _long_line(file, offset)
            if length <= LINE_LIMIT and self.fold.feed([raw], number, offset) is None:
                return length
        if length > LINE_LIMIT:
            lines, damage, odd_lines = Salvage([], f"is longer than the limit of {LINE_LIMIT >> 20} MiB")
        else:
            lines, damage, odd_lines = salvage(raw)
        if damage and not raw.endswith(b"\n") and len(lines) < 2:  # several records are no line in the making
            log.pending = True
            return None
        if damage:
            log.unreadable += 1
            if len(log.problems) < _PROBLEMS_KEPT:
                log.problems.append(Problem(number, damage))
        log.odd_values += odd_lines
        for line in lines:
            self.fold.feed([line], number, offset)
        return length


def _up_to(texts: Iterator[bytes], budget: float) -> Iterator[bytes]:
    """Lines until so many bytes are used up, and then what the end of the file would give."""
    while budget > 0:
        yield (text := next(texts))
        budget -= len(text)
    yield b""


@contextmanager
def _collector_paused() -> Iterator[None]:
    """It would walk the fold's many small objects again and again, and find nothing to free."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _long_line(file: BufferedIOBase, start: int) -> tuple[bytes, int]:
    """A line of more than one chunk, and its length. Of one over the limit, only its last byte."""
    while len(piece := file.readline(_CHUNK)) == _CHUNK and not piece.endswith(b"\n"):
        pass
    length = file.tell() - start
    if length > LINE_LIMIT:
        return piece[-1:], length
    file.seek(start)
    return file.read(length), length


def _read_agent_meta(path: str, transcript: Transcript) -> None:
    try:
        with open(openable(meta_file(path)), encoding="utf-8-sig") as file:
            meta = msgspec.json.decode(file.read(_CHUNK), type=AgentMeta)
    except (OSError, *REFUSALS):  # older clients write none
        return
    for thread in transcript.threads:
        thread.agent_type = meta.agent_type or ""
        thread.launched_by = meta.tool_use_id or ""
