"""Results as tables, with units, and their downloads."""

from typing import Any

import streamlit as st

from tabletrace.workspace import Column, Relation, Row, Workspace, counted, labels_of, rows_to_frame, to_csv

SHOWN_ROWS = 1000
ROW_PIXELS = 35
EXACT_IN_A_BROWSER = 2**53
SMALLEST_SHOWN = 0.01
"""Below this, the three decimals of the usual format leave too few digits."""


def _config(column: Column, label: str) -> Any:
    if column.kind == "date":
        forms = {"year": "YYYY", "quarter": "[Q]Q YYYY", "month": "MMMM YYYY"}
        return st.column_config.DateColumn(label, format=forms.get(column.period, "YYYY-MM-DD"))
    if column.numeric and column.role in ("id", "time"):
        return st.column_config.NumberColumn(label, format="%d")
    if not column.numeric:
        return None
    if column.fraction:
        return st.column_config.NumberColumn(label, format="percent")
    if not column.unit and not column.places:
        return st.column_config.NumberColumn(label, format="localized")
    digits = "%,d" if column.kind == "integer" else f"%,.{max(2, column.places or 0)}f"
    unit = column.unit.replace("%", "%%")
    after = column.unit == "%" or column.unit[-1:].isalpha()
    return st.column_config.NumberColumn(
        label, format=f"{digits}{' ' * (column.unit != '%')}{unit}" if after else unit + digits
    )


def show_rows(rows: list[Row], columns: list[Column], visible: int = 8, marked: tuple[int, int] | None = None) -> None:
    frame, labels = rows_to_frame(rows, columns), labels_of(columns)
    config = {label: found for column, label in zip(columns, labels, strict=True) if (found := _config(column, label))}
    for at, (column, label) in enumerate(zip(columns, labels, strict=True)):
        sizes = [abs(row[at]) for row in rows if row[at]] if column.numeric else []
        if sizes and column.kind == "integer" and max(sizes) > EXACT_IN_A_BROWSER:
            frame[label], config[label] = [None if row[at] is None else str(row[at]) for row in rows], None
        elif sizes and not (column.unit or column.fraction) and max(sizes) < 1 and min(sizes) < SMALLEST_SHOWN:
            config[label] = st.column_config.NumberColumn(label, format="%.4g")
    data: Any = frame
    if marked:
        cell = (slice(marked[0], marked[0]), labels[marked[1]])
        data = frame.style.map(lambda _: "background-color: #F0E442; color: #000", subset=cell)
    height = ROW_PIXELS * (min(len(rows), visible) + 1) + 3
    st.dataframe(data, hide_index=True, column_config=config, height=height, placeholder="")


def show_relation(
    workspace: Workspace, relation: Relation, key: str, limit: int = SHOWN_ROWS, visible: int = 8
) -> None:
    if relation.rows:
        show_rows(workspace.rows(relation, limit), relation.columns, visible)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "CSV",
            # The byte-order mark makes Excel read the file as UTF-8.
            lambda: to_csv(workspace, relation).encode("utf-8-sig"),
            f"{relation.name}.csv",
            "text/csv",
            key=f"csv-{key}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )
        st.caption(
            f"First {limit:,} of {relation.rows:,} rows" if relation.rows > limit else counted(relation.rows, "row")
        )
