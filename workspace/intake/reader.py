"""From a file's path to the tables in it."""

import re
from pathlib import Path
from uuid import uuid4

from ..database import Cursor
from ..errors import IntakeError
from ..receipt import ReadOptions
from .containers import Member, Unpacker
from .delimited import read_delimited
from .encoding import detect_encoding
from .grid import Grid
from .incoming import Incoming
from .json_records import looks_like_json, read_json
from .layout import ONLY_BLANKS
from .parquet import read_parquet
from .sheet import Progress, Sheet
from .workbook import read_workbook

READING_SHARE = 0.5
COVER_NAME = re.compile(r"(?i)\b(cover|read ?me|about|notes|info|instructions|contents|title)$")


def read_file(
    path: Path, options: ReadOptions, scratch: Path, cursor: Cursor, progress: Progress, part: str | None = None
) -> list[Incoming]:
    """Every table in the file, or only the one in `part`. They can be stored while `scratch` exists."""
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
    return tables


class _Reader:
    def __init__(
        self, options: ReadOptions, scratch: Path, cursor: Cursor, progress: Progress, part: str | None
    ) -> None:
        self._options, self._scratch, self._cursor, self._progress, self._part = (
            options,
            scratch,
            cursor,
            progress,
            part,
        )

    def _reading(self, fraction: float, doing: str) -> None:
        self._progress(READING_SHARE * fraction, doing)

    def _storing(self, fraction: float, doing: str) -> None:
        self._progress(READING_SHARE + (1 - READING_SHARE) * fraction, doing)

    def tables(self, member: Member) -> list[Incoming]:
        if member.format == "workbook":
            return self._sheets(member)
        if self._part not in (None, member.name):
            return []
        if member.format == "parquet":
            return [read_parquet(member.path, member.name, self._progress)]
        encoding, notice = (self._options.encoding, "") if self._options.encoding else detect_encoding(member.path)
        if looks_like_json(member.path, encoding):
            sheet = read_json(member.path, encoding, self._reading)
        else:
            sheet = read_delimited(member.path, encoding, self._options.separator, self._reading)
        sheet.notices += [notice] if notice else []
        return [self._table(sheet, member.name)]

    def _table(self, sheet: Sheet, part: str) -> Incoming:
        return Grid(sheet, self._options, self._scratch / uuid4().hex, self._cursor).incoming(part, self._storing)

    def _sheets(self, member: Member) -> list[Incoming]:
        found: dict[str, Incoming] = {}
        skipped: dict[str, str] = {}
        for name, sheet in read_workbook(member.path, self._reading):
            part = f"{member.name}/{name}" if member.name else name
            if self._part in (None, part):
                try:
                    found[name] = self._table(sheet, part)
                except IntakeError as error:
                    skipped[name] = str(error)
        if not found:
            reasons = " ".join(f"Sheet {name}: {reason}" for name, reason in list(skipped.items())[:3])
            raise IntakeError(f"no sheet holds a table. {reasons}")
        tables = [table for table in found.values() if not _is_cover(table)] or list(found.values())
        left_out = [name for name, table in found.items() if table not in tables]
        left_out += [name for name, reason in skipped.items() if reason != ONLY_BLANKS]
        if left_out:
            tables[0].receipt.notices.append(f"Sheets left out as holding no table: {', '.join(left_out)}.")
        return tables


def _is_cover(table: Incoming) -> bool:
    """A few lines of prose, or of "Prepared by" pairs, in a workbook that has real tables."""
    receipt = table.receipt
    all_text = set(receipt.reading.types.values()) == {"text"}
    titled = not receipt.header_lines or any(line.reason == "above the table" for line in receipt.set_aside)
    named_so = bool(COVER_NAME.search(receipt.part))
    return (
        all_text
        and receipt.rows < 30
        and (len(table.columns) == 1 or (len(table.columns) == 2 and (titled or named_so)))
    )
