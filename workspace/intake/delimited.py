"""Split delimited text into records with array operations, keeping each record's line number."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import IntakeError
from . import limits
from .encoding import text_chunks
from .quotes import NEWLINE, find_quoting
from .separator import detect_separator
from .sheet import Block, Progress, Sheet

SEPARATOR_LINE = re.compile(rb'"?sep=([^\n"]{1,3}?)"?[;,\t]*\n', re.IGNORECASE)
STAND_IN = "\x1f"
FOOTER_BYTES = 32_000


def read_delimited(path: Path, encoding: str, separator: str | None, progress: Progress) -> Sheet:
    chunks = text_chunks(path, encoding, progress)
    start, first_line = next(chunks), 1
    if re.match(rb"\s*<(!doctype|html|\?xml|table)", start, re.IGNORECASE):
        raise IntakeError("it is a web page or XML, not a table. Export the data as CSV or Excel.")
    if named := SEPARATOR_LINE.match(start):
        start, first_line = start[named.end() :], 2
        separator = separator or named[1].decode()
    separator = separator or detect_separator(start[:500_000].decode(errors="ignore"))
    separator = "\t" if separator == "\\t" else separator
    if set(separator) & set('"\n\r'):
        raise IntakeError("a quote or a line end cannot be the separator.")
    sheet = Sheet(iter(()), separator=separator, encoding=encoding, first_line=first_line)
    sheet.blocks = _one_ahead(_blocks(chain([start], chunks), separator, sheet))
    return sheet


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
        lines = ", ".join(map(str, unclosed[:5])) + ", …" * (len(unclosed) > 5)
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
    is_mark = (data == separator) | (data == NEWLINE)
    marks = np.flatnonzero(is_mark)
    newlines = marks[data[marks] == NEWLINE]
    if len(quoting.bounds):
        inside = np.searchsorted(quoting.bounds, marks) % 2 == 1
        is_mark[marks[inside]] = False
        marks = marks[~inside]
    # Short of the file's end, a closing quote may be yet to come, and the last block must hold all of any footer.
    ends = np.flatnonzero(data[marks] == NEWLINE)
    if not final:
        undecided = quoting.unclosed[quoting.unclosed > len(text) - limits.FIELD_BYTES]
        ends = ends[marks[ends] < min(len(text) - FOOTER_BYTES, *undecided[:1], len(text))]
    if not len(ends):
        return None, 0, []
    marks = marks[: ends[-1] + 1]
    used = int(marks[-1]) + 1

    is_mark[quoting.syntax] = True
    cell_ends = marks - np.arange(len(marks))
    if len(quoting.syntax):
        cell_ends -= np.searchsorted(quoting.syntax, marks)
    offsets = np.concatenate(([0], cell_ends)).astype(np.int32)
    content = data[:used][~is_mark[:used]]
    cells = pa.StringArray.from_buffers(len(marks), pa.py_buffer(offsets), pa.py_buffer(content))

    starts = np.concatenate(([0], ends[:-1] + 1))
    last_lines = line + np.searchsorted(newlines, marks[ends])
    lines = np.concatenate(([line], last_lines[:-1] + 1))
    if (lengths := np.diff(offsets)).max() > limits.FIELD_BYTES:
        at = lines[np.searchsorted(ends, lengths.argmax())]
        raise IntakeError(f"a cell on line {at:,} is longer than the limit of {limits.FIELD_BYTES // limits.MB} MB.")
    block = Block(pc.utf8_trim_whitespace(cells), starts, ends + 1 - starts, lines, last_lines + 1 - lines, final)
    return block, used, (line + np.searchsorted(newlines, quoting.unclosed[quoting.unclosed < used])).tolist()
