"""A seeded sample history, for `--demo`, screenshots and benchmarks."""

from ccprof.demo.history import generate
from ccprof.demo.long_session import generate_long_session

__all__ = ["generate", "generate_long_session"]
