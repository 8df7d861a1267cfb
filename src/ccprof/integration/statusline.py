"""`ccprof statusline`. It runs after every message, so each import counts, and it may be killed at any moment."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress

from ccprof import units
from ccprof.environment.folders import data_folder
from ccprof.environment.hook_records import is_file_name, log_failure
from ccprof.errors import UsageError
from ccprof.integration.checkpoint import Progress, catch_up
from ccprof.integration.headroom import Danger, Room, room
from ccprof.integration.streams import read_input, write_line
from ccprof.integration.summary import Summary
from ccprof.transcript.live_input import StatusInput, status_input

SEGMENTS = ("context", "warning", "reply", "cache", "files")
_SEPARATOR = " · "
_WARNINGS: dict[Danger, str] = {
    "thrashing": "thrashing",
    "due": "compacts next",
    "step": "one step may compact",
    "advisor": "advisor would compact",
}


def serve(args: Sequence[str]) -> None:
    """Print one line, whatever happens. A mistake shows in that line, since nobody sees standard error."""
    after = ""
    try:
        data = read_input()
        options = _options(args)
        after = options.get("--after", "").rstrip()
        segments = _chosen(options.get("--segments"))
        parts = _parts(status_input(data), segments)
    except Exception as error:
        parts = [f"ccprof: {' '.join(str(error).split())}"]
    write_line(_SEPARATOR.join(part for part in (after, *parts) if part))


def _options(args: Sequence[str]) -> dict[str, str]:
    options, words = {}, iter(args)
    for word in words:
        name, has_value, attached = word.partition("=")
        if name not in ("--segments", "--after"):
            raise UsageError(f"no such option {name!r}")
        value = attached if has_value else next(words, None)
        if value is None:
            raise UsageError(f"{name} needs a value")
        options[name] = value
    return options


def _chosen(listed: str | None) -> Sequence[str]:
    names = SEGMENTS if listed is None else [name.strip() for name in listed.split(",")]
    if not set(names) <= set(SEGMENTS):
        raise UsageError(f"--segments takes some of {','.join(SEGMENTS)}")
    return names


def _parts(given: StatusInput, segments: Sequence[str]) -> list[str]:
    progress = _progress(given)
    summary = progress.summary or Summary()
    now = room(given, summary)
    texts = {
        "context": _context(now, given, summary),
        "warning": _alarming(f"! {_WARNINGS[now.danger]}") if now.danger else "",
        "reply": "" if summary.first_reply_s is None else f"reply {units.seconds(summary.first_reply_s)}",
        "cache": _cache(given, summary) if now.context else "",
        "files": _files(summary) if progress.summary else f"reading {units.percent(progress.share_read)}",
    }
    return [texts[name] for name in segments]


def _progress(given: StatusInput) -> Progress:
    if is_file_name(given.session) and os.path.isfile(given.transcript):
        try:
            return catch_up(data_folder(), given.session, given.transcript)
        except Exception as error:  # what the client says is still worth showing
            with suppress(OSError):
                log_failure(data_folder(), given.session, f"statusline: {error}")
    return Progress(Summary(), 1.0)


def _context(now: Room, given: StatusInput, summary: Summary) -> str:
    if now.context is None:
        return "ctx compacted" if summary.boundary else f"ctx {units.UNKNOWN}"
    used = f"ctx {units.tokens(now.context)}"
    if now.left is not None:
        return f"{used}, {units.tokens(now.left)} left"
    return f"{used} of {units.tokens(given.model_window)}" if given.model_window else used


def _cache(given: StatusInput, summary: Summary) -> str:
    """A time of day, which stays true on a line that is not redrawn, as a countdown would not."""
    expires_at = given.cache_expires_at or summary.cache_expires_at
    if given.cache_warm is False or (expires_at is not None and expires_at <= time.time()):
        return "cache cold"
    return "" if expires_at is None else time.strftime("cache until %H:%M", time.localtime(expires_at))


def _files(summary: Summary) -> str:
    if not summary.seen:
        return ""
    held, stale = units.counted(len(summary.held), "file"), len(summary.seen - summary.held)
    return f"{held}, {stale:,} stale" if stale else held


def _alarming(text: str) -> str:
    return text if os.environ.get("NO_COLOR") else f"\x1b[33m{text}\x1b[0m"
