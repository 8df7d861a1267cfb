"""Stored ledgers back as transcripts, with the copies that another transcript owns marked as inherited."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from ccprof.analysis.ownership import Claims, claims, mark_inherited
from ccprof.model import Transcript
from ccprof.store.database import damaged
from ccprof.store.digest import Digest
from ccprof.store.sources import Source

Rivals = dict[int, list[Source]]  # a source's id -> those that share lines with it
Wanted = tuple[Source, list[Digest[Any]]]
_RECENT_LEDGERS = 128
_decode = msgspec.msgpack.Decoder(Transcript).decode


def decode_ledger(ledger: bytes, source: Source, folder: str) -> Transcript:
    try:
        return _decode(ledger)
    except (ValueError, msgspec.MsgspecError) as error:
        raise damaged(folder, f"the entry for {source.path} cannot be read") from error


class Ledgers:
    def __init__(self, fetch: Callable[[Source], bytes], rivals: Rivals, folder: str) -> None:
        self._fetch = fetch
        self._rivals = rivals
        self._folder = folder
        self._recent: dict[int, tuple[Transcript, Claims]] = {}

    def transcript(self, source: Source) -> Transcript:
        rivals = self._rivals.get(source.id)
        if not rivals:
            return decode_ledger(self._fetch(source), source, self._folder)
        transcript, own = self._with_claims(source)
        theirs = ((self._with_claims(rival)[1], rival.seniority() < source.seniority()) for rival in rivals)
        mark_inherited(transcript, own, theirs)
        return transcript

    def _with_claims(self, source: Source) -> tuple[Transcript, Claims]:
        """A transcript is soon wanted again as its rival's rival, so the last few are worth keeping."""
        if source.id not in self._recent:
            if len(self._recent) >= _RECENT_LEDGERS:
                del self._recent[next(iter(self._recent))]
            ledger = decode_ledger(self._fetch(source), source, self._folder)
            self._recent[source.id] = ledger, claims(ledger)
        return self._recent[source.id]


class Derivation(NamedTuple):
    """All that a worker needs to derive some transcripts' digests."""

    wanted: list[Wanted]
    ledgers: dict[int, bytes]  # theirs and their rivals'
    rivals: Rivals
    folder: str


def derive(job: Derivation) -> list[tuple[Source, Digest[Any], bytes]]:
    ledgers = Ledgers(lambda source: job.ledgers[source.id], job.rivals, job.folder)
    derived = []
    for source, digests in job.wanted:
        transcript = ledgers.transcript(source)
        derived += [(source, digest, msgspec.msgpack.encode(digest.derive(transcript))) for digest in digests]
    return derived
