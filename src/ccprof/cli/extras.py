"""Say how to install an optional part that is missing."""

import os
import shlex
import subprocess
import sys
from importlib.util import find_spec

from ccprof.errors import CcprofError


def require_extra(extra: str, *packages: str) -> None:
    """Fail with the commands that install `extra`, unless its `packages` can be imported."""
    missing = [package for package in packages if find_spec(package) is None]
    if not missing:
        return
    pip = [sys.executable, "-m", "pip", "install"]
    if find_spec("pip") is None:  # as in an environment that uv or pipx made
        pip = ["uv", "pip", "install", "--python", sys.executable]
    quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
    raise CcprofError(
        f"This needs the `{extra}` extra. In a clone of ccprof, run:\n"
        f'  pip install ".[{extra}]"\n'
        "Or add what is missing to this installation:\n"
        f"  {quoted([*pip, *missing])}"
    )
