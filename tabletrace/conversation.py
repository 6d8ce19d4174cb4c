"""The Python API. The page and the command line are thin clients of it."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tabletrace.agent import SPECIALISTS, Call, Event, Mode, Plan, Rerun, define, steps_in, suggest
from tabletrace.query import Query
from tabletrace.tools import TOOLS, own_tool
from tabletrace.workspace import (
    STORED_ROWS,
    Progress,
    ReadOptions,
    Receipt,
    TabletraceError,
    counted,
    editing,
    listed,
    open_workspace,
    sweep,
    to_frame,
)

from .background import Job, heeding_stop, unless_stopped
from .dialogue import Dialogue, finished
from .exports import Contents, export
from .models import AnyModel
from .replay.matching import File, Match, match_files, source_of
from .replay.repeating import ReplayedTurn, ReplayRecord, replay
from .settings import BUILTIN, Settings, load_settings
from .storage.history import Saved, saved_in, title_of
from .storage.store import Store, delete_saved
from .turn import Turn

if TYPE_CHECKING:
    import pandas as pd
    from langchain.chat_models import BaseChatModel

T = TypeVar("T")


@dataclass(frozen=True)
class Replay:
    conversation: "Conversation"
    """The new one, still open."""
    changes: list[str]
    """What differs in the tables."""
    misfits: list[str]
    """Cleaning steps and definitions that no longer fit."""
    turns: list[ReplayedTurn]

    def record(self) -> ReplayRecord:
        return ReplayRecord(
            conversation=self.conversation.id, changes=self.changes, misfits=self.misfits, turns=self.turns
        )


class Conversation:
    """Tables, and the questions asked of them.

    `model` is "builtin", "ollama:NAME", "openai:NAME", a LangChain chat model, or None for the best one configured.
    """

    def __init__(
        self,
        model: "str | BaseChatModel | None" = None,
        save: bool = False,
        *,
        _settings: Settings | None = None,
        _store: Store | None = None,
    ) -> None:
        """`open` and the server bring a store of their own, which the conversation then owns."""
        settings = _settings or load_settings()
        self._model: AnyModel = settings.choice(model) if model is None or isinstance(model, str) else model
        self._store = store = _store or Store.create(settings.tabletrace_home if save else None)
        sweep()
        try:
            store.bring_up_to_date(settings.limits)
            self._workspace = open_workspace(store.folder, settings.limits)
        except TabletraceError:
            store.discard()
            raise
        self.dialogue = Dialogue(self._workspace, store, settings)
        self._release = weakref.finalize(self, self.dialogue.close)
        self._jobs: set[Job] = set()
        self.id = store.about.id
        lost = f"{counted(store.unreadable_lines, 'line')} of the saved trace cannot be read. The rest is intact."
        self.problems: list[str] = [lost] if store.unreadable_lines else []

    @classmethod
    def open(cls, id: str, model: "str | BaseChatModel | None" = None) -> Self:
        """Reopen a saved conversation."""
        settings = load_settings()
        return cls(model, _settings=settings, _store=Store.open(settings.tabletrace_home, id))

    @staticmethod
    def saved(search: str = "") -> list[Saved]:
        return saved_in(load_settings().tabletrace_home, search)

    @staticmethod
    def delete(id: str) -> None:
        """Remove a saved conversation, with all its data, from disk."""
        delete_saved(load_settings().tabletrace_home, id)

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
    def turns(self) -> list[Turn]:
        return self.dialogue.turns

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
            files = [table.receipt.file for table in self._workspace.tables.values() if not table.parts]
            self._store.update(files=list(dict.fromkeys(files)))

    def table(self, name: str) -> "pd.DataFrame":
        """A table with its cleaning applied, or a result such as r1, under the file's headers and in its order."""
        return to_frame(self._workspace, self._workspace.relation(name))

    def suggestions(self) -> list[str]:
        """Questions that the loaded tables can answer with no model."""
        return suggest(self._workspace)

    def ask(self, question: str, mode: Mode = "single") -> Turn:
        return finished(*self.dialogue.start(question, mode, self._model))

    def stream(self, question: str, mode: Mode = "single") -> Iterator[Event]:
        """Each event as it happens; the last is the answer. Closing the iterator stops the turn."""
        yield from self.dialogue.start(question, mode, self._model)[1].follow()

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
        return self.dialogue.answer_query(query, mode)

    def draft_plan(self, goal: str) -> Turn:
        """A turn whose `plan` waits to be changed and given to `run_plan`."""
        return finished(*self.dialogue.start(goal, "plan", self._model, draft_only=True))

    def run_plan(self, turn: Turn, plan: Plan | None = None) -> Turn:
        """Run a drafted plan or resume a stopped one, optionally as changed. The new turn takes the old one's place."""
        return finished(*self.dialogue.start_plan(turn, plan, self._model))

    def stop(self) -> None:
        """End what is under way, from any thread. A load, match, replay or re-run raises, and changes nothing."""
        for job in list(self._jobs):
            job.cancellation.cancel()
        self.dialogue.stop()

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
        self.dialogue.own_tools[tool.name] = tool

    def withhold(self, columns: Iterable[tuple[str, str]] = (), values: bool = False) -> None:
        """From now on, keep these (table, column) pairs from any model, and with `values`, every cell's value."""
        self.dialogue.check_idle()
        editing.withhold(self._workspace, list(columns), send_values=not values)

    @property
    def pinned(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.id in self._store.about.pins]

    def pin(self, turn: Turn, pinned: bool = True) -> None:
        self._store.update(
            pins=[*(id for id in self._store.about.pins if id != turn.id), *([turn.id] if pinned else [])]
        )

    def export(self, path: str | PathLike[str], format: str = "", turns: Sequence[Turn] | None = None) -> list[Path]:
        """Write html, md, xlsx, ipynb or sql, by default as the path's ending says. Gives the files written."""
        contents = Contents(self.title, self._workspace, list(self.turns if turns is None else turns))
        return export(contents, Path(path).expanduser(), format)

    def match(self, files: Sequence[File]) -> list[Match]:
        """Propose which table each new one follows on from, and which of its columns were renamed."""
        return self._as_job(lambda: match_files(self._workspace, files))

    def replay(self, matches: Sequence[Match], save: bool = False) -> Replay:
        """Repeat the cleaning and queries on the matched files, with no model, in a new conversation."""
        return self.replay_into(Conversation(BUILTIN, save), matches)

    def replay_into(self, fresh: "Conversation", matches: Sequence[Match]) -> Replay:
        """`fresh` is empty, and is deleted if the replay fails."""
        try:
            fresh._model, fresh.dialogue.own_tools = self._model, dict(self.dialogue.own_tools)
            outcome = self._as_job(lambda: unless_stopped(replay(self.dialogue, matches, fresh.dialogue)))
            fresh._store.append(*(event for turn in fresh.turns for event in turn.events))
            fresh._store.update(title=f"{self.title} ({matches[0].name})", pins=self._store.about.pins)
            fresh._note_files()
        except BaseException:
            fresh._store.keep = False
            fresh.close()
            raise
        return Replay(fresh, outcome.changes, outcome.misfits, outcome.turns)

    def rerun(self, turn: Turn, step: int | None = None, *, sql: str = "", **arguments: Any) -> Turn:
        """Run a turn's steps again with no model, and put the new turn in its place.

        With `step`, counted from 1, that step first gets these `arguments` changed, or is replaced by `sql`.
        """
        steps, edits = steps_in(turn.events), {}
        self.dialogue.check_idle(turn)
        if step is not None:
            if not 1 <= step <= len(steps):
                raise TabletraceError(f"That turn has no step {step}: it has {len(steps)}.")
            action = steps[step - 1][0]
            changed = {name: value for name, value in (action.arguments | arguments).items() if value is not None}
            edits[step - 1] = Call("sql", {"query": sql}) if sql else Call(action.tool, changed)
        again = Rerun(self._workspace, self.dialogue.own_tools)
        return self.dialogue.keep(self._as_job(lambda: unless_stopped(again.turn(turn.events, edits))))
