"""What the agent is told about the tables together: how they join, and the analyst's definitions."""

import streamlit as st

from tabletrace.agent import forget
from tabletrace.workspace import editing

from ..hosting import Session
from .text import paragraph


def show_relationships(session: Session) -> None:
    workspace = session.workspace
    if len(workspace.tables) < 2:
        st.caption("Load a second table, and the keys that join them appear here.")
        return
    if not workspace.relationships:
        st.caption("No keys were found between these tables. Add one below.")
    for link in workspace.relationships:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            paragraph(f"{link}  ·  {link.cardinality}  ·  {int(100 * link.matched)}% of its values match")
            if link.guessed:
                st.badge("A guess from the values", color="orange")
                if st.button("Confirm", f"confirm-{link}"):
                    editing.link(workspace, link.table, link.column, link.parent, link.key)
                    st.rerun()
            st.button("Remove", f"unlink-{link}", on_click=editing.unlink, args=(workspace, link))
    ends = {
        f"{table.name}: {column.label}": (table.name, column.name)
        for table in workspace.tables.values()
        for column in table.columns
    }
    with st.form("link"), st.container(horizontal=True, vertical_alignment="bottom"):
        child, parent = st.selectbox("This column", ends, index=None), st.selectbox("refers to", ends, index=None)
        if st.form_submit_button("Add") and child and parent:
            editing.link(workspace, *ends[child], *ends[parent])
            st.rerun()


def show_definitions(session: Session) -> None:
    st.caption("Give a measure or a filter a name. Every reasoner then uses it, and answers say so.")
    for definition in session.workspace.definitions:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            paragraph(f"“{definition.name}” means {definition.meaning}")
            if st.button("Remove", f"forget-{definition.name}-{definition.meaning}"):
                forget(session.workspace, definition.name)
                st.rerun()
    with st.form("define"), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", placeholder="net revenue", width=220)
        meaning = st.text_input("Meaning", placeholder="amount without cancelled orders")
        if st.form_submit_button("Save"):
            session.define(name, meaning)
            st.rerun()
