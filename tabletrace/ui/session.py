"""A conversation as the pages need it, kept on the server so that it outlives a click or a reload."""

import json
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import streamlit as st

from tabletrace.agent import Event, Mode, ModelChoice, Question
from tabletrace.workspace import Progress, TabletraceError, Workspace

from ..background import Running
from ..conversation import Conversation, label_of
from ..launcher import FILES_VARIABLE
from ..settings import load_settings
from ..storage import Store
from ..turn import Turn
from .model_choice import chosen_model, remember_model

File = Path | IO[bytes]


@dataclass
class Task:
    """Slow work on the tables, done off the page's thread."""

    doing: str
    fraction: float = 0
    thread: threading.Thread = field(default_factory=threading.Thread)


class Session(Conversation):
    task: Task | None
    problems: list[str]
    compared: list[Turn]

    def _attach(self, store: Store) -> None:
        super()._attach(store)
        self.task, self.problems, self.compared = None, [], []
        self.mode: Mode = self.turns[-1].asked.mode if self.turns else "single"
        self.model: ModelChoice | None = chosen_model()
        self.comparing: Running | None = None

    @property
    def workspace(self) -> Workspace:
        return self._workspace

    @property
    def answering(self) -> bool:
        return bool(self._running and not self._running.done)

    @property
    def busy(self) -> bool:
        return self.answering or self.task is not None

    def start(self, question: str) -> None:
        self._model = self.model
        try:
            self._start(question, self.mode)
        except TabletraceError as error:
            self.problems.append(str(error))

    def in_background(self, doing: str, work: Callable[[Progress], object]) -> None:
        task = self.task = Task(doing)

        def progress(fraction: float, stage: str) -> None:
            task.fraction, task.doing = fraction, f"{doing}: {stage.lower()}"

        def run() -> None:
            try:
                work(progress)
            except TabletraceError as error:
                self.problems.append(str(error))
            finally:
                self.task = None

        task.thread = threading.Thread(target=run, daemon=True)
        task.thread.start()
        # Most work is over before a progress bar could be read.
        task.thread.join(0.4)

    def load_files(self, files: Sequence[File], then_ask: str = "") -> None:
        def work(progress: Progress) -> None:
            failed = False
            for file in files:
                try:
                    self.load(file, progress=progress)
                except TabletraceError as error:
                    self.problems.append(str(error))
                    failed = True
            if then_ask and not failed:
                self.start(then_ask)

        self.in_background("Loading", work)

    def compare(self, question: str, sides: list[tuple[Mode, ModelChoice | None]]) -> None:
        """One after the other, so that neither slows the other. These turns stay out of the chat."""
        self.compared = []

        def work(_: Progress) -> None:
            for mode, model in sides:
                events: list[Event] = [asked := Question(text=question, mode=mode, model=label_of(model))]
                self.compared.append(Turn(self._workspace, events))
                self.comparing = Running(events, self._work(asked, model), lambda _: None)
                if list(self.comparing.follow()) and self.compared[-1].status == "stopped":
                    break

        self.in_background("Comparing", work)


@st.cache_resource(show_spinner=False)
def _open_sessions() -> tuple[dict[str, Session], threading.Lock]:
    return {}, threading.Lock()


def current_session() -> Session | None:
    """The conversation that this tab is on. Its id is in the address, and is all that opens it."""
    sessions, lock = _open_sessions()
    identity = st.session_state.get("conversation", st.query_params.get("c"))
    if identity is None and (files := _files_to_open()):
        session = ensure_session()
        session.load_files(files)
        return session
    if not identity:
        return None
    with lock:
        if identity not in sessions:
            try:
                sessions[identity] = Session.open(identity)
            except TabletraceError as error:
                leave_session()
                st.session_state.problem = str(error)
                return None
    if "conversation" not in st.session_state:
        remember_model(sessions[identity].model, lasting=False)
    st.session_state.conversation = st.query_params["c"] = identity
    return sessions[identity]


def ensure_session() -> Session:
    sessions, _ = _open_sessions()
    if not st.session_state.get("conversation"):
        session = Session(save=True)
        session.mode = "supervisor" if st.session_state.get("supervisor") else "single"
        sessions[session.id] = session
        st.session_state.conversation = st.query_params["c"] = session.id
    return sessions[st.session_state.conversation]


def leave_session() -> None:
    st.session_state.conversation = ""
    st.query_params.clear()


def _files_to_open() -> list[Path]:
    named = [Path(name) for name in json.loads(os.environ.get(FILES_VARIABLE, "[]"))]
    data_path = load_settings().data_path
    return named or ([data_path] if data_path else [])
