"""From a file's path to the tables in it."""

import re
from collections.abc import Iterable
from pathlib import Path
from uuid import uuid4

from ..database import Cursor
from ..errors import IntakeError, NoTableError
from ..formatting import some_of
from ..receipt import ReadOptions
from .containers import Member, Unpacker
from .delimited import read_delimited
from .encoding import detect_encoding
from .grid import Grid
from .incoming import Incoming
from .json_records import looks_like_json, read_json
from .layout import ONLY_BLANKS
from .parquet import read_parquet
from .sections import tables_in
from .sheet import Progress, Sheet
from .web_page import looks_like_markup, read_web_page
from .workbook import read_workbook

READING_SHARE = 0.5
COVER_NAME = re.compile(r"(?i)\b(cover|read ?me|about|notes|info|instructions|contents|title)$")
LATER_TABLE = re.compile(r"(?:^| )\[table (\d+)\]$")


def sheet_of(part: str) -> str:
    """A table's part, without the number that tells the tables of one sheet apart."""
    return LATER_TABLE.sub("", part)


def read_file(
    path: Path, options: ReadOptions, scratch: Path, cursor: Cursor, progress: Progress, part: str | None = None
) -> list[Incoming]:
    """Every table in the file, or only those on the sheet of `part`. They can be stored while `scratch` exists."""
    reader = _Reader(options, scratch, cursor, progress, part)
    unpacker = Unpacker(path, scratch)
    tables = []
    for member in unpacker.members():
        try:
            if part is None or part.startswith(member.name):
                tables += reader.tables(member)
        except IntakeError as error:
            if member.name:
                raise IntakeError(f"in {member.name}, {error}") from error
            raise
    for table in tables[:1]:
        table.receipt.notices += unpacker.notices
    labels = {column.label for table in tables for column in table.columns}
    for named, purpose in ((options.types, "set the type of"), (options.rename, "rename")):
        if unknown := named.keys() - labels:
            raise IntakeError(f"it has no column {min(unknown)!r} to {purpose}.")
    return tables


class _Reader:
    def __init__(
        self, options: ReadOptions, scratch: Path, cursor: Cursor, progress: Progress, part: str | None
    ) -> None:
        self._options, self._scratch, self._cursor, self._progress = options, scratch, cursor, progress
        self._sheet = None if part is None else sheet_of(part)
        self._wanted = int(later[1]) if (later := LATER_TABLE.search(part or "")) else 1

    def _reading(self, fraction: float, doing: str) -> None:
        self._progress(READING_SHARE * fraction, doing)

    def _storing(self, fraction: float, doing: str) -> None:
        self._progress(READING_SHARE + (1 - READING_SHARE) * fraction, doing)

    def tables(self, member: Member) -> list[Incoming]:
        if member.format == "workbook":
            return self._sheets(member)
        if self._sheet not in (None, member.name):
            return []
        path, options = member.path, self._options
        if member.format == "parquet":
            return [read_parquet(path, member.name, options, self._progress)]
        encoding, notice = (options.encoding, "") if options.encoding else detect_encoding(path)
        sheets: Iterable[Sheet]
        if looks_like_json(path, encoding):
            sheets = read_json(path, encoding, self._reading)
        elif looks_like_markup(path, encoding):
            sheets = read_web_page(path, encoding, self._reading)
        else:
            sheets = [read_delimited(path, encoding, options, self._reading)]
        tables = self._tables(sheets, member.name)
        for table in tables:
            table.receipt.notices[:0] = [notice] if notice else []
        return _without_notes(tables, [], "Tables left out as holding only notes")

    def _tables(self, sheets: Iterable[Sheet], part: str) -> list[Incoming]:
        options, found, errors = self._options, list[Incoming](), []
        # A header line that the user gives is that of the first table, unless a later one is being read again.
        whole_until = (options.header_row or 0) if self._wanted == 1 else 0
        for whole in sheets:
            splits = whole.headers is None and "several_tables" not in options.without
            sections = 0
            for sections, sheet in enumerate(tables_in(whole, whole_until) if splits else [whole], 1):
                own = options if len(found) + 1 == self._wanted else options.model_copy(update={"header_row": None})
                name = f"{part} [table {len(found) + 1}]".strip() if found else part
                try:
                    grid = Grid(sheet, own, self._scratch / uuid4().hex, self._cursor)
                    found.append(grid.incoming(name, self._storing))
                except NoTableError as error:
                    if sections > 1:
                        raise IntakeError(
                            f"its table from line {sheet.other_lines + 1} on is unusable: {error}"
                        ) from error
                    errors.append(error)
            if sections > 1:
                first = found[-sections].receipt
                first.notices.append(f"It holds {sections} tables, which were loaded separately.")
                first.guesses.append("several_tables")
        if not found:
            raise errors[0]
        return found

    def _sheets(self, member: Member) -> list[Incoming]:
        found: list[Incoming] = []
        skipped: dict[str, str] = {}
        for name, sheet in read_workbook(member.path, self._reading):
            part = f"{member.name}/{name}" if member.name else name
            if self._sheet in (None, part):
                try:
                    found += self._tables([sheet], part)
                except NoTableError as error:
                    skipped[name] = str(error)
                except IntakeError as error:
                    raise IntakeError(f"in sheet {name}, {error}") from error
        if not found:
            reasons = " ".join(f"Sheet {name}: {reason}" for name, reason in list(skipped.items())[:3])
            raise IntakeError(f"no sheet holds a table. {reasons}")
        left_out = [name for name, reason in skipped.items() if reason != ONLY_BLANKS]
        return _without_notes(found, left_out, "Sheets left out as holding no table")


def _without_notes(found: list[Incoming], left_out: list[str], words: str) -> list[Incoming]:
    tables = [table for table in found if not _is_cover(table)] or found
    if left_out := [table.receipt.part or "the first" for table in found if table not in tables] + left_out:
        tables[0].receipt.notices.append(f"{words}: {some_of(left_out, 20)}.")
    return tables


def _is_cover(table: Incoming) -> bool:
    """A few lines of prose, or of "Prepared by" pairs, in a file that has real tables."""
    receipt = table.receipt
    named_so = bool(COVER_NAME.search(receipt.part)) and set(receipt.reading.types.values()) == {"text"}
    return receipt.rows < 30 and len(table.columns) <= 2 and (named_so or table.reads_like_notes)
