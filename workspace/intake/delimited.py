"""Split delimited text into records with array operations, keeping each record's line number."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import IntakeError
from ..receipt import ReadOptions
from . import limits
from .encoding import text_chunks
from .quotes import NEWLINE, SPACE, find_quoting
from .separator import detect_separator
from .sheet import Block, Progress, Sheet, tidied

SEPARATOR_LINE = re.compile(rb'"?sep=([^\n"]{1,3}?)"?[;,\t]*\n', re.IGNORECASE)
STAND_IN = "\x1f"
QUOTED_CELL = rb"(?:^|[,;\t|]) ?Q[^Q]*Q ?(?:[,;\t|]|$)"
SWAP_QUOTES = bytes.maketrans(b"'\"", b"\"'")
"""Text in single quotes is split with the two kinds exchanged."""
FOOTER_BYTES = 32_000


def read_delimited(path: Path, encoding: str, options: ReadOptions, progress: Progress) -> Sheet:
    chunks, separator = text_chunks(path, encoding, progress), options.separator
    start, first_line = next(chunks), 1
    if named := SEPARATOR_LINE.match(start):
        start, first_line = start[named.end() :], 2
        separator = separator or named[1].decode()
    if single := "single_quotes" not in options.without and _is_single_quoted(start[:50_000]):
        start, chunks = start.translate(SWAP_QUOTES), (chunk.translate(SWAP_QUOTES) for chunk in chunks)
    separator = separator or detect_separator(start[:500_000].decode(errors="ignore"))
    separator = "\t" if separator == "\\t" else separator
    if set(separator) & set('"\n\r'):
        raise IntakeError("a quote or a line end cannot be the separator.")
    sheet = Sheet(iter(()), separator=separator, encoding=encoding, first_line=first_line)
    sheet.blocks = _one_ahead(_blocks(chain([start], chunks), separator, sheet))
    if single:
        sheet.blocks = map(_with_quotes_swapped, sheet.blocks)
        sheet.guesses.append("single_quotes")
        sheet.notices.append("The single quotes around cells were not read as part of them.")
    return sheet


def _is_single_quoted(text: bytes) -> bool:
    """Most lines have a cell in single quotes, and more than in double ones."""
    lines = [line for line in text.split(b"\n")[:200] if line.strip()]
    single, double = (sum(bool(re.search(QUOTED_CELL.replace(b"Q", q), line)) for line in lines) for q in (b"'", b'"'))
    return single >= len(lines) / 2 and single > double


def _with_quotes_swapped(block: Block) -> Block:
    validity, offsets, content = block.cells.buffers()
    swapped = pa.py_buffer(content.to_pybytes().translate(SWAP_QUOTES))
    return replace(block, cells=pa.StringArray.from_buffers(len(block.cells), offsets, swapped, validity))


def _one_ahead(blocks: Iterator[Block]) -> Iterator[Block]:
    """Splits the next block on another core while this one is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(lambda: next(blocks, None))
        while block := coming.result():
            coming = pool.submit(lambda: next(blocks, None))
            yield block


def _blocks(chunks: Iterator[bytes], separator: str, sheet: Sheet) -> Iterator[Block]:
    line, text = sheet.first_line, next(chunks)
    wide = len(separator.encode()) > 1
    unclosed: list[int] = []
    for following in chain(chunks, [None]):
        final = following is None
        if final and not text.endswith(b"\n"):
            text += b"\n"
        if wide:
            text = text.replace(separator.encode(), STAND_IN.encode())
        whole_lines = text[: text.rfind(b"\n") + 1]
        block, used, stray = _split(whole_lines, ord(STAND_IN if wide else separator), line, final)
        text = text[used:] + (following or b"")
        if not used and len(text) > limits.LINE_BYTES:
            limit = limits.LINE_BYTES // limits.MB
            raise IntakeError(f"the record on line {line:,} is longer than the limit of {limit} MB.")
        if block:
            unclosed += stray
            line = int(block.lines[-1] + block.spans[-1])
            yield _with_separator(block, separator) if wide else block
    if unclosed:
        lines = ", ".join([*map(str, unclosed[:5]), "…"][: len(unclosed)])
        sheet.notices.append(
            f"A quotation mark that opens a cell but does not close it was kept as text: line {lines}."
        )


def _with_separator(block: Block, separator: str) -> Block:
    cells = pc.replace_substring(block.cells, STAND_IN, separator)
    return Block(cells, block.starts, block.widths, block.lines, block.spans, block.last)


def _split(text: bytes, separator: int, line: int, final: bool) -> tuple[Block | None, int, list[int]]:
    """The complete records of `text`, the bytes that they take, and the lines with an unclosed quote."""
    data = np.frombuffer(text, np.uint8)
    quoting = find_quoting(text, separator, final)
    marks = np.flatnonzero((data == separator) | (data == NEWLINE))
    newlines = marks[data[marks] == NEWLINE]
    if len(quoting.bounds):
        marks = marks[np.searchsorted(quoting.bounds, marks) % 2 == 0]
    # Short of the file's end, a closing quote may be yet to come, and the last block must hold all of any footer.
    ends = np.flatnonzero(data[marks] == NEWLINE)
    if not final:
        undecided = quoting.unclosed[quoting.unclosed > len(text) - limits.FIELD_BYTES]
        ends = ends[marks[ends] < min(len(text) - FOOTER_BYTES, *undecided[:1], len(text))]
    if not len(ends):
        return None, 0, []
    marks = marks[: ends[-1] + 1]
    used = int(marks[-1]) + 1

    # Each mark stays at the end of its cell as a space, which tidying takes off for less than cutting it out would.
    content, offsets = data[:used].copy(), np.zeros(len(marks) + 1, np.int32)
    content[marks], offsets[1:] = SPACE, marks + 1
    if len(quoting.syntax):
        content = np.delete(content, quoting.syntax[quoting.syntax < used])
        offsets[1:] -= np.searchsorted(quoting.syntax, marks)
    cells = pa.StringArray.from_buffers(len(marks), pa.py_buffer(offsets), pa.py_buffer(content))

    starts = np.concatenate(([0], ends[:-1] + 1))
    last_lines = line + np.searchsorted(newlines, marks[ends])
    lines = np.concatenate(([line], last_lines[:-1] + 1))
    if (lengths := np.diff(offsets)).max() - 1 > limits.FIELD_BYTES:
        at = lines[np.searchsorted(ends, lengths.argmax())]
        raise IntakeError(f"a cell on line {at:,} is longer than the limit of {limits.FIELD_BYTES // limits.MB} MB.")
    block = Block(tidied(cells), starts, ends + 1 - starts, lines, last_lines + 1 - lines, final)
    return block, used, (line + np.searchsorted(newlines, quoting.unclosed[quoting.unclosed < used])).tolist()
