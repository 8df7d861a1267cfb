"""Bytes to `Line`s, and what can be saved of a line that the strict decoder refuses."""

import json
import math
import re
from typing import Any, NamedTuple

import msgspec

from ccprof.transcript.records import Line

decode_line = msgspec.json.Decoder(Line).decode
REFUSALS = (ValueError, msgspec.MsgspecError, RecursionError)

_OBJECT_START = re.compile(r'\{\s*"')
_PATH_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")
_MESSAGE_TYPES = ("user", "assistant", "system", "attachment")
_MOST_ATTEMPTS = 60
_IMPOSSIBLE = -1.0  # stands for NaN and the like: no count or duration takes it, so it is dropped and reported


class Salvage(NamedTuple):
    lines: list[bytes]  # which the strict decoder takes
    damage: str = ""  # why the line is no single JSON object
    odd_lines: int = 0  # messages of which a value was left out


def _finite(number: str) -> float:
    value = float(number)
    if value.is_integer() and abs(value) < 1e15:  # another program may spell a count as 12.0
        return int(value)
    return value if math.isfinite(value) else _IMPOSSIBLE


def _integer(digits: str) -> float:
    """Python refuses to convert thousands of digits, which would cost the whole line."""
    return int(digits) if len(digits) < 100 else _IMPOSSIBLE


_LENIENT = json.JSONDecoder(parse_constant=_finite, parse_float=_finite, parse_int=_integer, strict=False)


def lines_in(raw: bytes) -> list[Line]:
    try:
        return [decode_line(raw)]
    except REFUSALS:
        return list(map(decode_line, salvage(raw).lines))


def salvage(raw: bytes) -> Salvage:
    """Mend a line with a BOM, a lone surrogate or a value of the wrong type; of a bad one, the whole records."""
    text = raw.decode("utf-8-sig", "replace").strip()
    if not text:
        return Salvage([])
    records, whole = _records_in(text)
    mended = [_mended(record) for record in records]
    lines = [line for line, _ in mended if line]
    odd_lines = sum(is_odd for _, is_odd in mended)
    if whole and lines:
        return Salvage(lines, "", odd_lines)
    reason = "holds NUL bytes (a crash, or not UTF-8)" if "\0" in text else "is not a JSON object"
    if "}\r{" in text:
        reason = "has records that end in CR alone, not in a newline"
    elif text.startswith("{") and _is_too_deep(text):
        reason = "is nested too deeply"
    return Salvage(lines, f"{reason}; {len(lines)} recovered from it" if lines else reason, odd_lines)


def _records_in(text: str) -> tuple[list[dict[str, Any]], bool]:
    """The records in a text, and whether it is exactly one."""
    first, end = _record_at(text, 0)
    if first is not None and end == len(text):
        return [first], True
    records = [] if first is None else [first]
    failures = 0
    while failures < _MOST_ATTEMPTS and (start := _OBJECT_START.search(text, max(end, 1))):
        record, end = _record_at(text, start.start())
        if record is None:
            failures += 1
            end += 1
        elif "sessionId" in record and "type" in record:  # a cut record holds objects too, but they name no session
            records.append(record)
    return records, False


def _is_too_deep(text: str) -> bool:
    try:
        _LENIENT.raw_decode(text)
    except REFUSALS as error:
        return isinstance(error, RecursionError)
    return False


def _record_at(text: str, start: int) -> tuple[dict[str, Any] | None, int]:
    try:
        value, end = _LENIENT.raw_decode(text, start)
    except REFUSALS:
        return None, start
    return (value, end) if isinstance(value, dict) else (None, start)


def _mended(record: dict[str, Any]) -> tuple[bytes, bool]:
    """The record without the values that do not fit a `Line`, and whether it is a message that had any."""
    dropped = False
    for attempt in range(_MOST_ATTEMPTS):
        try:
            text = _spelled(record)
            return text, decode_line(text).type in _MESSAGE_TYPES and dropped
        except msgspec.ValidationError as error:
            path = str(error).rpartition("at `$")[2]
            if attempt >= _MOST_ATTEMPTS // 2:  # a long list of misfits goes as a whole
                path = path.partition("[")[0]
            if not _drop(record, path):
                break
            dropped = dropped or not path.startswith(".toolUseResult")  # a tool may put anything there
        except REFUSALS:
            break
    return b"", False


def _spelled(record: dict[str, Any]) -> bytes:
    """Compact, as the client writes it, so that sizes agree. A lone surrogate becomes a question mark."""
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace")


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
