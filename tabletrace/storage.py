"""A conversation's folder: what it is about, and its events, one JSON line each."""

import datetime as dt
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from pydantic import BaseModel, Field, ValidationError

from tabletrace.agent import EVENT, Answer, Event, Question
from tabletrace.workspace import StorageError

FORMAT = 1


class About(BaseModel):
    format: int = FORMAT
    id: str = Field(default_factory=lambda: uuid4().hex)
    created: dt.datetime = Field(default_factory=lambda: dt.datetime.now(dt.UTC))


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"The conversation cannot be saved: {(error.strerror or str(error)).lower()}.") from error


class Store:
    def __init__(self, folder: Path, about: About, keep: bool) -> None:
        self.folder, self.about, self.keep = folder, about, keep
        self._lock = threading.Lock()

    @classmethod
    def create(cls, home: Path | None) -> "Store":
        """With no home, a temporary folder that `discard` removes."""
        about = About()
        with _writing():
            if home is None:
                return cls(Path(tempfile.mkdtemp(prefix="tabletrace-")), about, keep=False)
            folder = home.expanduser() / "conversations" / about.id
            folder.mkdir(mode=0o700, parents=True)
            (folder / "about.json").write_text(about.model_dump_json(), encoding="utf-8")
        return cls(folder, about, keep=True)

    @classmethod
    def open(cls, home: Path, identity: str) -> "Store":
        folder = home.expanduser() / "conversations" / identity
        if not re.fullmatch(r"[0-9a-f]{32}", identity) or not (folder / "about.json").exists():
            raise StorageError(f"There is no saved conversation {identity!r}.")
        try:
            about = About.model_validate_json((folder / "about.json").read_bytes())
        except (ValidationError, OSError) as error:
            raise StorageError(f"The conversation {identity} is damaged: about.json cannot be read.") from error
        if about.format > FORMAT:
            raise StorageError("This conversation was saved by a newer Tabletrace. Upgrade to open it.")
        return cls(folder, about, keep=True)

    def append(self, event: Event) -> None:
        if self.keep:
            # The line feed goes first, so that a line cut short by a crash cannot spoil the next.
            with self._lock, _writing(), (self.folder / "events.jsonl").open("ab") as file:
                file.write(b"\n" + EVENT.dump_json(event))

    def turns(self) -> list[list[Event]]:
        path, turns = self.folder / "events.jsonl", list[list[Event]]()
        for line in path.read_bytes().split(b"\n") if path.exists() else []:
            try:
                event = EVENT.validate_json(line)
            except ValidationError:
                continue
            if isinstance(event, Question):
                turns.append([])
            if turns:
                turns[-1].append(event)
        current: list[list[Event]] = []
        for events in turns:
            place = events[0].replaces if isinstance(events[0], Question) else None
            if place is None or place >= len(current):
                current.append(events)
            elif isinstance(events[-1], Answer):
                current[place] = events
        return current

    def discard(self) -> None:
        if not self.keep:
            shutil.rmtree(self.folder, ignore_errors=True)
