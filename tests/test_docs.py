"""The manual says what the product does."""

import re
import runpy
import shlex
from itertools import takewhile
from pathlib import Path

import click
import pytest

from ccprof import api
from ccprof.cli.app import COMMANDS
from ccprof.cli.app import ccprof as group

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def demo_examples(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("ccprof ")]
    return [words[1:] for words in commands if "--demo" in words and not {"web", "--follow"} & set(words)]


@pytest.mark.parametrize("page", [page for page in PAGES if demo_examples(page)], ids=lambda page: page.name)
def test_examples_run(ccprof, page):
    for words in demo_examples(page):
        printed = ccprof.run(*words)
        assert printed.out.strip() or printed.err.strip(), words


def test_python_examples_run_and_name_the_whole_api(capsys):
    page = ROOT / "docs" / "api.md"
    for block in blocks(page, "python"):
        exec(block, {})
    assert capsys.readouterr().out.splitlines()[0] == "slower"
    assert [name for name in api.__all__ if f"`{name}" not in page.read_text()] == []


def test_the_command_reference_is_the_help():
    script = runpy.run_path(str(ROOT / "scripts" / "command_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"](), "run scripts/command_reference.py"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_examples_that_parse(ccprof, name):
    text = re.sub(r'"\$\((.*?)\)"', r"\1", ccprof.run(name, "--help").out.partition("Example")[2])
    lines = [shlex.split(line, comments=True) for line in re.findall(rf"\bccprof ({name}\b.*)", text)]
    own = [list(takewhile(lambda word: word not in ("|", ">", ">>"), words)) for words in lines]
    assert own or name == "overview"
    command = group.get_command(click.Context(group), name)
    for words in own:
        command.make_parser(click.Context(command)).parse_args(words[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
