"""What the agent is told about the tables together: how they join, and the analyst's definitions."""

import streamlit as st

from tabletrace.agent import forget
from tabletrace.workspace import Learned, TabletraceError, Workspace, editing

from ..hosting import Session
from .text import literal, paragraph

MOST_KEY_COLUMNS = 4
End = tuple[str, str]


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
                    editing.link(workspace, link.table, link.column, link.parent, link.key, link.also)
                    st.rerun()
            st.button("Remove", f"unlink-{link}", on_click=editing.unlink, args=(workspace, link))
    _add_relationship(workspace)


def _add_relationship(workspace: Workspace) -> None:
    ends = {
        f"{table.name}: {column.label}": (table.name, column.name)
        for table in workspace.tables.values()
        for column in table.columns
    }
    size = st.segmented_control("Columns in the key", range(1, MOST_KEY_COLUMNS + 1), default=1, required=True)
    with st.form("link"):
        picks = []
        for at in range(size or 1):
            with st.container(horizontal=True):
                child = st.selectbox("and this column" if at else "This column", ends, None, key=f"child-{at}")
                picks.append((child, st.selectbox("refers to", ends, None, key=f"parent-{at}")))
        if st.form_submit_button("Add"):
            try:
                if not all(map(all, picks)):
                    raise TabletraceError("Choose a column in every box.")
                _link(workspace, [(ends[child], ends[parent]) for child, parent in picks if child and parent])
            except TabletraceError as error:
                st.error(literal(str(error)), icon=":material/error:")
            else:
                st.rerun()


def _link(workspace: Workspace, pairs: list[tuple[End, End]]) -> None:
    for side in zip(*pairs, strict=True):
        if len({table for table, _ in side}) > 1 or len(set(side)) < len(side):
            raise TabletraceError("Each side of a key needs different columns of one table.")
    (child, parent), *rest = pairs
    editing.link(workspace, *child, *parent, [(ours, theirs) for (_, ours), (_, theirs) in rest])


def show_definitions(session: Session) -> None:
    st.caption(
        "Give a name to a formula, or to words such as “amount without cancelled orders”. Questions and other"
        " definitions can then use it, and answers say so."
    )
    for definition in session.workspace.definitions:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap="xsmall"):
                paragraph(f"“{definition.name}” means {definition.meaning}")
                st.code(definition.formula, "sql", wrap_lines=True)
            if st.button("Remove", f"forget-{definition.name}-{definition.formula}"):
                forget(session.workspace, definition.name)
                st.rerun()
    with st.form("define"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name", placeholder="margin", width=220)
            meaning = st.text_input("Meaning", placeholder="A formula such as sum(profit) / sum(sales), or words")
            saved = st.form_submit_button("Save")
        if saved:
            try:
                session.chat.define(name, meaning)
            except TabletraceError as error:
                st.error(literal(str(error)), icon=":material/error:")
            else:
                st.rerun()
    _show_learned(session.workspace)


def _show_learned(workspace: Workspace) -> None:
    st.subheader("Learned words", anchor=False)
    st.caption("When you pick one of the readings offered, its words are read that way from then on.")
    for lesson in workspace.knowledge.learned:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            paragraph(f"“{lesson.words}” is read as {lesson.meaning}, in {lesson.table}")
            st.button("Forget", f"unlearn-{lesson.model_dump_json()}", on_click=_unlearn, args=(workspace, lesson))


def _unlearn(workspace: Workspace, lesson: Learned) -> None:
    with workspace.change() as change:
        change.learn(learned=[other for other in change.knowledge.learned if other != lesson])
