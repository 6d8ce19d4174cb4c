"""What every format is reduced to: records of text cells, each with its line number."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import IntakeError
from ..receipt import Guess, Line
from . import limits

Ints = npt.NDArray[np.int64]
Flags = npt.NDArray[np.bool_]
Progress = Callable[[float, str], None]
"""Told the fraction done and what is going on, possibly from another thread."""

FULL_WIDTH_LEAD = 0xEF
FULL_WIDTH_FIGURE = (
    r"^[０-９0-9，,．.－\-＋（）％／/：:￥＄円年月日\s　]*[０-９][０-９0-9，,．.－\-）％／/：:円年月日\s　]*$"
)


class Merge(NamedTuple):
    """Lines count from 1 and columns from 0, and both ends are included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass(frozen=True)
class Record:
    line: int
    span: int
    cells: list[str]

    @cached_property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @cached_property
    def extent(self) -> int:
        return max((index + 1 for index, cell in enumerate(self.cells) if cell), default=0)

    @property
    def content(self) -> tuple[str, ...]:
        return tuple(cell.casefold() for cell in self.cells[: self.extent])

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


@dataclass(frozen=True)
class Block:
    """A run of records. All their cells stand in one flat array, so records may differ in width."""

    cells: pa.StringArray
    starts: Ints
    widths: Ints
    lines: Ints
    spans: Ints
    last: bool = True

    @classmethod
    def from_columns(cls, columns: list[pa.Array], lines: Ints, last: bool = True) -> "Block":
        count, width = len(lines), len(columns)
        by_row = (np.arange(count)[:, None] + np.arange(width) * count).ravel()
        cells = pa.concat_arrays([column.cast(pa.string()) for column in columns]).take(by_row)
        return cls.of(cells.fill_null(""), np.full(count, width), lines, last)

    @classmethod
    def of(cls, cells: pa.StringArray, widths: Ints, lines: Ints, last: bool = True) -> "Block":
        return cls(tidied(cells), np.cumsum(widths) - widths, widths, lines, np.ones(len(lines), np.int64), last)

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def has_text(self) -> Flags:
        return np.asarray(pc.binary_length(self.cells).to_numpy() > 0)

    @cached_property
    def filled(self) -> Ints:
        return np.add.reduceat(self.has_text, self.starts, dtype=np.int64)

    def record(self, index: int) -> Record:
        cells = self.cells.slice(self.starts[index], self.widths[index]).to_pylist()
        return Record(int(self.lines[index]), int(self.spans[index]), cells)

    def records(self, start: int, end: int) -> list[Record]:
        if start >= min(end, len(self)):
            return []
        some = self.rows(start, min(end, len(self)))
        cells, places = some.cells.to_pylist(), (some.lines, some.spans, some.starts, some.widths)
        rows = zip(*(numbers.tolist() for numbers in places), strict=True)
        return [Record(line, span, cells[first : first + width]) for line, span, first, width in rows]

    def rows(self, start: int, end: int) -> "Block":
        first, after = self.starts[start], self.starts[end - 1] + self.widths[end - 1]
        widths, lines, spans = (numbers[start:end] for numbers in (self.widths, self.lines, self.spans))
        return Block(self.cells[first:after], self.starts[start:end] - first, widths, lines, spans, self.last)

    def picked(self, rows: Ints, first: int = 0, end: int = limits.LINE_BYTES) -> "Block":
        """These records, with only their cells from column `first` up to `end`."""
        held = np.minimum(self.widths[rows], end) - first
        widths = np.maximum(held, 1)
        starts = np.cumsum(widths) - widths
        places = np.arange(widths.sum()) + np.repeat(self.starts[rows] + first - starts, widths)
        cells = self.cells.take(pa.array(places, mask=np.repeat(held < 1, widths))).fill_null("")
        return Block(cells, starts, widths, self.lines[rows], self.spans[rows], self.last)

    def start_with_digit(self, places: Ints) -> Flags:
        """Whether each of these cells does, without being four long as a year is."""
        _, offset_buffer, content = self.cells.buffers()
        offsets = np.frombuffer(offset_buffer, np.int32)[self.cells.offset :]
        firsts, lengths = offsets[places], offsets[places + 1] - offsets[places]
        if not lengths.any():
            return lengths > 0
        leads = np.frombuffer(content, np.uint8).take(firsts, mode="clip")
        like_year = (lengths == 4) & (leads <= ord("2"))
        return np.asarray((lengths > 0) & (leads >= ord("0")) & (leads <= ord("9")) & ~like_year)


def tidied(cells: pa.StringArray) -> pa.StringArray:
    """Without spaces around them, and with ordinary digits in figures that are written full width."""
    cells = pc.utf8_trim_whitespace(cells)
    if (content := cells.buffers()[2]) and (np.frombuffer(content, np.uint8) == FULL_WIDTH_LEAD).any():
        return pc.if_else(pc.match_substring_regex(cells, FULL_WIDTH_FIGURE), pc.utf8_normalize(cells, "NFKC"), cells)
    return cells


def head_of(blocks: Iterable[Block], count: int) -> list[Record]:
    records: list[Record] = []
    for block in blocks:
        records += block.records(0, count - len(records))
    return records


@dataclass
class Sheet:
    blocks: Iterator[Block]
    headers: list[str] | None = None
    """Set where the format names its columns, so that there is no layout to detect."""
    separator: str | None = None
    encoding: str | None = None
    first_line: int = 1
    title: str = ""
    merges: list[Merge] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    guesses: list[Guess] = field(default_factory=list)
    other_lines: int = 0
    """How many lines before it belong to other tables."""
    rejected: list[Line] = field(default_factory=list)
    blank_lines: int = 0
    last_line: int = 0
    """The last three account for lines that the format's own reader keeps out of the blocks."""

    @property
    def is_written(self) -> bool:
        """Whether its numbers are as people write them. Workbooks and JSON hold real ones, which have a point."""
        return bool(self.encoding) and self.headers is None

    def peek(self, count: int) -> list[Record]:
        head: list[Block] = []
        while sum(map(len, head)) < count and (block := next(self.blocks, None)):
            head.append(block)
        records = head_of(head, count)
        self.blocks = chain((head.pop(0) for _ in range(len(head))), self.blocks)
        return records

    def further(self, blocks: Iterator[Block], first_line: int, first_column: int = 0) -> "Sheet":
        """Another table of the same sheet."""
        merges = [
            merge._replace(left=merge.left - first_column, right=merge.right - first_column)
            for merge in self.merges
            if merge.left >= first_column
        ]
        return replace(self, blocks=blocks, first_line=first_line, other_lines=first_line - 1, merges=merges)


def check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise IntakeError(f"it has {columns:,} columns, and the limit is {limits.COLUMNS:,}.")
