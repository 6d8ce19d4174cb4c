"""Present: a stored turn in large type, one step at a time, beside the agent's graph."""

import html

import streamlit as st

from tabletrace.workspace import Result, counted, format_cell

from ..explore.diagram import diagram
from ..explore.slides import Slide, slides_of
from ..hosting import Session
from ..turn import Turn
from ..wording import MODES, OUT_OF_DATE, agent_name, model_name
from .chart_view import draw_chart, show_heading
from .dialogs import close_dialog, open_dialog
from .text import paragraph

MOST_ROWS, MOST_COLUMNS = 6, 6
LONG_TEXT = 220
# st.html removes SVG. The diagram is made of fixed words, so it can go in as markup.
SCRIPT = 'export default ({ data, parentElement }) => { parentElement.querySelector(".tt-graph").innerHTML = data; }'


def open_presentation(session: Session, turn: Turn) -> None:
    st.session_state.slide = 0
    open_dialog(_present, session, turn)


def _move(by: int) -> None:
    st.session_state.slide += by


@st.dialog("Present", width="large", on_dismiss=close_dialog)
def _present(session: Session, turn: Turn) -> None:
    slides = slides_of(turn)
    at = st.session_state.slide = min(max(st.session_state.slide, 0), len(slides) - 1)
    with st.container(horizontal=True, vertical_alignment="center", key="stepper"):
        # Neither is ever disabled: that would take the keyboard's focus away at either end.
        st.button("Back", shortcut="Left", on_click=_move, args=(-1,))
        st.button("Next", shortcut="Right", on_click=_move, args=(1,), type="primary")
        about = [f"{at + 1} of {len(slides)}", f"{MODES[turn.asked.mode]} mode", model_name(turn.asked.model)]
        paragraph(" · ".join([*about, *([OUT_OF_DATE] if turn.out_of_date else [])]), "tt-quiet")
    stage, graph = st.container(key="stage").columns([3, 2], gap="large")
    with graph:
        component = st.components.v2.component(
            "graph", html='<div class="tt-graph"></div>', js=SCRIPT, isolate_styles=False
        )
        component(data=diagram(turn.asked.mode, slides[at]), key="graph")
    with stage:
        paragraph(turn.question if at else "", "tt-slide-aside")
        _show(slides[at], at)


def _show(slide: Slide, number: int) -> None:
    speaker = f"{agent_name(slide.agent)} · " if slide.agent and slide.node != "supervisor" else ""
    paragraph(speaker + slide.heading, "tt-slide-heading")
    if slide.text:
        paragraph(slide.text, "tt-slide long" if len(slide.text) > LONG_TEXT or slide.chart else "tt-slide")
    for warning in slide.warnings:
        paragraph(f"⚠ {warning}", "tt-slide-aside tt-warning")
    if slide.code:
        st.code(slide.code, "python", wrap_lines=True)
    if slide.chart:
        show_heading(slide.chart)
        draw_chart(slide.chart, f"slide-{number}", font=17)
    elif slide.result and slide.result.rows:
        st.html(_table(slide.result))
    if slide.aside:
        paragraph(slide.aside, "tt-slide-aside")


def _table(result: Result) -> str:
    """The page's grid is drawn on a canvas, whose type cannot grow."""
    columns, rows = result.columns[:MOST_COLUMNS], result.preview[:MOST_ROWS]

    def line(tag: str, texts: list[str]) -> str:
        kinds = ["number" if column.role == "measure" else "" for column in columns]
        cells = (f'<{tag} class="{kind}">{html.escape(text)}</{tag}>' for kind, text in zip(kinds, texts, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line("td", list(map(format_cell, row, columns))) for row in rows)
    is_cut = result.rows > len(rows) or len(result.columns) > len(columns)
    size = f"<caption>Part of {counted(result.rows, 'row')} and {counted(len(result.columns), 'column')}</caption>"
    head = line("th", [column.label for column in columns])
    return f'<div class="tt-slide-table"><table>{size if is_cut else ""}{head}{body}</table></div>'
