"""The sizes from which `waste` reports a finding: the `[thresholds]` table of `config.toml`."""

from msgspec import Struct


class Thresholds(Struct, forbid_unknown_fields=True):
    """In tokens, except `polling`."""

    spike: int = 20_000
    large_result: int = 10_000
    agent_report: int = 5_000
    cache_rewrite: int = 10_000
    reread: int = 1_000  # all repeats of one file in one thread
    polling: int = 3  # requests in one run
    prefix: int = 30_000
