"""Which files a shell command prints: by its words, and then by its output."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ccprof.model import FileUse
from ccprof.transcript.shell.gaps import Gap, checksums, gaps_without
from ccprof.transcript.shell.printers import PRINTERS, printed_by, resolved
from ccprof.transcript.shell.steps import BLOCK_OPENERS, Step, hides_errors, steps_of

_CHANGING_FOLDER = frozenset({"cd", "pushd", "popd", "Set-Location"})
_NO_OUTPUT = "(Bash completed with no output)"
# These two begin with fixed text, which is searched for quickly.
_COMPLAINT = re.compile(
    r": (?:(?<=cat: |sed: |ead: |ail: |or\]: )|(?=Cannot find path))"  # "or]" ends the prefix that bat writes
    r"""(?:[^:\n'"]{0,40}['"]([^'"\n]++)['"]|(?:can't read )?([^\n]{1,300}?): )"""
)
_NO_FOLDER = re.compile(r"cd:(?:\d++:| [^\n:]*+:) [Nn]o such file")


class Printing(NamedTuple):
    """A file that a command prints, unless its output has one of the gaps, or complains of the file."""

    use: FileUse
    gaps: list[Gap]


def printings(command: str, cwd: str) -> list[Printing]:
    """What a command plainly prints. Anything that needs the shell to tell is left out."""
    steps = steps_of(command)
    found = []
    folders: dict[int, str | None] = {0: cwd}  # by subshell
    for position, step in enumerate(steps):
        program, folder = step.program, folders.get(step.subshell, folders[0])
        if program in PRINTERS and step.joiner != "||":
            uses = printed_by(step.stages, folder)
            if uses and (gaps := gaps_without(steps, position, len(uses) == 1)) is not None:
                found += [Printing(use, gaps) for use in uses if use]
        elif program in _CHANGING_FOLDER:
            folders[step.subshell] = _folder_after(step, steps[position + 1 : position + 2], folder)
        elif program in BLOCK_OPENERS and not _CHANGING_FOLDER.isdisjoint(step.stages[0]):
            folders[step.subshell] = None
    return found


def really_printed(expected: Sequence[Printing], output: str) -> tuple[FileUse, ...]:
    """Leave out what the output shows to be missing: a later command can hide the exit status."""
    if not output or output.startswith(_NO_OUTPUT) or _NO_FOLDER.search(output):
        return ()
    if output.startswith("<persisted-output>"):  # only a preview
        return tuple(FileUse(use.path, use.how, partial=True) for use, gaps in expected if not gaps)
    lines = checksums(output) if any(gaps for _, gaps in expected) else []
    files = [use for use, gaps in expected if not any(gap.is_in(lines) for gap in gaps)]
    missing = {_ending(quoted or plain) for quoted, plain in _COMPLAINT.findall(output)}
    return tuple(use for use in files if not (missing and _is_among(use.path, missing)))


def _folder_after(step: Step, following: list[Step], folder: str | None) -> str | None:
    """None if a `cd` may or may not have got there."""
    program, *words = stage = step.stages[0]
    goes_on_regardless = any(each.joiner != "&&" and each.program != "exit" for each in following)
    if step.joiner == "||" or (hides_errors(stage) and goes_on_regardless) or "(" in words:
        return None
    target = next((word for word in words if word[0] != "-"), ">")
    return None if ">" in target or program == "popd" else resolved(target, folder)


def _ending(path: str) -> tuple[str, ...]:
    """A file's name and its folder's, which stay the same however a path is spelled."""
    return tuple([part for part in re.split(r"[\\/]", path) if part.strip(".")][-2:])


def _is_among(path: str, endings: set[tuple[str, ...]]) -> bool:
    ending = _ending(path)
    return ending in endings or ending[-1:] in endings
