"""Quality findings, and cleaning steps: previewed first, and undone one at a time."""

from typing import Any

import streamlit as st

from tabletrace.query import computed_column
from tabletrace.tools import effect_of
from tabletrace.workspace import Cleaning, Operation, Table, TabletraceError, editing, quality

from ..hosting import Session
from .text import labelled, literal, paragraph

OPERATIONS: dict[Operation, str] = {
    "remove_duplicates": "Remove duplicates",
    "fill_blanks": "Fill blanks",
    "drop_blanks": "Drop rows with blanks",
    "merge_labels": "Merge labels",
    "change_type": "Change a type",
    "drop_outliers": "Drop outliers",
    "cap_outliers": "Cap outliers",
    "add_column": "Add a computed column",
    "unpivot": "Turn columns into rows",
}


@st.cache_data(show_spinner="Looking for problems", max_entries=20)
def _findings(_session: Session, identity: str, name: str, version: int) -> list[quality.Finding]:
    return quality.findings(_session.workspace, _session.workspace.tables[name])


def show_cleaning(session: Session, table: Table) -> None:
    # Every change gives the table a new version, so within one version a step's place names it.
    shown = f"{table.name}-{table.version}"
    if table.steps:
        st.subheader("Steps in force", anchor=False)
    for index, step in enumerate(table.steps):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            paragraph(f"{index + 1}. {step.description}: {effect_of(step)}")
            if st.button("Undo", f"undo-{shown}-{index}", icon=":material/undo:", disabled=session.busy):
                session.undo_step(table, index)
                st.rerun()
    st.subheader("Findings", anchor=False)
    found = _findings(session, session.id, table.name, table.version)
    if not found:
        st.caption("No duplicate rows, outliers or near-duplicate labels were found.")
    for finding in found[:30]:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            paragraph(finding.text)
            key = f"fix-{shown}-{finding.remedy.model_dump_json()}-{finding.text}"
            if st.button(OPERATIONS[finding.remedy.operation], key, disabled=session.busy):
                _preview(session, table, finding.remedy)
    st.subheader("Add a step", anchor=False)
    operation = st.selectbox("Step", list(OPERATIONS), format_func=OPERATIONS.__getitem__)
    fields = _fields(table, operation)
    if st.button("Preview", f"preview-{shown}", type="primary", disabled=session.busy):
        _preview(session, table, Cleaning(operation=operation, **fields))


def _fields(table: Table, operation: Operation) -> dict[str, Any]:
    labels = {column.name: column.label for column in table.columns}
    if operation == "add_column":
        formula = st.text_input(
            "Formula", placeholder="price * quantity", help=literal(f"Columns: {', '.join(labels)}")
        )
        st.caption(
            "Any formula with a value for each row, over columns and definitions: `days(ordered, shipped)`,"
            " `band(age, 30, 50)`, `amount / per(sum(amount), region)`."
        )
        return {"value": formula, "name": st.text_input("Name of the new column")}
    if operation in ("remove_duplicates", "drop_blanks", "unpivot"):
        hint = "Choose at least two" if operation == "unpivot" else "All columns"
        fields: dict[str, Any] = {
            "columns": st.multiselect("Columns", list(labels), format_func=labels.__getitem__, placeholder=hint)
        }
        if operation == "unpivot":
            fields |= {
                "name": st.text_input("Column for the headers", "Name"),
                "value": st.text_input("Column for the values", "Value"),
            }
        return fields
    fitting = [
        c.name
        for c in table.columns
        if (c.numeric if "outliers" in operation else operation != "merge_labels" or c.kind == "text")
    ]
    name = st.selectbox("Column", fitting, format_func=labels.__getitem__)
    fields = {"columns": [name] if name else []}
    if operation == "fill_blanks":
        fields["value"] = st.text_input("Fill with", placeholder="A value, or mean, median or previous")
    elif operation == "change_type":
        fields["value"] = st.selectbox("New type", ["text", "number", "date", "boolean"])
    elif operation == "merge_labels" and name:
        values = table.profiles[name].values
        fields["labels"] = st.multiselect("Replace", values, placeholder="Those that differ only in case or spacing")
        if fields["labels"]:
            fields["value"] = st.selectbox("With", values, accept_new_options=True) or ""
    return fields


@st.dialog("Preview of a cleaning step", width="medium")
def _preview(session: Session, table: Table, cleaning: Cleaning) -> None:
    try:
        step = editing.preview_cleaning(session.workspace, table.name, cleaning, computed_column)
    except TabletraceError as error:
        st.error(literal(str(error)), icon=":material/error:")
        return
    labelled("Step", step.description)
    labelled("Effect", effect_of(step).replace(". ", ".\n"))
    st.caption("The uploaded table stays as it is, and this step can be undone.")
    if st.button("Apply", f"apply-{table.name}-{table.version}", type="primary"):
        session.clean_table(table, cleaning)
        st.rerun()
