"""What tokens cost at list price. A model that is not in the table is unpriced, never free."""

import os
import re
from datetime import UTC, date, datetime
from typing import NamedTuple

import msgspec

from ccprof.analysis.usage import UsageSlice
from ccprof.model import Price

_DECORATIONS = re.compile(r"^(?:[a-z-]+\.)?anthropic[./]|\[1m\]$|-v\d+(?::\d+)?(?=@|\[|$)|[-@]\d{8}|-latest$")
_ARN = re.compile(r"^arn:[^/]*/")  # some end in a model's id; the others need an alias
_REGIONAL_ENDPOINT = re.compile(r"(?!global\.)[a-z-]+\.anthropic\.")
_BEFORE_REGIONAL_PRICES = re.compile(r"claude-3|claude-\w+-4-[01]$")
_REGIONAL_PREMIUM = 1.1
_WRITE_5M, _WRITE_1H = 1.25, 2.0  # times the input price


class Rates(NamedTuple):
    """Dollars for one token."""

    input: float
    output: float
    cache_read: float
    cache_write_5m: float
    cache_write_1h: float


class _Table(msgspec.Struct):
    as_of: date
    web_search: float
    models: dict[str, Price]
    aliases: dict[str, str]


class Prices:
    def __init__(self, overrides: dict[str, Price], aliases: dict[str, str]) -> None:
        with open(os.path.join(os.path.dirname(__file__), "prices.toml"), "rb") as file:
            table = msgspec.toml.decode(file.read(), type=_Table)
        self.as_of = table.as_of
        self._web_search = table.web_search
        self._models = table.models | overrides
        self._aliases = {name: model for name, model in table.aliases.items() if name not in overrides} | aliases
        self._overrides = list(overrides.values())
        self._found: dict[str, tuple[Price | None, float]] = {}
        self._rates: dict[tuple[str, bool, bool, bool], Rates] = {}

    def price_of(self, model: str) -> Price | None:
        return (self._found.get(model) or self._look_up(model))[0]

    def is_overridden(self, model: str) -> bool:
        return any(price is self.price_of(model) for price in self._overrides)

    def rates(self, model: str, at: float, context: int, fast: bool = False, us_only: bool = False) -> Rates | None:
        """The rates for one request, whose whole context decides its tier."""
        price, premium = self._found.get(model) or self._look_up(model)
        if price is None:
            return None
        tier = price.long_context
        is_long = tier is not None and context > tier.above and (tier.ended is None or _day(at) < tier.ended)
        key = (model, is_long, fast, us_only)
        if key not in self._rates:
            factor = max(premium, price.us_only if us_only else 1) * (price.fast if fast else 1) / 1e6
            self._rates[key] = _rates(price, factor, is_long)
        return self._rates[key]

    def cost(self, used: UsageSlice) -> float | None:
        rates = self.rates(used.model, used.at, used.most_context, used.fast, used.us_only)
        if rates is None:
            return None
        return (
            used.input_tokens * rates.input
            + used.output_tokens * rates.output
            + used.cache_read_tokens * rates.cache_read
            + (used.cache_write_tokens - used.cache_write_1h_tokens) * rates.cache_write_5m
            + used.cache_write_1h_tokens * rates.cache_write_1h
            + used.web_searches * self._web_search
        )

    def tier_limits(self) -> set[int]:
        return {price.long_context.above for price in self._models.values() if price.long_context}

    def _look_up(self, model: str) -> tuple[Price | None, float]:
        """Match exactly, once known decorations are off: a relative's price can be wrong several times over."""
        named = self._aliases.get(model, model)
        plain = self._plain(named)
        plain = self._plain(self._aliases.get(plain, plain))
        endpoint = _REGIONAL_ENDPOINT.match(_ARN.sub("", named))
        regional = plain != named and endpoint and not _BEFORE_REGIONAL_PRICES.match(plain)
        self._found[model] = (self._models.get(plain), _REGIONAL_PREMIUM if regional else 1.0)
        return self._found[model]

    def _plain(self, name: str) -> str:
        return name if name in self._models else _DECORATIONS.sub("", _ARN.sub("", name))


def _day(at: float) -> date:
    return datetime.fromtimestamp(at, UTC).date()


def _rates(price: Price, factor: float, is_long: bool) -> Rates:
    tier = price.long_context if is_long else None
    inward = factor * (tier.input if tier else 1)
    return Rates(
        input=price.input * inward,
        output=price.output * factor * (tier.output if tier else 1),
        cache_read=price.cache_read * inward,
        cache_write_5m=(price.input * _WRITE_5M if price.cache_write_5m is None else price.cache_write_5m) * inward,
        cache_write_1h=(price.input * _WRITE_1H if price.cache_write_1h is None else price.cache_write_1h) * inward,
    )
