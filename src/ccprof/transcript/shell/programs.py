"""What a shell command runs, from its words alone."""

import re
from functools import lru_cache
from itertools import groupby

from ccprof.transcript.shell.words import BLANK, OPERATORS, WORD, tokens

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
_MAY_PRINT_OR_SLEEP = re.compile(
    r"\n[ \t]*+(?:(?:cat|head|tail|sed -[nEre]++|[Gg]et-[Cc]ontent) (?!<<|>)|(?:do[ \t]++)?(?:Start-S|s)leep\s)"
)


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
    for _, stage in groupby(tokens(command), OPERATORS.__contains__):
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


def may_print_or_sleep(command: str) -> bool:
    """A quick look that spares most commands from being split into words."""
    statements = command.replace(";", "\n").replace("&", "\n").replace("(", "\n")  # one character is found quickest
    return _MAY_PRINT_OR_SLEEP.search("\n" + statements) is not None
