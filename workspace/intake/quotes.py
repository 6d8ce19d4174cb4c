"""Decide which quotation marks in delimited text are syntax, and which are just text."""

import csv
import io
from collections import Counter
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from . import limits
from .cells import looks_typed
from .sheet import Flags, Ints

Bytes = npt.NDArray[np.uint8]
QUOTE, NEWLINE, SPACE, BACKSLASH = b'"\n \\'
SAMPLE_BYTES = 50_000


@dataclass(frozen=True)
class Quoting:
    bounds: Ints
    """Where quoted stretches open and close, in turn."""
    syntax: Ints
    """The bytes to leave out of the cells."""
    unclosed: Ints
    """Quotes that start a cell but were kept as text."""


def find_quoting(text: bytes, separator: int, final: bool) -> Quoting:
    """`text` starts at a record's start and ends with a line feed."""
    data: Bytes = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(data == QUOTE) if b'"' in text else np.empty(0, np.int64)
    if not len(quotes):
        return Quoting(quotes, quotes, quotes)
    can_open, can_close = _at_edge(data, quotes, separator, -1), _at_edge(data, quotes, separator, 1)
    doubled = np.append(np.diff(quotes) == 1, False)
    follows = np.roll(doubled, 1)
    rows = _RowTest(text, data, separator)
    regular = (can_open | follows)[::2].all() and (can_close | doubled)[1::2].all()
    if len(quotes) % 2:
        regular = regular and not final and quotes[-1] > len(text) - limits.FIELD_BYTES
    if regular and not rows.any_swallowed(quotes):
        # Of a doubled quote, the half that seems to open a stretch is the text.
        is_text = follows & (np.arange(len(quotes)) % 2 == 0)
        return Quoting(quotes, quotes[~is_text], quotes[:0])
    return _irregular(text, quotes.tolist(), can_open, can_close, doubled.tolist(), rows)


def _at_edge(data: Bytes, quotes: Ints, separator: int, direction: int) -> Flags:
    """Whether only spaces stand between each quote and its cell's edge. Index -1 is the closing line feed."""
    beside = quotes + direction
    while separator != SPACE and (spaces := data[beside] == SPACE).any():
        beside[spaces] += direction
    return np.isin(data[beside], (separator, NEWLINE))


def _irregular(
    text: bytes, quotes: list[int], can_open: Flags, can_close: Flags, doubled: list[bool], rows: "_RowTest"
) -> Quoting:
    bounds: list[int] = []
    syntax: list[int] = []
    unclosed: list[int] = []
    resume = 0
    for opener in np.flatnonzero(can_open).tolist():
        if opener < resume:
            continue
        closer, escapes = opener + 1, []
        while closer < len(quotes) and doubled[closer]:
            escapes.append(quotes[closer])
            closer += 2
        closed = closer < len(quotes) and can_close[closer]
        if not closed or _backslashed(text, quotes, opener) or rows.swallowed(quotes[opener], quotes[closer]):
            closer, escapes = _closer_on_line(text, quotes, opener, can_open, can_close)
        if closer:
            bounds += quotes[opener], quotes[closer]
            syntax += quotes[opener], *escapes, quotes[closer]
            resume = closer + 1
        else:
            unclosed.append(quotes[opener])
    return Quoting(*(np.array(places, np.int64) for places in (bounds, syntax, unclosed)))


def _backslashed(text: bytes, quotes: list[int], opener: int) -> bool:
    """A backslash before the next quote escapes it, unless it plainly ends the cell, as in "C:\\"."""
    place = quotes[opener + 1]
    return text[place - 1] == BACKSLASH and text[place + 1] == QUOTE


def _closer_on_line(
    text: bytes, quotes: list[int], opener: int, can_open: Flags, can_close: Flags
) -> tuple[int, list[int]]:
    """The end of a cell whose inner quotes are bare or escaped by backslashes; 0 where there is none."""
    line_end = text.index(b"\n", quotes[opener])
    backslashes = []
    for index in range(opener + 1, len(quotes)):
        if quotes[index] > line_end:
            break
        if text[quotes[index] - 1] == BACKSLASH:
            backslashes.append(quotes[index] - 1)
        elif can_close[index]:
            return index, backslashes
        elif can_open[index]:
            break
    return 0, []


class _RowTest:
    """An unclosed quote and a later inch mark pair up by accident. The lines between them still look like rows."""

    def __init__(self, text: bytes, data: Bytes, separator: int) -> None:
        self._text, self._data, self._separator = text, data, bytes([separator])
        # Whole records, since the lines inside a long quoted cell say nothing about the table.
        start = io.StringIO(text[:SAMPLE_BYTES].decode("latin-1"), newline="")
        records = [[cell.encode("latin-1") for cell in row] for row in csv.reader(start, delimiter=chr(separator))]
        widths = Counter(len(row) for row in records if len(row) > 1)
        self._width = widths.most_common(1)[0][0] if widths else 0
        typed = [self._typed(row) for row in records[1:] if len(row) == self._width][:50]
        self._typed_columns = {
            column for column in range(self._width) if sum(column in row for row in typed) >= 0.8 * len(typed)
        }

    @staticmethod
    def _typed(row: list[bytes]) -> set[int]:
        return {column for column, cell in enumerate(row) if looks_typed(cell.decode(errors="ignore").strip('" '))}

    def any_swallowed(self, quotes: Ints) -> bool:
        if not self._width:
            return False
        newlines = np.flatnonzero(self._data == NEWLINE)
        pairs = quotes[: len(quotes) // 2 * 2].reshape(-1, 2)
        lines = np.searchsorted(newlines, pairs)
        return any(self.swallowed(start, end) for start, end in pairs[lines[:, 0] < lines[:, 1]].tolist())

    def swallowed(self, start: int, end: int) -> bool:
        text = self._text
        if not self._width or text.find(b"\n", start, end) < 0:
            return False
        lines = text[text.rfind(b"\n", 0, start) + 1 : text.index(b"\n", end)].split(b"\n")
        rows = [line.split(self._separator) for line in lines if line]
        if any(len(row) != self._width for row in rows):
            return False
        if self._typed_columns:
            return sum(self._typed_columns <= self._typed(row) for row in rows) > len(rows) / 2
        return len(rows) > 2 or self._separator == b"\t"
