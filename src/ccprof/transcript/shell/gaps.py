"""How the output would look if a step had printed nothing and no error said so.

`echo A; cat x 2>/dev/null; echo B` then has the line B right after A. Lines are kept as checksums, not as words.
"""

from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from ccprof.transcript.shell.steps import Step, hides_errors, writes_elsewhere
from ccprof.transcript.shell.words import literal

# These stand where a checksum would.
_EDGE = -1  # the start or the end of the output
_NOTHING = -2
_ANY = -3
_FAILURE = -4  # the end of the output of a command that did not succeed

_SUCCEEDING = frozenset({"echo", "true", ":", "cd", "export", "set", "sleep"})  # a failed `cd` says so
_MUTE = _SUCCEEDING - {"echo"} | {"exit", "test", "[", "[["}


class Gap(NamedTuple):
    before: int
    after: int


def shown_gaps(gaps: list[Gap], output: str, succeeded: bool) -> set[Gap]:
    """Those of the gaps that an output has."""
    possible = {gap for gap in gaps if not (succeeded and gap.after == _FAILURE)}
    if not possible:
        return possible
    lines = [_EDGE, *(_checksum(line) for line in map(str.strip, output.split("\n")) if line)]
    pairs = {*pairwise(lines), (lines[-1], _EDGE), (lines[-1], _FAILURE)}
    return possible & (pairs | {(_ANY, after) for _, after in pairs})


def gaps_without(steps: list[Step], position: int, names_one_file: bool, searches: bool) -> list[Gap] | None:
    """One for each way in which a step could go unseen. None if the output would not show it."""
    step, later = steps[position], steps[position + 1 :]
    is_quiet, is_piped = hides_errors(step.stages[0]), len(step.stages) > 1
    afters = []
    if (is_quiet and not is_piped) or may_be_skipped(steps, position):
        afters.append(_next_line(later, failed=True))
    if searches or (is_quiet and is_piped):  # a pipeline's status is that of its last stage
        afters.append(_next_line(later, failed=False))
    if _ANY in afters:
        return None
    before = _last_line(steps, position) if afters and names_one_file else _ANY
    return [Gap(before, after) for after in afters]


def may_be_skipped(steps: list[Step], position: int) -> bool:
    while steps[position].joiner == "&&":
        position -= 1
        if _may_fail(steps[position]):
            return True
    return steps[position].joiner == "||"


def _may_fail(step: Step) -> bool:
    return step.program not in _SUCCEEDING or len(step.stages) > 1 or hides_errors(step.stages[0])


def _next_line(steps: list[Step], failed: bool) -> int:
    for step in steps:
        if step.joiner == ("&&" if failed else "||"):
            continue
        if step.program == "exit":
            return _EDGE
        if (line := _line_of(step)) != _NOTHING:
            return line
        if _may_fail(step):
            return _ANY
        failed = False
    return _FAILURE if failed else _EDGE


def _last_line(steps: list[Step], position: int) -> int:
    for earlier in reversed(range(position)):
        if (line := _line_of(steps[earlier])) != _NOTHING:
            return _ANY if may_be_skipped(steps, earlier) else line
    return _EDGE


def _line_of(step: Step) -> int:
    """The one line that a step is known to print."""
    program, *words = stage = step.stages[0]
    if len(step.stages) > 1:
        return _ANY
    if program in _MUTE or (writes_elsewhere(stage) and hides_errors(stage) and "(" not in stage):
        return _NOTHING
    if program != "echo" or "(" in words or any(">" in word and word[0] not in "\"'" for word in words):
        return _ANY
    parts = [literal(word) for word in words]
    text = " ".join(filter(None, parts))
    if words[:1] == ["-e"]:
        text = text.removeprefix("-e").replace("\\n", "\n")
    text = text.strip()
    if None in parts or "\\" in text or "\n" in text or words[:1] == ["-n"]:
        return _ANY
    return _checksum(text) if text else _NOTHING


def _checksum(line: str) -> int:
    return crc32(line.encode())
