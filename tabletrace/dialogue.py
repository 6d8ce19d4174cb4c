"""A conversation's turns: starting one, saving it, and giving it its place. One runs at a time."""

import threading
from collections.abc import Awaitable, Callable
from typing import Any, get_args

from tabletrace.agent import Answer, Event, Mode, Plan, PlanState, Question, Reading, Request, Writing, answer_question
from tabletrace.query import Query
from tabletrace.tools import Tool
from tabletrace.workspace import TabletraceError, Workspace, listed

from .asking import history_for, resumed, whole_question
from .background import Emit, Running
from .models import AnyModel, connected, label_of
from .settings import Settings
from .storage.store import Store
from .turn import Turn

Work = Callable[[Emit], Awaitable[Answer]]
Started = tuple[Turn, Running]


class Dialogue:
    def __init__(self, workspace: Workspace, store: Store, settings: Settings) -> None:
        self.workspace, self.store, self.settings = workspace, store, settings
        self.turns = [Turn(workspace, events) for events in store.turns()]
        self.own_tools: dict[str, Tool[Any]] = {}
        self.closed = False
        self._running: Running | None = None
        self._starting = threading.Lock()

    def close(self) -> None:
        self.closed = True
        self.workspace.close()
        self.store.discard()

    @property
    def answering(self) -> bool:
        return bool(self._running and not self._running.done)

    def is_live(self, turn: Turn) -> bool:
        return bool(self.answering and self._running and self._running.events is turn.events)

    @property
    def writing(self) -> Writing:
        """What the model of the turn under way is writing."""
        return self._running.writing if self._running else Writing()

    def stop(self) -> None:
        if self._running and not self._running.done:
            self._running.stop()

    def check_idle(self, turn: Turn | None = None) -> None:
        if self.closed:
            raise TabletraceError("This conversation is closed.")
        if self.answering:
            raise TabletraceError("Another question is still being answered. Wait for it, or stop it.")
        if turn and turn not in self.turns:
            raise TabletraceError("That turn is not, or no longer, one of this conversation's.")

    def start(self, question: str, mode: Mode, model: AnyModel, draft_only: bool = False) -> Started:
        if mode not in get_args(Mode):
            raise TabletraceError(f"{mode!r} is not a mode. Use {listed(get_args(Mode), 'or')}.")
        if not question.strip():
            raise TabletraceError("The question is empty.")
        asked = self._asked(whole_question(question.strip(), self.turns), mode, model)
        return self._begin([asked], self._work(asked, model, draft_only=draft_only))

    def start_reading(self, reading: Reading, words: str, mode: Mode) -> Started:
        """`words` only label the turn: nothing is read from them, and no model is called."""
        unworded = self._asked("", "supervisor" if mode == "supervisor" else "single", None)
        asked = unworded.model_copy(update={"text": words, "reading": reading})
        return self._begin([asked], self._work(unworded, None, reading=reading))

    def start_plan(self, turn: Turn, plan: Plan | None, model: AnyModel) -> Started:
        self.check_idle(turn)
        plan = plan or turn.plan
        if not turn.plan or not plan or not plan.steps or turn.status == "answered":
            raise TabletraceError("That turn has no plan with steps left to run.")
        asked = self._asked(turn.question, "plan", model).model_copy(update={"id": turn.id})
        plan, done = resumed(self.workspace, turn, plan, asked)
        return self._begin([asked, *done, PlanState(plan=plan)], self._work(asked, model, plan=plan, done=done))

    def edit_plan(self, turn: Turn, edit: Callable[[Plan], Plan]) -> None:
        """Change a drafted plan, and save the turn with it."""
        with self._starting:
            if turn in self.turns and turn.plan:
                events = list(turn.events)
                last = max(at for at, event in enumerate(events) if isinstance(event, PlanState))
                events[last] = PlanState(plan=edit(turn.plan))
                self.store.append(*events)
                turn.events = events

    def answer_query(self, query: Query, mode: Mode) -> Turn:
        """Saved only once it has an answer, so that a bad formula leaves no turn."""
        if mode not in ("single", "supervisor"):
            raise TabletraceError(f"A query runs in single or supervisor mode, not {mode!r}.")
        asked = self._asked("", mode, None)
        with self._starting:
            self.check_idle()
            running = self._running = Running([asked], self._work(asked, None, reading=Reading(query)), lambda _: None)
        turn = finished(Turn(self.workspace, running.events), running)
        if turn.status != "answered":
            raise TabletraceError(turn.answer)
        asked.text = f"{turn.results[0].title} {turn.results[0].setting}".strip()
        return self.keep(turn.events)

    def keep(self, events: list[Event]) -> Turn:
        """Save a turn. It takes the place of an earlier one with its id."""
        self.store.append(*events)
        return self._placed(events)

    def _placed(self, events: list[Event]) -> Turn:
        turn = Turn(self.workspace, events)
        place = next((at for at, other in enumerate(self.turns) if other.id == turn.id), len(self.turns))
        self.turns[place : place + 1] = [turn]
        return turn

    def _asked(self, text: str, mode: Mode, model: AnyModel) -> Question:
        privacy = self.workspace.privacy
        edition = privacy.edition if model is not None and privacy.withholds else None
        return Question(text=text, mode=mode, model=label_of(model), edition=edition)

    def _work(self, asked: Question, model: AnyModel, **details: Any) -> Work:
        history, steps = history_for(asked, self.turns), self.settings.max_agent_steps
        request = Request(asked.text, asked.mode, steps, history, dict(self.own_tools), **details)

        async def work(emit: Emit) -> Answer:
            if not self.workspace.tables:
                return Answer(status="declined", text="There is no data yet. Load a file first.")
            ready = await connected(model, asked.mode, self.settings.model_protocol)
            return await answer_question(self.workspace, request, ready, emit)

        return work

    def _begin(self, events: list[Event], work: Work) -> Started:
        with self._starting:
            self.check_idle()
            self.store.append(*events)
            self._running = Running(events, work, self.store.append)
            return self._placed(events), self._running


def finished(turn: Turn, running: Running) -> Turn:
    for _ in running.follow():
        pass
    return turn
