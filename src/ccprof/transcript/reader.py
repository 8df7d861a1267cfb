"""Stream one file into the fold, from its start or from where the last read stopped."""

import gzip
import os
import zlib
from io import BufferedIOBase, BufferedReader, FileIO

import msgspec

from ccprof.model import Problem, Transcript
from ccprof.transcript.decode import REFUSALS, decode_line, salvage
from ccprof.transcript.fold import Fold
from ccprof.transcript.layout import identify, meta_file
from ccprof.transcript.records import AgentMeta

# Raise it when a change to this package alters what is read: surviving transcripts are then read again.
READER_VERSION = 1
LINE_LIMIT = 128 * 1024 * 1024
_CHUNK = 4 * 1024 * 1024
_BUFFER = 256 * 1024
_PROBLEMS_KEPT = 20
_SEAM = 256  # bytes before the stopping point that must be unchanged to go on from there


def open_transcript(path: str) -> BufferedIOBase:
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
                self._seam = self._checksum(file)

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
                reached_end = self._fold_lines(file, None if budget is None else self.offset + budget)
                self._seam = self._checksum(file)
            except (EOFError, zlib.error) as error:
                raise OSError(f"the archive is damaged: {error}") from error
        return reached_end

    def _restart(self) -> None:
        kind, session, agent = identify(self.path)
        self.fold = Fold(Transcript(session, kind), agent, os.stat(self.path).st_mtime)
        self.offset = 0
        self._line_number = 0
        self._seam = 0
        self._settled = False
        self._inside_line = False

    def _can_go_on(self, file: BufferedIOBase) -> bool:
        if self._checksum(file) != self._seam:
            return False
        if self._settled and file.read(1):
            return False
        file.seek(self.offset)
        return True

    def _checksum(self, file: BufferedIOBase) -> int:
        if self.path.endswith(".gz"):  # an archive never grows, and seeking back would unpack it again
            return 0
        file.seek(max(self.offset - _SEAM, 0))
        return zlib.crc32(file.read(min(self.offset, _SEAM)))

    def _fold_lines(self, file: BufferedIOBase, stop: int | None) -> bool:
        feed, readline = self.fold.feed, file.readline
        offset, number = self.offset, self._line_number - self._inside_line
        self.fold.state.transcript.log.pending = False
        while (stop is None or offset < stop) and (raw := readline(_CHUNK)):
            length = len(raw)
            if length == _CHUNK and raw[-1] != 10:
                raw, length = _long_line(file, offset)
            try:
                line = decode_line(raw)
            except REFUSALS:
                if not self._fold_refused(raw, number + 1, offset):
                    break
            else:
                feed(line, number + 1, offset)
            number += 1
            offset += length
            self._inside_line = raw[-1] != 10
        if offset > self.offset:
            self.offset, self._line_number = offset, number
        return stop is None or offset < stop

    def _fold_refused(self, raw: bytes, number: int, offset: int) -> bool:
        """Take what can be saved of a line. False if it is still being written."""
        log = self.fold.state.transcript.log
        lines, damage, dropped_values = salvage(raw)
        if damage and not raw.endswith(b"\n"):
            log.pending = True
            return False
        if raw.startswith(_TOO_LONG):
            damage = f"is longer than the limit of {LINE_LIMIT >> 20} MiB"
        if damage:
            log.unreadable += 1
            if len(log.problems) < _PROBLEMS_KEPT:
                log.problems.append(Problem(number, damage))
        for line in lines:
            log.odd_values += dropped_values and line.type in ("user", "assistant", "system", "attachment")
            self.fold.feed(line, number, offset)
        return True


_TOO_LONG = b"\0too long"


def _long_line(file: BufferedIOBase, start: int) -> tuple[bytes, int]:
    """A line of more than one chunk, and its length. One over the limit is measured, but never held."""
    while len(piece := file.readline(_CHUNK)) == _CHUNK and not piece.endswith(b"\n"):
        pass
    length = file.tell() - start
    if length > LINE_LIMIT:
        return _TOO_LONG + piece[-1:], length
    file.seek(start)
    return file.read(length), length


def _read_agent_meta(path: str, transcript: Transcript) -> None:
    try:
        with open(meta_file(path), encoding="utf-8-sig") as file:
            meta = msgspec.json.decode(file.read(_CHUNK), type=AgentMeta)
    except (OSError, *REFUSALS):  # older clients write none
        return
    for thread in transcript.threads:
        thread.agent_type = meta.agent_type or ""
        thread.launched_by = meta.tool_use_id or ""
