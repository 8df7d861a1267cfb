"""What a shell command runs and which files it prints, from its words alone."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ccprof.model import FileUse
from ccprof.transcript.paths import absolute

_WORD = r"""(?:[^\s;&|<>()'"\\]+|"(?:[^"\\]+|\\.)*+"|'[^']*'|\\.)++"""
_SUBSTITUTION = r"\$\([^()]*\)"
_SETTING = rf"\$?[\w:]+=(?:{_SUBSTITUTION}|{_WORD})?"
_WRAPPER = r"(?:sudo|time|env|nohup|command|exec|export|timeout\s+\d\w*)(?=\s+[^-\s])"
_CHANGE_FOLDER = rf"(?:cd|pushd|Set-Location)\s+{_WORD}(?:\s*2>\S+?)?\s*(?:&&|;|\n)"
_PROGRAM = re.compile(
    rf"(?:[\s;&({{]+|\#[^\n]*|{_CHANGE_FOLDER}|\$?\w+=\$\((?=\w)|{_SETTING}|{_WRAPPER})*+({_WORD})", re.DOTALL
)
_LEAD_INS = frozenset({"sudo", "time", "env", "nohup", "command", "exec", "export", "timeout", "cd", "pushd"})
_NAME = re.compile(r"[\w.+\[-]{1,40}")
_SCRIPT = re.compile(r"[/\\]([\w.-]{1,40}\.(?:sh|py|js|mjs|ts|rb|ps1|go|cmd))\b")
_SLEEPS = re.compile(r"(?:^|[;&\n(]|\bdo\b)\s*(?:Start-S|s)leep\s")

_PRINTERS = frozenset({"cat", "head", "tail", "sed", "Get-Content", "get-content"})
_MAY_PRINT = re.compile(r"[;&\n(]\s*(?:cat|head|tail|sed -n|[Gg]et-[Cc]ontent) (?![<>])")
_HEREDOC = re.compile(r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?(?:^\s*\1\s*$|\Z)""", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(rf"\#[^\n]*|{_SUBSTITUTION}|&&|\|\||\d?>&\d|[\d&]?>>?|<+|[;&|\n()]|{_WORD}", re.DOTALL)
_QUOTING = re.compile(r"""'([^']*)'|"([^"]*)"|\\([ ()'"&])""")
_UNKNOWABLE = re.compile(r"[$*?`{]|^~|^/dev/|^/proc/")
_LINE_RANGE = re.compile(r"(\d{1,9})(?:,(\d{1,9}|\$))?p")
_SEPARATORS = frozenset({"&&", "||", ";", "\n", "&", "(", ")"})
_COUNT_OPTIONS = frozenset({"-n", "--lines", "-totalcount", "-head", "-first"})
_VALUE_OPTIONS = _COUNT_OPTIONS | {"-c", "--bytes", "-tail", "-last", "-encoding", "-erroraction"}


def program(command: str) -> str:
    """The name of the first program that does the work. Never an argument, which could be a secret."""
    first = command.partition(" ")[0]
    if first.isalpha() and first.isascii() and first not in _LEAD_INS and len(first) <= 40:
        return first
    found = _PROGRAM.match(command)
    name = found[1].strip("\"'").replace("\\", "/").rpartition("/")[2] if found else ""
    return name.removesuffix(".exe") if _NAME.fullmatch(name) else "(other)"


@lru_cache(maxsize=256)
def script(command: str) -> str:
    """A hook's name: the script that it runs, else its program."""
    found = _SCRIPT.search(command)
    return found[1] if found else program(command)


def sleeps(command: str) -> bool:
    return "leep " in command and _SLEEPS.search(command) is not None


def printed_files(command: str, cwd: str) -> tuple[FileUse, ...]:
    """The files whose text a command plainly prints. Anything that needs the shell to tell is left out."""
    if not _may_print(command):
        return ()
    printed: list[FileUse] = []
    folder: str | None = cwd
    for pipeline in _pipelines(command):
        first = pipeline[0]
        if first[0] in ("cd", "pushd", "popd", "Set-Location"):
            folder = _resolved(first[1], folder) if len(first) > 1 and first[1] != "-" else None
        elif first[0] in _PRINTERS and all(_passes_text_on(stage) for stage in pipeline):
            printed += _printed_by(first, folder, filtered=len(pipeline) > 1)
    return tuple(printed)


def _may_print(command: str) -> bool:
    """A quick look that spares most commands from being split into words."""
    rest = command.replace("| head", "").replace("| tail", "")
    named = "cat " in rest or "sed -n" in rest or "head " in rest or "tail " in rest or "ontent " in rest
    return named and _MAY_PRINT.search("\n" + rest) is not None


def _pipelines(command: str) -> Iterator[list[list[str]]]:
    if "<<" in command:
        command = _HEREDOC.sub(r"<< \1\2", command)
    pipeline: list[list[str]] = [[]]
    for token in [*_TOKEN.findall(command.replace("\\\n", " ")), ";"]:
        if token in _SEPARATORS:
            if all(pipeline):
                yield pipeline
            pipeline = [[]]
        elif token == "|":
            pipeline.append([])
        elif token[0] != "#":
            pipeline[-1].append(token)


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
        if lines := names and _LINE_RANGE.fullmatch(_unquoted(names[0])):
            first, last = int(lines[1]), None if lines[2] == "$" else int(lines[2] or lines[1])
        names = names[1:]
    elif stage[0] != "tail":
        count = next((value for option, value in options.items() if option in _COUNT_OPTIONS), "")
        if count.isdecimal() and len(count) < 10:
            first, last = 1, int(count)
    cut = "-tail" in options or "-last" in options
    partial = filtered or cut or first is not None or stage[0] in ("head", "tail", "sed")
    if filtered:
        first = last = None
    paths = [_resolved(name, folder) for name in names]
    return [FileUse(path, "shell", first, last, None, partial) for path in paths if path]


def _arguments(stage: list[str]) -> tuple[dict[str, str], list[str]]:
    """A printer's options that take a value, and its other words."""
    options: dict[str, str] = {}
    names = []
    words = iter(stage[1:])
    for word in words:
        if word in ("2>", "2>>"):
            next(words, None)
        elif stage[0] not in ("cat", "sed") and word.lower() in _VALUE_OPTIONS:
            options[word.lower()] = next(words, "")
        elif word[0] == "-" and word.lstrip("-n").isdecimal():
            options["-n"] = word.lstrip("-n")
        elif word[0] not in "-+<" and ">&" not in word:
            names.append(word)
    return options, names


def _unquoted(word: str) -> str:
    return _QUOTING.sub(lambda found: found[1] or found[2] or found[3] or "", word)


def _resolved(word: str, folder: str | None) -> str | None:
    name = _unquoted(word)
    if not name or _UNKNOWABLE.search(name):
        return None
    if folder:
        return absolute(name, folder)
    return absolute(name) if name.startswith("/") or name[1:2] == ":" else None
