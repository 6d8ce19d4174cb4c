"""A conversation's folder: what it is about, and its events, one JSON line each."""

import datetime as dt
import errno
import os
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from tabletrace.agent import EVENT, Answer, Event, Question
from tabletrace.workspace import READ_ONLY, Database, InUseError, Limits, StorageError, TemporaryFolder

from .migration import migrated

FORMAT = 2
EVENT_FILES = {1: "events.jsonl", 2: "turns.jsonl"}
"""Each format has its own, so that a migration which is cut short can start again."""
ID = re.compile(r"[0-9a-f]{32}")


class About(BaseModel):
    format: PositiveInt = FORMAT
    id: str = Field(default_factory=lambda: uuid4().hex)
    created: dt.datetime = Field(default_factory=lambda: dt.datetime.now(dt.UTC))
    title: str = ""
    files: list[str] = []
    pins: list[str] = []
    """The ids of the turns on the board."""


@contextmanager
def _at_home(attempt: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise StorageError(READ_ONLY) from error
        reason = (error.strerror or str(error)).lower()
        raise StorageError(f"The conversation cannot be {attempt}: {reason}.") from error


def folder_of(home: Path | None, identity: str) -> Path:
    folder = home.expanduser() / "conversations" / identity if home and ID.fullmatch(identity) else None
    with _at_home("opened"):
        if folder is None or not folder.is_dir():
            raise StorageError(f"There is no saved conversation {identity[:40]!r}.")
    return folder


class Store:
    def __init__(self, folder: Path, about: About, keep: bool = True, temporary: TemporaryFolder | None = None) -> None:
        self.folder, self.about, self.keep, self._temporary = folder, about, keep, temporary
        self.unreadable_lines = 0
        self._lock = threading.Lock()

    @classmethod
    def create(cls, home: Path | None) -> "Store":
        """With no home, a temporary folder that `discard` removes."""
        about = About()
        if home is None:
            try:
                temporary = TemporaryFolder()
            except OSError as error:
                raise StorageError(f"The temporary folder cannot be written to: {error.strerror}.") from error
            return cls(temporary.path, about, keep=False, temporary=temporary)
        store = cls(home.expanduser() / "conversations" / about.id, about)
        with _at_home("saved"):
            store.folder.mkdir(mode=0o700, parents=True)
        try:
            store.update()
        except StorageError:
            shutil.rmtree(store.folder, ignore_errors=True)
            raise
        return store

    @classmethod
    def open(cls, home: Path | None, identity: str) -> "Store":
        folder = folder_of(home, identity)
        with _at_home("opened"):
            try:
                about = About.model_validate_json((folder / "about.json").read_bytes())
            except (ValidationError, FileNotFoundError) as error:
                raise StorageError(f"The conversation {identity} is damaged: about.json cannot be read.") from error
        if about.format > FORMAT:
            raise StorageError("This conversation was saved by a newer Tabletrace. Upgrade to open it.")
        return cls(folder, about.model_copy(update={"id": identity}))

    @property
    def _events(self) -> Path:
        return self.folder / EVENT_FILES[self.about.format]

    def bring_up_to_date(self, limits: Limits) -> None:
        if self.about.format != FORMAT:
            lines = migrated(self.folder, self.lines(), limits)
            with _at_home("saved"), (self.folder / EVENT_FILES[FORMAT]).open("wb") as file:
                file.write(b"".join(b"\n" + line for line in lines))
                file.flush()
                os.fsync(file.fileno())
            self.update(format=FORMAT)
        # On every opening, since a crash may have come just before this.
        with suppress(OSError):
            (self.folder / EVENT_FILES[1]).unlink()

    def update(self, **changes: object) -> None:
        with self._lock, _at_home("saved"):
            about = self.about.model_copy(update=changes)
            if self.keep:
                # Written beside and then moved, so that a crash leaves the old one whole.
                (fresh := self.folder / "about.new").write_text(about.model_dump_json(), encoding="utf-8")
                fresh.replace(self.folder / "about.json")
            self.about = about

    def append(self, *events: Event) -> None:
        if self.keep:
            # The line feed goes first, so that a line cut short by a crash cannot spoil the next.
            with self._lock, _at_home("saved"), self._events.open("ab") as file:
                file.write(b"".join(b"\n" + EVENT.dump_json(event) for event in events))

    def lines(self) -> list[bytes]:
        try:
            return list(filter(None, self._events.read_bytes().split(b"\n")))
        except FileNotFoundError:
            return []
        except OSError as error:
            raise StorageError(f"The conversation's turns cannot be read: {error.strerror}.") from error

    def turns(self) -> list[list[Event]]:
        attempts: list[list[Event]] = []
        under_way: list[Event] | None = None
        for line in self.lines():
            try:
                event = EVENT.validate_json(line)
            except ValidationError:
                # The line may have been a question, so what follows it belongs to no known turn.
                self.unreadable_lines, under_way = self.unreadable_lines + 1, None
                continue
            if isinstance(event, Question):
                attempts.append(under_way := [])
            if under_way is not None:
                under_way.append(event)
            under_way = None if isinstance(event, Answer) else under_way
        turns: dict[str, list[Event]] = {}
        for asked, *events in attempts:
            assert isinstance(asked, Question)
            # A re-run that was cut short leaves the turn as it was. A resumed plan keeps its progress.
            if asked.id not in turns or any(event.type in ("answer", "plan") for event in events):
                turns[asked.id] = [asked, *events]
        return list(turns.values())

    def discard(self) -> None:
        if self._temporary:
            self._temporary.remove()
        elif not self.keep:
            shutil.rmtree(self.folder, ignore_errors=True)


def delete_saved(home: Path | None, identity: str) -> None:
    """A damaged conversation can be deleted, but not one that is open."""
    folder = folder_of(home, identity)
    try:
        Database(folder / "data.duckdb", Limits()).close()
    except StorageError as error:
        if isinstance(error, InUseError):
            raise
    with _at_home("deleted"):
        (folder / "about.json").unlink(missing_ok=True)
        shutil.rmtree(folder)
