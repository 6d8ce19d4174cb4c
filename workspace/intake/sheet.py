"""What every format is reduced to: records of text cells, each with its line number."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import IntakeError
from ..receipt import Line
from . import limits

Ints = npt.NDArray[np.int64]
Flags = npt.NDArray[np.bool_]
Progress = Callable[[float, str], None]
"""Told the fraction done and what is going on, possibly from another thread."""


@dataclass(frozen=True)
class Record:
    line: int
    span: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def extent(self) -> int:
        return max((index + 1 for index, cell in enumerate(self.cells) if cell), default=0)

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
        cells = pc.utf8_trim_whitespace(cells.fill_null(""))
        return cls(cells, np.arange(count) * width, np.full(count, width), lines, np.ones(count, np.int64), last)

    def __len__(self) -> int:
        return len(self.starts)

    def record(self, index: int) -> Record:
        cells = self.cells.slice(self.starts[index], self.widths[index]).to_pylist()
        return Record(int(self.lines[index]), int(self.spans[index]), cells)


@dataclass
class Sheet:
    blocks: Iterator[Block]
    headers: list[str] | None = None
    """Set where the format names its columns, so that there is no layout to detect."""
    separator: str | None = None
    encoding: str | None = None
    first_line: int = 1
    units: dict[int, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    rejected: list[Line] = field(default_factory=list)
    blank_lines: int = 0
    last_line: int = 0
    """The last three account for lines that the format's own reader keeps out of the blocks."""


def check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise IntakeError(f"it has {columns:,} columns, and the limit is {limits.COLUMNS:,}.")
