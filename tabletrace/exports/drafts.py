"""Files that are written beside their places, and moved there only once all of them are whole."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Self
from uuid import uuid4


class Drafts:
    def __init__(self) -> None:
        self._places: dict[Path, Path] = {}
        self._new_folders: list[Path] = []

    def folder(self, path: Path) -> None:
        if not path.is_dir():
            path.mkdir()
            self._new_folders.append(path)

    def of(self, path: Path) -> Path:
        """Where to write what `path` is to hold."""
        # A pipe or a device, such as /dev/stdout, has no content to lose and must not be replaced.
        if path.exists() and not path.is_file():
            return path
        place = Path(os.path.realpath(path))
        draft = place.with_name(f".tabletrace-{uuid4().hex[:12]}.part")
        self._places[draft] = place
        draft.touch(exist_ok=False)
        if place.exists():
            # A rename would replace even a file that is protected from writing.
            place.open("ab").close()
            with suppress(OSError):
                shutil.copymode(place, draft)
        return draft

    def write(self, path: Path, text: str) -> None:
        self.of(path).write_bytes(text.encode(errors="replace"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self._put_in_place()
        finally:
            for draft in self._places:
                with suppress(OSError):
                    draft.unlink()
            for folder in self._new_folders:
                # Only an empty one goes.
                with suppress(OSError):
                    folder.rmdir()

    def _put_in_place(self) -> None:
        for draft in self._places:
            with draft.open("ab") as file:
                os.fsync(file.fileno())
        for draft, place in self._places.items():
            draft.replace(place)
