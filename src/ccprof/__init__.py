"""A profiler for Claude Code. The Python API is in `ccprof.api`."""

__version__ = "0.1.0"
