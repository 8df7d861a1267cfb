"""A seeded sample history, for `--demo`, screenshots and benchmarks."""
