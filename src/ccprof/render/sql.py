"""A query's result as text."""

from itertools import groupby

from msgspec.structs import astuple

from ccprof import units
from ccprof.render.blocks import Block, Column, Heading, Paragraph, Table, left_out
from ccprof.reports.sql import SqlReport


def draw(report: SqlReport) -> list[Block]:
    rows = [astuple(row) for row in report.rows]
    if not rows:
        return [Paragraph("No rows.")]
    columns = [
        Column(title, "left", cut="end") if any(isinstance(value, str) for value in values) else Column(title)
        for title, values in zip(report.columns, zip(*rows, strict=True), strict=True)
    ]
    return [Table(columns, [list(map(_cell, row)) for row in rows]), *left_out(report)]


def draw_columns(report: SqlReport) -> list[Block]:
    columns = [Column("column", "left"), Column("type", "left"), Column("meaning", "left", cut="end")]
    blocks: list[Block] = []
    for table, rows in groupby(map(astuple, report.rows), key=lambda row: row[0]):
        blocks += [Heading(table), Table(columns, [row[1:] for row in rows])]
    return blocks


def _cell(value: object) -> str:
    if value is None:
        return units.UNKNOWN
    if isinstance(value, float):
        return str(round(value, 3)) if abs(value) >= 0.1 else f"{value:.3g}"
    return str(value)
