"""Read transcripts into rows for the store, on all cores when there is much to read."""

import os
from array import array
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec.msgpack import encode

from ccprof.analysis.ownership import fingerprints
from ccprof.analysis.trim import drop_before
from ccprof.model import Transcript
from ccprof.store.digest import Digest
from ccprof.store.parallel import in_parallel
from ccprof.transcript.layout import FoundFile
from ccprof.transcript.reader import READER_VERSION, read_transcript

_BATCH_BYTES = 24_000_000
_TAPER = 8
_FILE_OVERHEAD_BYTES = 30_000  # opening a file takes about as long as reading this much


class Entry(NamedTuple):
    """One transcript's rows."""

    columns: tuple[object, ...]  # of the table `transcripts`, from `reader` on
    ledger: bytes
    fingerprints: bytes
    digests: list[tuple[str, str, bytes]]
    session: str
    forgotten_before: float | None  # how much of the session was forgotten when this was read


class Scanned(NamedTuple):
    file: FoundFile
    entry: Entry | None = None  # None if it is forgotten or could not be read
    failure: str = ""
    vanished: bool = False  # deleted since it was listed; what the store has of it stays


class Job(NamedTuple):
    digests: Sequence[Digest[Any]]
    forgotten: dict[bytes, float]


def name_hash(name: str) -> bytes:
    from hashlib import sha256  # slow to import, and only needed once something is forgotten

    return sha256(os.fsencode(name)).digest()[:16]


def forgotten_before(session: str, forgotten: dict[bytes, float]) -> float | None:
    return forgotten.get(name_hash(session)) if forgotten else None


def entry_for(transcript: Transcript, job: Job, reader: int = READER_VERSION) -> Entry | None:
    before = forgotten_before(transcript.session, job.forgotten)
    if before is not None and not drop_before(transcript, before):
        return None
    log = transcript.log
    columns = (
        reader, transcript.session, transcript.kind, transcript.project, transcript.title, transcript.opened_at,
        transcript.first_at, transcript.last_at, transcript.marked_copy, log.unreadable, log.odd_values,
        log.reused_ids,
    )  # fmt: skip
    digests = [(digest.name, digest.basis(), encode(digest.derive(transcript))) for digest in job.digests]
    numbers = array("q", fingerprints(transcript)).tobytes()
    return Entry(columns, encode(transcript), numbers, digests, transcript.session, before)


def scan(files: list[FoundFile], job: Job) -> Iterator[list[Scanned]]:
    """Batches of results, as they are ready."""
    batches = _batches(files)
    return in_parallel(partial(_scan_batch, job=job), iter(batches), len(batches))


def _scan_batch(files: list[FoundFile], job: Job) -> list[Scanned]:
    results = []
    for file in files:
        try:
            results.append(Scanned(file, entry_for(read_transcript(file.path), job)))
        except FileNotFoundError:
            results.append(Scanned(file, vanished=True))
        except OSError as error:
            results.append(Scanned(file, failure=error.strerror or str(error)))
        except MemoryError:
            results.append(Scanned(file, failure="Not enough memory"))
    return results


def _batches(files: list[FoundFile]) -> list[list[FoundFile]]:
    """Large files first and ever smaller batches, so that the workers finish together."""
    left = sum(file.size + _FILE_OVERHEAD_BYTES for file in files)
    if left <= _BATCH_BYTES:  # too little to be worth a worker
        return [files]
    batches: list[list[FoundFile]] = []
    room = 0
    for file in sorted(files, key=lambda file: file.size, reverse=True):
        if room <= 0:
            batches.append([])
            room = min(max(left // _TAPER, _BATCH_BYTES // _TAPER), _BATCH_BYTES)
        batches[-1].append(file)
        room -= file.size + _FILE_OVERHEAD_BYTES
        left -= file.size + _FILE_OVERHEAD_BYTES
    return batches
