"""The sizes from which `waste` reports a finding: the `[thresholds]` table of `config.toml`."""

from msgspec import Struct


class Thresholds(Struct, forbid_unknown_fields=True):
    spike: int = 20_000
    large_result: int = 10_000
    agent_report: int = 5_000
