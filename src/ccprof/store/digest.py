"""Rows that are derived from one transcript and cached, so that a report need not open its ledger."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from ccprof import __version__
from ccprof.model import Transcript

Row = TypeVar("Row")


class Digest(NamedTuple, Generic[Row]):
    """How to derive one kind of row. Rows hold no prices, thresholds or time zones, and no transcript text."""

    name: str
    version: int  # raise it when `derive` or the row changes
    row_type: type[Row]
    derive: Callable[[Transcript], list[Row]]  # a module-level function, so that a worker process can call it

    def basis(self, rivals: str = "") -> str:
        """All that cached rows depend on beside the transcript itself."""
        return f"{__version__}/{self.version}/{rivals}"
