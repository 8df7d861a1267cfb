"""Tokens with all that decides their price, so that they can be stored now and priced when asked."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ccprof.model import Record, Request

if TYPE_CHECKING:
    from ccprof.analysis.prices import Prices

FIVE_MINUTES_S, ONE_HOUR_S = 300, 3600


class Bill(Record):
    model: str
    at: float
    context: int
    fast: bool
    us_only: bool
    read: int = 0  # negative where the bill is for an excess over reading
    write_5m: int = 0
    write_1h: int = 0
    input: int = 0
    output: int = 0


def empty_bill(request: Request) -> Bill:
    return Bill(request.model, request.at, request.context, request.fast, request.us_only)


def write_bill(request: Request, tokens: int) -> Bill:
    """Some of what a request wrote to the cache, in its own mix of lifetimes."""
    bill = empty_bill(request)
    if request.cache_write_tokens:
        bill.write_1h = tokens * request.cache_write_1h_tokens // request.cache_write_tokens
    bill.write_5m = tokens - bill.write_1h
    return bill


def excess_bill(request: Request, tokens: int) -> Bill:
    """What writing these tokens cost beyond reading them."""
    bill = write_bill(request, tokens)
    bill.read = -tokens
    return bill


def whole_bill(request: Request) -> Bill:
    bill = write_bill(request, request.cache_write_tokens)
    bill.read, bill.input, bill.output = request.cache_read_tokens, request.input_tokens, request.output_tokens
    return bill


def cost_of(bills: Iterable[Bill], prices: "Prices") -> float | None:
    """None if a model has no price."""
    total = 0.0
    for bill in bills:
        rates = prices.rates(bill.model, bill.at, bill.context, bill.fast, bill.us_only)
        if rates is None:
            return None
        total += (
            bill.read * rates.cache_read
            + bill.write_5m * rates.cache_write_5m
            + bill.write_1h * rates.cache_write_1h
            + bill.input * rates.input
            + bill.output * rates.output
        )
    return total


def lifetime_after(request: Request, lifetime_s: int) -> int:
    """The cache lifetime in use once this request is made. One that writes nothing renews the old one."""
    if not request.cache_write_tokens:
        return lifetime_s
    return ONE_HOUR_S if request.cache_write_1h_tokens * 2 >= request.cache_write_tokens else FIVE_MINUTES_S


def started_at(request: Request) -> float:
    """The cache's clock runs from the start of a request."""
    return request.sent_at or request.asked_at
