"""Split a shell command into pipelines of words. Where the quoting is in doubt it stops, so data is never a word."""

import re
from collections.abc import Iterator

Pipeline = list[list[str]]  # the words of each stage

BLANK = r" \t\n\r\f\v"  # in a set of characters, several times quicker than \s
WORD = rf"""(?:[^{BLANK};&|<>()'"\\]++|"(?:[^"\\]++|\\.)*+"|'[^']*+'|\\.)++"""
_TOKEN = re.compile(rf"""\#[^\n]*|\$\([^()]*+\)|&&|\|\||\d?>&\d|[\d&]?>>?|<+|[;&|\n()]|{WORD}|['"].*""", re.DOTALL)
_WHOLE_WORD = re.compile(WORD, re.DOTALL)
_HEREDOC = re.compile(r"""(?<!<)<<(?!<)-?[ \t]*+('[^']*+'|"[^"]*+"|[^\s;&|<>()]*+)""")
_HERE_STRING = re.compile(r"""@['"]\r?\n""")  # PowerShell's
_QUOTING = re.compile(r"""'([^']*)'|"([^"]*)"|\\([ ()'"&])""")
ALTERNATIVE = "||"
_STANDING_ALONE = frozenset({ALTERNATIVE, "(", ")"})
_SEPARATORS = _STANDING_ALONE | {"&&", ";", "\n", "&"}


def pipelines(command: str) -> Iterator[Pipeline]:
    """A bracket around a subshell, or an `||`, comes as a pipeline of its own."""
    if "<<" in command:
        command = _without_heredocs(command)
    if "@" in command:
        command = _HERE_STRING.split(command, maxsplit=1)[0]
    pipeline: Pipeline = [[]]
    for token in [*_TOKEN.findall(command.replace("\\\n", " ")), ";"]:
        if token in _SEPARATORS:
            if all(pipeline):
                yield pipeline
            if token in _STANDING_ALONE:
                yield [[token]]
            pipeline = [[]]
        elif token == "|":
            pipeline.append([])
        elif token[0] != "#":
            if not token.isalnum() and _is_left_open(token):
                return
            pipeline[-1].append(token)


def unquoted(word: str) -> str:
    return _QUOTING.sub(lambda found: found[1] or found[2] or found[3] or "", word)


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
