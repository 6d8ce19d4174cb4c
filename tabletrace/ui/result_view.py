"""A turn's result as a grid, or with two dimensions as a pivot. A click on a cell drills into it."""

import streamlit as st

from tabletrace.workspace import Column, Result, Workspace

from ..explore.pivot import Pivot, pivot_figures, pivot_of
from ..hosting import Session
from ..turn import Turn
from .drill_view import Click, selection_key, show_drill
from .grids import SHOWN_ROWS, show_extent, show_rows
from .text import literal

PIVOT_ROWS = 13
TOTALS = "Totals are worked out from the source rows, not from these cells."


@st.cache_resource(max_entries=40, ttl=600, show_spinner=False)
def _pivot(_workspace: Workspace, _result: Result, _figure: Column, identity: tuple[object, ...]) -> Pivot | None:
    return pivot_of(_workspace, _result, _figure)


def show_result(session: Session, turn: Turn, result: Result, key: str, drillable: bool) -> None:
    workspace, pivot, click = session.workspace_of(turn), None, None
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(f"**Result** · {literal(result.title)}")
        pivot = _chosen_pivot(workspace, result, key)
    grid_key = f"grid-{key}-{pivot.figure.name if pivot else ''}"
    selecting = selection_key(grid_key) if drillable else ""
    if pivot:
        has_foot = len(pivot.rows) > len(pivot.down_values)
        cell = show_rows(pivot.rows, pivot.columns, PIVOT_ROWS, key=selecting, alt=result.title, bold_foot=has_foot)
        click = cell and Click(result, pivot.cells_at(*cell), pivot.figure.name)
    elif rows := workspace.rows(result, SHOWN_ROWS):
        cell = show_rows(rows, result.columns, key=selecting, alt=result.title)
        names = [column.name for column in result.columns]
        click = cell and Click(result, dict(zip(names, rows[cell[0]], strict=True)), names[cell[1]])
    if click:
        show_drill(session, turn, click, grid_key)
    remarks = [TOTALS] if pivot and pivot.has_totals and pivot.figure.nature != "amount" else []
    remarks += ["Click a cell to drill in."] if drillable and result.rows else []
    show_extent(workspace, result, key, result.rows if pivot else SHOWN_ROWS, " ".join(remarks))


def _chosen_pivot(workspace: Workspace, result: Result, key: str) -> Pivot | None:
    def pivot(figure: Column) -> Pivot | None:
        identity = str(workspace.folder), result.name, figure.name, workspace.is_current(result)
        return _pivot(workspace, result, figure, identity)

    figures = pivot_figures(result)
    if not figures or not pivot(figures[0]):
        return None
    if st.toggle("As a list", key=f"list-{key}"):
        return None
    if len(figures) == 1:
        return pivot(figures[0])
    at = st.selectbox(
        "Figure in the grid",
        range(len(figures)),
        format_func=lambda at: figures[at].label,
        key=f"figure-{key}",
        label_visibility="collapsed",
        width=240,
    )
    return pivot(figures[at])
