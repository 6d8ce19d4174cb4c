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
    workspace, whole = session.workspace_of(turn), st.container(gap="xsmall")
    above, grid, below = whole.container(gap="xsmall"), whole.container(), whole.container(gap=None)
    above.caption(f"**Result** · {literal(result.title)}")
    extent = below.container()
    with below.container(horizontal=True, vertical_alignment="center"):
        pivot = _chosen_pivot(workspace, result, key)
    grid_key = f"grid-{key}-{pivot.figure.name if pivot else ''}"
    with grid:
        click = _show_grid(workspace, result, pivot, selection_key(grid_key) if drillable else "")
    if click:
        with above:
            show_drill(session, turn, click, grid_key)
    remarks = [TOTALS] if pivot and pivot.has_totals and not pivot.adds_up else []
    remarks += ["Click a cell to drill in."] if drillable and result.rows else []
    with extent:
        show_extent(workspace, result, key, result.rows if pivot else SHOWN_ROWS, " ".join(remarks))


def _show_grid(workspace: Workspace, result: Result, pivot: Pivot | None, key: str) -> Click | None:
    if pivot:
        has_foot = len(pivot.rows) > len(pivot.down_values)
        cell = show_rows(pivot.rows, pivot.columns, PIVOT_ROWS, key=key, alt=result.title, bold_foot=has_foot)
        return cell and Click(result, pivot.cells_at(*cell), pivot.figure.name)
    rows, names = workspace.rows(result, SHOWN_ROWS), [column.name for column in result.columns]
    cell = show_rows(rows, result.columns, key=key, alt=result.title) if rows else None
    return cell and Click(result, dict(zip(names, rows[cell[0]], strict=True)), names[cell[1]])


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
