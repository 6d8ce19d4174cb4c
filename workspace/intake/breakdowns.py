"""Find "of which" rows, which split a figure that is in the table already."""

from decimal import Decimal

from .cells import figure_of
from .sheet import Record
from .totals import OF_WHICH, total_label

BREAKDOWN = "part of a row above"


def find_breakdowns(held: list[Record], kinds: list[str], first_line: int) -> dict[int, str]:
    """`held` has the row before each marked one, and those that follow it."""
    numbers = [at for at, kind in enumerate(kinds) if kind == "number"]
    found: dict[int, str] = {}
    parent: Record | None = None
    for index, record in enumerate(held):
        if record.line in found:
            continue
        if not any(OF_WHICH.match(cell) for cell in record.cells):
            parent = record
        elif parent and numbers and not (parent.line == first_line and _is_total(parent)):
            # Under a total that has no other rows, the split is the data.
            rows = _split_of(parent, held[index:], numbers)
            found |= dict.fromkeys((row.line for row in rows), BREAKDOWN)
    return found


def _size(record: Record, at: int) -> Decimal:
    return abs(figure_of(record.cell(at)) or Decimal(0))


def _is_total(record: Record) -> bool:
    return "exact" in map(total_label, record.cells)


def _split_of(parent: Record, rows: list[Record], numbers: list[int]) -> list[Record]:
    """The marked row, and the rows after it that the mark covers."""
    run = rows[:1]
    for row in rows[1:]:
        if row.line != run[-1].line + run[-1].span or row.filled == 1:
            break
        run.append(row)
    is_heading = not any(figure_of(run[0].cell(at)) is not None for at in numbers)
    if is_heading and _is_total(parent):
        return run
    at = max(numbers, key=lambda at: _size(parent, at))
    left, fitting = _size(parent, at), 0
    for row in run:
        left -= _size(row, at)
        if left < 0 or _is_total(row):
            break
        fitting += 1
        if not left:
            return run[:fitting]
    return run[: max(fitting, 2)] if is_heading else run[:1]
