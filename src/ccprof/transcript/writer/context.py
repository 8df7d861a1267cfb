"""A simulated context and prompt cache, so that usage numbers agree with the text and the clock."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

BYTES_PER_TOKEN = 4
UNCACHED_TOKENS = 3  # real requests leave a few tokens after the last cache breakpoint
FIVE_MINUTES_S = 300
ONE_HOUR_S = 3_600


def count_tokens(text: str) -> int:
    """Return what `text` adds to the simulated context."""
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def filler(tokens: int, pattern: str = "total = total + price * quantity  # sum\n") -> str:
    """Return `pattern` repeated and cut to about `tokens` tokens (exactly, if it is ASCII)."""
    size = tokens * BYTES_PER_TOKEN
    encoded = pattern.encode()
    repeated = encoded * (size // len(encoded) + 1)
    return repeated[:size].decode(errors="ignore")


@dataclass(frozen=True)
class Usage:
    """The token counts of one request."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    @property
    def context(self) -> int:
        """The size of the request's prompt."""
        return self.input + self.cache_read + self.cache_write

    def __add__(self, other: "Usage") -> "Usage":
        """Sum each class of token."""
        return Usage(
            self.input + other.input,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.output + other.output,
        )

    def counts(self) -> dict[str, Any]:
        """Return the four counts under the API's names."""
        return {
            "input_tokens": self.input,
            "cache_creation_input_tokens": self.cache_write,
            "cache_read_input_tokens": self.cache_read,
            "output_tokens": self.output,
        }

    def record(self, cache_lifetime_s: int, thinking_tokens: int = 0) -> dict[str, Any]:
        """Return a whole `usage` object."""
        long_lived = self.cache_write if cache_lifetime_s >= ONE_HOUR_S else 0
        return {
            **self.counts(),
            "output_tokens_details": {"thinking_tokens": thinking_tokens},
            "service_tier": "standard",
            "cache_creation": {
                "ephemeral_1h_input_tokens": long_lived,
                "ephemeral_5m_input_tokens": self.cache_write - long_lived,
            },
        }


@dataclass
class SimulatedContext:
    """What one thread would send next, and how much of that the server still has cached."""

    tokens: int
    cached_tokens: int = 0
    cached_model: str | None = None
    cached_at: datetime | None = None

    def request(self, model: str, now: datetime, cache_lifetime_s: int, output_tokens: int) -> Usage:
        """Send the context, renew the cache, and add the answer to the context."""
        is_fresh = self.cached_at is not None and (now - self.cached_at).total_seconds() <= cache_lifetime_s
        cacheable = max(self.tokens - UNCACHED_TOKENS, 0)
        read = min(self.cached_tokens, cacheable) if is_fresh and model == self.cached_model else 0
        usage = Usage(self.tokens - cacheable, read, cacheable - read, output_tokens)
        self.cached_tokens, self.cached_model, self.cached_at = cacheable, model, now
        self.tokens += output_tokens
        return usage

    def shrink(self, tokens: int, *, unchanged_tokens: int) -> None:
        """Cut the context to `tokens`, of which only the first `unchanged_tokens` can still hit the cache."""
        self.tokens = tokens
        self.cached_tokens = min(self.cached_tokens, unchanged_tokens)
