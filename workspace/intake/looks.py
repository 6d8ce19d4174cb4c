"""What a workbook shows that its values do not say: formats, merged cells, hidden rows and failed formulas."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from ..errors import IntakeError
from . import limits
from .numbers import CURRENCY
from .sheet import Merge

PERCENT, TIME = "%", ":"
SPARSE_FLOOR = 5_000_000
MAX_SPARSENESS = 20


@dataclass
class Looks:
    """Of one sheet. A cell's look is PERCENT, TIME, the zeros that pad a code, a currency, or nothing."""

    changes: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    """By line and column: the look that holds from there down."""
    merges: list[Merge] | None = None
    """Only for OpenDocument. Calamine gives those of the other formats."""
    hidden_rows: int = 0
    hidden_columns: int = 0
    errors: int = 0
    unsaved_formulas: int = 0
    cells: int = 0
    last_line: int = 0
    last_column: int = 0
    in_force: dict[int, str] = field(default_factory=dict)

    def see(self, line: int, at: int, look: str | None) -> None:
        """Note a cell that holds a value. Text has no look, and leaves its column's as it is."""
        self.cells += 1
        if line > self.last_line:
            self.last_line = line
        if at > self.last_column:
            self.last_column = at
        if look is not None and look != self.in_force.get(at, ""):
            self.in_force[at] = self.changes[line][at] = look

    def check_size(self, sheet: str) -> None:
        """The library holds every cell up to the last row and column, the empty ones too."""
        area = self.last_line * (self.last_column + 1)
        if area > max(SPARSE_FLOOR, MAX_SPARSENESS * self.cells):
            raise IntakeError(
                f"sheet {sheet} has a stray cell far from the rest: its {self.cells:,} cells reach to row"
                f" {self.last_line:,} and column {self.last_column + 1:,}. Delete that cell, which Ctrl+End finds."
            )
        if area > limits.WORKBOOK_CELLS:
            raise IntakeError(f"sheet {sheet} has more than the limit of {limits.WORKBOOK_CELLS:,} cells.")


def currency_look(symbol: str) -> str:
    """A currency that text files are not searched for keeps a spreadsheet's own brackets."""
    return symbol if re.fullmatch(CURRENCY, symbol) else f"[${symbol}]"


@lru_cache(maxsize=1024)
def look_of(number_format: str) -> str:
    positive = re.sub(r"[_*].", "", number_format.split(";")[0])
    bare = re.sub(r'"[^"]*"|\\.|\[[^\]]*\]', "", positive)
    if "%" in bare:
        return PERCENT
    if named := re.search(r"\[\$([^\]\d-]+)", positive):
        return currency_look(named[1].strip())
    literal = re.sub(r'\[[^\]]*\]|["\\]', "", positive)
    if symbol := re.search(rf"(?<![^\W\d])(?:{CURRENCY})(?![^\W\d])", literal):
        return symbol[0]
    if ":" in bare and not re.search("(?i)[dy]", bare):
        return TIME
    return positive if len(positive) > 1 and set(positive) == {"0"} else ""
