"""The open conversations of one server, with the limits on each person."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from tabletrace.workspace import MB, StorageError, TabletraceError

from ..conversation import Conversation
from ..settings import BUILTIN, Settings
from ..storage.store import Store, delete_saved
from .people import OWNER, Person, Preferences
from .session import Session


class Registry:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.lock = threading.RLock()
        self._open: dict[tuple[Person, str], Session] = {}
        self._preferences: dict[Person, Preferences] = {}

    def preferences(self, person: Person) -> Preferences:
        with self.lock:
            found = self._preferences.setdefault(person, Preferences())
            found.last_used = time.monotonic()
            return found

    def of(self, person: Person) -> list[Session]:
        with self.lock:
            return [session for (owner, _), session in self._open.items() if owner == person]

    def create(self, person: Person) -> Session:
        with self.lock:
            self._make_room(person)
            return self._add(person, Store.create(person.home(self.settings)))

    def open(self, person: Person, identity: str) -> Session:
        with self.lock:
            if not (session := self._open.get((person, identity))):
                if person.kind == "guest":
                    raise StorageError("That conversation is not open. Without a login, an idle one is deleted.")
                store = Store.open(person.home(self.settings), identity)
                self._make_room(person)
                session = self._add(person, store)
            session.last_used = time.monotonic()
            return session

    def _add(self, person: Person, store: Store) -> Session:
        chat = Conversation(BUILTIN, _settings=self.settings, _store=store)
        session = self._open[person, chat.id] = Session(self, person, chat)
        return session

    def _make_room(self, person: Person) -> None:
        own = self.of(person)
        if len(own) >= self.settings.person_workspaces:
            if not (idle := [session for session in own if not session.busy]):
                raise TabletraceError("All your open conversations are busy. Wait for one, or stop it.")
            self.close(min(idle, key=lambda session: session.last_used))
        if len(self._open) >= self.settings.server_workspaces:
            # Only saved work gives way, since it can be opened again.
            if not (idle := [s for s in self._open.values() if not s.busy and s.person.kind != "guest"]):
                raise TabletraceError("The server has as many conversations open as it may. Try again later.")
            self.close(min(idle, key=lambda session: session.last_used))

    def close(self, session: Session) -> None:
        with self.lock:
            self._open.pop((session.person, session.id), None)
            session.close()

    def close_idle(self) -> None:
        with self.lock:
            for session in list(self._open.values()):
                if session.busy:
                    session.last_used = time.monotonic()
                elif time.monotonic() - session.last_used > 60 * self.settings.idle_minutes:
                    self.close(session)
            for person, held in list(self._preferences.items()):
                idle = time.monotonic() - held.last_used > 60 * self.settings.idle_minutes
                if person.kind == "guest" and idle and not self.of(person):
                    del self._preferences[person]

    def keep_closing_idle(self) -> None:
        def sweep() -> None:
            while True:
                time.sleep(min(30, 15 * self.settings.idle_minutes))
                self.close_idle()

        threading.Thread(target=sweep, name="tabletrace-idle", daemon=True).start()

    def delete(self, person: Person, identity: str) -> None:
        with self.lock:
            if session := self._open.get((person, identity)):
                if session.task:
                    raise TabletraceError("That conversation is still loading or cleaning. Delete it when that ends.")
                self.close(session)
            if person.kind != "guest":
                delete_saved(person.home(self.settings), identity)

    def check_runs(self, session: Session) -> None:
        others = [other for other in self.of(session.person) if other.busy and other is not session]
        if session.person != OWNER and len(others) >= self.settings.person_runs:
            raise TabletraceError("You have as much work under way as one person may. Wait for it, or stop some.")

    def check_disk(self, person: Person, more: int = 0) -> None:
        if person == OWNER:
            return
        home, most = person.home(self.settings), self.settings.person_disk_mb
        folders = [home] if home else [session.workspace.folder for session in self.of(person)]
        if more + sum(map(_size_of, folders)) > most * MB:
            raise StorageError(
                f"That would pass your limit of {most:,} MB on this server. Delete a conversation first."
            )


def _size_of(folder: Path) -> int:
    size = 0
    for path in folder.expanduser().rglob("*"):
        with suppress(OSError):
            size += path.stat().st_size
    return size
