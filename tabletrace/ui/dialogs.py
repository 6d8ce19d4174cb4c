"""The dialog that this tab has open. It outlives a redraw of the page, such as when slow work ends."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from ..hosting import Session


def open_dialog(draw: Callable[..., None], session: Session, *arguments: Any) -> None:
    """`draw` is an st.dialog that takes the session first, and calls `close_dialog` when it is dismissed."""
    st.session_state.dialog = session.id, partial(draw, session, *arguments)


def close_dialog() -> None:
    st.session_state.pop("dialog", None)


def show_dialog(session: Session | None) -> None:
    owner, draw = st.session_state.get("dialog", ("", None))
    if session and owner == session.id:
        draw()
    else:
        close_dialog()
