"""Check compactions against times that were noted outside the transcripts, by a PreCompact hook."""

from bisect import bisect_left
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from ccprof.environment.archive_names import saved_files
from ccprof.environment.hook_records import noted_compactions
from ccprof.reports.compaction_rows import DropRow
from ccprof.reports.history import History

TOLERANCE_S = 300
_LONGEST_S = 3600  # no compaction ends later than this after its hook


class Pairing(Struct):
    """A saved file and a compaction, or one of them alone."""

    file: str | None
    saved_at: datetime | None
    session: str | None
    turn: int | None
    compacted_at: datetime | None


class Check(Struct):
    tolerance_s: int
    timezone: str  # of the names that give none
    records: int  # the next two together
    matched: list[Pairing]
    without_compaction: list[Pairing]
    without_record: list[Pairing]
    undated_files: list[str]


class _Witness(NamedTuple):
    at: float
    session: str | None
    file: str | None


def check_archive(history: History, folder: str, drops: list[DropRow], sessions: set[str] | None) -> Check:
    """With `sessions`, files that name any other session are left out."""
    witnesses: dict[tuple[float, str | None], _Witness] = {}  # a hook may save several files at once
    undated = []
    for saved in saved_files(folder):
        if saved.moment is None:
            undated.append(saved.name)
        elif sessions is None or saved.session is None or saved.session in sessions:
            at = history.calendar.span(saved.moment.isoformat())[0]
            witnesses.setdefault((at, saved.session), _Witness(at, saved.session, saved.name))
    check = _check(history, list(witnesses.values()), drops)
    check.undated_files = undated
    return check


def check_hook_notes(history: History, drops: list[DropRow], sessions: set[str]) -> Check | None:
    """None unless ccprof's own hook has noted a compaction in one of these sessions."""
    notes = [_Witness(at, session, None) for session, at in noted_compactions(history.library.home)]
    notes = [note for note in notes if note.session in sessions]
    if not notes or history.query.model:
        return None
    return _check(history, notes, [drop for drop in drops if drop.at.timestamp() >= notes[0].at - TOLERANCE_S])


def _check(history: History, witnesses: list[_Witness], drops: list[DropRow]) -> Check:
    compactions = sorted((drop for drop in drops if drop.marker_kind == "compaction"), key=lambda drop: drop.at)
    witnesses = sorted(witnesses, key=lambda witness: witness.at)
    partner = _pairs(witnesses, compactions)

    def pairing(witness: _Witness | None, drop: DropRow | None) -> Pairing:
        row = Pairing(None, None, None, None, None)
        if witness is not None:
            row.file, row.saved_at, row.session = witness.file, history.calendar.moment(witness.at), witness.session
        if drop is not None:
            row.session, row.turn, row.compacted_at = drop.session, drop.turn, drop.at
        return row

    taken = set(partner.values())
    alone = [witness for number, witness in enumerate(witnesses) if number not in partner]
    alone = [witness for witness in alone if history.since <= witness.at < history.until]
    return Check(
        tolerance_s=TOLERANCE_S,
        timezone=history.calendar.name,
        records=len(partner) + len(alone),
        matched=[pairing(witnesses[number], compactions[partner[number]]) for number in sorted(partner)],
        without_compaction=[pairing(witness, None) for witness in alone],
        without_record=[
            pairing(None, drop) for number, drop in enumerate(compactions) if number not in taken and not drop.agent
        ],
        undated_files=[],
    )


def _pairs(witnesses: list[_Witness], compactions: list[DropRow]) -> dict[int, int]:
    """Each witness's compaction, nearest first. The hook runs as a compaction begins; the marker is at its end."""
    ends = [drop.at.timestamp() for drop in compactions]
    candidates = []
    for number, witness in enumerate(witnesses):
        for position in range(bisect_left(ends, witness.at - TOLERANCE_S), bisect_left(ends, witness.at + _LONGEST_S)):
            drop = compactions[position]
            began = ends[position] - (drop.duration_s or 0)
            if witness.at >= began - TOLERANCE_S and witness.session in (None, drop.session):
                candidates.append((abs(witness.at - began), number, position))
    partner: dict[int, int] = {}
    taken = set()
    for _, number, position in sorted(candidates):
        if number not in partner and position not in taken:
            partner[number] = position
            taken.add(position)
    return partner
