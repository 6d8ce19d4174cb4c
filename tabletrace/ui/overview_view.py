"""A table at a glance: what a row is, its main figures, a trend, and what needs attention."""

from concurrent.futures import Future

import streamlit as st

from tabletrace.agent import Reading

from ..explore.overview import Overview, main_table
from ..hosting import Session
from .chart_view import draw_chart, show_heading
from .text import labelled, literal, paragraph

PATIENCE = 1.0
"""Seconds. A small file's overview is there at once, and so moves nothing under the pointer."""


def show_overview(session: Session, tables: list[str], key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        name = main_table(session.workspace, tables)
        if len(tables) > 1:
            paragraph("Overview of", "tt-question tt-fitted")
            where = f"overview-{key}-{tables}"
            name = st.selectbox(
                "Overview of", tables, tables.index(name), key=where, label_visibility="collapsed", width=240
            )
        else:
            paragraph(f"Overview of {name}", "tt-question")
    outcome = session.overviews.of(name, PATIENCE)
    if not outcome.done():
        _wait(outcome)
    elif overview := outcome.result():
        _show(session, overview, key)
    else:
        st.caption("No overview could be made of this table. You can still ask about it.")


@st.fragment(run_every=0.5)
def _wait(outcome: "Future[Overview | None]") -> None:
    if outcome.done():
        st.rerun()
    st.caption(":shimmer[Looking the table over.] You can ask already.")


def _show(session: Session, overview: Overview, key: str) -> None:
    paragraph(f"{overview.row} {overview.period}".strip())
    figures, trend = (
        st.container(key=f"glance-{key}").columns([2, 3], gap="medium") if overview.trend else (st.container(), None)
    )
    with figures, st.container(horizontal=True, gap="xsmall", key=f"headlines-{key}"):
        for at, figure in enumerate(overview.figures):
            st.button(
                f":gray[{literal(figure.label)}] **{literal(figure.value)}**",
                f"headline-{key}-{at}",
                on_click=session.start_reading,
                args=(Reading(figure.query),),
                disabled=session.busy,
                width="stretch",
                wrap=True,
            )
    if overview.trend and trend:
        with trend, st.container(gap=None):
            show_heading(overview.trend)
            draw_chart(overview.trend, f"trend-{key}", height=210)
    if overview.attention:
        labelled("Needs attention", "\n".join(f"• {text}" for text in overview.attention))
        st.page_link("pages/data.py", label="Look into it on the Data page", icon=":material/arrow_forward:")
