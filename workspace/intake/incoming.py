"""A table that has been read and is ready to be stored."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from ..database import Cursor
from ..formatting import counted
from ..names import quoted, safe_name
from ..receipt import Receipt
from ..schema import Column, Row, typed_columns


class _Stream:
    """Hides the reader from DuckDB, which would wrap it in a scanner that reads ahead without bound."""

    def __init__(self, reader: pa.RecordBatchReader) -> None:
        self._reader = reader

    def __arrow_c_schema__(self) -> object:
        return self._reader.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._reader.__arrow_c_stream__(requested_schema)


def run_over(cursor: Cursor, sql: str, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> list[Row]:
    """Run SQL that reads the batches, once, as `incoming`."""
    cursor.register("incoming", _Stream(pa.RecordBatchReader.from_batches(schema, batches)))
    rows = cursor.execute(sql).fetchall()
    cursor.unregister("incoming")
    return [list(row) for row in rows]


def columns_for(labels: list[str]) -> list[Column]:
    columns: dict[str, Column] = {}
    for label in labels:
        name = safe_name(label, columns)
        columns[name] = Column(name=name, label=label, sources=(label,))
    return list(columns.values())


@dataclass(eq=False)
class Incoming:
    columns: list[Column]
    outputs: list[str]
    """SQL for each column, over the batches."""
    schema: pa.Schema
    batches: Iterator[pa.RecordBatch]
    receipt: Receipt
    expected: list[int] | None = None
    """For each column, how many cells should come out with a value."""
    title: str = ""
    reads_like_notes: bool = False

    def store(self, cursor: Cursor, target: str) -> list[Column]:
        sql = f"CREATE TABLE {target} AS SELECT {', '.join(self.outputs)} FROM incoming"
        run_over(cursor, sql, self.schema, self.batches)
        if self.expected:
            counts = ", ".join(f"count({quoted(column.name)})" for column in self.columns)
            stored = cursor.execute(f"SELECT {counts} FROM {target}").fetchall()[0]
            self.receipt.notices += [
                f"{column.label}: {counted(wanted - got, 'cell')} with no valid value read as blank."
                for column, wanted, got in zip(self.columns, self.expected, stored, strict=True)
                if got < wanted
            ]
        return typed_columns(self.columns, cursor.sql(f"FROM {target} LIMIT 0").to_arrow_table().schema)
