"""What a single cell looks like."""

import re
from decimal import Decimal
from functools import lru_cache

from .dates import date_shape
from .numbers import number_shape
from .shapes import shape_of

MISSING = {
    *("na", "n/a", "n.a.", "n.a", "n/d", "nd", "k.a.", "nan", "nat", "null", "(null)", "<null>", "<na>", "none", "nil"),
    *("-", "--", "---", "–", "—", "?", ".", "..", "...", "…", ":", "\\n", "missing", "unknown", "undefined", "(blank)"),
    *("tbd", "tba", "not available", "not applicable", "no data", "inf", "-inf", "infinity", "-infinity"),
}
# Spreadsheet errors in any language, a column too narrow to print, and statistics offices' marks with their reasons.
MISSING_PATTERN = re.compile(r"#[\w/ .]+[!?]|#n/?[a-z]{1,2}|#{2,}|err:\d+|: ?[a-z]{1,3}|\[[a-z]\]|\([dxs]\)|\(na\)")
CLOCK_SHAPE = re.compile(r"-?[09]+:99(:99(\.9+)?)?( ?h)?")
IN_PLACE_OF_FIGURE = re.compile(r"(?i)pending|tbc|free|void|cancell?ed|(see|not|awaiting|about) .*|[<>~]? ?\d+[.,]\d.*")
"""Words that a row of data may have where a figure is due, and that no header has."""


def is_missing(cell: str) -> bool:
    """Whether the cell stands for no value, were it in a column of numbers or dates."""
    return cell.lower() in MISSING or bool(MISSING_PATTERN.fullmatch(cell.lower()))


@lru_cache(maxsize=4096)
def _kind_of_short(cell: str) -> str:
    return "" if not cell or is_missing(cell) else _kind_of_shape(shape_of(cell))


@lru_cache(maxsize=4096)
def _kind_of_shape(shape: str) -> str:
    return "number" if number_shape(shape) or CLOCK_SHAPE.fullmatch(shape) else "date" if date_shape(shape) else "text"


def cell_kind(cell: str) -> str:
    """number, date or text; empty for a blank or a missing-value marker."""
    return _kind_of_short(cell) if len(cell) < 60 else "" if is_missing(cell) else "text"


def looks_typed(cell: str) -> bool:
    return cell_kind(cell.strip()) in ("number", "date")


def is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", cell))


def figure_of(cell: str) -> Decimal | None:
    """Good enough to compare cells of one column before its type is known. 1.234 and 1,234 are both thousands."""
    number = number_shape(shape_of(cell)) if cell_kind(cell) == "number" else None
    if number is None or number.exponent:
        return None
    places = min(places for _, places in number.sizes.values())
    size = Decimal(re.sub("[^0-9]", "", cell) or 0).scaleb(-places)
    return -size if number.negative_by_mark or cell.startswith("-") else size
