"""What the status line needs to know of a session, in a form that later stretches of it can be added to."""

from msgspec import Struct
from msgspec.structs import replace

from ccprof.analysis.files import sightings, state_of
from ccprof.analysis.trigger import THRASHING_GAP, THRASHING_RUN, Observation, is_spike, thrashing_runs
from ccprof.analysis.turns import first_reply_s
from ccprof.analysis.window import Window
from ccprof.model import Compaction, Request

_STEPS_KEPT, _OBSERVATIONS_KEPT = 500, 20
_SHORT_CACHE_S, _LONG_CACHE_S = 300, 3600


class Summary(Struct):
    boundary: str = ""  # the id of the latest compaction
    automatic: bool = False  # whether that one was
    requests_since: int = 0
    gaps: list[int | None] = []  # of the latest compactions, as `thrashing_runs` takes them
    observations: list[Observation] = []
    last: Request | None = None  # None from a compaction until the next reply
    steps: list[int] = []  # growth from one request to the next
    uses_advisor: bool = False
    cache_lifetime_s: int | None = None
    first_reply_s: float | None = None
    seen: frozenset[str] = frozenset()  # every file that was ever in context
    held: frozenset[str] = frozenset()
    standing: frozenset[str] = frozenset()  # instruction files, which no compaction removes

    @property
    def is_thrashing(self) -> bool:
        runs = thrashing_runs(self.gaps)
        return bool(runs) and runs[-1].stop == len(self.gaps) and self.requests_since <= THRASHING_GAP

    @property
    def cache_expires_at(self) -> float | None:
        if self.last is None or self.cache_lifetime_s is None:
            return None
        return (self.last.sent_at or self.last.asked_at) + self.cache_lifetime_s


def extended(earlier: Summary, window: Window) -> Summary:
    """Add a stretch that begins at the session's start, or with the latest compaction of `earlier`."""
    if all(compaction.id != earlier.boundary for compaction in window.compactions):
        earlier = Summary()  # a rewind to the very start has undone it
    summary, thread = replace(earlier, steps=list(earlier.steps)), window.thread
    compactions = [compaction for compaction in window.compactions if compaction.id != earlier.boundary]
    requests = [request for request in thread.requests if request.context and window.is_live(request)]
    events: list[Request | Compaction] = [*requests, *compactions]
    for event in sorted(events, key=lambda event: event.seq):
        if isinstance(event, Request):
            _add_request(summary, event)
        else:
            _add_compaction(summary, event)
    del summary.steps[:-_STEPS_KEPT]

    for turn in thread.turns:
        is_live = turn.seq <= window.until_seq and turn.branch in window.branches
        if is_live and turn.kind != "automatic" and turn.replied_at is not None:
            summary.first_reply_s = first_reply_s(turn)

    files = sightings(window)
    summary.seen = earlier.seen.union(files)
    summary.standing = earlier.standing.union(
        path for path, seen in files.items() if any(sighting.use.how == "instructions" for sighting in seen)
    )
    carried = earlier.standing if compactions else earlier.held
    summary.held = carried.union(path for path, seen in files.items() if state_of(seen) != "stale")
    return summary


def _add_request(summary: Summary, request: Request) -> None:
    if summary.last is not None and request.context > summary.last.context:
        summary.steps.append(request.context - summary.last.context)
    if request.cache_write_tokens:
        summary.cache_lifetime_s = _LONG_CACHE_S if request.cache_write_1h_tokens else _SHORT_CACHE_S
    summary.uses_advisor = summary.uses_advisor or request.advisor_calls > 0
    summary.requests_since += 1
    summary.last = request


def _add_compaction(summary: Summary, compaction: Compaction) -> None:
    automatic, last = compaction.trigger == "auto" and not compaction.idle, summary.last
    gap = summary.requests_since if automatic and summary.automatic else None
    summary.gaps = [*summary.gaps, gap][-THRASHING_RUN:]
    if automatic and last is not None and compaction.pre_tokens:
        overshot = last.reported_size > last.context or is_spike(compaction.pre_tokens - last.context, None)
        seen = Observation(compaction.at, last.model, last.context, compaction.pre_tokens, overshot)
        summary.observations = [*summary.observations, seen][-_OBSERVATIONS_KEPT:]
    summary.boundary, summary.automatic = compaction.id, automatic
    summary.requests_since, summary.last = 0, None
