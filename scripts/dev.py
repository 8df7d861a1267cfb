"""Run ccprof, or its checks, from a fresh clone. Needs only Python 3.11+, and makes its own environment.

python3 scripts/dev.py run [ARGS]   run ccprof, with the web view
python3 scripts/dev.py test [ARGS]  ruff, mypy, import-linter and pytest; ARGS go to pytest
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
CHECKS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])


def install(extra: str) -> None:
    """Install into `.venv`, unless it already has what the project files ask for."""
    asked = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    version = hashlib.sha256(asked).hexdigest()[:12]
    if any((ENVIRONMENT / f"installed-{done}-{version}").exists() for done in (extra, "dev")):
        return
    print(f"Installing ccprof[{extra}] into {ENVIRONMENT} ...", file=sys.stderr)
    if not (PROGRAMS / "pip").exists() and not (PROGRAMS / "pip.exe").exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt"]
    if subprocess.call([*pip, "--editable", f".[{extra}]"], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed.")
    (ENVIRONMENT / f"installed-{extra}-{version}").touch()


def run(args: list[str]) -> int:
    install("web")
    process = subprocess.Popen([str(PROGRAMS / "ccprof"), *args])
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for ccprof to handle
    return process.wait()


def test(args: list[str]) -> int:
    install("dev")
    for program, *options in (*CHECKS, ["pytest", "--numprocesses", "auto", *args]):
        if status := subprocess.call([str(PROGRAMS / program), *options], cwd=ROOT):
            return status
    return 0


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036  # this script is what tells people so
        sys.exit("ccprof needs Python 3.11 or newer.")
    actions = {"run": run, "test": test}
    if len(sys.argv) < 2 or sys.argv[1] not in actions:
        sys.exit(__doc__)
    sys.exit(actions[sys.argv[1]](sys.argv[2:]))
