"""What a single cell looks like."""

import re
from functools import lru_cache

from .dates import date_shape
from .numbers import number_shape
from .shapes import shape_of

MISSING = {
    *("na", "n/a", "n.a.", "n.a", "n/d", "nd", "k.a.", "nan", "nat", "null", "(null)", "<null>", "<na>", "none", "nil"),
    *("-", "--", "---", "–", "—", "?", ".", "..", "...", "\\n", "missing", "unknown", "undefined", "(blank)"),
    *("tbd", "tba", "not available", "not applicable", "no data", "inf", "-inf", "infinity", "-infinity"),
}
# Spreadsheet errors in any language, a column too narrow to print, and the accounting format's dash.
MISSING_PATTERN = re.compile(r"#[\w/ .]+[!?]|#n/?[a-z]{1,2}|#{2,}|err:\d+|[$€£¥]\s*[-–]|[-–]\s*[$€£¥]")


def is_missing(cell: str) -> bool:
    """Whether the cell stands for no value, were it in a column of numbers or dates."""
    return cell.lower() in MISSING or bool(MISSING_PATTERN.fullmatch(cell.lower()))


@lru_cache(maxsize=4096)
def _kind_of_shape(shape: str) -> str:
    return "number" if number_shape(shape) else "date" if date_shape(shape) else "text"


def cell_kind(cell: str) -> str:
    """number, date or text; empty for a blank or a missing-value marker."""
    if not cell or is_missing(cell):
        return ""
    return _kind_of_shape(shape_of(cell)) if len(cell) < 60 else "text"


def looks_typed(cell: str) -> bool:
    return cell_kind(cell.strip()) in ("number", "date")
