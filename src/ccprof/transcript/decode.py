"""Bytes to `Line`s, and what can be saved of a line that the strict decoder refuses."""

import json
import math
import re
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from ccprof.transcript.records import Line

decode_line = msgspec.json.Decoder(Line).decode
REFUSALS = (ValueError, msgspec.MsgspecError, RecursionError)

_RECORD_START = re.compile(r'\{\s*"(?:parentUuid|type)"')
_PATH_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")
_MOST_ATTEMPTS = 30


class Salvage(NamedTuple):
    lines: list[Line]
    damage: str = ""  # why the line is no single JSON object
    dropped_values: bool = False


def _finite(number: str) -> float | None:
    value = float(number)
    return value if math.isfinite(value) else None


_LENIENT = json.JSONDecoder(parse_constant=_finite, parse_float=_finite, strict=False)


def lines_in(raw: bytes) -> list[Line]:
    return salvage(raw).lines


def salvage(raw: bytes) -> Salvage:
    """Read any line: with a BOM, a lone surrogate or a value of the wrong type, or the whole records in a bad one."""
    with suppress(*REFUSALS):
        return Salvage([decode_line(raw)])
    text = raw.decode("utf-8-sig", "replace").strip()
    if not text:
        return Salvage([])
    records, whole = _records_in(text)
    typed = [_typed(record) for record in records]
    lines = [line for line, _ in typed if line is not None]
    dropped = any(dropped for _, dropped in typed)
    if whole and lines:
        return Salvage(lines, "", dropped)
    reason = "holds NUL bytes (a crash, or not UTF-8)" if "\0" in text else "is not a JSON object"
    return Salvage(lines, f"{reason}; {len(lines)} recovered from it" if lines else reason, dropped)


def _records_in(text: str) -> tuple[list[dict[str, Any]], bool]:
    """The records in a text, and whether it is exactly one."""
    first, end = _record_at(text, 0)
    if first is not None and end == len(text):
        return [first], True
    records = [] if first is None else [first]
    for start in islice(_RECORD_START.finditer(text, max(end, 1)), _MOST_ATTEMPTS):
        if start.start() >= end:
            record, after = _record_at(text, start.start())
            # A cut record holds objects of its own, but only a whole line names its session.
            if record is not None and "sessionId" in record:
                records.append(record)
                end = after
    return records, False


def _record_at(text: str, start: int) -> tuple[dict[str, Any] | None, int]:
    try:
        value, end = _LENIENT.raw_decode(text, start)
    except REFUSALS:
        return None, start
    return (value, end) if isinstance(value, dict) else (None, start)


def _typed(record: dict[str, Any]) -> tuple[Line | None, bool]:
    """The record as a `Line`, without the values that do not fit, and whether there were any."""
    for attempt in range(_MOST_ATTEMPTS):
        try:
            return decode_line(json.dumps(record, ensure_ascii=False).encode("utf-8", "replace")), attempt > 0
        except msgspec.ValidationError as error:
            if not _drop(record, str(error).rpartition("at `$")[2]):
                break
        except REFUSALS:
            break
    return None, True


def _drop(record: dict[str, Any], path: str) -> bool:
    """Remove the value at a path such as `.message.content[0].text`."""
    steps = [name or int(index) for name, index in _PATH_STEP.findall(path)]
    holder: Any = record
    try:
        for step in steps[:-1]:
            holder = holder[step]
        del holder[steps[-1]]
    except (LookupError, TypeError):
        return False
    return True
