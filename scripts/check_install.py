"""Install ccprof in each supported way, outside the checkout, and try `--demo` and the web view.

Needs uv and pipx on the PATH. Name the interpreters to try: check_install.py python3.11 python3.13
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parent.parent


def works(program: Path, home: Path) -> bool:
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "CCPROF_HOME": str(home / "ccprof")}
    environment["CLAUDE_CONFIG_DIR"] = str(home / "claude")
    for arguments in (["--demo"], ["--help"], ["export", "--demo", "-o", "tables"]):
        if subprocess.run([program, *arguments], env=environment, cwd=home, stdout=subprocess.DEVNULL).returncode:
            return False
    serve = [str(program), "web", "--demo", "--no-browser"]
    with subprocess.Popen(serve, env=environment, cwd=home, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            address = server.stdout.readline().strip()
            with build_opener(ProxyHandler({})).open(address + "compare", timeout=30) as page:
                return b"Slower since" in page.read()
        finally:
            server.terminate()


def ways(python: str, wheel: Path) -> dict[str, list[str]]:
    sources = {"wheel": f"{wheel}[web,parquet]", "git": f"ccprof[web,parquet] @ git+{ROOT.as_uri()}"}
    uv = ["uv", "tool", "install", "--quiet", "--python", python]
    found = {f"uv, {name}": [*uv, source] for name, source in sources.items()}
    found |= {f"pipx, {name}": ["pipx", "install", "--python", python, source] for name, source in sources.items()}
    floors = wheel.with_name("floors.txt")
    found["uv, wheel, lowest dependencies"] = [*uv, "--constraints", str(floors), sources["wheel"]]
    return found


def lowest_versions() -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    ranges = [*project["dependencies"], *extras["web"], *extras["parquet"]]
    return "\n".join(name.replace(">=", "==") for name in ranges if ">=" in name)


def main() -> int:
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", scratch, str(ROOT)], check=True)
        (wheel,) = Path(scratch).glob("*.whl")
        wheel.with_name("floors.txt").write_text(lowest_versions())
        for python in sys.argv[1:] or [sys.executable]:
            for name, command in ways(python, wheel).items():
                home = Path(tempfile.mkdtemp(dir=scratch))
                folders = {"UV_TOOL_DIR": "uv", "PIPX_HOME": "pipx", "PIPX_MAN_DIR": "man"}
                folders |= {"UV_TOOL_BIN_DIR": "bin", "PIPX_BIN_DIR": "bin"}
                environment = os.environ | {variable: str(home / part) for variable, part in folders.items()}
                installed = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True)
                passed = installed.returncode == 0 and works(home / "bin" / "ccprof", home)
                print(f"{python}: {name}: {'works' if passed else 'FAILED ' + installed.stderr}", flush=True)
                failed |= not passed
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
