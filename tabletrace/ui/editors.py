"""Change a step's SQL, and run what follows again with no model."""

import streamlit as st

from tabletrace.agent import Action, Observation
from tabletrace.workspace import TabletraceError

from ..hosting import Session
from ..turn import Turn
from .text import literal


def editable_sql(action: Action, observation: Observation) -> str:
    """Nothing where the SQL does not give the step's result, as for a test or a chart."""
    if action.tool == "sql":
        return str(action.arguments.get("query", ""))
    result = observation.result
    is_fixed = action.tool in ("clean", "clean_copy", "python", "result", "chart")
    return result.sql if result and not (is_fixed or result.computed or result.from_own_tool) else ""


@st.dialog("Edit SQL", width="large")
def edit_step(session: Session, turn: Turn, step: int, action: Action, observation: Observation) -> None:
    st.caption("Later steps, the chart and the answer follow. No model is called.")
    with st.form("edit", border=False):
        sql = st.text_area("SQL", editable_sql(action, observation), height=280, label_visibility="collapsed")
        if not st.form_submit_button("Run", type="primary", icon=":material/play_arrow:"):
            return
    try:
        session.chat.rerun(turn, step, sql=sql.strip() or " ")
    except TabletraceError as error:
        st.error(literal(str(error)), icon=":material/error:")
    else:
        st.rerun()
