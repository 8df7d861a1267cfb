"""A command that a report suggests can be pasted as it is."""

import re
import shlex

import pytest
from histories import busy_session, short_session


def suggested(printed):
    return [shlex.split(command) for command in re.findall(r"(?:: |^  )ccprof (\w.*)$", printed.out, re.MULTILINE)]


@pytest.mark.parametrize("report", ["sessions", "latency", "time", "files --tree", "context"])
def test_under_dir(ccprof, tmp_path, report):
    folder = tmp_path / "another laptop"
    busy_session().save(folder)
    [words] = suggested(ccprof.run(*report.split(), "--dir", folder))
    assert words[-2:] == ["--dir", str(folder)]
    assert ccprof.run(*words).out


def test_under_demo_with_filters(ccprof):
    [words] = suggested(ccprof.run("compare", "--demo", "--project", "storefront", "--since", "60d", "--cutoff", "8d"))
    assert words.count("--since") == 1
    assert words[-3:] == ["--project", "storefront", "--demo"]
    assert suggested(ccprof.run(*words))[0][2:] == ["--demo"]


def test_a_transcript_named_by_its_path(ccprof, tmp_path):
    ccprof.save(short_session())
    [words] = suggested(ccprof.run("context", busy_session().save(tmp_path / "elsewhere")))
    assert ccprof.json(*words)["messages"]


@pytest.mark.parametrize("report", ["overview", "compactions"])
def test_under_demo(ccprof, report):
    [words] = suggested(ccprof.run(report, "--demo"))
    assert words[-1] == "--demo"
    assert ccprof.run(*words).out
