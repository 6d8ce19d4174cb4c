"""An answer whose figures can be clicked, and the dialog that leads a figure to its cell, SQL and rows."""

from dataclasses import asdict
from typing import Any

import streamlit as st

from tabletrace.agent import Answer, Element, Figure, layout, lineage
from tabletrace.workspace import Workspace

from .grids import show_rows
from .source_view import show_source_rows
from .text import labelled, literal

LONG_ANSWER = 260
TRACED = "Traced to a result. Click for its cell, SQL and rows."
# Tags come from this list and text goes in as text, so nothing in an answer can become other markup.
SCRIPT = """
const TAGS = ["p", "h4", "pre", "ul", "ol", "li", "table", "tr", "th", "td", "blockquote", "strong", "em", "code"];
export default function ({ data, parentElement, setTriggerValue }) {
  function built(piece) {
    if (typeof piece === "string") return piece;
    const isFigure = piece.tag === "figure";
    const node = document.createElement(isFigure ? "button" : TAGS.includes(piece.tag) ? piece.tag : "div");
    node.append(...piece.inside.map(built));
    node.style.textAlign = piece.align;
    if (piece.tag === "ol") node.start = piece.number;
    if (piece.tag === "section") node.className = "tt-body";
    if (isFigure) {
      const { state, title } = data.figures[piece.number];
      node.className = `tt-figure ${state}`;
      node.title = title;
      node.onclick = () => setTriggerValue("figure", String(piece.number));
    }
    return node;
  }
  const box = parentElement.querySelector(".tt-answer");
  box.classList.toggle("long", data.long);
  box.replaceChildren(...data.pieces.map(built));
}
"""


def _pieces(answer: Answer) -> list[Any]:
    pieces: list[Element | str] = []
    for section, _ in answer.parts():
        inside = layout(answer, section)
        pieces += [Element("section", [Element("h4", [section.heading]), *inside])] if section.heading else inside
    return [piece if isinstance(piece, str) else asdict(piece) for piece in pieces]


def _state(figure: Figure) -> dict[str, str]:
    state = "failed" if figure.fault else "doubted" if figure.doubt else ""
    return {"state": state, "title": figure.fault or figure.doubt or figure.working or TRACED}


def show_answer(workspace: Workspace, answer: Answer, key: str) -> None:
    component = st.components.v2.component(
        "answer", html='<div class="tt-answer"></div>', js=SCRIPT, isolate_styles=False
    )
    is_long = len(answer.parts()[0][1]) > LONG_ANSWER
    data = {"pieces": _pieces(answer), "figures": [*map(_state, answer.figures)], "long": is_long}
    clicked = component(data=data, key=f"answer-{key}", on_figure_change=lambda: None).get("figure")
    if clicked is not None and int(clicked) < len(answer.figures):
        _explain(workspace, answer.figures[int(clicked)])


@st.dialog("Where this figure comes from", width="large")
def _explain(workspace: Workspace, figure: Figure) -> None:
    st.subheader(literal(figure.text), anchor=False)
    if figure.fault or figure.doubt:
        st.warning(literal(figure.fault or figure.doubt), icon=":material/warning:")
    else:
        st.caption(
            "Traced to a result. That shows where the figure comes from, not that the query asked the right thing."
        )
    if figure.working:
        labelled("Arithmetic", figure.working)
    if figure.cells and figure.cells[0].result in workspace.tables:
        labelled("Source", f"The size of the table {figure.cells[0].result}.")
    for at, cell in enumerate([cell for cell in figure.cells if cell.result in workspace.results][:2]):
        result = workspace.results[cell.result]
        if cell.row is None:
            labelled("Source", f"Reported by the step that made {result.name}: {result.title}.")
        else:
            labelled("Cell", f"Row {cell.row + 1} of {result.name}: {result.title}")
            first = max(0, cell.row - 2)
            place = [column.name for column in result.columns].index(cell.column)
            show_rows(workspace.rows(result, cell.row + 3)[first:], result.columns, marked=(cell.row - first, place))
        show_source_rows(workspace, result, cell.row, cell.column, f"figure-{at}")
        for step in lineage(workspace, [result.name]):
            st.code(
                f"-- {step.name}\n{step.sql or '-- Made by Python: the trace has the code.'}", "sql", wrap_lines=True
            )
