"""The files and lines that `cat`, `head`, `tail`, `sed -n` and `Get-Content` are asked to print."""

import re
from typing import NamedTuple

from ccprof.model import FileUse
from ccprof.transcript.paths import LONGEST_PATH, absolute
from ccprof.transcript.shell.steps import Stage, writes_elsewhere
from ccprof.transcript.shell.words import literal, unquoted

_POWERSHELLS = frozenset({"Get-Content", "get-content"})
PRINTERS = _POWERSHELLS | {"cat", "head", "tail", "sed"}
_NOT_ONLY_NAMES = frozenset({"<<", "<<<", "(", ")", "{", "}"})
_NO_FILE = re.compile(r"\n|://|^~|^/dev/|^/proc/")
_LINE_RANGE = re.compile(r"(\d{1,9})(?:,(\d{1,9}|\$))?p")
_COUNT_OPTIONS = frozenset({"-n", "--lines", "-totalcount", "-head", "-first"})
_SED_OPTIONS = re.compile(r"-[nEr]*+e?")  # with any other, a script could pass for a file
_HEAD_VALUE_OPTIONS = re.compile(r"-[qvf]*[ncs]|--lines|--bytes|--pid")  # and tail's
_TAKING_A_VALUE = {
    "sed": re.compile(r"-[nEr]*e"),
    "head": _HEAD_VALUE_OPTIONS,
    "tail": _HEAD_VALUE_OPTIONS,
    "cat": re.compile(r"-(?:tail|last|head|first|totalcount|encoding)", re.IGNORECASE),  # as PowerShell's alias
    **dict.fromkeys(_POWERSHELLS, re.compile(r"-(?!(?:path|literalpath|raw|force|wait)$).*", re.IGNORECASE)),
}


class Printed(NamedTuple):
    uses: list[FileUse | None]  # None for a file whose path, or whose share of the output, needs the shell to tell
    searches: bool = False  # it prints the lines that match, which may be none


def printed_by(stages: list[Stage], folder: str | None) -> Printed:
    """What a pipeline that opens with a printer shows."""
    if not all(map(_passes_text_on, stages)):
        return Printed([])
    printer, is_filtered = stages[0][0], len(stages) > 1
    options, names = _arguments(stages[0])
    scripts = "".join(unquoted(script) for _, script in options) if printer == "sed" else ""
    if scripts.endswith("="):  # only line numbers
        return Printed([])
    first, last = (None, None) if is_filtered else _lines(printer, options)
    is_cut = printer in ("head", "tail", "sed") or any(option in ("-tail", "-last") for option, _ in options)
    partial = is_filtered or is_cut or first is not None
    paths = [resolved(name, folder) for name in names]
    if len(paths) > 1 and (is_filtered or scripts):  # they are cut as one text
        keeps_start = all(stage[0] == "head" for stage in stages[1:]) and "/" not in scripts
        paths = [paths[0] if keeps_start else None, None]
    uses = [FileUse(path, "shell", first, last, None, partial) if path else None for path in paths]
    return Printed(uses, "/" in scripts)


def resolved(word: str, folder: str | None) -> str | None:
    name = literal(word)
    if not name or len(name) + len(folder or "") > LONGEST_PATH or _NO_FILE.search(name):
        return None
    if folder:
        return absolute(name, folder)
    return absolute(name) if name.startswith("/") or name[1:2] == ":" else None


def _passes_text_on(stage: Stage) -> bool:
    if writes_elsewhere(stage) or not _NOT_ONLY_NAMES.isdisjoint(stage):
        return False
    if stage[0] == "sed":
        options = [word for word in stage if word[0] == "-"]
        return all(map(_SED_OPTIONS.fullmatch, options)) and "n" in "".join(options)
    return stage[0] in PRINTERS or stage[0] == "Select-Object"


def _lines(printer: str, options: list[tuple[str, str]]) -> tuple[int | None, int | None]:
    if printer == "sed":
        if len(options) == 1 and (lines := _LINE_RANGE.fullmatch(unquoted(options[0][1]))):
            return int(lines[1]), None if lines[2] == "$" else int(lines[2] or lines[1])
    elif printer != "tail":
        count = next((value for option, value in options if option in _COUNT_OPTIONS), "")
        if count.isdecimal() and len(count) < 10:
            return 1, int(count)
    return None, None


def _arguments(stage: Stage) -> tuple[list[tuple[str, str]], list[str]]:
    """A printer's options that take a value, and its other words."""
    options = []
    names = []
    words = iter(stage[1:])
    for word in words:
        if word[-1] == ">":
            next(words, None)
        elif word[0] == "-" and _TAKING_A_VALUE[stage[0]].fullmatch(word):
            options.append((word.lower(), next(words, "")))
        elif word[0] == "-" and word.lstrip("-n").isdecimal():
            options.append(("-n", word.lstrip("-n")))
        elif word[0] not in "-+<" and ">&" not in word:
            names += _listed(word) if stage[0] in _POWERSHELLS else [word]
    if stage[0] == "sed" and names and not options:  # its first word is then the script
        options.append(("-e", names.pop(0)))
    return options, names


def _listed(word: str) -> list[str]:
    """PowerShell puts commas between names."""
    return re.findall(r"""(?:"[^"]*"|'[^']*'|[^,])+""", word)
