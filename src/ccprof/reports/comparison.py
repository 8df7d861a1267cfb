"""The parts of a `compare` report.

Names of projects, skills and servers stand only in `Side.name`, `Shift` (see there), `Onset.name`, `sessions`
and `experiment`. Everything else, `notes` included, is numbers, dates and fixed words.
"""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from ccprof.analysis.likeness import Cause
from ccprof.analysis.shifts import Shift
from ccprof.analysis.statistics import Extent, LikeForLike, Ratio, Verdict
from ccprof.environment.baselines import Figures
from ccprof.reports.base import Period, Report
from ccprof.reports.samples import MetricUnit

__all__ = [
    "Bin",
    "Commit",
    "CompareReport",
    "Edit",
    "Experiment",
    "FileChange",
    "FoundChange",
    "Onset",
    "Ratio",
    "SessionRow",
    "Shift",
    "Side",
    "SideName",
    "SidesBy",
]

SideName = Literal["before", "after"]
SidesBy = Literal["search", "cutoff", "baseline", "version", "model", "project"]


class Side(Struct):
    """Figures in the report's unit. Those ending in `_s` repeat them, as `latency` names them, for times."""

    side: SideName
    name: str | None  # the version, model or project as the user gave it
    first: datetime | None
    last: datetime | None
    n: int
    sessions: int
    more_sessions_needed: int
    mean: float | None
    p50: float | None
    p90: float | None
    p99: float | None
    max: float | None
    mean_s: float | None = None
    p50_s: float | None = None
    p90_s: float | None = None
    p99_s: float | None = None
    max_s: float | None = None


class Bin(Struct):
    """Counts on a logarithmic scale that both sides share. The first and last bins are open."""

    start: float
    below: float | None
    before: int
    after: int
    before_share: float | None  # of that side's own turns
    after_share: float | None


class FoundChange(Struct):
    cutoff: datetime
    since: datetime
    until: datetime
    verdict: Verdict
    decided_by: Literal["p50", "p90"]
    before: float | None  # this and the next two are of that percentile
    after: float | None
    ratio: Ratio | None


class Onset(Struct):
    """Something that was first seen at about the cutoff."""

    factor: str
    name: str
    first_seen: datetime


class SessionRow(Struct):
    """A session with turns on both sides has two rows."""

    session: str
    side: SideName
    started_at: datetime
    n: int
    p50: float | None
    p90: float | None
    max: float | None
    max_turn: int
    model: str  # this and the next: the commonest
    version: str
    project: str


class Commit(Struct):
    id: str
    at: datetime
    subject: str
    touches: list[str]  # the set-up files and watched paths among those that it changed


class FileChange(Struct):
    path: str
    kind: str
    change: Literal["added", "changed", "removed"]


class Edit(Struct):
    """A session's last edit of a set-up file or a watched path."""

    session: str
    turn: int | None  # None for a subagent
    at: datetime
    path: str


class Experiment(Struct):
    """What has happened to the set-up since a baseline. None where git, or the hashes' key, is not to be had."""

    baseline: str
    folder: str
    saved: Figures | None  # the metric as it was saved
    version_then: str | None
    version_now: str | None
    commit_then: str | None
    commit_now: str | None
    dirty_then: bool | None
    dirty_now: bool | None
    commits: list[Commit] | None  # those that touch something first, then the newest first
    touching_commits: int | None
    files: list[FileChange] | None
    edits: list[Edit]


class CompareReport(Report, kw_only=True):
    metric: str
    unit: MetricUnit
    sides_by: SidesBy
    period: Period
    verdict: Verdict  # `slower` means that the metric grew
    cutoff: datetime | None  # for a search that detects no change, the likeliest one
    before: Side
    after: Side
    p50: Ratio | None
    p90: Ratio | None
    decided_by: Literal["p50", "p90"] | None
    extent: Extent | None
    detectable_ratio: float | None  # with no change detected: the rise that would be found 4 times in 5
    small_change: bool
    more_sessions_needed: int
    histogram: list[Bin]
    rows: list[Side]  # `before` and `after`, for CSV
    changes: list[FoundChange] = field(default_factory=list)  # of a search, in time order; the last is the one reported
    cause: Cause | None = None
    mix_shifts: list[str] = field(default_factory=list)  # the factors of `matched_on` that are in `shifts`
    like_for_like: LikeForLike | None = None
    matched_on: list[str] = field(default_factory=list)
    shifts: list[Shift] = field(default_factory=list)
    began: list[Onset] = field(default_factory=list)
    readers_differ: bool = False
    left_out: dict[str, int] = field(default_factory=dict)  # turns, by reason
    per_session: bool = False
    sessions: list[SessionRow] = field(default_factory=list)
    experiment: Experiment | None = None

    def main_table(self) -> str:
        return "sessions" if self.per_session else "rows"
