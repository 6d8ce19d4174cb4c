"""The loaded tables: preview, receipt, profile, columns, cleaning, relationships, definitions and privacy."""

from collections.abc import Callable

import streamlit as st

from tabletrace.ui.cleaning_view import show_cleaning
from tabletrace.ui.columns_view import show_columns
from tabletrace.ui.frame import enter_page, needs_data, show_status
from tabletrace.ui.grids import show_relation
from tabletrace.ui.knowledge_view import show_definitions, show_relationships
from tabletrace.ui.privacy_view import show_privacy
from tabletrace.ui.profile_view import show_profile
from tabletrace.ui.receipt_view import show_receipt
from tabletrace.ui.text import paragraph
from tabletrace.ui.uploads import show_uploader

current = enter_page("data")
st.title("Data", anchor=False)
show_status(current)
session = needs_data(current)
workspace = session.workspace

with st.container(horizontal=True, vertical_alignment="bottom"):
    table = workspace.tables[st.selectbox("Table", list(workspace.tables), key=f"table-{session.id}")]
    with st.popover("Add files", icon=":material/upload:", disabled=session.busy):
        show_uploader("CSV, Excel, Parquet or JSON")
    shown = f"{table.name}-{table.version}"
    with st.popover("Remove table", icon=":material/delete:", disabled=session.busy, key=f"removing-{shown}"):
        paragraph(table.name, "tt-question")
        st.write("Its cleaning steps and definitions go with it. Earlier answers keep their results.")
        st.button("Remove", f"remove-{shown}", type="primary", on_click=session.remove_table, args=(table,))

views: dict[str, Callable[[], None]] = {
    "Preview": lambda: show_relation(workspace, table, "preview", visible=14),
    "Receipt": lambda: show_receipt(session, table),
    "Profile": lambda: show_profile(session, table),
    "Columns": lambda: show_columns(session, table),
    "Quality and cleaning": lambda: show_cleaning(session, table),
    "Relationships": lambda: show_relationships(session),
    "Definitions": lambda: show_definitions(session),
    "Privacy": lambda: show_privacy(session),
}
for tab, show in zip(st.tabs(list(views), key="view", on_change="rerun"), views.values(), strict=True):
    if tab.open:
        with tab:
            show()
