"""A conversation as the pages need it, kept on the server so that it outlives a click or a reload."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal, Protocol

from tabletrace.agent import Mode, ModelChoice, Plan, Reading
from tabletrace.query import computed_column
from tabletrace.workspace import (
    Cleaning,
    Nature,
    Progress,
    StorageError,
    Table,
    TabletraceError,
    Workspace,
    editing,
)

from ..conversation import Conversation
from ..explore.parts import question_for
from ..replay.matching import Match
from ..replay.repeating import ReplayRecord
from ..turn import Turn
from .comparison import Comparison
from .overviews import Overviews
from .people import Person

File = Path | IO[bytes]


@dataclass
class Task:
    """Slow work on the tables, done off the page's thread."""

    doing: str
    fraction: float = 0


class Host(Protocol):
    """What a session needs of the server that holds it."""

    lock: threading.RLock

    def create(self, person: Person) -> "Session": ...

    def close(self, session: "Session") -> None: ...

    def check_runs(self, session: "Session") -> None: ...

    def check_disk(self, person: Person, more: int = 0) -> None: ...


class Session:
    def __init__(self, host: Host, person: Person, chat: Conversation) -> None:
        self._host, self.person, self.chat = host, person, chat
        self.id, self.workspace, self.last_used = chat.id, chat.dialogue.workspace, time.monotonic()
        self.problems = list(chat.problems)
        self.mode: Mode = chat.turns[-1].asked.mode if chat.turns else "single"
        self.model: ModelChoice | None = None
        self.model_is_set = False
        self.task: Task | None = None
        self.comparison = Comparison(chat.dialogue)
        self.overviews = Overviews(self.workspace)
        self.new_tables: list[str] = []
        """Those loaded since the last question."""
        self.matches: list[Match] = []
        self.replayed = ReplayRecord.saved_in(self.workspace.folder)
        """The latest replay of this conversation, or else the one that made it."""

    def close(self) -> None:
        self.overviews.stop()
        self.comparison.clear()
        self.chat.close()

    def workspace_of(self, turn: Turn) -> Workspace:
        return self.comparison.workspace_of(turn)

    @property
    def answering(self) -> bool:
        return self.chat.dialogue.answering

    @property
    def busy(self) -> bool:
        return self.answering or self.task is not None

    def is_live(self, turn: Turn) -> bool:
        return self.chat.dialogue.is_live(turn)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """An error becomes a problem, which the page shows until it is dismissed or other work starts."""
        try:
            yield
        except TabletraceError as error:
            self.problems.append(str(error))

    @contextmanager
    def _within_limits(self) -> Iterator[None]:
        # What was asked for comes first.
        self.overviews.stop()
        self._host.check_disk(self.person)
        with self._host.lock:
            self._host.check_runs(self)
            yield

    def start(self, question: str, mode: Mode | None = None) -> None:
        with self.reporting(), self._within_limits():
            self.chat.dialogue.start(question, mode or self.mode, self.model, draft_only=True)
            self.problems, self.new_tables = [], []

    def start_reading(self, reading: Reading) -> None:
        with self.reporting():
            words = question_for(self.workspace, reading)
            with self._within_limits():
                self.chat.dialogue.start_reading(reading, words, self.mode)
                self.problems, self.new_tables = [], []

    def try_again(self, turn: Turn) -> None:
        """The words of a built question only describe it, so they are not read."""
        if turn.asked.reading:
            self.start_reading(turn.asked.reading)
        else:
            self.start(turn.question, turn.asked.mode)

    def edit_plan(self, turn: Turn, edit: Callable[[Plan], Plan]) -> None:
        with self.reporting():
            self.chat.dialogue.edit_plan(turn, edit)

    def start_plan(self, turn: Turn) -> None:
        with self.reporting(), self._within_limits():
            self.chat.dialogue.start_plan(turn, None, self.model)
            self.problems = []

    def in_background(self, doing: str, work: Callable[[Progress], object]) -> None:
        task = Task(doing)

        def progress(fraction: float, stage: str) -> None:
            task.fraction, task.doing = fraction, f"{doing}: {stage.lower()}"

        def run() -> None:
            try:
                with self.reporting():
                    work(progress)
            except Exception as error:
                logging.getLogger("tabletrace").exception("%s failed", doing)
                self.problems.append(f"{doing} hit a fault of Tabletrace's own ({type(error).__name__}).")
            finally:
                self.task = None

        thread = threading.Thread(target=run, daemon=True)
        with self.reporting():
            with self._within_limits():
                if self.task:
                    raise TabletraceError("This conversation is busy. Try again when its progress bar has gone.")
                self.task, self.problems = task, []
                thread.start()
            # Most work is over before a progress bar could be read.
            thread.join(0.4)

    def _change_table(self, doing: str, shown: Table, change: Callable[[], object]) -> None:
        """A click was meant for the table as it was drawn, so it does nothing once that has changed."""

        def work(_: Progress) -> None:
            if (table := self.workspace.tables.get(shown.name)) and table.version == shown.version:
                change()

        self.in_background(doing, work)

    def remove_table(self, shown: Table) -> None:
        self._change_table("Removing", shown, lambda: editing.remove(self.workspace, shown.name))

    def clean_table(self, shown: Table, cleaning: Cleaning) -> None:
        self._change_table(
            "Cleaning", shown, lambda: editing.clean(self.workspace, shown.name, cleaning, computed_column)
        )

    def correct_column(self, shown: Table, column: str, nature: Nature | Literal[""], as_is: bool) -> None:
        self._change_table("Saving", shown, lambda: editing.correct(self.workspace, shown.name, column, nature, as_is))

    def undo_step(self, shown: Table, index: int) -> None:
        self._change_table("Undoing", shown, lambda: editing.undo(self.workspace, shown.name, index, computed_column))

    def _load_within_quota(self, file: File, progress: Progress) -> None:
        self._host.check_disk(self.person, 0 if isinstance(file, Path) else file.seek(0, 2))
        receipts = self.chat.load(file, progress=progress)
        try:
            self._host.check_disk(self.person)
        except StorageError:
            for receipt in receipts:
                editing.remove(self.workspace, receipt.table)
            raise
        self.new_tables = list(dict.fromkeys([*self.new_tables, *(receipt.table for receipt in receipts)]))

    def load_files(self, files: Sequence[File], then_ask: str = "") -> None:
        def work(progress: Progress) -> None:
            loaded = 0
            for file in files:
                with self.reporting():
                    self._load_within_quota(file, progress)
                    loaded += 1
            if then_ask and loaded == len(files):
                self.start(then_ask)

        self.in_background("Loading", work)

    def compare(self, question: str, sides: list[tuple[Mode, ModelChoice | None]]) -> None:
        def work(_: Progress) -> None:
            self.comparison.clear()
            size = sum(file.stat().st_size for file in self.workspace.folder.glob("data.duckdb*"))
            self._host.check_disk(self.person, size * len(sides))
            self.comparison.run(question, sides)

        self.in_background("Comparing", work)

    def propose(self, files: Sequence[File]) -> None:
        def work(_: Progress) -> None:
            self._host.check_disk(self.person, sum(f.seek(0, 2) for f in files if not isinstance(f, Path)))
            self.matches = self.chat.match(files)

        self.matches = []
        self.in_background("Reading", work)

    def start_replay(self) -> None:
        def work(_: Progress) -> None:
            fresh = self._host.create(self.person)
            try:
                record = self.chat.replay_into(fresh.chat, self.matches).record()
            except BaseException:
                self._host.close(fresh)
                raise
            self.matches = []
            for session in (self, fresh):
                session.replayed = record
                with session.reporting():
                    record.save_in(session.workspace.folder)

        self.in_background("Replaying", work)
