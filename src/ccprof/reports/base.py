"""What all reports have in common."""

import math
from datetime import datetime
from typing import TypeVar

from msgspec import Struct

Row = TypeVar("Row")


class Report(Struct, kw_only=True):
    schema_version: int = 1
    notes: list[str] = []  # caveats on the result
    warnings: list[str] = []  # trouble in reading the transcripts
    rows_left_out: int = 0  # of the main table, by `limit`

    def main_table(self) -> str:
        """The field whose rows make the CSV."""
        return "rows"


class Period(Struct):
    """The first and last moment that a report's rows cover."""

    first: datetime | None
    last: datetime | None
    timezone: str


def limited(rows: list[Row], limit: int, keep_last: bool = False) -> list[Row]:
    """At most `limit` rows; 0 means all."""
    if not limit:
        return rows
    return rows[-limit:] if keep_last else rows[:limit]


def known_cost(costs: list[float | None]) -> float | None:
    """The sum of those that have a price. None if there are some, and none has."""
    known = [cost for cost in costs if cost is not None]
    return math.fsum(known) if known or not costs else None
