"""Write docs/commands.md from the commands' own help. A test fails when the two differ."""

from pathlib import Path

import click

from ccprof.cli.app import SECTIONS, ccprof

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

This page is made from `ccprof COMMAND --help` by `scripts/command_reference.py`.

## What they have in common

| Topic | Rule |
|---|---|
| Transcripts | `--dir` takes a config folder, its `projects/`, one project's folder or one file. Without it: `CLAUDE_CONFIG_DIR` (comma-separated), else `~/.claude` and `~/.config/claude`. A report covers those folders and no others. |
| Times | `2026-04-08`, `20260408`, `2026-04-08 09:28`, ISO 8601, `30m`, `12h`, `7d`, `2w`, `today` or `yesterday`, in `--timezone`. `--until` includes the day, minute or second that it names. With no filter, a report covers all history. |
| `SESSION` | An id, its beginning or a path. Default: `CLAUDE_CODE_SESSION_ID`, else the newest session of the current folder's project, else the newest of all. Reports name a turn as `SESSION:TURN`, which these commands also take. |
| Output | `--json` prints one object with `schema_version`, `notes` and `warnings`; numbers are unrounded, times are ISO 8601, and unknown is `null`. JSON and CSV hold every row unless `--limit` is given. Progress and warnings go to standard error. `NO_COLOR` turns colour off. |
| Exit status | 0: success, also when a filter matches nothing. 1: an error. 2: wrong usage. 3: `compare --fail-if-slower` found a slowdown. 130: interrupted. `statusline` and `hook` always exit 0. |
"""  # noqa: E501


def reference() -> str:
    parts = [INTRODUCTION]
    root = click.Context(
        ccprof, info_name="ccprof", terminal_width=100, max_content_width=100, **ccprof.context_settings
    )
    for title, names in SECTIONS.items():
        parts.append(f"## {title}\n")
        for name in names:
            command = ccprof.get_command(root, name)
            assert command is not None
            parts.append(f"### {name}\n\n```text\n{command.get_help(click.Context(command, root, name))}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
