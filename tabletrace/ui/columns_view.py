"""What the catalog takes each column to be, and the analyst's corrections."""

from typing import Literal

import pandas as pd
import streamlit as st

from tabletrace.workspace import Column, Nature, Table, traits_of

from ..hosting import Session
from .profile_view import page_of_columns

NATURES: dict[Nature | Literal[""], str] = {
    "": "Left to the catalog",
    "amount": "An amount that adds up",
    "typical": "Usually averaged",
    "rate": "A rate or price",
    "level": "A balance or level",
    "id": "An id or code",
    "label": "A label",
}
FOR_ANY_COLUMN = ("", "id", "label")


def _row(session: Session, table: Table, column: Column) -> dict[str, str]:
    traits = traits_of(session.workspace, table)
    remarks = [*traits.remarks(column), *(["taken as it is"] if column.as_is else [])]
    return {
        "Column": column.label,
        "What it is": "A date or time" if column.role == "time" else NATURES[traits.nature(column)],
        "In answers": "; ".join(remarks),
        "Set by": "You" if column.nature or column.as_is else "The catalog",
    }


def show_columns(session: Session, table: Table) -> None:
    st.caption("This decides how a column is added up, grouped and sorted. Every reasoner is told, and answers say so.")
    columns = page_of_columns(table)[1]
    with st.spinner("Looking at the columns"):
        rows = [_row(session, table, column) for column in columns]
    widths = {"In answers": st.column_config.TextColumn(width="large")}
    st.dataframe(pd.DataFrame(rows), hide_index=True, height="content", column_config=widths)
    st.subheader("Correct a column", anchor=False)
    labels = {column.name: column.label for column in columns}
    name = st.selectbox("Column", list(labels), format_func=labels.__getitem__, key=f"corrected-{table.name}")
    column = table.column(name)
    choices = [nature for nature in NATURES if column.numeric or nature in FOR_ANY_COLUMN]
    shown = f"{table.name}-{table.version}-{name}"
    with st.form(f"correct-{shown}", border=False):
        at = choices.index(column.nature) if column.nature in choices else 0
        nature = st.selectbox("What it is", choices, at, NATURES.__getitem__, key=f"nature-{shown}")
        as_is = st.checkbox("Take it as it is", column.as_is, key=f"as-is-{shown}")
        st.caption(
            "Taken as it is, a column is not split by currency, its spellings stay apart, its months and weekdays"
            " sort like any text, and no member is left out as a total. A correction puts earlier answers out of date."
        )
        saved = st.form_submit_button("Save", type="primary", disabled=session.busy)
        if saved and (nature, as_is) != (column.nature, column.as_is):
            session.correct_column(table, name, nature, as_is)
            st.rerun()
