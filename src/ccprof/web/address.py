"""What a page's URL says, and links that keep its filters. Links are relative, so no page holds the token."""

from collections.abc import Mapping
from typing import Self
from urllib.parse import urlencode

from msgspec.structs import replace

from ccprof.errors import UsageError
from ccprof.reports.history import Query

FILTERS = ("since", "until", "project", "model")


class Address:
    def __init__(self, page: str, parameters: Mapping[str, str]) -> None:
        self.page = page
        self.parameters = {name: value.strip() for name, value in parameters.items() if value.strip()}
        self.filters = {name: self.parameters[name] for name in FILTERS if name in self.parameters}
        if any("\0" in value for value in self.parameters.values()):
            raise UsageError("This address holds a character that no filter can.")

    @classmethod
    def of_query(cls, query: Query) -> Self:
        return cls("./", {name: getattr(query, name) or "" for name in FILTERS})

    def query(self, base: Query) -> Query:
        """The folders and time zone are the command line's, and no URL can change them."""
        return replace(base, session=None, **{name: self.filters.get(name) for name in FILTERS})

    def get(self, name: str, default: str = "") -> str:
        return self.parameters.get(name, default)

    def number(self, name: str) -> int | None:
        text = self.get(name)
        if text and not (text.isascii() and text.isdigit() and len(text) <= 9):
            raise UsageError(f"The {name} must be a whole number, not {text!r}.")
        return int(text) if text else None

    def to(self, page: str, **parameters: object) -> str:
        """Another page under the same filters. A parameter of None is left out."""
        given = {name: value for name, value in {**self.filters, **parameters}.items() if value not in (None, "")}
        return f"{page}?{urlencode(given, errors='replace')}" if given else page

    def changed(self, **parameters: object) -> str:
        """This page with some parameters changed."""
        return self.to(self.page, **{**self.parameters, **parameters})

    def turn(self, session: str, turn: int | None = None) -> str:
        return self.to("session", id=session, turn=turn or None)
