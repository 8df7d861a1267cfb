"""Split a shell command into words and operators. Where the quoting is in doubt it stops, so data is never a word."""

import re

BLANK = r" \t\n\r\f\v"  # in a set of characters, several times quicker than \s
WORD = rf"""(?:[^{BLANK};&|<>()'"\\]++|"(?:[^"\\]++|\\.)*+"|'[^']*+'|\\.)++"""
OPERATORS = frozenset({"&&", "||", ";", "\n", "&", "|", "(", ")"})
UNREAD = "$..."  # stands for the rest of a command, from the statement at which splitting stopped
_TOKEN = re.compile(rf"""\#[^\n]*|\$\([^()]*+\)|&&|\|\||\d?>&\d|[\d&]?>>?|<+|[;&|\n()]|{WORD}|['"].*""", re.DOTALL)
_WHOLE_WORD = re.compile(WORD, re.DOTALL)
_HEREDOC = re.compile(r"""(?<!<)<<(?!<)-?[ \t]*+('[^']*+'|"[^"]*+"|[^\s;&|<>()]*+)""")
_HERE_STRING = re.compile(r"""@['"]\r?\n.*""", re.DOTALL)  # PowerShell's
_MAY_BE_LEFT_OPEN = re.compile(r"""['"$`]""")
# Before anything else, a backslash is taken for Windows' separator.
_QUOTING = re.compile(r"""'([^']*)'|"([^"]*)"|\\([ ()'"&$\]]|\[(?=[^\]]{0,99}\\\]))""")
_PLAIN = re.compile(r"[A-Za-z0-9_./=-]++")
_EXPANDS = re.compile(r"[$`*?{]|^~|\[\w-\w")


def tokens(command: str) -> list[str]:
    if "<<" in command:
        command = _without_heredocs(command)
    if "@" in command:
        command = _HERE_STRING.sub('"', command)
    found: list[str] = _TOKEN.findall(command.replace("\\\n", " "))
    if "#" in command:
        found = [token for token in found if token[0] != "#"]
    # Any other quote that is left open makes the rest of the command one token.
    suspects = found if "$" in command or "`" in command else found[-1:]
    left_open = next(filter(_is_left_open, filter(_MAY_BE_LEFT_OPEN.search, suspects)), None)
    if left_open is None:
        return found
    del found[found.index(left_open) :]
    while found and found[-1] not in OPERATORS:
        found.pop()
    return [*found, UNREAD]


def unquoted(word: str) -> str:
    return _QUOTING.sub(lambda found: found[1] or found[2] or found[3] or "", word)


def literal(word: str) -> str | None:
    """A word as the program gets it. None if that depends on a variable, a wildcard or another command."""
    if _PLAIN.fullmatch(word):
        return word
    if _EXPANDS.search(word) and _EXPANDS.search(_QUOTING.sub(_still_expanding, word)):
        return None
    return unquoted(word)


def _still_expanding(quoted: re.Match[str]) -> str:
    return "$" if quoted[2] and ("$" in quoted[2] or "`" in quoted[2]) else "_"


def _is_left_open(token: str) -> bool:
    """Whether a quote or an expansion goes on past this token."""
    if token[0] in "'\"" and not _WHOLE_WORD.fullmatch(token):
        return True
    if ("$" not in token and "`" not in token) or token[0] == token[-1] == "'":
        return False
    if token.count("`") % 2 or ("$'" in token and "\\'" in token):
        return True
    return token.count("$(") > token.count(")") or token.count("${") > token.count("}")


def _without_heredocs(command: str) -> str:
    kept = []
    endings: list[str] = []  # of the bodies to come, the next one last
    for line in command.split("\n"):
        if not endings:
            kept.append(line)
            endings = [word.strip("\\'\"") for word in reversed(_HEREDOC.findall(line))]
        elif line.strip("\t\r") == endings[-1]:
            endings.pop()
    return "\n".join(kept)
