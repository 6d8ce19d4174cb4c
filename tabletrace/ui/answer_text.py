"""An answer whose figures can be clicked, and the dialog that leads a figure to its cell, SQL and rows."""

from typing import Any

import streamlit as st

from tabletrace.agent import Answer, Figure, lineage
from tabletrace.tools import source_rows
from tabletrace.workspace import Workspace, counted

from .grids import show_rows
from .text import labelled, literal

LONG_ANSWER = 260
# Only textContent is ever set, so nothing in an answer can become markup.
SCRIPT = """
export default function ({ data, parentElement, setTriggerValue }) {
  const box = parentElement.querySelector(".tt-answer");
  box.classList.toggle("long", data.long);
  const body = document.createElement("div");
  body.className = "tt-body";
  box.replaceChildren();
  data.pieces.forEach((piece) => {
    const isFigure = piece.figure !== undefined;
    const node = document.createElement(isFigure ? "button" : piece.bold ? "strong" : "span");
    node.textContent = piece.text;
    node.classList.toggle("tt-heading", Boolean(piece.heading));
    if (isFigure) {
      node.className = piece.failed ? "tt-figure failed" : "tt-figure";
      node.title = piece.title;
      node.onclick = () => setTriggerValue("figure", String(piece.figure));
    }
    if (piece.heading) box.append(body);
    (body.isConnected ? body : box).append(node);
  });
}
"""


def _pieces(answer: Answer, by_model: bool) -> list[dict[str, Any]]:
    pieces: list[dict[str, Any]] = []
    bold, paired = False, by_model and answer.text.count("**") % 2 == 0

    def add_prose(text: str) -> None:
        nonlocal bold
        for at, part in enumerate(text.split("**") if paired else [text]):
            bold = bold != (at > 0)
            pieces.append({"text": part, "bold": bold})

    for section, _ in answer.parts():
        position = section.start
        if section.heading:
            pieces.append({"text": section.heading, "heading": True})
        for index, figure in enumerate(answer.figures):
            if section.start <= figure.start < section.end:
                add_prose(answer.text[position : figure.start])
                title = figure.fault or "Traced to a result. Click for its cell, SQL and rows."
                pieces.append({"text": figure.text, "figure": index, "failed": bool(figure.fault), "title": title})
                position = figure.start + len(figure.text)
        add_prose(answer.text[position : section.end])
    return pieces


def show_answer(workspace: Workspace, answer: Answer, key: str, by_model: bool) -> None:
    """Only a model's own prose may have bold in it."""
    component = st.components.v2.component(
        "answer", html='<div class="tt-answer"></div>', js=SCRIPT, isolate_styles=False
    )
    data = {"pieces": _pieces(answer, by_model), "long": len(answer.parts()[0][1]) > LONG_ANSWER}
    clicked = component(data=data, key=f"answer-{key}", on_figure_change=lambda: None).get("figure")
    if clicked is not None and int(clicked) < len(answer.figures):
        _explain(workspace, answer.figures[int(clicked)])


@st.dialog("Where this figure comes from", width="large")
def _explain(workspace: Workspace, figure: Figure) -> None:
    st.subheader(literal(figure.text), anchor=False)
    if figure.fault:
        st.warning(literal(figure.fault), icon=":material/warning:")
    else:
        st.caption(
            "Traced to a result. That shows where the figure comes from, not that the query asked the right thing."
        )
    if figure.working:
        labelled("Arithmetic", figure.working)
    if figure.cells and figure.cells[0].result in workspace.tables:
        labelled("Source", f"The size of the table {figure.cells[0].result}.")
    for cell in [cell for cell in figure.cells if cell.result in workspace.results][:2]:
        result = workspace.results[cell.result]
        if cell.row is None:
            labelled("Source", f"Reported by the step that made {result.name}: {result.title}.")
        else:
            labelled("Cell", f"Row {cell.row + 1} of {result.name}: {result.title}")
            first = max(0, cell.row - 2)
            place = [column.name for column in result.columns].index(cell.column)
            show_rows(workspace.rows(result, cell.row + 3)[first:], result.columns, marked=(cell.row - first, place))
        for step in lineage(workspace, [result.name]):
            st.code(
                f"-- {step.name}\n{step.sql or '-- Made by Python: the trace has the code.'}", "sql", wrap_lines=True
            )
        if behind := source_rows(workspace, result, cell.row):
            shown = f", of which the first {len(behind.rows)} are shown" * (behind.count > len(behind.rows))
            labelled("Source rows", counted(behind.count, "row") + shown)
            show_rows(behind.rows, behind.columns, 6)
