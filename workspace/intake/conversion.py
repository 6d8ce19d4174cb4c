"""How one column's text becomes typed values."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from ..receipt import ColumnType, DateOrder, DecimalMark, ElapsedUnit, Side
from ..schema import Row


@dataclass
class Conversion:
    type: ColumnType = "text"
    sql: Callable[[str], str] = str
    """Given SQL for the text cell, the SQL for its value."""
    unit: str = ""
    places: int | None = None
    period: str = ""
    notices: list[str] = field(default_factory=list)
    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    negative: Side | None = None
    elapsed: ElapsedUnit | None = None
    guessed: bool = False
    expected: int = 0
    """How many cells should come out with a value."""


@dataclass(frozen=True)
class TextColumn:
    label: str
    shapes: Counter[str] | None
    query: Callable[[str], list[Row]]
    """Runs SQL over `cells(value, copies)`, the column's distinct non-blank values."""


@dataclass(frozen=True)
class Habits:
    """What the user chose, or else what the rest of the file shows."""

    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    continental: bool = False
    """Semicolons, euros or pounds: a hint, not proof."""
    negative: Side | None = None
    elapsed: ElapsedUnit | None = None
