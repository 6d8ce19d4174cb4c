"""Tables and results as DataFrames and CSV, under the file's own headers."""

import csv
import io
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from .catalog.workspace import Workspace
from .names import distinct_labels, quoted
from .schema import Column, Relation, Row, decode_rows, rows_of
from .sql import render, select

if TYPE_CHECKING:
    import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def labels_of(columns: list[Column]) -> list[str]:
    return distinct_labels(column.label for column in columns)


def to_frame(workspace: Workspace, relation: Relation, limit: int | None = None) -> "pd.DataFrame":
    return arrow_to_frame(workspace.read(select(relation.name), limit), relation.columns)


def rows_to_frame(rows: list[Row], columns: list[Column]) -> "pd.DataFrame":
    cells = {str(at): pa.array([_plain(row[at]) for row in rows]) for at in range(len(columns))}
    return arrow_to_frame(pa.table(cells), columns)


def _plain(cell: Any) -> Any:
    return float(cell) if isinstance(cell, int) and abs(cell) >= 2**63 else cell


def without_decimals(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Through text, since a direct cast can miss the nearest float."""
    return cells.cast(pa.string()).cast(pa.float64()) if pa.types.is_decimal(cells.type) else cells


def arrow_to_frame(data: pa.Table, columns: list[Column]) -> "pd.DataFrame":
    """Decimals become floats and dates become timestamps, as pandas users expect."""
    import pandas as pd

    series: dict[str, pd.Series] = {}
    for label, cells in zip(labels_of(columns), data.columns, strict=True):
        if pa.types.is_decimal(cells.type):
            with suppress(pa.ArrowInvalid):
                cells = cells if cells.type.scale or cells.null_count else cells.cast(pa.int64())
        cells = without_decimals(cells)
        nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()} if cells.null_count else {}
        series[label] = cells.to_pandas(date_as_object=False, types_mapper=nullable.get)
    return pd.DataFrame(series)


def to_csv(workspace: Workspace, relation: Relation, for_spreadsheets: bool = True, sql: str = "") -> str:
    """All rows, with exact decimals. For spreadsheets, text that would run as a formula gets an apostrophe.

    `sql` gives the rows of a relation that is not stored.
    """

    def inert(cell: Any) -> Any:
        risky = for_spreadsheets and isinstance(cell, str) and cell.startswith(FORMULA_STARTS)
        return f"'{cell}" if risky else format(cell, "f") if isinstance(cell, Decimal) else cell

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(inert, labels_of(relation.columns)))
    with workspace.database.stream(sql or render(select(relation.name)), workspace.names, timed=False) as reader:
        for batch in reader:
            writer.writerows(map(inert, row) for row in decode_rows(rows_of(batch), relation.columns))
    return text.getvalue()


def to_parquet(workspace: Workspace, name: str, path: Path) -> None:
    """A table as it was uploaded, before any cleaning, or a result."""
    import pyarrow.parquet as pq

    source = f"uploaded.{quoted(name)}" if name in workspace.tables else quoted(name)
    with workspace.database.transaction() as cursor:
        reader = cursor.sql(f"FROM {source}").to_arrow_reader()
        with pq.ParquetWriter(path, reader.schema) as writer:
            for batch in reader:
                writer.write_batch(batch)
