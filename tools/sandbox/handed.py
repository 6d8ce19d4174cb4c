"""Rows that Python made, as a named result."""

import math
from typing import Any

import pyarrow as pa

from tabletrace.workspace import Column, Facts, QueryError, Result, Workspace, distinct_labels, safe_name, typed_columns

MAX_ROWS = 100_000
MAX_COLUMNS = 500


def cells_of(value: Any, title: str) -> dict[str, list[Any]]:
    """Columns from a list of dicts, a dict of lists, a dict of single values, a list or one value."""
    if isinstance(value, list | tuple) and value and all(isinstance(row, dict) for row in value):
        return {str(key): [row.get(key) for row in value] for key in {key: None for row in value for key in row}}
    if isinstance(value, dict):
        return {str(key): list(cells) if isinstance(cells, list | tuple) else [cells] for key, cells in value.items()}
    return {title: list(value) if isinstance(value, list | tuple) else [value]}


def _array(cells: list[Any]) -> pa.Array:
    cells = [None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in cells]
    try:
        array = pa.array(cells)
    except (pa.ArrowException, OverflowError, TypeError):
        array = None
    if array is None or pa.types.is_nested(array.type) or pa.types.is_null(array.type):
        return pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
    if pa.types.is_string(array.type):
        for kind in (pa.date32(), pa.timestamp("us")):
            try:
                return array.cast(kind)
            except pa.ArrowException:
                continue
    return array


def keep_cells(workspace: Workspace, cells: dict[str, list[Any]], facts: Facts, inputs: list[str]) -> Result:
    lengths = {len(column) for column in cells.values()}
    if len(lengths) != 1:
        raise QueryError("A table needs at least one column, and all of one length.")
    if max(lengths) > MAX_ROWS or len(cells) > MAX_COLUMNS:
        raise QueryError(f"A table may have {MAX_ROWS:,} rows and {MAX_COLUMNS} columns. Summarise it first.")
    data = pa.table(list(map(_array, cells.values())), distinct_labels(cells))
    columns: list[Column] = []
    for label in data.column_names:
        known = next(filter(None, (workspace.relation(name).find(label) for name in inputs)), None)
        column = known.but(origin=None, row_key="", period="") if known else Column(name="", label=label)
        columns.append(column.but(name=safe_name(label, {other.name for other in columns})))
    columns = typed_columns(columns, data.schema)
    labels = [data.column(at).to_pylist() for at, column in enumerate(columns) if column.role != "measure"]
    # Where labels repeat, these are still plain rows, which a chart may add up.
    summarised = len(set(zip(*labels, strict=True))) == data.num_rows or data.num_rows == 1
    for column in columns:
        column.function = "formula" if column.role == "measure" and (summarised or not column.sources) else ""
        column.role = "time" if column.temporal else "category" if column.role == "text" else column.role
    return workspace.keep_rows(data, columns, facts, inputs)
