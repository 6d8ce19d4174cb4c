"""A profile of each column, with descriptions that the agent is given."""

from typing import Any

import pandas as pd
import streamlit as st

from tabletrace.tools import contents
from tabletrace.workspace import Column, Table, clipped, editing, format_cell, quality

from ..hosting import Session

COLUMNS_A_PAGE = 40


def _row(session: Session, table: Table, column: Column) -> dict[str, Any]:
    profile, ranged = table.profiles[column.name], column.numeric or column.temporal
    top = quality.top_values(session.workspace, table, column) if profile.distinct < 0.9 * table.rows else []
    return {
        "Column": column.label,
        "Type": f"{column.kind} {column.unit}".strip(),
        "Blanks": profile.blanks,
        "Distinct": f"{'' if profile.exact else 'about '}{profile.distinct:,}",
        "Range": contents(column, profile) if ranged else "",
        "Top values": ", ".join(f"{clipped(format_cell(value, column), 24)} ({count:,})" for value, count in top[:3]),
        "Distribution": quality.distribution(session.workspace, table, column)
        if ranged
        else [count for _, count in top],
        "Description": column.description,
    }


@st.cache_data(show_spinner="Profiling", max_entries=20)
def _rows(_session: Session, identity: str, name: str, version: int, start: int) -> list[dict[str, Any]]:
    table = _session.workspace.tables[name]
    return [_row(_session, table, column) for column in table.columns[start : start + COLUMNS_A_PAGE]]


def page_of_columns(table: Table) -> tuple[int, list[Column]]:
    """The columns to show of a wide table, and the place of the first."""
    starts = range(0, len(table.columns), COLUMNS_A_PAGE)
    start = st.selectbox("Columns", starts, format_func=lambda at: f"From column {at + 1}") if len(starts) > 1 else 0
    return start, table.columns[start : start + COLUMNS_A_PAGE]


def show_profile(session: Session, table: Table) -> None:
    start, columns = page_of_columns(table)
    frame = pd.DataFrame(_rows(session, session.id, table.name, table.version, start))
    frame["Description"] = [column.description for column in columns]
    with st.form(f"descriptions-{table.name}-{table.version}-{start}", border=False):
        edited = st.data_editor(
            frame,
            hide_index=True,
            height="content",
            disabled=[name for name in frame.columns if name != "Description"],
            column_config={"Distribution": st.column_config.BarChartColumn(y_min=0, color="blue", width="small")},
        )
        about = st.text_input("Description of the table", table.description, placeholder="One row is one order line")
        st.caption("Descriptions are given to the agent. A short one also works as another name for its column.")
        if st.form_submit_button("Save descriptions"):
            editing.describe(session.workspace, table.name, about)
            for column, text in zip(columns, edited["Description"].fillna(""), strict=True):
                if text != column.description:
                    editing.describe(session.workspace, table.name, text, column.name)
            st.toast("Saved")
