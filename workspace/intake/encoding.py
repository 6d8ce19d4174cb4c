"""Read a text file as UTF-8 with plain line ends."""

import codecs
from collections.abc import Iterator
from pathlib import Path

import chardet

from ..errors import IntakeError
from . import limits
from .sheet import Progress

CHUNK_BYTES = 3 * limits.MB
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
SPREADSHEETS_SAVE = [*UNICODE, *(f"cp{page}" for page in range(1251, 1258)), "gb18030", "cp932", "cp950", "cp949"]
"""Without cp1250, whose Ł and Ą chardet often prefers to cp1252's £ and ¥, which would turn amounts into text."""
CONTROLS_AS_SPACES = bytes.maketrans(b"\x01\x1a\x1b\x1c\x1d\x1e\x1f", b" " * 7)
"""Text files do hold these, as separators, end marks and colour codes."""


def detect_encoding(path: Path) -> tuple[str, str]:
    """The encoding, and a notice where it is a guess."""
    sample = _sample(path).translate(CONTROLS_AS_SPACES)
    found = chardet.detect(
        sample, max_bytes=len(sample), include_encodings=["ascii", *SPREADSHEETS_SAVE], compat_names=False
    )["encoding"]
    if found is None:
        raise IntakeError("it holds binary data, not text. Export the data as CSV, Excel, Parquet or JSON.")
    encoding = "utf-8" if found == "ascii" else found
    notice = (
        f"The file is not UTF-8. It was read as {encoding}; if letters look wrong, change the encoding"
        " (to cp1250 for Central European text)."
    )
    return encoding, "" if encoding in UNICODE else notice


def _sample(path: Path) -> bytes:
    """A file can be larger than memory. Its first stretch that is not plain ASCII stands for all of it."""
    with path.open("rb") as file:
        sample = chunk = file.read(CHUNK_BYTES)
        while chunk and chunk.isascii():
            chunk = file.read(CHUNK_BYTES)
        return chunk or sample


def text_chunks(path: Path, encoding: str, progress: Progress, size: int = 0) -> Iterator[bytes]:
    """The file as UTF-8, without byte-order marks, with every line end a line feed."""
    try:
        "".encode(encoding)
    except LookupError as error:
        raise IntakeError(f"{encoding!r} is not a known text encoding.") from error
    decoder, total, pending = codecs.getincrementaldecoder(encoding)(), path.stat().st_size, b""
    with path.open("rb") as file:
        while raw := file.read(size or CHUNK_BYTES):
            final = file.tell() >= total
            progress(file.tell() / total, "Reading lines")
            if encoding == "utf-8" and raw.isascii() and not decoder.getstate()[0]:
                chunk = raw
            else:
                try:
                    chunk = decoder.decode(raw, final).replace("\ufeff", "").encode()
                except UnicodeError as error:
                    raise IntakeError(f"it is not valid {encoding} text. Choose another encoding.") from error
            chunk, pending = pending + chunk, b""
            if b"\r" in chunk:
                if not final:
                    whole = chunk.rstrip(b"\r")
                    chunk, pending = whole, chunk[len(whole) :]
                chunk = chunk.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            chunk = chunk.replace(b"\x00", b"")
            yield chunk.rstrip(b"\x1a") if final else chunk
