"""Reports for programs: JSON and CSV, unrounded."""

import io
import re
import typing
from collections.abc import Iterator
from datetime import date

import msgspec

from ccprof.render.blocks import safe
from ccprof.reports.base import Report

_FORMULA_STARTS = ("=", "+", "-", "@")
_EIGHT_BIT_CONTROL = re.compile(rb"\xc2([\x80-\x9f])")  # JSON allows these, but a terminal obeys them


def to_json(report: Report) -> bytes:
    try:
        encoded = msgspec.json.encode(report)
    except UnicodeEncodeError:  # a file name that is not UTF-8, which only an escape can carry
        import json

        return json.dumps(msgspec.to_builtins(report)).encode() + b"\n"
    return _EIGHT_BIT_CONTROL.sub(lambda found: b"\\u%04x" % found[1][0], encoded) + b"\n"


def to_csv(report: Report) -> bytes:
    """The report's main table."""
    import csv

    name = report.main_table()
    (row_type,) = typing.get_args(typing.get_type_hints(type(report))[name])
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(row_type.__struct_encode_fields__)
    writer.writerows(map(_cells, getattr(report, name)))
    return out.getvalue().encode()


def _cells(row: msgspec.Struct) -> Iterator[object]:
    for value in msgspec.structs.astuple(row):
        if isinstance(value, date):
            yield value.isoformat()
        elif isinstance(value, bool):
            yield str(value).lower()
        elif value is None or isinstance(value, int | float):
            yield value
        else:
            text = safe(value if isinstance(value, str) else msgspec.json.encode(value).decode())
            yield (f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text)  # else a spreadsheet runs it
