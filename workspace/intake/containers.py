"""Tell a file's format from its bytes, and unpack archives within limits."""

import gzip
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Literal
from uuid import uuid4

from ..errors import IntakeError
from . import limits

Format = Literal["text", "workbook", "parquet", "gzip", "zip"]
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".json", ".jsonl", ".ndjson", ".parquet", ".gz"}
TABLE_SUFFIXES |= {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
NOT_TABLES = {
    b"\x89PNG": "a PNG picture",
    b"\xff\xd8\xff": "a JPEG picture",
    b"GIF89a": "a GIF picture",
    b"%PDF-": "a PDF document",
    b"\x7fELF": "a program",
    b"SQLite format 3": "a SQLite database",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"BZh91AY": "a bzip2 archive",
}
MAX_NESTING = 2


@dataclass(frozen=True)
class Member:
    path: Path
    format: Format
    name: str = ""


def format_of(path: Path) -> Format:
    with path.open("rb") as file:
        start = file.read(16)
    if not start:
        raise IntakeError("it is empty.")
    for magic, what in NOT_TABLES.items():
        if start.startswith(magic):
            raise IntakeError(f"it is {what}, not a table. Export the data as CSV, Excel, Parquet or JSON.")
    if start.startswith(b"\x1f\x8b"):
        return "gzip"
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return "workbook"
    if start.startswith(b"PAR1\x15"):
        return "parquet"
    if not start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "text"
    with zipfile.ZipFile(path) as archive:
        if WORKBOOK_PARTS.isdisjoint(archive.namelist()):
            return "zip"
        _check_size(sum(part.file_size for part in archive.infolist()), path.stat().st_size, limits.WORKBOOK_BYTES)
    return "workbook"


def _check_size(unpacked: int, packed: int, limit: int) -> None:
    if unpacked > limit:
        raise IntakeError(f"it unpacks to more than the limit of {limit // limits.MB:,} MB.")
    if unpacked > max(limits.EXPANSION_FLOOR, limits.EXPANSION * packed):
        raise IntakeError(f"it unpacks to more than {limits.EXPANSION:,} times its size. Unpack it first.")


class Unpacker:
    def __init__(self, path: Path, scratch: Path) -> None:
        self._path, self._scratch = path, scratch
        self._written = 0
        self.notices: list[str] = []

    def members(self) -> list[Member]:
        try:
            return self._unpack(self._path, "", 0)
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise IntakeError(f"the archive is damaged or cut short ({error}).") from error

    def _unpack(self, path: Path, name: str, depth: int) -> list[Member]:
        found = format_of(path)
        if found not in ("gzip", "zip"):
            return [Member(path, found, name)]
        if depth >= MAX_NESTING:
            raise IntakeError(f"it holds archives nested more than {MAX_NESTING} deep.")
        if found == "gzip":
            with gzip.open(path) as packed:
                return self._unpack(self._extract(packed), name, depth + 1)
        members = []
        with zipfile.ZipFile(path) as archive:
            for entry in self._table_entries(archive):
                with archive.open(entry) as content:
                    extracted = self._extract(content)
                try:
                    members += self._unpack(extracted, entry.filename, depth + 1)
                except IntakeError as error:
                    raise IntakeError(f"in {entry.filename}, {error}") from error
        return members

    def _table_entries(self, archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
        files = [
            entry
            for entry in archive.infolist()
            if not entry.is_dir() and not any(part.startswith((".", "__MACOSX")) for part in entry.filename.split("/"))
        ]
        tables = [entry for entry in files if _holds_table(entry)]
        if not tables:
            raise IntakeError("the archive holds no CSV, Excel, Parquet or JSON file.")
        if len(tables) > limits.ARCHIVE_MEMBERS:
            raise IntakeError(f"the archive holds {len(tables):,} files, and the limit is {limits.ARCHIVE_MEMBERS}.")
        if any(entry.flag_bits & 1 for entry in tables):
            raise IntakeError("the archive has a password. Unpack it first.")
        _check_size(sum(entry.file_size for entry in tables), self._path.stat().st_size, limits.FILE_BYTES)
        if others := [entry.filename for entry in files if entry not in tables]:
            self.notices.append(f"Left out of the archive as not being tables: {', '.join(others[:10])}.")
        return tables

    def _extract(self, packed: IO[bytes] | gzip.GzipFile) -> Path:
        target = self._scratch / uuid4().hex
        with target.open("wb") as file:
            while chunk := packed.read(4 * limits.MB):
                self._written += file.write(chunk)
                _check_size(self._written, self._path.stat().st_size, limits.FILE_BYTES)
        return target


def _holds_table(entry: zipfile.ZipInfo) -> bool:
    name = PurePosixPath(entry.filename.lower())
    return name.suffix in TABLE_SUFFIXES and name.stem not in ("readme", "license", "licence") and entry.file_size > 0
