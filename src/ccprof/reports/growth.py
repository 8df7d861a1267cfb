"""The sessions behind one row of `waste`'s growth."""

from datetime import datetime

from msgspec import Struct

from ccprof.analysis.growth import Growth
from ccprof.reports.base import Report, limited
from ccprof.reports.history import History
from ccprof.reports.waste import LEAKS


class SessionGrowth(Struct):
    session: str
    project: str
    started_at: datetime  # of the first growth from this source
    tokens: int
    share: float


class GrowthReport(Report):
    tokens: int
    sessions: int
    rows: list[SessionGrowth]  # the largest first


def growth(history: History, kind: str, subject: str | None = None, *, limit: int = 0) -> GrowthReport:
    """What the `GrowthRow` of this `kind` and `subject` added in each session, with its subagents."""
    name = subject if kind == "tool" and subject else f"({kind})"
    found: dict[tuple[str, str], list[Growth]] = {}
    for source, threads in history.unfiltered_rows(LEAKS):
        for part in history.passing([part for thread in threads for part in thread.growth if part.tokens.get(name)]):
            found.setdefault((source.session, source.project), []).append(part)
    sizes = {key: sum(part.tokens[name] for part in parts) for key, parts in found.items()}
    total = sum(sizes.values())
    rows = [
        SessionGrowth(
            *key, history.calendar.moment(min(part.at for part in found[key])), sizes[key], sizes[key] / total
        )
        for key in limited(sorted(sizes, key=lambda key: (-sizes[key], key)), limit)
    ]
    return GrowthReport(
        tokens=total,
        sessions=len(sizes),
        rows=rows,
        rows_left_out=len(sizes) - len(rows),
        notes=["Tokens are estimates, scaled to the growth between requests."] if rows else [],
        warnings=history.warnings(),
    )
