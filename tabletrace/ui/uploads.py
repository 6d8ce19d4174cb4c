"""Getting files in: the uploader, the samples, and a short receipt for each table."""

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from tabletrace.workspace import Table, line_account

from ..samples import SAMPLES, Sample
from .text import literal, paragraph
from .visit import load_into_session


def show_uploader(label: str) -> None:
    # A new key empties the widget.
    key = f"upload-{st.session_state.setdefault('uploads', 0)}"

    def load() -> None:
        st.session_state.uploads += 1
        load_into_session(files := st.session_state[key])
        _release(files)

    st.file_uploader(label, accept_multiple_files=True, key=key, on_change=load)


def _release(files: list[UploadedFile]) -> None:
    """Streamlit would keep the bytes until the tab closes. Its chat box lets go of them in this same way."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def _try(sample: Sample) -> None:
    load_into_session(sample.files, then_ask=sample.question)


def show_welcome() -> None:
    st.title("Ask your tables a question", anchor=False)
    st.markdown("See every thought, query and result behind the answer. It works at once, with no key and no model.")
    show_uploader("Upload CSV, Excel, Parquet or JSON files")
    st.subheader("Or try a sample", anchor=False)
    for column, sample in zip(st.container(key="samples").columns(len(SAMPLES), border=True), SAMPLES, strict=True):
        column.markdown(f"**{sample.title}**")
        column.caption(sample.about)
        column.button(sample.question, on_click=_try, args=(sample,), icon=":material/play_arrow:", wrap=True)


def show_short_receipts(tables: list[Table], unfolded: bool) -> None:
    notices = sum(len(table.receipt.notices) for table in tables)
    names = literal(", ".join([*(table.name for table in tables[:6]), "…"][: len(tables)]))
    badge = f" :orange-badge[{notices} to check]" if notices else ""
    with st.expander(f"Loaded {names}{badge}", unfolded, icon=":material/table:"):
        for table in tables:
            paragraph(f"{table.receipt.file} {table.receipt.part}".strip() + f": {line_account(table.receipt)}")
            if table.receipt.notices:
                paragraph("\n".join(f"• {notice}" for notice in table.receipt.notices), "tt-quiet")
        st.page_link("pages/data.py", label="Preview, change the reading or clean", icon=":material/arrow_forward:")
