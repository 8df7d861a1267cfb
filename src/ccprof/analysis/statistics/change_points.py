"""Find the changes in a history when no cutoff is given.

Cutoffs are proposed generously by binary segmentation. Then the weakest is dropped until each that remains
passes `compare` between its neighbours, at a level that allows for the search. Proposing first lets a slow
spell be found that began and ended, which no single cutoff through the whole history would show.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import attrgetter

from msgspec import Struct

from ccprof.analysis.statistics.comparison import Comparison, Verdict, compare
from ccprof.analysis.statistics.critical_values import alpha_per_cutoff
from ccprof.analysis.statistics.cutoff_scan import Scanner
from ccprof.analysis.statistics.observations import FALSE_ALARM_RATE, MIN_SESSIONS, Observation

MIN_PROPOSAL_SCORE = 3.5
# Ups and downs cancel out over a long span, so its halves, quarters and eighths are scanned too.
WINDOWS_PER_SPAN = (1, 2, 4, 8)
MIN_WINDOW_SITTINGS = 4 * MIN_SESSIONS
# Each of several changes must pass a stricter test than a lone one: their spans were searched for too,
# and a false change after a true one would take its place as the latest.
ALPHA_AMONG_SEVERAL = 0.005
ALPHA_ALONE = FALSE_ALARM_RATE - ALPHA_AMONG_SEVERAL
# A cutoff that nearly passes is not reported but stays as a boundary. Dropping it would mix two levels
# in one span, which can bring down its neighbours in turn.
BOUNDARY_STRENGTH = 0.7


class Change(Struct):
    """Before is `since <= time < cutoff` and after is `cutoff <= time <= until`; all are turns' times."""

    since: float
    cutoff: float
    until: float
    comparison: Comparison  # its intervals allow for the search


class Search(Struct):
    verdict: Verdict  # of `latest`
    changes: list[Change]  # in time order
    # The last of `changes`, or with none the likeliest cutoff. None with too few sessions.
    latest: Change | None
    sessions: int
    more_sessions: int = 0


def find_changes(observations: Sequence[Observation]) -> Search:
    sessions = len({observation.session for observation in observations})
    too_few = Search("too_few", [], None, sessions, more_sessions=max(2 * MIN_SESSIONS - sessions, 1))
    if sessions < MIN_SESSIONS:
        return too_few
    history = _History(observations)
    best = history.scanner.best_cutoff(0, history.length)
    if best is None:
        return too_few

    changes = history.prune(history.propose(), alpha_per_cutoff(ALPHA_AMONG_SEVERAL, best.logit_span))
    if changes:
        return Search(changes[-1].comparison.verdict, changes, changes[-1], sessions)
    lone = history.judge(0, best.index, history.length, alpha_per_cutoff(ALPHA_ALONE, best.logit_span))
    changed = lone.comparison.verdict in ("slower", "faster")
    return Search(lone.comparison.verdict, [lone] if changed else [], lone, sessions)


def _windows(start: int, stop: int) -> Iterator[tuple[int, int]]:
    """The span and its parts, each overlapping the next by half so that no change lies only at an edge."""
    for parts in WINDOWS_PER_SPAN:
        if parts > 1 and (stop - start) / parts < MIN_WINDOW_SITTINGS:
            return
        marks = [start + (stop - start) * half // (2 * parts) for half in range(2 * parts + 1)]
        yield from zip(marks, marks[2:], strict=False)


class _History:
    """Observations in time order, addressed by the index of the sitting at which a span starts."""

    def __init__(self, observations: Sequence[Observation]) -> None:
        self._observations = sorted(observations, key=attrgetter("time", "value"))
        self.scanner = Scanner(self._observations)
        self.length = len(self.scanner.sittings)

    def propose(self) -> list[int]:
        cuts = []
        spans = [(0, self.length)]
        while spans:
            start, stop = spans.pop()
            proposals = (self.scanner.best_cutoff(*window) for window in _windows(start, stop))
            best = max(filter(None, proposals), key=attrgetter("score"), default=None)
            if best and best.score >= MIN_PROPOSAL_SCORE:
                cuts.append(best.index)
                spans += [(start, best.index), (best.index, stop)]
        return sorted(cuts)

    def prune(self, cuts: list[int], alpha: float) -> list[Change]:
        """The two or more changes that hold between their neighbours, or else nothing."""
        edges = [0, *cuts, self.length]
        judged: dict[tuple[int, int, int], Change] = {}
        for position in range(1, len(edges) - 1):
            self._recentre(edges, position)
        while len(edges) > 3:
            spans = list(zip(edges, edges[1:], edges[2:], strict=False))
            for span in spans:
                if span not in judged:
                    judged[span] = self.judge(*span, alpha)
            changes = [judged[span] for span in spans]
            strengths = [change.comparison.strength for change in changes]
            proven = [change for change in changes if change.comparison.strength > 1]
            if min(strengths) <= BOUNDARY_STRENGTH:
                weakest = 1 + strengths.index(min(strengths))
            elif strengths[-1] <= 1:
                weakest = len(spans)  # the latest change must describe the history up to its end
            else:
                return proven if len(proven) > 1 else []
            del edges[weakest]
            self._recentre(edges, weakest - 1)
            self._recentre(edges, weakest)
        return []

    def judge(self, start: int, cut: int, stop: int, alpha: float) -> Change:
        before = self._observations[self._first_turn(start) : self._first_turn(cut)]
        after = self._observations[self._first_turn(cut) : self._first_turn(stop)]
        return Change(before[0].time, after[0].time, after[-1].time, compare(before, after, alpha))

    def _recentre(self, edges: list[int], position: int) -> None:
        """Move a cutoff to its best place between the neighbours that it has now."""
        if 0 < position < len(edges) - 1:
            best = self.scanner.best_cutoff(edges[position - 1], edges[position + 1])
            if best:
                edges[position] = best.index

    def _first_turn(self, sitting: int) -> int:
        if sitting == self.length:
            return len(self._observations)
        return bisect_left(self._observations, self.scanner.sittings[sitting].start, key=attrgetter("time"))
