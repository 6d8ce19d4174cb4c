"""Change a step or a chart, and run what follows again with no model."""

import json
from typing import Any, get_args

import streamlit as st

from tabletrace.agent import Action, Observation
from tabletrace.tools import ChartKind
from tabletrace.workspace import TabletraceError

from ..hosting import Session
from ..turn import Turn
from .text import literal


def _rerun(session: Session, turn: Turn, step: int, old: dict[str, Any], new: dict[str, Any], sql: str = "") -> None:
    try:
        session.chat.rerun(turn, step, sql=sql, **(dict.fromkeys(old) | new))
    except TabletraceError as error:
        st.error(literal(str(error)), icon=":material/error:")
    else:
        st.rerun()


@st.dialog("Edit and re-run", width="large")
def edit_step(session: Session, turn: Turn, step: int, action: Action, observation: Observation) -> None:
    st.caption("Later steps, the chart and the answer follow. No model is called.")
    result = observation.result
    sql = (
        action.arguments.get("query") if action.tool == "sql" else result.sql if result and not result.computed else ""
    )
    ways = ["Arguments"] * (action.tool != "sql") + ["SQL"] * (bool(sql) and action.tool != "chart")
    way = st.segmented_control("Edit", ways, default=ways[0], required=True, label_visibility="collapsed")
    written = json.dumps(action.arguments, indent=2, ensure_ascii=False)
    with st.form("edit", border=False):
        text = st.text_area(way or "", sql if way == "SQL" else written, height=280, label_visibility="collapsed") or ""
        if not st.form_submit_button("Run", type="primary", icon=":material/play_arrow:"):
            return
    if way == "SQL":
        _rerun(session, turn, step, {}, {}, text.strip() or " ")
        return
    try:
        arguments = dict(json.loads(text))
    except (ValueError, TypeError) as error:
        st.error(literal(f"The arguments must be one JSON object: {error}"), icon=":material/error:")
        return
    _rerun(
        session,
        turn,
        step,
        action.arguments,
        {key: value for key, value in arguments.items() if key not in ("turn", "step", "sql")},
    )


def chart_controls(session: Session, turn: Turn, step: int, action: Action, key: str) -> None:
    arguments = action.arguments
    with st.popover(
        "Change chart", icon=":material/tune:", type="tertiary", key=f"tune-{key}", on_change="rerun"
    ) as popover:
        if not popover.open:
            return
        source = session.workspace.relation(arguments.get("source", ""))
        labels = {"": "None", **{column.name: column.label for column in source.columns}}
        kinds, names = list(get_args(ChartKind)), list(labels)
        with st.form(f"chart-form-{key}", border=False):
            chosen: dict[str, Any] = {"kind": st.selectbox("Kind", kinds, kinds.index(arguments["kind"]))}
            for name, title in (("x", "X axis"), ("y", "Y axis"), ("color", "Colour"), ("facet", "Panels")):
                column = source.find(arguments.get(name) or "")
                chosen[name] = st.selectbox(
                    title, names, names.index(column.name if column else ""), labels.__getitem__
                )
            chosen["log_y"] = st.toggle("Log scale", bool(arguments.get("log_y")))
            if st.form_submit_button("Apply", type="primary"):
                _rerun(
                    session,
                    turn,
                    step,
                    arguments,
                    {name: value for name, value in (arguments | chosen).items() if value},
                )
