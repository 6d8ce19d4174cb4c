"""The Python API. The page and the command line are thin clients of it."""

import threading
import weakref
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, get_args

from tabletrace.agent import (
    SPECIALISTS,
    Answer,
    Call,
    Event,
    Mode,
    Plan,
    PlanState,
    Question,
    Request,
    Rerun,
    answer_question,
    define,
    steps_in,
    suggest,
)
from tabletrace.query import Query
from tabletrace.tools import TOOLS, Tool, own_tool
from tabletrace.workspace import (
    STORED_ROWS,
    Progress,
    ReadOptions,
    Receipt,
    TabletraceError,
    Workspace,
    counted,
    editing,
    listed,
    open_workspace,
    sweep,
    to_frame,
)

from .asking import history_for, resumed, whole_question
from .background import Emit, Job, Running, heeding_stop, unless_stopped
from .exports import Contents, export
from .models import AnyModel, connected, label_of
from .replay.matching import File, Match, match_files, source_of
from .replay.repeating import Replay, replay
from .settings import BUILTIN, Settings, load_settings
from .storage.history import Saved, saved_in, title_of
from .storage.store import Store, delete_saved
from .turn import Turn

if TYPE_CHECKING:
    import pandas as pd
    from langchain.chat_models import BaseChatModel

T = TypeVar("T")


class Conversation:
    """Tables, and the questions asked of them.

    `model` is "builtin", "ollama:NAME", "openai:NAME", a LangChain chat model, or None for the best one configured.
    """

    def __init__(self, model: "str | BaseChatModel | None" = None, save: bool = False) -> None:
        self._configure(load_settings(), model)
        self._attach(Store.create(self._settings.tabletrace_home if save else None))

    @classmethod
    def open(cls, id: str, model: "str | BaseChatModel | None" = None) -> Self:
        """Reopen a saved conversation."""
        chat = cls.__new__(cls)
        chat._configure(load_settings(), model)
        chat._attach(Store.open(chat._settings.tabletrace_home, id))
        return chat

    @staticmethod
    def saved(search: str = "") -> list[Saved]:
        return saved_in(load_settings().tabletrace_home, search)

    @staticmethod
    def delete(id: str) -> None:
        """Remove a saved conversation, with all its data, from disk."""
        delete_saved(load_settings().tabletrace_home, id)

    def _configure(self, settings: Settings, model: "str | BaseChatModel | None") -> None:
        self._settings = settings
        self._model: AnyModel
        self._model = settings.choice(model) if model is None or isinstance(model, str) else model
        self._own_tools: dict[str, Tool[Any]] = {}

    def _attach(self, store: Store) -> None:
        sweep()
        try:
            store.bring_up_to_date(self._settings.limits)
            self._store, self._workspace = store, open_workspace(store.folder, self._settings.limits)
        except TabletraceError:
            store.discard()
            raise
        self._release = weakref.finalize(self, _release, self._workspace, store)
        self._running: Running | None = None
        self._jobs: set[Job] = set()
        self._starting = threading.Lock()
        self.id = store.about.id
        self.turns = [Turn(self._workspace, events) for events in store.turns()]
        lost = f"{counted(store.unreadable_lines, 'line')} of the saved trace cannot be read. The rest is intact."
        self.problems: list[str] = [lost] * bool(store.unreadable_lines)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.stop()
        for job in list(self._jobs):
            job.end()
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

    @property
    def title(self) -> str:
        return title_of(self._store.about, [turn.question for turn in self.turns[:1]])

    def rename(self, title: str) -> None:
        self._store.update(title=" ".join(title.split()))

    def load(self, file: File, *, name: str = "", progress: Progress | None = None, **options: Any) -> list[Receipt]:
        """Read a file, and give one receipt for each table in it. Raises IntakeError, and then changes nothing.

        `options` override what would be detected: encoding, separator, header_row, date_order, decimal_mark, types,
        restore and rename. `name` is the file name to use for an open file.
        """
        source, own_name = source_of(file)
        name, reading = name or own_name, ReadOptions.checked(**options)
        tables = self._as_job(lambda: editing.load(self._workspace, source, name, reading, heeding_stop(progress)))
        self._note_files()
        return [table.receipt for table in tables]

    def _as_job(self, work: Callable[[], T]) -> T:
        self._jobs.add(job := Job())
        try:
            return job.run(work)
        finally:
            self._jobs.discard(job)

    def _note_files(self) -> None:
        # They only label the conversation in the history, so a full disk must not undo a load over them.
        with suppress(TabletraceError):
            self._store.update(files=list(dict.fromkeys(t.receipt.file for t in self._workspace.tables.values())))

    def table(self, name: str) -> "pd.DataFrame":
        """A table with its cleaning applied, or a result such as r1, under the file's headers and in its order."""
        return to_frame(self._workspace, self._workspace.relation(name))

    def suggestions(self) -> list[str]:
        """Questions that the loaded tables can answer with no model."""
        return suggest(self._workspace)

    def ask(self, question: str, mode: Mode = "single") -> Turn:
        return _finished(*self._start(question, mode))

    def stream(self, question: str, mode: Mode = "single") -> Iterator[Event]:
        """Each event as it happens; the last is the answer. Closing the iterator stops the turn."""
        yield from self._start(question, mode)[1].follow()

    def query(
        self,
        show: str | Sequence[str] | Query,
        *,
        by: str | Sequence[str] | None = None,
        where: str | None = None,
        having: str | None = None,
        order: str | Sequence[str] | None = None,
        limit: int | None = None,
        table: str | Query | None = None,
        within: str | Sequence[str] | None = None,
        mode: Mode = "single",
    ) -> Turn:
        """Answer formulas, or a turn's stored query, with no model. A bad one raises, and leaves no turn."""
        parts = {
            "by": by,
            "where": where,
            "having": having,
            "order": order,
            "limit": limit,
            "table": table,
            "within": within,
        }
        given = {name: part for name, part in parts.items() if part is not None}
        query = show.but(**given) if isinstance(show, Query) else Query.checked(show=show, **given)
        asked = self._asked("", "supervisor" if mode == "supervisor" else "single", None)
        with self._starting:
            self._check_idle()
            running = self._running = Running([asked], self._work(asked, None, query=query), lambda _: None)
        turn = _finished(Turn(self._workspace, running.events), running)
        if turn.status != "answered":
            raise TabletraceError(turn.answer)
        asked.text = f"{turn.results[0].title} {turn.results[0].setting}".strip()
        self._store.append(*turn.events)
        return self._placed(turn.events)

    def draft_plan(self, goal: str) -> Turn:
        """A turn whose `plan` waits to be changed and given to `run_plan`."""
        return _finished(*self._start(goal, "plan", draft_only=True))

    def run_plan(self, turn: Turn, plan: Plan | None = None) -> Turn:
        """Run a drafted plan or resume a stopped one, optionally as changed. The new turn takes the old one's place."""
        return _finished(*self._start_plan(turn, plan))

    def stop(self) -> None:
        """End what is under way, from any thread. A load, match, replay or re-run raises, and changes nothing."""
        for job in list(self._jobs):
            job.cancellation.cancel()
        if self._running and not self._running.done:
            self._running.stop()

    def define(self, name: str, meaning: str) -> str:
        """Give a name to a formula, or to words such as "amount without cancelled orders". Gives how it was read."""
        return define(self._workspace, name, meaning)

    def add_tool(self, function: Callable[..., Any], specialist: str = "statistics_analyst") -> None:
        """Offer a typed function of your own to a model that calls tools."""
        if specialist not in SPECIALISTS:
            raise TabletraceError(f"{specialist!r} is not a specialist. Use {listed(list(SPECIALISTS), 'or')}.")
        tool = own_tool(function, specialist)
        if tool.name in (*TOOLS, "clean_copy", "python", "result", "decline", "ask_user", "delegate"):
            raise TabletraceError(f"There is a tool called {tool.name} already.")
        self._own_tools[tool.name] = tool

    def withhold(self, columns: Iterable[tuple[str, str]] = (), values: bool = False) -> None:
        """From now on, keep these (table, column) pairs from any model, and with `values`, every cell's value."""
        self._check_idle()
        editing.withhold(self._workspace, list(columns), send_values=not values)

    @property
    def pinned(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.id in self._store.about.pins]

    def pin(self, turn: Turn, pinned: bool = True) -> None:
        self._store.update(pins=[*(id for id in self._store.about.pins if id != turn.id), *[turn.id] * pinned])

    def export(self, path: str | PathLike[str], format: str = "", turns: Sequence[Turn] | None = None) -> list[Path]:
        """Write html, md, xlsx, ipynb or sql, by default as the path's ending says. Gives the files written."""
        contents = Contents(self.title, self._workspace, list(self.turns if turns is None else turns))
        return export(contents, Path(path).expanduser(), format)

    def match(self, files: Sequence[File]) -> list[Match]:
        """Propose which table each new one follows on from, and which of its columns were renamed."""
        return self._as_job(lambda: match_files(self._workspace, files))

    def replay(self, matches: Sequence[Match], save: bool = False) -> Replay:
        """Repeat the cleaning and queries on the matched files, with no model, in a new conversation."""
        fresh = self._sibling(save)
        try:
            fresh._own_tools = dict(self._own_tools)
            outcome = self._as_job(
                lambda: unless_stopped(
                    replay(self._workspace, self.turns, matches, fresh, fresh._workspace, self._own_tools)
                )
            )
            fresh._store.append(*(event for turn in fresh.turns for event in turn.events))
            fresh._store.update(title=f"{self.title} ({matches[0].name})", pins=self._store.about.pins)
            fresh._note_files()
        except BaseException:
            fresh._abandon()
            raise
        return outcome

    def _abandon(self) -> None:
        self._store.keep = False
        self.close()

    def _sibling(self, save: bool) -> "Conversation":
        fresh = Conversation(BUILTIN, save)
        fresh._model = self._model
        return fresh

    def rerun(self, turn: Turn, step: int | None = None, *, sql: str = "", **arguments: Any) -> Turn:
        """Run a turn's steps again with no model, and put the new turn in its place.

        With `step`, counted from 1, that step first gets these `arguments` changed, or is replaced by `sql`.
        """
        steps, edits = steps_in(turn.events), {}
        self._check_idle(turn)
        if step is not None:
            if not 1 <= step <= len(steps):
                raise TabletraceError(f"That turn has no step {step}: it has {len(steps)}.")
            action = steps[step - 1][0]
            changed = {name: value for name, value in (action.arguments | arguments).items() if value is not None}
            edits[step - 1] = Call("sql", {"query": sql}) if sql else Call(action.tool, changed)
        events = self._as_job(lambda: unless_stopped(Rerun(self._workspace, self._own_tools).turn(turn.events, edits)))
        self._store.append(*events)
        return self._placed(events)

    def _placed(self, events: list[Event]) -> Turn:
        turn = Turn(self._workspace, events)
        place = next((at for at, other in enumerate(self.turns) if other.id == turn.id), len(self.turns))
        self.turns[place : place + 1] = [turn]
        return turn

    def _check_idle(self, turn: Turn | None = None) -> None:
        if not self._release.alive:
            raise TabletraceError("This conversation is closed.")
        if self._running and not self._running.done:
            raise TabletraceError("Another question is still being answered. Wait for it, or stop it.")
        if turn and turn not in self.turns:
            raise TabletraceError("That turn is not, or no longer, one of this conversation's.")

    def _start(self, question: str, mode: Mode, draft_only: bool = False) -> tuple[Turn, Running]:
        if mode not in get_args(Mode):
            raise TabletraceError(f"{mode!r} is not a mode. Use {listed(get_args(Mode), 'or')}.")
        if not question.strip():
            raise TabletraceError("The question is empty.")
        asked = self._asked(whole_question(question.strip(), self.turns), mode, self._model)
        return self._begin([asked], self._work(asked, self._model, draft_only=draft_only))

    def _start_plan(self, turn: Turn, plan: Plan | None) -> tuple[Turn, Running]:
        self._check_idle(turn)
        plan = plan or turn.plan
        if not turn.plan or not plan or not plan.steps or turn.status == "answered":
            raise TabletraceError("That turn has no plan with steps left to run.")
        asked = self._asked(turn.question, "plan", self._model).model_copy(update={"id": turn.id})
        plan, done = resumed(self._workspace, turn, plan, asked)
        return self._begin([asked, *done, PlanState(plan=plan)], self._work(asked, self._model, plan=plan, done=done))

    def _asked(self, text: str, mode: Mode, model: AnyModel) -> Question:
        privacy = self._workspace.privacy
        edition = privacy.edition if model is not None and privacy.withholds else None
        return Question(text=text, mode=mode, model=label_of(model), edition=edition)

    def _work(self, asked: Question, model: AnyModel, **planning: Any) -> Callable[[Emit], Awaitable[Answer]]:
        history, steps = history_for(asked, self.turns), self._settings.max_agent_steps
        request = Request(asked.text, asked.mode, steps, history, dict(self._own_tools), **planning)

        async def work(emit: Emit) -> Answer:
            if not self._workspace.tables:
                return Answer(status="declined", text="There is no data yet. Load a file first.")
            ready = await connected(model, asked.mode, self._settings.model_protocol)
            return await answer_question(self._workspace, request, ready, emit)

        return work

    def _begin(self, events: list[Event], work: Callable[[Emit], Awaitable[Answer]]) -> tuple[Turn, Running]:
        with self._starting:
            self._check_idle()
            self._store.append(*events)
            self._running = Running(events, work, self._store.append)
            return self._placed(events), self._running


def _finished(turn: Turn, running: Running) -> Turn:
    for _ in running.follow():
        pass
    return turn


def _release(workspace: Workspace, store: Store) -> None:
    workspace.close()
    store.discard()
