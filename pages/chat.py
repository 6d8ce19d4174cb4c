"""Upload, ask, and watch the trace."""

import streamlit as st

from tabletrace.hosting import Session
from tabletrace.turn import Turn
from tabletrace.ui.form_view import open_form
from tabletrace.ui.frame import enter_page, show_status, show_team_toggle
from tabletrace.ui.model_choice import say_where_questions_go
from tabletrace.ui.overview_view import show_overview
from tabletrace.ui.text import literal
from tabletrace.ui.trace import show_writing
from tabletrace.ui.turn_view import show_question, show_turn, turn_key
from tabletrace.ui.uploads import show_short_receipts, show_welcome
from tabletrace.workspace import clipped

HINTS = {
    "plan": "State a goal, such as: analyse the trends and find the leaders",
    "code": "Ask for an analysis in Python",
}
OPEN_TURNS = 2
FOLDED_TURNS = 8
UNFOLDED_RECEIPTS = 3
# The box loses the focus while it is disabled. On a touch screen, giving it back would cover the answer with keys.
AFTER_A_TURN = """setTimeout(() => {
  document.querySelector(".st-key-latest-turn")?.scrollIntoView({behavior: "smooth"});
  const isInUse = document.activeElement.matches("input, textarea, [data-testid=stSidebar] *");
  const isFree = !document.querySelector("[role=dialog]") && !isInUse;
  if (isFree && matchMedia("(hover: hover)").matches) {
    document.querySelector("[data-testid=stChatInputTextArea]")?.focus({preventScroll: true});
  }
}, 300)"""


@st.fragment(run_every=0.3)
def follow(session: Session, turn: Turn) -> None:
    if not session.is_live(turn):
        st.rerun()
    st.button("Stop", icon=":material/stop_circle:", on_click=session.chat.stop)
    show_writing(session.chat.dialogue.writing)
    show_turn(session, turn, live=True, latest=True)


def submit(session: Session) -> None:
    sent = st.session_state.question
    if sent.files:
        session.load_files(sent.files, then_ask=sent.text.strip())
    elif sent.text.strip():
        session.start(sent.text)


def show_history(session: Session) -> None:
    """Older turns are drawn only when opened, so that a long conversation stays quick."""
    turns, live = list(session.chat.turns), session.answering
    # A plan that is resumed may be an old turn, and is watched like a new one.
    turns.sort(key=session.is_live)
    earlier, recent = turns[:-OPEN_TURNS], turns[-OPEN_TURNS:]
    if len(earlier) > FOLDED_TURNS and not st.toggle(f"Show all {len(turns)} questions", key="all-turns"):
        earlier = earlier[-FOLDED_TURNS:]
    for turn in earlier:
        label = literal(clipped(turn.question, 110)) + (" :orange-badge[Out of date]" if turn.out_of_date else "")
        with st.expander(
            label, key=f"turn-{turn_key(turn)}", icon=":material/chat_bubble:", on_change="rerun"
        ) as folded:
            if folded.open:
                show_turn(session, turn)
    for turn in recent:
        with st.container(key="latest-turn" if turn is turns[-1] and not session.new_tables else None):
            show_question(turn)
            if live and turn is turns[-1]:
                follow(session, turn)
            else:
                show_turn(session, turn, latest=turn is turns[-1])


def show_new_tables(session: Session) -> None:
    """Before the first question, and after each later upload."""
    tables = [name for name in session.new_tables if name in session.workspace.tables]
    if session.busy or not (tables or not session.chat.turns):
        return
    with st.container(border=True, gap="xsmall", key="latest-turn" if session.chat.turns else None):
        show_overview(session, tables if session.chat.turns else list(session.workspace.tables), "new")
    if not session.chat.turns and session.mode != "plan":
        st.caption("Try asking")
        with st.container(horizontal=True, gap="xsmall"):
            for question in session.chat.suggestions():
                st.button(literal(question), on_click=session.start, args=(question,), wrap=True)


def show_chat(session: Session) -> None:
    busy, tables, turns = session.busy, list(session.workspace.tables.values()), session.chat.turns
    has_notices = any(table.receipt.notices for table in tables)
    show_short_receipts(tables, unfolded=not turns and has_notices and len(tables) <= UNFOLDED_RECEIPTS)
    if turns and tables:
        with st.expander("Overview", key="overview", icon=":material/monitoring:", on_change="rerun") as panel:
            if panel.open and not busy:
                show_overview(session, [table.name for table in tables], "all")
    show_history(session)
    show_status(session)
    show_new_tables(session)
    # The script's text changes, and so runs, once when a question is asked and once when it is answered.
    moment = f"{len(turns)} {len(tables)} {busy}"
    st.html(f'<script class="tt-script">/* {moment} */ {AFTER_A_TURN}</script>', unsafe_allow_javascript=True)
    with st.bottom, st.container(gap="xxsmall"):
        hint = HINTS.get(session.mode, "Ask about your data, or attach another file")
        st.chat_input(hint, key="question", accept_file="multiple", disabled=busy, on_submit=submit, args=(session,))
        with st.container(horizontal=True, vertical_alignment="center", key="under-box"):
            st.button(
                "Build a question",
                icon=":material/edit_note:",
                type="tertiary",
                on_click=open_form,
                args=(session,),
                disabled=busy or not tables,
            )
            show_team_toggle()
            say_where_questions_go()


current = enter_page("chat")
if current and (current.workspace.tables or current.chat.turns):
    show_chat(current)
else:
    loading = bool(current and current.task)
    show_status(current)
    if not loading:
        show_welcome()
