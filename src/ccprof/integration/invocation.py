"""The shell command that runs this ccprof from anywhere, and telling such a command from others."""

import ntpath
import os
import posixpath
import shlex
import sys
from itertools import pairwise

_PROGRAMS = ("ccprof", "ccprof.exe")
_AS_MODULE = ["-P", "-m", "ccprof"]  # -P keeps the project's folder off the module path


def own_command() -> str:
    """Links are not resolved: an installer's link stays in place across upgrades, and its target may not."""
    script = os.path.abspath(sys.argv[0])
    if os.path.basename(script) in _PROGRAMS and os.path.isfile(script) and os.access(script, os.X_OK):
        program, arguments = script, []
    else:
        program, arguments = sys.executable, _AS_MODULE
    return shlex.join([program.replace(os.sep, "/"), *arguments])  # on Windows too, the client runs it in a bash


def written_options(command: str, subcommand: str) -> list[str] | None:
    """If `setup` wrote this command, for any installation, the options that were added since. Otherwise None."""
    try:
        program, *words = shlex.split(command)
    except ValueError:
        return None
    if not (posixpath.isabs(program) or ntpath.isabs(program)):
        return None
    if words[: len(_AS_MODULE)] == _AS_MODULE:
        words = words[len(_AS_MODULE) :]
    elif posixpath.basename(program) not in _PROGRAMS:
        return None
    is_plain = not any(mark in word for word in words for mark in "$`;|&<>")
    return words[1:] if words[:1] == [subcommand] and is_plain else None


def runs(command: str, subcommand: str) -> bool:
    """Whether a command line, whoever wrote it, seems to run this subcommand of ccprof."""
    words = command.replace("'", "").replace('"', "").split()
    return any(word.endswith(_PROGRAMS) and following.rstrip(");") == subcommand for word, following in pairwise(words))
