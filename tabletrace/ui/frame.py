"""What stands around every page: navigation, the sidebar, progress and problems."""

import streamlit as st

from tabletrace.workspace import TabletraceError, counted

from ..hosting import Session
from ..models import label_of
from ..samples import WEB_ROOT
from ..wording import model_name
from .clicks import handle_clicks
from .dialogs import show_dialog
from .layout_style import LAYOUT
from .model_choice import chosen_model
from .sharing import show_export
from .text import STYLE, labelled, literal
from .visit import current_session, leave_session, visitor

PAGES = {
    "chat": "forum",
    "data": "table",
    "board": "dashboard",
    "history": "history",
    "compare": "compare",
    "models": "neurology",
}
WAYS = {
    "Answer": "A few steps to one answer",
    "Plan": "A plan you can edit, then a report",
    "Python": "An AI model writes code",
}
ROUTED = "routed"
SIDEBAR_PIXELS = 284


def run_app() -> None:
    st.set_page_config(
        "Tabletrace",
        layout="wide",
        initial_sidebar_state=SIDEBAR_PIXELS,
        page_icon=WEB_ROOT / ".streamlit" / "icon.svg",
    )
    st.html(STYLE + LAYOUT)
    handle_clicks()
    st.logo(WEB_ROOT / ".streamlit" / "logo.svg", icon_image=WEB_ROOT / ".streamlit" / "icon.svg", size="large")
    st.session_state[ROUTED] = True
    pages = {
        name: st.Page(f"pages/{name}.py", title=name.capitalize(), icon=f":material/{icon}:", default=name == "chat")
        for name, icon in PAGES.items()
    }
    page = st.navigation(list(pages.values()))
    if wanted := st.session_state.pop("wanted_page", None):
        st.switch_page(pages[wanted], query_params=st.query_params.to_dict())
    if visitor() is None:
        _ask_who()
        return
    try:
        session = current_session()
        before = _work_under_way(session)
        _sidebar(session)
        page.run()
        show_dialog(session)
        # Work that ended in mid-draw would leave the page half busy, with nothing left to redraw it.
        if _work_under_way(session) != before:
            st.rerun()
    except TabletraceError as error:
        st.error(literal(str(error)), icon=":material/error:")


def _work_under_way(session: Session | None) -> tuple[bool, bool]:
    return (session.answering, session.task is not None) if session else (False, False)


def _ask_who() -> None:
    st.title("Tabletrace", anchor=False)
    if st.get_option("server.trustedUserHeaders"):
        st.error("This server expects its proxy to say who you are, and it did not.", icon=":material/lock:")
    else:
        st.button("Log in", type="primary", on_click=st.login)


def enter_page(name: str) -> Session | None:
    """A fresh server's first request can be a deep link, which Streamlit sends past app.py."""
    if ROUTED not in st.session_state:
        st.session_state.wanted_page = name
        st.switch_page("app.py", query_params=st.query_params.to_dict())
    return current_session()


def _sidebar(session: Session | None) -> None:
    with st.sidebar:
        if session:
            st.session_state.setdefault("way", {"plan": "Plan", "code": "Python"}.get(session.mode, "Answer"))
            st.session_state.setdefault("supervisor", session.mode == "supervisor")
        st.session_state.setdefault("way", "Answer")
        way = st.segmented_control(
            "Mode",
            WAYS,
            required=True,
            key="way",
            help="\n\n".join(f"**{name}**: {about}" for name, about in WAYS.items()),
        )
        hint = "Off: one agent with all the tools."
        team = st.toggle("Supervisor with specialists", key="supervisor", help=hint, disabled=way != "Answer")
        st.session_state.mode = {"Plan": "plan", "Python": "code"}.get(way or "", "supervisor" if team else "single")
        model = chosen_model()
        if session:
            session.mode, session.model, session.model_is_set = st.session_state.mode, model, True
        labelled("Model", model_name(label_of(chosen_model())))
        if session and session.workspace.tables:
            labelled(
                "Tables", "\n".join(f"{t.name} · {counted(t.rows, 'row')}" for t in session.workspace.tables.values())
            )
        if session and session.workspace.privacy.withholds:
            labelled(
                "Privacy",
                "Some columns are hidden" if session.workspace.privacy.send_values else "No cell values are sent",
            )
        if session and session.chat.turns and not session.busy:
            show_export(session, list(session.chat.turns), "Export conversation", "all", quiet=False)
        if session:
            st.button("New conversation", icon=":material/add:", on_click=leave_session, width="stretch")
        if st.user.get("is_logged_in"):
            st.button("Log out", icon=":material/logout:", on_click=st.logout, type="tertiary")


def show_team_toggle() -> None:
    """The sidebar's toggle again, which the style shows only while the sidebar is closed."""

    def pass_on() -> None:
        st.session_state.supervisor = st.session_state["supervisor-in-sight"]

    st.session_state["supervisor-in-sight"] = st.session_state.supervisor
    st.toggle("Supervisor", key="supervisor-in-sight", on_change=pass_on, disabled=st.session_state.way != "Answer")


def show_status(session: Session | None) -> None:
    """The problems, until they are dismissed or other work starts, and the progress of any slow work."""
    # Read before the problems, since work reports its own before it ends.
    working = session and session.task
    if session and "problem" in st.session_state:
        session.problems.append(st.session_state.pop("problem"))
    problems = session.problems if session else filter(None, [st.session_state.get("problem")])
    for problem in dict.fromkeys(problems):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.error(literal(problem), icon=":material/error:")
            st.button("Dismiss", f"dismiss-{problem}", on_click=_dismiss, args=(session, problem), type="tertiary")
    if session and working:
        _progress(session)


def _dismiss(session: Session | None, problem: str) -> None:
    st.session_state.pop("problem", None)
    if session:
        session.problems = [other for other in session.problems if other != problem]


@st.fragment(run_every=0.4)
def _progress(session: Session) -> None:
    if task := session.task:
        st.progress(min(task.fraction, 1.0), task.doing)
    else:
        st.rerun()


def needs_data(session: Session | None) -> Session:
    if session is None or not session.workspace.tables:
        st.info("No data is loaded yet.", icon=":material/upload_file:")
        st.page_link("pages/chat.py", label="Upload a file or pick a sample", icon=":material/arrow_forward:")
        st.stop()
    return session
