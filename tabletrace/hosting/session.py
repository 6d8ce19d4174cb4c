"""A conversation as the pages need it, kept on the server so that it outlives a click or a reload."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

from tabletrace.agent import Event, Mode, ModelChoice, Plan
from tabletrace.workspace import Progress, StorageError, TabletraceError, Workspace, editing

from ..background import Running
from ..conversation import Conversation
from ..matching import Match
from ..replay import Replay
from ..settings import BUILTIN
from ..storage import Store
from ..turn import Turn
from .people import Person

if TYPE_CHECKING:
    from .registry import Registry

File = Path | IO[bytes]


@dataclass
class Task:
    """Slow work on the tables, done off the page's thread."""

    doing: str
    fraction: float = 0


class Session(Conversation):
    def __init__(self, registry: "Registry", person: Person, store: Store) -> None:
        self._configure(registry.settings, BUILTIN)
        self._attach(store)
        self._registry, self.person, self.last_used = registry, person, time.monotonic()
        self.mode: Mode = self.turns[-1].asked.mode if self.turns else "single"
        self.model: ModelChoice | None = None
        self.model_is_set = False
        self.task: Task | None = None
        self.compared: list[Turn] = []
        self.comparing: Running | None = None
        self.drafts: dict[str, Plan] = {}
        """Plans as the user has changed them, by their turn's id."""
        self.matches: list[Match] = []
        self.replayed: Replay | None = None

    @property
    def workspace(self) -> Workspace:
        return self._workspace

    @property
    def answering(self) -> bool:
        return bool(self._running and not self._running.done)

    @property
    def busy(self) -> bool:
        return self.answering or self.task is not None

    def is_live(self, turn: Turn) -> bool:
        return bool(self.answering and self._running and self._running.events is turn.events)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """An error becomes a problem that the page shows once."""
        try:
            yield
        except TabletraceError as error:
            self.problems.append(str(error))

    @contextmanager
    def _within_limits(self) -> Iterator[None]:
        self._registry.check_disk(self.person)
        with self._registry.lock:
            self._registry.check_runs(self)
            yield

    def start(self, question: str, mode: Mode | None = None) -> None:
        self._model = self.model
        with self.reporting(), self._within_limits():
            self._start(question, mode or self.mode, draft_only=True)

    def start_plan(self, turn: Turn) -> None:
        self._model = self.model
        with self.reporting(), self._within_limits():
            self._start_plan(turn, self.drafts.get(turn.id))
            self.drafts.pop(turn.id, None)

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
                self.task = task
                thread.start()
            # Most work is over before a progress bar could be read.
            thread.join(0.4)

    def _load_within_quota(self, file: File, progress: Progress) -> None:
        self._registry.check_disk(self.person, 0 if isinstance(file, Path) else file.seek(0, 2))
        receipts = self.load(file, progress=progress)
        try:
            self._registry.check_disk(self.person)
        except StorageError:
            for receipt in receipts:
                editing.remove(self._workspace, receipt.table)
            raise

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
        """One after the other, so that neither slows the other. These turns stay out of the chat."""
        self.compared = []

        def work(_: Progress) -> None:
            for mode, model in sides:
                events: list[Event] = [asked := self._asked(question, mode, model)]
                self.compared.append(Turn(self._workspace, events))
                self.comparing = Running(events, self._work(asked, model), lambda _: None)
                if list(self.comparing.follow()) and self.compared[-1].status == "stopped":
                    break

        self.in_background("Comparing", work)

    def propose(self, files: Sequence[File]) -> None:
        def work(_: Progress) -> None:
            self._registry.check_disk(self.person, sum(f.seek(0, 2) for f in files if not isinstance(f, Path)))
            self.matches = self.match(files)

        self.matches, self.replayed = [], None
        self.in_background("Reading", work)

    def start_replay(self) -> None:
        def work(_: Progress) -> None:
            self.replayed, self.matches = self.replay(self.matches), []

        self.in_background("Replaying", work)

    def _sibling(self, save: bool) -> "Session":
        return self._registry.create(self.person)

    def _abandon(self) -> None:
        super()._abandon()
        self._registry.close(self)
