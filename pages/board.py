"""Pinned answers and their charts, and replaying the conversation on a newer file."""

import streamlit as st

from tabletrace.ui.frame import enter_page, needs_data, show_status
from tabletrace.ui.replay_view import show_replay
from tabletrace.ui.sharing import show_export
from tabletrace.ui.text import paragraph
from tabletrace.ui.turn_view import show_ending, show_outcome

current = enter_page("board")
st.title("Board", anchor=False)
show_status(current)
session = needs_data(current)
if pinned := session.chat.pinned:
    show_export(session, pinned, "Export the board", "board")
else:
    st.info("Nothing is pinned yet. Press Pin under an answer in the chat.", icon=":material/keep:")
for start in range(0, len(pinned), 2):
    for column, turn in zip(st.columns(2, gap="medium"), pinned[start : start + 2], strict=False):
        with column:
            paragraph(turn.question, "tt-question")
            show_ending(session, turn, latest=False)
            show_outcome(session, turn, editable=False, tables=not turn.charts)
show_replay(session)
