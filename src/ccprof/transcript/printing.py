"""Which files a shell command prints: by its words, and then by its output."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from ccprof.model import FileUse
from ccprof.transcript.paths import LONGEST_PATH, absolute
from ccprof.transcript.shell_words import ALTERNATIVE, Pipeline, pipelines, unquoted
from ccprof.units import base_name

_PRINTERS = frozenset({"cat", "head", "tail", "sed", "Get-Content", "get-content"})
_UNKNOWABLE = re.compile(r"[$*?`{\n]|://|^~|^/dev/|^/proc/")
_LINE_RANGE = re.compile(r"(\d{1,9})(?:,(\d{1,9}|\$))?p")
_COUNT_OPTIONS = frozenset({"-n", "--lines", "-totalcount", "-head", "-first"})
_VALUE_OPTIONS = frozenset({"-n", "--lines", "-c", "--bytes", "-s", "--pid"})  # of head and tail
_SED_SCRIPT_OPTIONS = frozenset({"-e", "--expression", "-f", "--file"})
_GET_CONTENT_SWITCHES = frozenset({"-path", "-literalpath", "-raw", "-force", "-wait"})  # any other takes a value
_HIDING_ERRORS = frozenset({"2>", "2>>"})
_SILENT = frozenset({"true", ":", "exit", "return"})
_ECHOED_AS_IS = re.compile(r"""[^-$`*?\\"\n][^$`*?\\"\n]*""")
_NOT_PRINTED = re.compile(rb": (?:No such file|Is a directory|Permission denied)")
_WORDS = re.compile(rb"""[^\s/\\'"]+""")
_LINE_BREAK = re.compile(rb'\\[rn]|^"|"$|\n|</?bash-stdout>')  # in a JSON string, or in a `!` command's output


class Printing(NamedTuple):
    """A file that a command prints, unless its output shows otherwise."""

    use: FileUse
    fallback: int | None = None  # a checksum of the line that the command echoes if this fails


def printings(command: str, cwd: str) -> list[Printing]:
    """What a command plainly prints. Anything that needs the shell to tell is left out."""
    found: list[Printing] = []
    folder: str | None = cwd
    outer_folders = []
    steps = list(pipelines(command))
    is_alternative = False
    for position, pipeline in enumerate(steps):
        first = pipeline[0]
        if first[0] == "(":
            outer_folders.append(folder)
            continue
        if first[0] == ")" and outer_folders:
            folder = outer_folders.pop()
        elif first[0] in ("cd", "pushd", "popd", "Set-Location"):
            folder = _resolved(first[1], folder) if len(first) > 1 and first[1] != "-" else None
        elif first[0] in _PRINTERS and not is_alternative and all(map(_passes_text_on, pipeline)):
            uses = _printed_by(first, folder, filtered=len(pipeline) > 1)
            found += _guarded(uses, pipeline, steps[position + 1 : position + 3])
        is_alternative = first[0] == ALTERNATIVE
    return found


def really_printed(expected: Sequence[Printing], output: bytes) -> tuple[FileUse, ...]:
    """Leave out what the output shows to be missing: a later command can hide the exit status."""
    if output.startswith((b'""', b'"(Bash completed with no output)', b"<bash-stdout></")):
        return ()
    if any(fallback is not None for _, fallback in expected):
        lines = {crc32(line.strip()) for line in _LINE_BREAK.split(output)}
        expected = [printing for printing in expected if printing.fallback not in lines]
    files = tuple(use for use, _ in expected)
    if output.startswith((b'"<persisted-output>', b"<bash-stdout><persisted-output>")):  # only a preview
        return tuple(FileUse(use.path, use.how, partial=True) for use in files)
    complaints = [output[max(found.start() - 300, 0) : found.start()] for found in _NOT_PRINTED.finditer(output)]
    if not complaints:
        return files
    missing = {word for complaint in complaints for word in _WORDS.findall(complaint.rpartition(b": ")[2])}
    return tuple(use for use in files if not missing.issuperset(_WORDS.findall(base_name(use.path).encode())))


def _guarded(uses: list[FileUse], pipeline: Pipeline, following: list[Pipeline]) -> list[Printing]:
    """In `cat a 2>/dev/null || other`, the output is that of either, and only an echoed line tells which."""
    has_alternative = len(following) == 2 and following[0][0][0] == ALTERNATIVE
    fails_quietly = len(pipeline) == 1 and not _HIDING_ERRORS.isdisjoint(pipeline[0])
    if not (has_alternative and fails_quietly):
        return [Printing(use) for use in uses]
    program, *words = following[1][0]
    message = " ".join(map(unquoted, words)).strip()
    if program in _SILENT or (program == "echo" and not message):
        return [Printing(use) for use in uses]
    if program == "echo" and _ECHOED_AS_IS.fullmatch(message) and ">" not in "".join(words):
        return [Printing(use, crc32(message.encode())) for use in uses]
    return []


def _passes_text_on(stage: list[str]) -> bool:
    if any(word in (">", ">>", "1>", "1>>", "&>", "&>>", "<<", "<<<") for word in stage):
        return False
    if stage[0] == "sed":
        return "-n" in stage and not any(word.startswith(("-i", "--in-place")) for word in stage)
    return stage[0] in _PRINTERS or stage[0] == "Select-Object"


def _printed_by(stage: list[str], folder: str | None, filtered: bool) -> list[FileUse]:
    options, names = _arguments(stage)
    first: int | None = None
    last: int | None = None
    if stage[0] == "sed":
        scripts = [value for option, value in options if option in _SED_SCRIPT_OPTIONS]
        if not scripts:
            scripts, names = names[:1], names[1:]
        if len(scripts) == 1 and (lines := _LINE_RANGE.fullmatch(unquoted(scripts[0]))):
            first, last = int(lines[1]), None if lines[2] == "$" else int(lines[2] or lines[1])
    elif stage[0] != "tail":
        count = next((value for option, value in options if option in _COUNT_OPTIONS), "")
        if count.isdecimal() and len(count) < 10:
            first, last = 1, int(count)
    cut = any(option in ("-tail", "-last") for option, _ in options)
    partial = filtered or cut or first is not None or stage[0] in ("head", "tail", "sed")
    if filtered:
        first = last = None
    paths = [_resolved(name, folder) for name in names]
    return [FileUse(path, "shell", first, last, None, partial) for path in paths if path]


def _arguments(stage: list[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """A printer's options that take a value, and its other words."""
    options = []
    names = []
    words = iter(stage[1:])
    for word in words:
        if word[-1] == ">":
            next(words, None)
        elif word[0] == "-" and _takes_value(stage[0], word.lower()):
            options.append((word.lower(), next(words, "")))
        elif word[0] == "-" and word.lstrip("-n").isdecimal():
            options.append(("-n", word.lstrip("-n")))
        elif word[0] not in "-+<" and ">&" not in word:
            names.append(word)
    return options, names


def _takes_value(printer: str, option: str) -> bool:
    if printer == "sed":
        return option in _SED_SCRIPT_OPTIONS
    if printer in ("head", "tail"):
        return option in _VALUE_OPTIONS
    return printer != "cat" and option not in _GET_CONTENT_SWITCHES


def _resolved(word: str, folder: str | None) -> str | None:
    name = unquoted(word)
    if not name or len(name) + len(folder or "") > LONGEST_PATH or _UNKNOWABLE.search(name):
        return None
    if folder:
        return absolute(name, folder)
    return absolute(name) if name.startswith("/") or name[1:2] == ":" else None
