"""Keep a sample history on disk, in a folder of its own."""

import os
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from ccprof import __version__


def demo_folder(parent: str) -> str:
    """A folder with today's sample history in `claude`. Those of other days are removed."""
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    folder = Path(parent, f"{today:%Y-%m-%d}-{__version__}")
    if not folder.exists():
        from ccprof.demo.history import generate

        for old in folder.parent.glob("????-??-??-*.*"):
            if old != folder and (old / "claude").is_dir():
                shutil.rmtree(old, ignore_errors=True)
        partial = tempfile.mkdtemp(dir=parent)
        try:
            generate(Path(partial, "claude"), end=today)
            os.rename(partial, folder)
        except OSError:
            if not folder.exists():  # else another run made it first
                raise
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return str(folder)
