"""Saved conversations: search, reopen, rename and delete."""

import streamlit as st

from tabletrace.storage.history import Saved, saved_in
from tabletrace.ui.frame import enter_page, show_status
from tabletrace.ui.text import paragraph
from tabletrace.ui.visit import enter_session, leave_session, person, registry
from tabletrace.workspace import TabletraceError, counted

SHOWN = 25


def delete(identity: str) -> None:
    st.session_state.pop("problem", None)
    try:
        registry().delete(person(), identity)
    except TabletraceError as error:
        st.session_state.problem = str(error)
        return
    # Cached profiles quote the data too.
    st.cache_data.clear()
    if st.session_state.get("conversation") == identity:
        leave_session()


def show_saved(saved: Saved) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"saved-{saved.id}"):
        with st.container(gap=None):
            paragraph(saved.title, "tt-question")
            facts = [f"{saved.updated:%Y-%m-%d %H:%M}", counted(saved.questions, "question"), *saved.files[:4]]
            paragraph(saved.problem or " · ".join(facts), "tt-quiet")
        if st.button("Open", f"open-{saved.id}", type="primary", disabled=bool(saved.problem)):
            enter_session(saved.id)
            st.switch_page("pages/chat.py", query_params={"c": saved.id})
        # With the title in its key, the popover closes once the new one is saved.
        renaming = st.popover("Rename", disabled=bool(saved.problem), key=f"renaming-{saved.id}-{saved.title}")
        with renaming, st.form(f"rename-{saved.id}", border=False):
            title = st.text_input("Title", saved.title)
            if st.form_submit_button("Save"):
                registry().open(person(), saved.id).chat.rename(title)
                st.rerun()
        with st.popover("Delete", key=f"deleting-{saved.id}"):
            paragraph(saved.title, "tt-question")
            st.write("This removes its files, tables and answers from disk, for good.")
            st.button("Delete for good", f"delete-{saved.id}", type="primary", on_click=delete, args=(saved.id,))


current = enter_page("history")
st.title("History", anchor=False)
show_status(current)
home = person().home(registry().settings)
if home is None:
    st.info("Without a login, this server saves nothing. Export what you want to keep.", icon=":material/lock:")
    if current:
        key = f"delete-{current.id}"
        st.button("Delete this conversation now", key, on_click=delete, args=(current.id,), icon=":material/delete:")
    st.stop()
search = st.text_input("Search titles, files, questions and answers", icon=":material/search:")
found = saved_in(home, search)
if not found:
    st.caption("No conversation has all those words." if search else "Conversations are saved here as you go.")
for conversation in found[:SHOWN]:
    show_saved(conversation)
if len(found) > SHOWN:
    st.caption(f"The latest {SHOWN} of {len(found):,}. Search to find the others.")
