"""Match next month's files to a conversation's tables, and their renamed columns to the old ones."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO

from rapidfuzz import fuzz

from tabletrace.workspace import (
    Column,
    ReadOptions,
    Table,
    TabletraceError,
    TemporaryFolder,
    Workspace,
    editing,
    open_workspace,
)

from ..background import heeding_stop

File = str | PathLike[str] | IO[bytes]
MIN_SHARED_COLUMNS = 0.5
MIN_EVIDENCE = 0.6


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
                free = [old for old in workspace.tables.values() if all(old.name != match.table for match in matches)]
                old = max(free, key=lambda old: (_overlap(old, new), fuzz.ratio(old.name, new.name)), default=None)
                if old and _overlap(old, new) >= MIN_SHARED_COLUMNS:
                    missing, added = _only_in(old, new), _only_in(new, old)
                    headers = [[column.label for column in columns] for columns in (missing, added)]
                    matches.append(Match(source, name, new.receipt.part, old.name, _renames(old, new), *headers))
            if len(matches) == found:
                raise TabletraceError(f"{name} shares under half its columns with any table here, so it replaces none.")
    return matches


def _only_in(table: Table, other: Table) -> list[Column]:
    names = {column.name for column in other.uploaded_columns}
    return [column for column in table.uploaded_columns if column.name not in names]


def _overlap(old: Table, new: Table) -> float:
    return 1 - (len(_only_in(old, new)) - len(_renames(old, new)) * 0.9) / len(old.uploaded_columns)


def _same_range(old: Table, before: Column, new: Table, after: Column) -> bool:
    was, now = old.profiles.get(before.name), new.profiles.get(after.name)
    if not (was and now and before.numeric and was.high and now.high) or (before.unit, before.places) != (
        after.unit,
        after.places,
    ):
        return False
    return bool(0.5 <= float(now.high) / float(was.high) <= 2)


def _renames(old: Table, new: Table) -> dict[str, str]:
    missing, added = _only_in(old, new), _only_in(new, old)
    anchored = len(missing) < len(old.uploaded_columns)

    def evidence(before: Column, after: Column) -> float:
        if before.numeric != after.numeric or before.temporal != after.temporal:
            return 0
        values = [
            set(t.profiles[c.name].values) if c.name in t.profiles else set() for t, c in ((old, before), (new, after))
        ]
        shared = len(values[0] & values[1]) / max(1, min(map(len, values)))
        in_place = anchored and old.uploaded_columns.index(before) == new.uploaded_columns.index(after)
        alike = fuzz.token_set_ratio(before.name.replace("_", " "), after.name.replace("_", " ")) / 100
        # Its place only backs up what its name or its values suggest.
        return (
            max(shared, alike - 0.1) + (0.15 if in_place else 0) + (0.15 if _same_range(old, before, new, after) else 0)
        )

    renames: dict[str, str] = {}
    pairs = sorted(((evidence(b, a), b.label, a.label) for b in missing for a in added), reverse=True)
    for score, before, after in pairs:
        if score >= MIN_EVIDENCE and after not in renames and before not in renames.values():
            renames[after] = before
    return renames
