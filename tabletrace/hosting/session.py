"""A conversation as the pages need it, kept on the server so that it outlives a click or a reload."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

from tabletrace.agent import Mode, ModelChoice, Plan, PlanState
from tabletrace.query import computed_column
from tabletrace.workspace import (
    Cleaning,
    Progress,
    StorageError,
    Table,
    TabletraceError,
    Workspace,
    copy_workspace,
    editing,
)

from ..conversation import Conversation
from ..replay.matching import Match
from ..replay.repeating import ReplayRecord
from ..settings import BUILTIN
from ..storage.store import Store
from ..turn import Turn
from .people import Person

if TYPE_CHECKING:
    from .registry import Registry

File = Path | IO[bytes]
REPLAY_FILE = "replay.json"


@dataclass
class Task:
    """Slow work on the tables, done off the page's thread."""

    doing: str
    fraction: float = 0


class Side(Conversation):
    """One side of a comparison: a copy of a conversation, deleted when it is closed."""

    def __init__(self, original: "Session", model: ModelChoice | None) -> None:
        self._configure(original._settings, BUILTIN)
        self._model = model
        store = Store.create(None)
        try:
            copy_workspace(original.workspace, store.folder)
        except BaseException:
            store.discard()
            raise
        self._attach(store)
        self.turns = [Turn(self._workspace, turn.events) for turn in original.turns]
        self.copied = _state_of(self._workspace)


def _state_of(workspace: Workspace) -> object:
    return [table.version for table in workspace.tables.values()], workspace.knowledge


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
        self._sides: dict[str, Side] = {}
        """By the id of the compared turn."""
        self.matches: list[Match] = []
        self.replayed: ReplayRecord | None = None
        """The latest replay of this conversation, or else the one that made it."""
        with suppress(OSError, ValueError):
            self.replayed = ReplayRecord.model_validate_json((store.folder / REPLAY_FILE).read_bytes())

    @property
    def workspace(self) -> Workspace:
        return self._workspace

    def workspace_of(self, turn: Turn) -> Workspace:
        return self._sides.get(turn.id, self)._workspace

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
        """An error becomes a problem, which the page shows until it is dismissed or other work starts."""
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
            self.problems = []

    def edit_plan(self, turn: Turn, edit: Callable[[Plan], Plan]) -> None:
        """Change a drafted plan, and save the turn with it."""
        with self.reporting(), self._starting:
            if turn in self.turns and turn.plan:
                events = list(turn.events)
                last = max(at for at, event in enumerate(events) if isinstance(event, PlanState))
                events[last] = PlanState(plan=edit(turn.plan))
                self._store.append(*events)
                turn.events = events

    def start_plan(self, turn: Turn) -> None:
        self._model = self.model
        with self.reporting(), self._within_limits():
            self._start_plan(turn, None)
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
            if (table := self._workspace.tables.get(shown.name)) and table.version == shown.version:
                change()

        self.in_background(doing, work)

    def remove_table(self, shown: Table) -> None:
        self._change_table("Removing", shown, lambda: editing.remove(self._workspace, shown.name))

    def clean_table(self, shown: Table, cleaning: Cleaning) -> None:
        self._change_table(
            "Cleaning", shown, lambda: editing.clean(self._workspace, shown.name, cleaning, computed_column)
        )

    def undo_step(self, shown: Table, index: int) -> None:
        self._change_table("Undoing", shown, lambda: editing.undo(self._workspace, shown.name, index, computed_column))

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
        """One after the other, so that neither slows the other, and each on its own copy of the data."""

        def work(_: Progress) -> None:
            self._end_comparison()
            size = sum(file.stat().st_size for file in self._workspace.folder.glob("data.duckdb*"))
            self._registry.check_disk(self.person, size * len(sides))
            for mode, model in sides:
                side = Side(self, model)
                turn, running = side._start(question, mode)
                self._sides[turn.id] = side
                self.compared.append(turn)
                if list(running.follow()) and turn.status == "stopped":
                    break

        self.in_background("Comparing", work)

    @property
    def changed_since_comparing(self) -> bool:
        return any(side.copied != _state_of(self._workspace) for side in list(self._sides.values()))

    def stop_comparing(self) -> None:
        for side in list(self._sides.values()):
            side.stop()

    def _end_comparison(self) -> None:
        sides, self.compared, self._sides = self._sides, [], {}
        for side in sides.values():
            # Closing would otherwise read the last results, which nobody will ask for.
            side.turns = []
            side.close()

    def propose(self, files: Sequence[File]) -> None:
        def work(_: Progress) -> None:
            self._registry.check_disk(self.person, sum(f.seek(0, 2) for f in files if not isinstance(f, Path)))
            self.matches = self.match(files)

        self.matches = []
        self.in_background("Reading", work)

    def start_replay(self) -> None:
        def work(_: Progress) -> None:
            replay, self.matches = self.replay(self.matches), []
            assert isinstance(replay.conversation, Session)
            for session in (self, replay.conversation):
                session._keep_replay(replay.record())

        self.in_background("Replaying", work)

    def _keep_replay(self, record: ReplayRecord) -> None:
        self.replayed = record
        try:
            (fresh := self._store.folder / "replay.new").write_text(record.model_dump_json(), encoding="utf-8")
            fresh.replace(self._store.folder / REPLAY_FILE)
        except OSError as error:
            self.problems.append(f"The list of changes cannot be saved: {(error.strerror or str(error)).lower()}.")

    def close(self) -> None:
        self._end_comparison()
        super().close()

    def _sibling(self, save: bool) -> "Session":
        return self._registry.create(self.person)

    def _abandon(self) -> None:
        super()._abandon()
        self._registry.close(self)
