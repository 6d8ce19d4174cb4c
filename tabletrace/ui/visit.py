"""Who is at this tab, and which conversation it is on."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO
from uuid import uuid4

import streamlit as st

from tabletrace.workspace import TabletraceError

from ..hosting import OWNER, Person, Registry, Session
from ..hosting.launcher import FILES_VARIABLE, LOOPBACK, VISITOR_COOKIE
from ..settings import load_settings


@st.cache_resource(show_spinner=False)
def registry() -> Registry:
    shared = Registry(load_settings())
    shared.keep_closing_idle()
    return shared


def visitor() -> Person | None:
    """None where the server asks for an identity and this visitor has none."""
    user, headers = st.user.to_dict(), st.get_option("server.trustedUserHeaders")
    if headers:
        keys = list(headers.values())
        named = user.get(next((key for key in ("sub", "email") if key in keys), keys[0]))
        return Person("member", str(named)) if named else None
    if "is_logged_in" in user:
        named = user.get("sub") or user.get("email")
        return Person("member", f"{user.get('iss', '')} {named}") if user["is_logged_in"] and named else None
    hosts = st.get_option("server.allowedHosts")
    only_this_machine = st.get_option("server.address") in LOOPBACK and all(host in LOOPBACK for host in hosts)
    if only_this_machine or registry().settings.single_user:
        return OWNER
    cookie = str(st.context.cookies.get(VISITOR_COOKIE, ""))
    return Person(
        "guest", st.session_state.setdefault("guest", cookie if re.fullmatch(r"[0-9a-f]{32}", cookie) else uuid4().hex)
    )


def person() -> Person:
    if found := visitor():
        return found
    raise TabletraceError("This server needs to know who you are. Reload the page to log in.")


def current_session() -> Session | None:
    """The conversation that this tab is on. Its id is in the address, and opens it for its owner alone."""
    identity = st.session_state.get("conversation", st.query_params.get("c"))
    if identity is None and (files := _files_to_open()):
        session = ensure_session()
        session.load_files(files)
        return session
    if not identity:
        return None
    try:
        session = registry().open(person(), identity)
    except TabletraceError as error:
        leave_session()
        st.session_state.problem = str(error)
        return None
    if "conversation" not in st.session_state and session.model_is_set:
        st.session_state.model = session.model
    enter_session(identity)
    return session


def ensure_session() -> Session:
    if not st.session_state.get("conversation"):
        session = registry().create(person())
        session.mode = st.session_state.get("mode", "single")
        session.model = st.session_state.get("model")
        enter_session(session.id)
    return registry().open(person(), st.session_state.conversation)


def load_into_session(files: Sequence[Path | IO[bytes]], then_ask: str = "") -> None:
    """For a widget's callback, which has no page around it to show an error."""
    st.session_state.pop("problem", None)
    try:
        ensure_session().load_files(files, then_ask)
    except TabletraceError as error:
        st.session_state.problem = str(error)


def enter_session(identity: str) -> None:
    if st.session_state.get("conversation") != identity:
        st.session_state.pop("problem", None)
    st.session_state.conversation = st.query_params["c"] = identity


def leave_session() -> None:
    st.session_state.pop("problem", None)
    st.session_state.conversation = ""
    st.query_params.clear()


def _files_to_open() -> list[Path]:
    """Only whoever starts the server can name a path."""
    named = [Path(name) for name in json.loads(os.environ.get(FILES_VARIABLE, "[]"))]
    data_path = registry().settings.data_path
    return named or ([data_path] if data_path else [])
