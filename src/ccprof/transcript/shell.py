"""What a shell command runs and which files it prints, from its words alone."""

import re
from functools import lru_cache

from ccprof.model import FileUse
from ccprof.transcript.paths import LONGEST_PATH, absolute
from ccprof.transcript.shell_words import BLANK, WORD, pipelines, unquoted

# A value is skipped only if its end is certain. Otherwise a piece of it would pass for the program.
_EXPANSION = r"""\$\([^()"'`]*+\)|\$\{[^{}"'`]*+\}|\$(?![({'])"""
_VALUE = rf"""(?!@)(?:[^{BLANK};&|<>(){{'"\\`$]++|"(?:[^"\\`$]++|\\[^"]|{_EXPANSION})*+"|'[^']*+'|\\.|{_EXPANSION})*+"""
_SETTING = rf"\w++={_VALUE}(?![^\s;&])"
_THEN = r"[ \t\r]*+(?:&&|;|\n)"
_STATEMENT = "|".join(
    (
        rf"(?:cd|pushd|Set-Location)[ \t]++{_VALUE}(?:[ \t]*+2>[^\s;]+?)?",
        rf"export(?:[ \t]++{_SETTING})++",
        rf"\$[\w:]++[ \t]*+=[ \t]*+{_VALUE}",  # PowerShell's assignment
    )
)
_WRAPPER = r"(?:sudo|time|env|nohup|command|exec|timeout\s++\d\w*+)(?=\s++[^-])"
_PROGRAM = re.compile(
    rf"(?:[{BLANK};&({{]++|\\\n|\#[^\n]*+|(?:{_STATEMENT}){_THEN}|\$?\w++=\$\((?=\w)|{_SETTING}|{_WRAPPER})*+"
    rf"({WORD})(\s*+[|>])?",
    re.DOTALL,
)
_LEAD_INS = frozenset({"sudo", "time", "env", "nohup", "command", "exec", "export", "timeout", "cd", "pushd"})
_NAME = re.compile(r"[\w.+\[-]{1,40}")
_SCRIPT = re.compile(r"[\w.-]{1,40}\.(?:sh|py|js|mjs|cjs|ts|rb|ps1|go|cmd)")
_BEFORE_SCRIPT = re.compile(
    r"-.*|\w+=.*|(?:ba|z)?sh|python[\d.]*|py|uvx?|node|npx|bunx?|deno|tsx|ruby|go|run|pwsh|powershell|cmd"
    r"|env|exec|nohup|source|then|do|Bypass",
    re.DOTALL,
)
_SLEEPS = re.compile(r"(?:^|[;&\n(]|\bdo\b)[ \t]*+(?:Start-S|s)leep\s")

_PRINTERS = frozenset({"cat", "head", "tail", "sed", "Get-Content", "get-content"})
_MAY_PRINT_OR_SLEEP = re.compile(
    r"\n[ \t]*+(?:(?:cat|head|tail|sed -n|[Gg]et-[Cc]ontent) (?![<>])|(?:do[ \t]++)?(?:Start-S|s)leep\s)"
)
_UNKNOWABLE = re.compile(r"[$*?`{\n]|://|^~|^/dev/|^/proc/")
_LINE_RANGE = re.compile(r"(\d{1,9})(?:,(\d{1,9}|\$))?p")
_COUNT_OPTIONS = frozenset({"-n", "--lines", "-totalcount", "-head", "-first"})
_VALUE_OPTIONS = frozenset({"-n", "--lines", "-c", "--bytes", "-s", "--pid"})  # of head and tail
_SED_SCRIPT_OPTIONS = frozenset({"-e", "--expression", "-f", "--file"})
_GET_CONTENT_SWITCHES = frozenset({"-path", "-literalpath", "-raw", "-force", "-wait"})  # any other takes a value


def program(command: str) -> str:
    """The name of the first program that does the work. Never an argument, which could be a secret."""
    first = command.partition(" ")[0]
    if first.isalpha() and first.isascii() and first not in _LEAD_INS and len(first) <= 40:
        return first
    found = _PROGRAM.match(command)
    if found is None:
        return "(other)"
    word, is_piped = found[1], found[2]
    if not word.isprintable() and word[0] not in "\"'":  # a no-break or wide space has joined an argument to it
        return "(other)"
    name = _last_part(word)
    is_data = word[0] in "\"'" and (is_piped or name == word[1:-1])  # PowerShell prints a string that stands alone
    return name if _NAME.fullmatch(name) and not is_data else "(other)"


@lru_cache(maxsize=256)
def script(command: str) -> str:
    """A hook's name: the script that it runs, else its program."""
    for pipeline in pipelines(command):
        for stage in pipeline:
            names = (_last_part(word) for word in stage if not _BEFORE_SCRIPT.fullmatch(word))
            name = next((name for name in names if not _BEFORE_SCRIPT.fullmatch(name)), "")
            if _SCRIPT.fullmatch(name):
                return name
    return program(command)


def _last_part(word: str) -> str:
    """Of a path. An address or a setting has none: it may end in a secret."""
    if "://" in word or "=" in word:
        return ""
    return word.replace("\\", "/").rpartition("/")[2].strip("\"'").removesuffix(".exe")


def sleeps(command: str) -> bool:
    return "leep " in command and _SLEEPS.search(command) is not None


def printed_files(command: str, cwd: str) -> tuple[FileUse, ...]:
    """The files whose text a command plainly prints. Anything that needs the shell to tell is left out."""
    printed: list[FileUse] = []
    folder: str | None = cwd
    outer_folders = []
    for pipeline in pipelines(command):
        first = pipeline[0]
        if first[0] == "(":
            outer_folders.append(folder)
        elif first[0] == ")" and outer_folders:
            folder = outer_folders.pop()
        elif first[0] in ("cd", "pushd", "popd", "Set-Location"):
            folder = _resolved(first[1], folder) if len(first) > 1 and first[1] != "-" else None
        elif first[0] in _PRINTERS and all(_passes_text_on(stage) for stage in pipeline):
            printed += _printed_by(first, folder, filtered=len(pipeline) > 1)
    return tuple(printed)


def may_print_or_sleep(command: str) -> bool:
    """A quick look that spares most commands from being split into words."""
    statements = command.replace(";", "\n").replace("&", "\n").replace("(", "\n")  # one character is found quickest
    return _MAY_PRINT_OR_SLEEP.search("\n" + statements) is not None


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
