"""Find a text file's encoding, and read it as UTF-8 with plain line ends."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

import chardet

from ..errors import IntakeError
from . import limits
from .sheet import Progress

CHUNK_BYTES = 3 * limits.MB
MIXED = "utf-8 and cp1252"
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
LEGACY = [*(f"cp{page}" for page in range(1250, 1258)), "cp874", "gb18030", "cp932", "cp950", "cp949"]
WESTERN_PRIOR = 1.5
# Too little for statistics to judge, and other code pages would make letters of them.
WESTERN_SYMBOLS = re.compile(r"(?:[\x00-\x7f’‘“”–—…€•™\xa0]|(?<![A-Za-z])[£¥°µ©§½¼¾±×·](?![a-z]{2})|[²®°])*+")


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    """Decodes the bytes that are not UTF-8, or that a Windows code page leaves undefined."""
    assert isinstance(error, UnicodeDecodeError)
    byte = error.object[error.start : error.start + 1]
    return bytes(byte).decode("cp1252", "ignore") or chr(byte[0]), error.start + 1


codecs.register_error("tabletrace.cp1252", _as_cp1252)


def detect_encoding(path: Path) -> tuple[str, str]:
    """The encoding, and a notice where it is a guess."""
    with path.open("rb") as file:
        start = file.read(65536)
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding, ""
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 20 and min(even, odd) < max(even, odd) / 5:
        return "utf-16-be" if even > odd else "utf-16-le", ""
    if len(re.findall(rb"[\x00\x02-\x08\x0e-\x19]", start)) > max(3, len(start) / 50):
        raise IntakeError("it holds binary data, not text. Export the data as CSV, Excel, Parquet or JSON.")
    sample = _first_foreign_lines(path)
    if sample is None:
        return "utf-8", ""
    if sum("\ufffd" not in line.decode("utf-8", "replace") for line in sample) >= len(sample) / 3:
        return MIXED, "The file mixes encodings. It was read as UTF-8, and the rest as Windows-1252."
    encoding = _legacy_encoding(b"\n".join(sample))
    return encoding, f"The file is not UTF-8. It was read as {encoding}; if letters look wrong, change the encoding."


def _first_foreign_lines(path: Path) -> list[bytes] | None:
    """Non-ASCII lines from the first part of the file that is not UTF-8; None where all of it is."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    with path.open("rb") as file:
        while True:
            chunk = file.read(CHUNK_BYTES)
            try:
                if not chunk.isascii() or decoder.getstate()[0]:
                    decoder.decode(chunk, final=not chunk)
            except UnicodeDecodeError as error:
                begin = max(0, error.object.rfind(b"\n", 0, max(0, error.start - 20_000)))
                window = bytes(error.object[begin : error.start + 200_000])
                return [line for line in window.splitlines() if not line.isascii()][:2000]
            if not chunk:
                return None


def _legacy_encoding(sample: bytes) -> str:
    if WESTERN_SYMBOLS.fullmatch(sample.decode("cp1252", "replace")):
        return "cp1252"
    scores: dict[str, float] = {}
    for guess in chardet.detect_all(sample, ignore_threshold=True, include_encodings=LEGACY):
        name = codecs.lookup(guess["encoding"] or "cp1252").name
        name = "cp950" if name.startswith("big5") else name
        scores.setdefault(name, guess["confidence"] * (WESTERN_PRIOR if name == "cp1252" else 1))
    return max(scores, key=scores.__getitem__, default="cp1252")


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    if encoding == MIXED:
        return codecs.getincrementaldecoder("utf-8")("tabletrace.cp1252")
    try:
        "".encode(encoding)
    except LookupError as error:
        raise IntakeError(f"{encoding!r} is not a known text encoding.") from error
    return codecs.getincrementaldecoder(encoding)("tabletrace.cp1252" if encoding == "cp1252" else "strict")


def text_chunks(path: Path, encoding: str, progress: Progress, size: int = 0) -> Iterator[bytes]:
    """The file as UTF-8, without byte-order marks, with every line end a line feed."""
    decoder, total, pending = _decoder(encoding), path.stat().st_size, b""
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
