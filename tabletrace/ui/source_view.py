"""The rows behind a figure: their true count, their sum, and all of them to download."""

import streamlit as st

from tabletrace.query import Cells
from tabletrace.tools import source_rows
from tabletrace.workspace import Result, TabletraceError, Workspace, counted, format_cell

from ..hosting import Session
from .dialogs import close_dialog
from .grids import show_download, show_rows
from .text import labelled, literal, paragraph


def show_source_rows(workspace: Workspace, result: Result, row: int | Cells | None, column: str, key: str) -> None:
    try:
        behind = source_rows(workspace, result, row, column)
    except TabletraceError as error:
        st.warning(literal(f"The source rows cannot be read. {error}"), icon=":material/warning:")
        return
    if behind is None:
        stale = "The data has changed since this answer. Refresh it to see its rows."
        labelled("Source rows", "This step read no table." if workspace.is_current(result) else stale)
        return
    adding = ""
    if behind.total and behind.count:
        summed, total = behind.total
        adding = f", in which {summed.label} adds up to {format_cell(total, summed)}"
    labelled("Source rows", f"{counted(behind.count, 'row')}{adding}. {behind.remark}".strip())
    if behind.count:
        show_rows(behind.rows, behind.columns, 6, alt="Source rows")
        with st.container(horizontal=True, vertical_alignment="center"):
            show_download("Download all", lambda: behind.csv(workspace), f"{result.name}_rows", f"rows-{key}")
            if behind.count > len(behind.rows):
                paragraph(f"The first {len(behind.rows):,} are shown.", "tt-quiet")


@st.dialog("The rows behind this", width="large", on_dismiss=close_dialog)
def rows_dialog(session: Session, result: Result, cells: Cells, column: str) -> None:
    show_source_rows(session.workspace, result, cells, column, "drill")
