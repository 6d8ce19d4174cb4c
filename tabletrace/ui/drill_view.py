"""What can be done with a clicked bar, slice, point or cell. Each choice is a new turn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from tabletrace.agent import Reading
from tabletrace.query import Cells, Point, Query, point_at
from tabletrace.workspace import QueryError, Result, clipped, format_cell

from ..explore.choices import breakdowns_of
from ..explore.readings import change_at, changed_reading, reading_of
from ..hosting import Session
from ..turn import Turn
from .dialogs import open_dialog
from .source_view import rows_dialog
from .text import literal, paragraph


@dataclass(frozen=True)
class Click:
    result: Result
    cells: Cells
    column: str


def selection_key(key: str) -> str:
    """A widget's selection cannot be cleared, so it gets a new key once the selection has been used."""
    return f"{key}-{st.session_state.get(f'used-{key}', 0)}"


def _clear(key: str) -> None:
    st.session_state[f"used-{key}"] = st.session_state.get(f"used-{key}", 0) + 1


def show_drill(session: Session, turn: Turn, click: Click, key: str) -> None:
    try:
        point = point_at(session.workspace, click.result, click.cells, click.column)
    except QueryError:
        point = None

    def ask(query_of: Callable[[], Query]) -> None:
        _clear(key)
        with session.reporting():
            session.start_reading(changed_reading(reading_of(turn), query_of(), keeps_tool=False))

    with st.container(border=True, gap="xsmall", key=f"drill-{key}"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            paragraph(_title(click, point), "tt-question")
            st.button("Close", f"close-{key}", on_click=_clear, args=(key,), type="tertiary", size="small")
        if point and len(point.keys) > 1:
            point = _narrowed(point, f"{key}-{click.cells}")
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            button = partial(st.button, size="small")
            if point and point.keys:
                button("Only this", f"only-{key}", icon=":material/filter_alt:", on_click=ask, args=(point.only,))
                button("Exclude", f"exclude-{key}", icon=":material/block:", on_click=ask, args=(point.without,))
            if not point or point.compiled.shape.is_grouped:
                arguments = session, click, point, key
                button("Show the rows", f"rows-{key}", icon=":material/table_rows:", on_click=_rows, args=arguments)
            if point and point.can_have_changed:
                why = session, point, key
                button("Explain this change", f"why-{key}", icon=":material/troubleshoot:", on_click=_explain, args=why)
            if point and (groups := breakdowns_of(point)):
                by = f"by-{selection_key(key)}"
                st.selectbox(
                    "Break down by",
                    groups,
                    None,
                    key=by,
                    placeholder="Break down by",
                    label_visibility="collapsed",
                    on_change=lambda: ask(lambda: point.broken_down(groups[st.session_state[by]])),
                )


def _title(click: Click, point: Point | None) -> str:
    columns = [column for column in click.result.columns if column.name in click.cells]
    labels = [format_cell(click.cells[c.name], c) for c in columns if not c.function][:3]
    figures = [
        f"{c.label} {format_cell(click.cells[c.name], c)}" for c in columns if c.function and c.name == click.column
    ]
    return clipped(" · ".join([*([key.words for key in point.keys] if point else labels), *figures]) or "All rows", 160)


def _narrowed(point: Point, key: str) -> Point:
    words = {found.column.name: literal(clipped(found.words, 40)) for found in point.keys}
    chosen = st.pills(
        "Keep to",
        words,
        selection_mode="multi",
        default=list(words),
        format_func=words.__getitem__,
        key=f"keys-{key}",
        label_visibility="collapsed",
        size="small",
    )
    return point.keeping(chosen)


def _explain(session: Session, point: Point, key: str) -> None:
    _clear(key)
    with session.reporting():
        session.start_reading(change_at(point))


def _rows(session: Session, click: Click, point: Point | None, key: str) -> None:
    _clear(key)
    with session.reporting():
        if point and (query := point.rows()):
            session.start_reading(Reading(query))
        else:
            cells = {found.column.name: found.value for found in point.keys} if point else click.cells
            open_dialog(rows_dialog, session, click.result, cells, click.column)
