"""The Python API. The page and the command line are thin clients of it."""

import threading
import weakref
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, get_args

from tabletrace.agent import (
    Answer,
    Call,
    Event,
    Mode,
    Model,
    ModelChoice,
    Question,
    answer_question,
    connect,
    define,
    rerun,
    steps_in,
    suggest,
    wrap,
)
from tabletrace.workspace import (
    STORED_ROWS,
    Progress,
    ReadOptions,
    Receipt,
    TabletraceError,
    Workspace,
    editing,
    name_words,
    to_frame,
)

from .background import Emit, Running
from .settings import BUILTIN, load_settings
from .storage import Store
from .turn import Turn

if TYPE_CHECKING:
    import pandas as pd
    from langchain.chat_models import BaseChatModel

PLACES = ("first", "second", "third")


class Conversation:
    """Tables, and the questions asked of them.

    `model` is "builtin", "ollama:NAME", "openai:NAME", a LangChain chat model, or None for the best one configured.
    """

    def __init__(self, model: "str | BaseChatModel | None" = None, save: bool = False) -> None:
        self._configure(model)
        self._attach(Store.create(self._settings.tabletrace_home if save else None))

    @classmethod
    def open(cls, id: str, model: "str | BaseChatModel | None" = None) -> Self:
        """Reopen a saved conversation."""
        chat = cls.__new__(cls)
        chat._configure(model)
        chat._attach(Store.open(chat._settings.tabletrace_home, id))
        return chat

    def _configure(self, model: "str | BaseChatModel | None") -> None:
        self._settings = load_settings()
        self._model: ModelChoice | BaseChatModel | None
        self._model = self._settings.choice(model) if model is None or isinstance(model, str) else model

    def _attach(self, store: Store) -> None:
        self._store, self._workspace = store, Workspace(store.folder, self._settings.limits)
        self._release = weakref.finalize(self, _release, self._workspace, store)
        self._running: Running | None = None
        self._starting = threading.Lock()
        self.id = store.about.id
        self.turns = [Turn(self._workspace, events) for events in store.turns()]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.stop()
        if self._release.alive:
            for turn in self.turns[-20:]:
                # Read now, so that `turn.table` still works after the with block.
                if turn.results and len(turn.results[-1].preview) < turn.results[-1].rows <= STORED_ROWS:
                    with suppress(TabletraceError):
                        _ = turn.table
        self._release()

    @property
    def tables(self) -> list[str]:
        return list(self._workspace.tables)

    def load(
        self, file: str | PathLike[str] | IO[bytes], *, name: str = "", progress: Progress | None = None, **options: Any
    ) -> list[Receipt]:
        """Read a file, and give one receipt for each table in it. Raises IntakeError, and then changes nothing.

        `options` override what would be detected: encoding, separator, header_row, date_order, decimal_mark, types
        and restore. `name` is the file name to use for an open file.
        """
        source = Path(file).expanduser() if isinstance(file, str | PathLike) else file
        name = name or Path(str(getattr(source, "name", "table"))).name
        chosen = ReadOptions.checked(**options)
        return [table.receipt for table in editing.load(self._workspace, source, name, chosen, progress)]

    def table(self, name: str) -> "pd.DataFrame":
        """A table with its cleaning applied, or a result such as r1, under the file's headers and in its order."""
        return to_frame(self._workspace, self._workspace.relation(name))

    def suggestions(self) -> list[str]:
        """Questions that the loaded tables can answer with no model."""
        return suggest(self._workspace)

    def ask(self, question: str, mode: Mode = "single") -> Turn:
        turn, running = self._start(question, mode)
        for _ in running.follow():
            pass
        return turn

    def stream(self, question: str, mode: Mode = "single") -> Iterator[Event]:
        """Each event as it happens; the last is the answer. Closing the iterator stops the turn."""
        yield from self._start(question, mode)[1].follow()

    def stop(self) -> None:
        """End the turn under way, if any, from any thread."""
        if self._running and not self._running.done:
            self._running.stop()

    def define(self, name: str, meaning: str) -> str:
        """Save a named measure or filter, such as "amount without cancelled orders". Gives how it was read."""
        return define(self._workspace, name, meaning)

    def rerun(self, turn: Turn, step: int | None = None, *, sql: str = "", **arguments: Any) -> Turn:
        """Run a turn's steps again with no model, and put the new turn in its place.

        With `step`, counted from 1, that step first gets these `arguments` changed, or is replaced by `sql`.
        """
        steps, edits = steps_in(turn.events), {}
        if turn not in self.turns or (self._running and self._running.events is turn.events and not self._running.done):
            raise TabletraceError("Only a finished turn of this conversation can be run again.")
        if step is not None:
            if not 1 <= step <= len(steps):
                raise TabletraceError(f"That turn has no step {step}: it has {len(steps)}.")
            action = steps[step - 1][0]
            changed = {name: value for name, value in (action.arguments | arguments).items() if value is not None}
            edits[step - 1] = Call("sql", {"query": sql}) if sql else Call(action.tool, changed)
        place = self.turns.index(turn)
        events = rerun(self._workspace, turn.events, edits)
        events[0] = turn.asked.model_copy(update={"replaces": place})
        for event in events:
            self._store.append(event)
        self.turns[place] = Turn(self._workspace, events)
        return self.turns[place]

    def _start(self, question: str, mode: Mode) -> tuple[Turn, Running]:
        if mode not in get_args(Mode):
            raise TabletraceError(f"{mode!r} is not a mode. Use {' or '.join(get_args(Mode))}.")
        if not question.strip():
            raise TabletraceError("The question is empty.")
        asked = Question(text=self._chosen_option(question.strip()), mode=mode, model=label_of(self._model))
        return self._begin(asked, self._work(asked, self._model))

    def _work(
        self, asked: Question, model: "ModelChoice | BaseChatModel | None"
    ) -> Callable[[Emit], Awaitable[Answer]]:
        history = [turn.exchange() for turn in self.turns[-10:] if turn.status not in ("failed", "stopped")]

        async def work(emit: Emit) -> Answer:
            if not self._workspace.tables:
                return Answer(status="declined", text="There is no data yet. Load a file first.")
            connected, steps = await self._connect(model), self._settings.max_agent_steps
            return await answer_question(self._workspace, asked.text, asked.mode, connected, history, steps, emit)

        return work

    def _begin(self, asked: Question, work: Callable[[Emit], Awaitable[Answer]]) -> tuple[Turn, Running]:
        with self._starting:
            if not self._release.alive:
                raise TabletraceError("This conversation is closed.")
            if self._running and not self._running.done:
                raise TabletraceError("Another question is still being answered. Wait for it, or stop it.")
            self._store.append(asked)
            turn = Turn(self._workspace, [asked])
            self._running = Running(turn.events, work, self._store.append)
            self.turns.append(turn)
            return turn, self._running

    async def _connect(self, model: "ModelChoice | BaseChatModel | None") -> Model | None:
        if model is None:
            return None
        return await connect(model) if isinstance(model, ModelChoice) else wrap(model, self._settings.model_protocol)

    def _chosen_option(self, reply: str) -> str:
        """After "Which Sam?", the reply "Ortiz" or "the second" stands for that whole question."""
        if not self.turns or self.turns[-1].status != "needs_clarification":
            return reply
        options, words = self.turns[-1].options, set(name_words(reply)) - {"the", "one", "i", "mean", "meant", "please"}
        matching = [option for option in options if words and words <= set(name_words(option))]
        matching = matching or [option for place, option in zip(PLACES, options, strict=False) if words == {place}]
        return matching[0] if len(matching) == 1 else reply


def label_of(model: "ModelChoice | BaseChatModel | None") -> str:
    if model is None or isinstance(model, ModelChoice):
        return str(model or BUILTIN)
    return str(getattr(model, "model_name", None) or getattr(model, "model", None) or type(model).__name__)


def _release(workspace: Workspace, store: Store) -> None:
    workspace.close()
    store.discard()
