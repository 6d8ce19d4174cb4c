"""How a question was read, as a line of parts. Any of them opens the form."""

import streamlit as st

from tabletrace.workspace import QueryError, clipped, counted, listed

from ..explore.parts import Part, parts_of
from ..explore.readings import reading_of
from ..hosting import Session
from ..turn import Turn
from .form_view import open_form
from .text import literal, paragraph

MOST_PARTS = 9
LONGEST_PART = 90


@st.cache_data(max_entries=200, ttl=3600, show_spinner=False)
def _parts(_session: Session, _turn: Turn, conversation: str, results: list[str]) -> list[Part]:
    try:
        return parts_of(_session.workspace, _turn.query) if _turn.query else []
    except QueryError:
        return []


def show_reading(session: Session, turn: Turn, key: str, editable: bool) -> None:
    answer, reading = turn.ending, reading_of(turn) if editable and turn.status == "answered" else None
    # On other data, "last month" would be worded as another month than the answer's.
    parts = _parts(session, turn, session.id, answer.results) if reading and not turn.out_of_date else []
    if not parts or len(parts) > MOST_PARTS:
        parts = []
        if answer.reading:
            paragraph(f"Read as: {answer.reading}", "tt-quiet")
    if not reading:
        return
    look = {"on_click": open_form, "args": (session, reading), "disabled": session.busy, "size": "small", "wrap": True}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key=f"parts-{key}"):
        for at, part in enumerate(parts):
            st.button(f":gray[{part.name}] {literal(clipped(part.words, LONGEST_PART))}", f"part-{key}-{at}", **look)  # type: ignore[arg-type]
        st.button("Change the question", f"change-{key}", icon=":material/edit:", type="tertiary", **look)  # type: ignore[arg-type]
        if parts and (used := turn.results[0].rows_used) is not None:
            paragraph(f"From {counted(used, 'row')} of {listed(list(turn.results[0].versions))}", "tt-quiet")
