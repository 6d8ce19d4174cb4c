"""Pin an answer to the board, or download an export."""

import io
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import streamlit as st

from tabletrace.workspace import safe_name

from ..hosting import Session
from ..turn import Turn

FORMATS = {"html": "HTML report", "md": "Markdown", "xlsx": "Excel workbook", "ipynb": "Notebook", "sql": "SQL script"}
WITH_TABLES = ("ipynb", "sql")


def _exported(session: Session, turns: list[Turn], name: str, format: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=session.workspace.folder) as folder:
        files = session.chat.export(Path(folder) / f"{name}.{format}", turns=turns)
        if format not in WITH_TABLES:
            return files[0].read_bytes()
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for file in files:
                archive.write(file, file.relative_to(folder))
        return packed.getvalue()


def show_export(session: Session, turns: list[Turn], label: str, key: str, quiet: bool = True) -> None:
    name = safe_name(turns[0].question if len(turns) == 1 else session.chat.title, fallback="export")
    look = {"type": "tertiary"} if quiet else {"width": "stretch"}
    with st.popover(label, icon=":material/ios_share:", key=f"export-{key}", on_change="rerun", **look) as menu:  # type: ignore[arg-type]
        for format, title in FORMATS.items() if menu.open else ():
            zipped = format in WITH_TABLES
            st.download_button(
                f"{title}, with its tables" if zipped else title,
                partial(_exported, session, turns, name, format),
                f"{name}.{'zip' if zipped else format}",
                key=f"export-{key}-{format}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )


def show_pin(session: Session, turn: Turn, key: str) -> None:
    pinned = turn in session.chat.pinned

    def toggle() -> None:
        with session.reporting():
            session.chat.pin(turn, not pinned)

    icon = ":material/keep_off:" if pinned else ":material/keep:"
    st.button("Unpin" if pinned else "Pin", f"pin-{key}-{pinned}", on_click=toggle, icon=icon, type="tertiary")
