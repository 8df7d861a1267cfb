"""Find the command, run it, and turn every failure into a message and an exit status."""

import codecs
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import click

from ccprof import __version__
from ccprof.errors import CcprofError, UsageError

# Each is the `command` of the module of its name, imported only when it runs.
SECTIONS = {
    "Start here": ("overview", "sessions", "web"),
    "Did it get slower?": ("latency", "compare", "baseline", "time", "tools"),
    "What does Claude still know?": ("files", "context", "show"),
    "Where do tokens go?": ("compactions", "waste", "usage"),
    "Share and query": ("report", "export", "sql"),
    "Set up and maintain": ("setup", "statusline", "hook", "completion", "doctor", "forget"),
}
COMMANDS = tuple(name for names in SECTIONS.values() for name in names)
_OWN_OPTIONS = ("--help", "-h", "--version")
_COMMON_FLAGS = ("--demo", "--json", "--csv", "--markdown")
_OTHER_WORDS = {
    **dict.fromkeys(("cost", "tokens", "daily", "weekly", "monthly"), "usage"),
    **dict.fromkeys(("list", "ls"), "sessions"),
    "help": "--help",
    "version": "--version",
}
_INTERRUPTED = 130
_ASCII_FOR = {
    "…": "~",
    "┤": "|",
    "╌": "-",
    "·": ".",
    "→": ">",
    "●": "*",
    "◆": "+",
    "○": "o",
    "─": "-",
    "│": "|",
    "├": "|",
    "└": "`",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"ccprof.cli.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            word = args[0].lower()
            begun = [name for name in COMMANDS if name.startswith(word)]
            close = get_close_matches(word, begun or [*COMMANDS, *_OTHER_WORDS], n=1, cutoff=0 if begun else 0.6)
            hint = f" Did you mean {_OTHER_WORDS.get(close[0], close[0])!r}?" if close else ""
            ctx.fail(f"No such command {args[0]!r}.{hint}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            rows = [(name.ljust(11), command.get_short_help_str(64)) for name, command in commands.items() if command]
            with formatter.section(title.rstrip("?")):
                formatter.write_dl(rows)


@click.group("ccprof", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ccprof")
def ccprof() -> None:
    """A profiler for Claude Code. With no command, an overview of the latest week.

    \b
    Examples:
      ccprof --demo
      ccprof compare --cutoff 7d
    """


def run(args: Sequence[str]) -> int:
    _make_output_safe()
    try:
        return _status_of(args)
    finally:
        _drop_unwritable_output()


def _status_of(args: Sequence[str]) -> int:
    try:
        status = ccprof.main(_with_command_first(list(args)), "ccprof", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return error.exit_code
    except CcprofError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except (click.Abort, KeyboardInterrupt):
        return _fail("Interrupted. Nothing was lost.", _INTERRUPTED)
    except MemoryError:
        return _fail("Not enough memory. Nothing was lost; a filter such as --since 7d needs less.", 1)
    except OSError as error:
        return _fail(": ".join(filter(None, (error.filename and str(error.filename), error.strerror or str(error)))), 1)
    return status if isinstance(status, int) else 0


def _with_command_first(args: list[str]) -> list[str]:
    """`ccprof --demo usage` means `ccprof usage --demo`, and no command means the overview."""
    if args and (not args[0].startswith("-") or args[0] in _OWN_OPTIONS):
        return args
    for position, word in enumerate(args):
        if not word.startswith("-") and not _is_value(word, args[position - 1]):
            return [word, *args[:position], *args[position + 1 :]]
    return ["overview", *args]


def _is_value(word: str, previous: str) -> bool:
    """Whether a word belongs to the option before it, as in `--by time`, and is not the command."""
    if not previous.startswith("-") or "=" in previous:
        return False
    options = import_module(f"ccprof.cli.{word}").command.params if word in COMMANDS else []
    flags = [name for option in options if getattr(option, "is_flag", False) for name in option.opts]
    return previous not in (*flags, *_COMMON_FLAGS)


def _fail(message: str, status: int) -> int:
    from ccprof.render.blocks import safe

    with suppress(OSError):
        click.echo(f"ccprof: {safe(message)}", err=True)
    return status


def _drop_unwritable_output() -> None:
    """Else Python tries again at exit, complains, and changes the exit status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _make_output_safe() -> None:
    """On a terminal that is not UTF-8, draw with what it has."""
    codecs.register_error("ccprof", _stand_in)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by `2>&-`
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="ccprof")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_ascii_for, error.object[error.start : error.end])), error.end


def _ascii_for(mark: str) -> str:
    """As wide as the mark, so that tables stay aligned."""
    from rich.cells import cell_len

    return _ASCII_FOR.get(mark, "#" if "\u2580" <= mark <= "\u259f" else "?" * cell_len(mark))
