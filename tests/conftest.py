import json
import os

import pytest
from hypothesis import HealthCheck, settings

from ccprof.cli.app import run

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """Keep every test away from the real Claude Code and the real store."""
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "ANTHROPIC_", "CCPROF_", "XDG_", "DISABLE_")):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    (home / "claude").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "claude"))
    monkeypatch.setenv("CCPROF_HOME", str(home / "ccprof"))
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.chdir(home)
    return home


class Ccprof:
    """Runs the command line in this process, as a user would call it."""

    def __init__(self, home, capture):
        self.config = home / "claude"
        self.home = home / "ccprof"
        self._capture = capture

    def save(self, *sessions):
        """Write `SessionWriter`s into the config folder; returns the first one's path."""
        paths = [session.save(self.config) for session in sessions]
        return paths[0]

    def run(self, *args, status=0):
        """What it printed, as `.out` and `.err`."""
        self._capture.readouterr()
        got = run([str(arg) for arg in args])
        printed = self._capture.readouterr()
        assert got == status, printed.err
        return printed

    def json(self, *args):
        return json.loads(self.run(*args, "--json").out)


@pytest.fixture
def ccprof(scratch_home, capsys):
    return Ccprof(scratch_home, capsys)
