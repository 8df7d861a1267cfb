"""The files and lines that `cat`, `head`, `tail`, `sed -n` and `Get-Content` are asked to print."""

import re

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
_VALUE_OPTIONS = frozenset({"-n", "--lines", "-c", "--bytes", "-s", "--pid"})  # of head and tail
_SED_QUIET_OPTIONS = frozenset({"-n", "-ne"})
_SED_SCRIPT_OPTIONS = frozenset({"-e", "-ne", "--expression", "-f", "--file"})
_GET_CONTENT_SWITCHES = frozenset({"-path", "-literalpath", "-raw", "-force", "-wait"})  # any other takes a value


def printed_by(stages: list[Stage], folder: str | None) -> list[FileUse | None]:
    """What a pipeline that opens with a printer shows. None stands for a file whose path needs the shell to tell."""
    if not all(map(_passes_text_on, stages)):
        return []
    printer = stages[0][0]
    options, names = _arguments(stages[0])
    if printer == "sed" and not options:
        options, names = [("-e", script) for script in names[:1]], names[1:]
    is_filtered = len(stages) > 1
    first, last = (None, None) if is_filtered else _lines(printer, options)
    is_cut = printer in ("head", "tail", "sed") or any(option in ("-tail", "-last") for option, _ in options)
    partial = is_filtered or is_cut or first is not None
    paths = [resolved(name, folder) for name in names]
    return [FileUse(path, "shell", first, last, None, partial) if path else None for path in paths]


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
        in_place = any(word.startswith(("-i", "--in-place")) for word in stage)
        return not in_place and not _SED_QUIET_OPTIONS.isdisjoint(stage)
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
        elif word[0] == "-" and _takes_value(stage[0], word.lower()):
            options.append((word.lower(), next(words, "")))
        elif word[0] == "-" and word.lstrip("-n").isdecimal():
            options.append(("-n", word.lstrip("-n")))
        elif word[0] not in "-+<" and ">&" not in word:
            names += _listed(word) if stage[0] in _POWERSHELLS else [word]
    return options, names


def _listed(word: str) -> list[str]:
    """PowerShell puts commas between names."""
    return re.findall(r"""(?:"[^"]*"|'[^']*'|[^,])+""", word)


def _takes_value(printer: str, option: str) -> bool:
    if printer == "sed":
        return option in _SED_SCRIPT_OPTIONS
    if printer in ("head", "tail"):
        return option in _VALUE_OPTIONS
    return printer != "cat" and option not in _GET_CONTENT_SWITCHES
