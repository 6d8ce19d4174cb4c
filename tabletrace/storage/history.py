"""List and search saved conversations without opening their data, so that those in use are listed too."""

import datetime as dt
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tabletrace.workspace import StorageError, clipped, fold

from .store import ID, About, Store

SEARCHED = (b'{"type":"question"', b'{"type":"answer"')


@dataclass(frozen=True)
class Saved:
    id: str
    title: str
    updated: dt.datetime
    files: list[str]
    questions: int
    problem: str = ""


def title_of(about: About, questions: list[str]) -> str:
    return about.title or clipped(next(iter(questions + about.files), "Empty conversation"), 80)


def saved_in(home: Path | None, search: str = "") -> list[Saved]:
    """The latest first. Every word of `search` must be in a title, file name, question or answer."""
    found = []
    for folder in home.expanduser().glob("conversations/*") if home else []:
        with suppress(OSError):
            if home and ID.fullmatch(folder.name):
                saved, text = _described(home, folder)
                found += [saved] if all(word in fold(text) for word in fold(search).split()) else []
    return sorted(found, key=lambda saved: saved.updated, reverse=True)


def _described(home: Path, folder: Path) -> tuple[Saved, str]:
    changed = max(path.stat().st_mtime for path in [*folder.glob("*.json*")] or [folder])
    updated = dt.datetime.fromtimestamp(changed).astimezone()
    try:
        store, events = Store.open(home, folder.name), []
        lines = store.lines()
    except StorageError as error:
        return Saved(folder.name, "Cannot be opened", updated, [], 0, str(error)), ""
    for line in lines:
        with suppress(ValueError):
            events += [json.loads(line)] if line.startswith(SEARCHED) else []
    questions = list(
        {event.get("id"): event.get("text", "") for event in events if event["type"] == "question"}.values()
    )
    saved = Saved(folder.name, title_of(store.about, questions), updated, store.about.files, len(questions))
    return saved, " ".join([saved.title, *saved.files, *(event.get("text", "") for event in events)])
