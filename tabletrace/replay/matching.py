"""Match next month's files to a conversation's tables."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO

from rapidfuzz import fuzz

from tabletrace.workspace import (
    ReadOptions,
    Table,
    TabletraceError,
    TemporaryFolder,
    Workspace,
    editing,
    open_workspace,
)

from ..background import heeding_stop
from .renames import only_in, renamed_columns

File = str | PathLike[str] | IO[bytes]
MIN_SHARED_COLUMNS = 0.5


@dataclass
class Match:
    """A proposal: change `rename` before replaying, if it is wrong."""

    file: Path | IO[bytes]
    name: str
    part: str
    table: str
    rename: dict[str, str]
    """From the new file's header to the old one."""
    missing: list[str]
    """Old headers that the new file lacks, renamed ones included."""
    added: list[str]


def source_of(file: File) -> tuple[Path | IO[bytes], str]:
    source = Path(file).expanduser() if isinstance(file, str | PathLike) else file
    return source, Path(str(getattr(source, "name", "table"))).name


def match_files(workspace: Workspace, files: Sequence[File]) -> list[Match]:
    matches: list[Match] = []
    with TemporaryFolder() as folder, closing(open_workspace(folder, workspace.database.limits)) as trial:
        for source, name in map(source_of, files):
            found = len(matches)
            for new in editing.load(trial, source, name, ReadOptions(), heeding_stop()):
                taken = {match.table for match in matches}
                free = [old for old in workspace.tables.values() if not old.parts and old.name not in taken]
                renames = {old.name: renamed_columns(workspace, old, trial, new) for old in free}
                overlaps = {old.name: _overlap(old, new, len(renames[old.name])) for old in free}
                old = max(free, key=lambda old: (overlaps[old.name], fuzz.ratio(old.name, new.name)), default=None)
                if old and overlaps[old.name] >= MIN_SHARED_COLUMNS:
                    missing, added = only_in(old, new), only_in(new, old)
                    headers = [[column.label for column in columns] for columns in (missing, added)]
                    matches.append(Match(source, name, new.receipt.part, old.name, renames[old.name], *headers))
            if len(matches) == found:
                raise TabletraceError(f"{name} shares under half its columns with any table here, so it replaces none.")
    return matches


def _overlap(old: Table, new: Table, renamed: int) -> float:
    return 1 - (len(only_in(old, new)) - renamed * 0.9) / len(old.uploaded_columns)
