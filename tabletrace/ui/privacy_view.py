"""Choose what a model may see, and read what it was sent."""

import streamlit as st

from tabletrace.agent import ModelCall
from tabletrace.workspace import clipped

from ..hosting import Session
from .trace import show_sent

SENT = (
    "A model is sent table and column names, descriptions, definitions, today's date, each column's role and what the"
    " catalog knows of it, row counts, the first and last date of each date column, the values of columns that have up"
    " to eight, the name of a member that is the sum of the others, values and dates that match or resemble your"
    " words, earlier questions, and the errors and warnings of its own queries, which can quote cells. One that calls"
    " tools or writes Python also gets earlier answers, up to 60 rows of each result, and what its code prints. In"
    " Plan mode, any model reads the findings."
)


def show_privacy(session: Session) -> None:
    tables, privacy = session.workspace.tables.values(), session.workspace.privacy
    labels = {
        (table.name, column.name): f"{table.name}: {column.label}" for table in tables for column in table.columns
    }
    st.caption(SENT)
    with st.form("privacy"):
        hidden = st.multiselect(
            "Columns to hide from any model",
            list(labels),
            [column for column in privacy.hidden if column in labels],
            labels.__getitem__,
            help="They are absent from its prompts, queries and code. The built-in reasoner still reads them.",
        )
        no_values = st.toggle(
            "Send no cell values at all",
            not privacy.send_values,
            help="The model sees names, types and roles and writes SQL, but never a row count, a date or a result."
            " Python mode is then off.",
        )
        st.caption("Your questions and descriptions are always sent as you wrote them.")
        if st.form_submit_button("Save", type="primary", disabled=session.busy):
            session.chat.withhold(hidden, no_values)
            st.success("Saved. This holds from the next question on.", icon=":material/lock:")
    st.subheader("What was sent", anchor=False)
    calls = [
        (turn, event)
        for turn in [*session.chat.turns, *session.comparison.turns]
        for event in turn.events
        if isinstance(event, ModelCall)
    ]
    if not calls:
        st.caption("Nothing has been sent to a model in this conversation.")
        return
    names = [f"{at}. To {turn.asked.model}: {clipped(turn.question, 80)}" for at, (turn, _) in enumerate(calls, 1)]
    show_sent(calls[names.index(st.selectbox("Model call", names, len(names) - 1))][1], 420)
