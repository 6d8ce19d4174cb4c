"""Results as tables, with units, and their downloads."""

import datetime as dt
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from tabletrace.workspace import Column, Relation, Row, Workspace, counted, labels_of, rows_to_frame, to_csv

SHOWN_ROWS = 1000
ROW_PIXELS = 35
EXACT_IN_A_BROWSER = 2**53
SMALLEST_SHOWN = 0.01
"""Below this, three decimals leave too few digits."""


def _config(column: Column, label: str, cells: list[Any]) -> Any:
    is_midnight = column.kind == "timestamp" and all(cell.time() == dt.time() for cell in cells)
    if column.kind == "date" or is_midnight:
        forms = {"year": "YYYY", "quarter": "[Q]Q YYYY", "month": "MMMM YYYY"}
        return st.column_config.DateColumn(label, format=forms.get(column.period, "YYYY-MM-DD"))
    return st.column_config.NumberColumn(label, format=number_format(column, cells)) if column.numeric else None


def number_format(column: Column, cells: list[Any]) -> str:
    """With its unit, and the same number of decimals all the way down."""
    if column.role in ("id", "time"):
        return "%d" if column.kind == "integer" else "plain"
    if column.fraction:
        return "percent"
    largest = max((abs(cell) for cell in cells), default=0)
    if all(cell % 1 == 0 for cell in cells) and not column.places:
        digits = "%,d"
    elif (
        largest < 1 and column.unit != "%" and min(abs(cell) for cell in cells if cell or not largest) < SMALLEST_SHOWN
    ):
        digits = "%.4g"
    else:
        digits = f"%,.{max(column.places or 0, 2 if largest >= 10 or column.unit else 3)}f"
    unit = column.unit.replace("%", "%%")
    if column.unit == "%":
        return digits + unit
    return f"{digits} {unit}" if unit[-1:].isalpha() else unit + digits


def show_rows(
    rows: list[Row],
    columns: list[Column],
    visible: int = 8,
    marked: tuple[int, int] | None = None,
    *,
    key: str = "",
    alt: str = "Rows",
    bold_foot: bool = False,
) -> tuple[int, int] | None:
    """With a `key`, a cell can be selected, and its row and column are given."""
    frame, labels, config = rows_to_frame(rows, columns), labels_of(columns), {}
    for at, (column, label) in enumerate(zip(columns, labels, strict=True)):
        cells = [row[at] for row in rows if row[at] is not None]
        if column.kind == "integer" and any(abs(cell) > EXACT_IN_A_BROWSER for cell in cells):
            frame[label] = [None if row[at] is None else str(row[at]) for row in rows]
        elif cells and (found := _config(column, label, cells)):
            config[label] = found
    data: Any = frame
    if marked:
        cell = (slice(marked[0], marked[0]), labels[marked[1]])
        data = frame.style.map(lambda _: "background-color: #F0E442; color: #000", subset=cell)
    elif bold_foot:
        data = frame.style.map(lambda _: "font-weight: bold", subset=(slice(len(rows) - 1, None), slice(None)))
    height = ROW_PIXELS * (min(len(rows), visible) + 1) + 3
    draw = partial(st.dataframe, data, hide_index=True, column_config=config, height=height, placeholder="", alt=alt)
    if not key:
        draw()
        return None
    selected = draw(key=key, on_select="rerun", selection_mode="single-cell").selection.cells  # type: ignore[attr-defined]
    return next(((row, labels.index(label)) for row, label in selected if label in labels), None)


def show_relation(
    workspace: Workspace, relation: Relation, key: str, limit: int = SHOWN_ROWS, visible: int = 8
) -> None:
    if relation.rows:
        show_rows(
            workspace.rows(relation, limit), relation.columns, visible, alt=getattr(relation, "title", relation.name)
        )
    show_extent(workspace, relation, key, limit)


def show_extent(workspace: Workspace, relation: Relation, key: str, shown: int, remark: str = "") -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show_download("CSV", lambda: to_csv(workspace, relation), relation.name, f"csv-{key}")
        size = f"First {shown:,} of {relation.rows:,} rows" if relation.rows > shown else counted(relation.rows, "row")
        st.caption(f"{size}. {remark}" if remark else size)


def show_download(label: str, csv: Callable[[], str], name: str, key: str) -> None:
    st.download_button(
        label,
        # The byte-order mark makes Excel read the file as UTF-8.
        lambda: csv().encode("utf-8-sig"),
        f"{name}.csv",
        "text/csv",
        key=key,
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
