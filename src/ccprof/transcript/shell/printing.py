"""Which files a shell command prints: by its words, and then by its output."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ccprof.model import FileUse
from ccprof.transcript.shell.gaps import Gap, gaps_without, may_be_skipped, shown_gaps
from ccprof.transcript.shell.printers import PRINTERS, printed_by, resolved
from ccprof.transcript.shell.steps import BLOCK_OPENERS, Step, hides_errors, steps_of

_CHANGING_FOLDER = frozenset({"cd", "pushd", "popd", "Set-Location", "Push-Location", "Pop-Location"})
_NO_OUTPUT = re.compile(r"\(\w+ completed with no output\)|\s*+$")
_CLIENTS_NOTICE = "Shell cwd was reset to "
# These two begin with fixed text, which is searched for quickly.
_COMPLAINT = re.compile(
    r": (?:(?<=\bcat: |\bsed: )|(?<=\bhead: |\btail: )|(?<=\[bat error\]: )|(?=Cannot find path))"
    r"""(?:((?:illegal|invalid|unrecognized) option|option used|read error|-e expression|1: ")"""
    r"""|[^:\n'"]{0,40}['"]([^'"\n]++)['"]|(?:can't read )?([^\n]{1,300}?): )"""
)
_NO_FOLDER = re.compile(r"cd:(?:\d++:| [^\n:]*+:) [Nn]o such file")


class Printing(NamedTuple):
    """A file that a command prints, unless its output has one of the gaps, or complains of the file."""

    use: FileUse
    gaps: list[Gap]
    leads: bool  # it opens the output


def printings(command: str, cwd: str) -> list[Printing]:
    """What a command plainly prints. Anything that needs the shell to tell is left out."""
    steps = steps_of(command)
    found = []
    folders: dict[int, str | None] = {0: cwd}  # by subshell
    leads = True
    for position, step in enumerate(steps):
        program, folder = step.program, folders.get(step.subshell, folders[0])
        if program in PRINTERS and step.joiner != "||":
            uses, searches = printed_by(step.stages, folder)
            if uses and (gaps := gaps_without(steps, position, len(uses) == 1, searches)) is not None:
                found += [Printing(use, gaps, leads and use is uses[0]) for use in uses if use]
        elif program in _CHANGING_FOLDER:
            folders[step.subshell] = _folder_after(steps, position, folder)
        elif program in BLOCK_OPENERS and not _CHANGING_FOLDER.isdisjoint(step.stages[0]):
            folders[step.subshell] = None
        elif step.stages == [["exit", "0"]]:
            break
        leads = leads and program in ("cd", "echo")
    return found


def really_printed(expected: Sequence[Printing], output: str, succeeded: bool) -> tuple[FileUse, ...]:
    """Leave out what the output shows to be missing: a later command can hide the exit status.

    `succeeded` says that the command's status is known to be 0.
    """
    earlier, _, last_line = output.rpartition("\n")
    if last_line.startswith(_CLIENTS_NOTICE):
        output = earlier
    complaints = _COMPLAINT.findall(output)
    if _NO_OUTPUT.match(output) or _NO_FOLDER.search(output) or any(misuse for misuse, _, _ in complaints):
        return ()
    if output.startswith("<persisted-output>"):  # only a preview of its start
        return tuple(FileUse(use.path, use.how, partial=True) for use, gaps, leads in expected if leads and not gaps)
    shown = shown_gaps([gap for printing in expected for gap in printing.gaps], output, succeeded)
    files = [use for use, gaps, _ in expected if shown.isdisjoint(gaps)]
    missing = {_ending(quoted or plain) for _, quoted, plain in complaints}
    return tuple(use for use in files if not (missing and _is_among(use.path, missing)))


def _folder_after(steps: list[Step], position: int, folder: str | None) -> str | None:
    """None if a `cd` may or may not have got there."""
    step = steps[position]
    program, *words = stage = step.stages[0]
    if step.joiner == "||" or "(" in words or program in ("popd", "Pop-Location"):
        return None
    if hides_errors(stage) or may_be_skipped(steps, position):
        following = steps[position + 1 : position + 2]
        if any(each.joiner != "&&" and each.program != "exit" for each in following):
            return None
    target = next((word for word in words if word[0] != "-"), ">")
    return None if ">" in target else resolved(target, folder)


def _ending(path: str) -> tuple[str, ...]:
    """A file's name and its folder's, which stay the same however a path is spelled."""
    return tuple([part for part in re.split(r"[\\/]", path) if part.strip(".")][-2:])


def _is_among(path: str, endings: set[tuple[str, ...]]) -> bool:
    ending = _ending(path)
    return ending in endings or ending[-1:] in endings
