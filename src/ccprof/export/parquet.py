"""The public tables as Parquet files."""

import os
from typing import Any

import pyarrow  # type: ignore[import-untyped]
import pyarrow.parquet  # type: ignore[import-untyped]

from ccprof import __version__
from ccprof.errors import UsageError
from ccprof.export.target import write_exports
from ccprof.model import IDLE_S
from ccprof.reports.history import History
from ccprof.reports.tables.schema import TABLES, Column, batches

_TYPES = {
    "text": pyarrow.string(),
    "integer": pyarrow.int64(),
    "real": pyarrow.float64(),
    "boolean": pyarrow.bool_(),
    "time": pyarrow.timestamp("ms", "UTC"),
    "date": pyarrow.date32(),
}


def write_parquet(history: History, folder: str, *, idle: float = IDLE_S) -> dict[str, int]:
    """Write `TABLE.parquet` for each table, and return how many rows each has."""
    folder = os.path.expanduser(folder)
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise UsageError(f"{folder} is a file. Parquet is several files, so name a folder with -o.")
    values: dict[str, list[list[Any]]] = {name: [[] for _ in table] for name, table in TABLES.items()}
    for name, batch in batches(history, TABLES, idle):
        for so_far, more in zip(values[name], batch, strict=True):
            so_far += more
    files = {os.path.join(folder, f"{name}.parquet"): _encoded(TABLES[name], values[name]) for name in TABLES}
    write_exports(files, b"PAR1")
    return {name: len(columns[0]) for name, columns in values.items()}


def _encoded(columns: tuple[Column, ...], values: list[list[Any]]) -> bytes:
    arrays = {column.name: _array(column, each) for column, each in zip(columns, values, strict=True)}
    buffer = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(pyarrow.table(arrays, metadata={"ccprof": __version__}), buffer, compression="zstd")
    return bytes(buffer.getvalue())


def _array(column: Column, values: list[Any]) -> Any:
    if column.type == "time":
        values = [None if at is None else round(at * 1000) for at in values]
    return pyarrow.array(values, _TYPES[column.type])
