"""Find a label that is no member but the sum of the others, such as World among countries."""

import re
from collections import defaultdict

from ..names import quoted
from ..schema import Column
from .tables import Table
from .workspace import Workspace

WHOLE = re.compile(
    r"(?i)(the )?(world(wide)?|global|national|overall|all|(grand )?totals?|both|gesamt|insgesamt)\b.{0,20}"
    r"|.{0,20}\btotal"
)
MAX_MEMBERS = 300
MAX_ROWS_SEARCHED = 200_000
"""In a larger table, only a label that is named like a total is tried."""
MAX_COLUMNS_SEARCHED = 8
ROUNDING, EXACTLY = 0.005, 0.0001


def total_members(workspace: Workspace, table: Table, amounts: list[Column]) -> list[tuple[Column, str]]:
    found = []
    labels = [c for c in table.columns if c.kind == "text" and not c.as_is and table.profiles[c.name].distinct > 2]
    for at, column in enumerate(labels if amounts else []):
        values = table.profiles[column.name].values
        named = [value for value in values if WHOLE.fullmatch(value)][:3]
        searched = 3 < len(values) <= MAX_MEMBERS and table.rows <= MAX_ROWS_SEARCHED and at < MAX_COLUMNS_SEARCHED
        if (named or searched) and (member := _total_member(workspace, table, column, amounts[:3], named)):
            found.append((column, member))
    return found


def _total_member(workspace: Workspace, table: Table, column: Column, amounts: list[Column], named: list[str]) -> str:
    sums = _sums(workspace, table, column, amounts, None)
    if member := next((label for label in named if _agreeing(sums, label, ROUNDING)), ""):
        return member
    largest = max(sums, key=lambda label: abs(next(iter(sums[label].values()), 0)), default="")
    if not _agreeing(sums, largest, EXACTLY):
        return ""
    # Any number can be the sum of a few others once, so an ordinary name must be so again and again.
    date = next((other for other in table.columns if other.role == "time"), None)
    return largest if _agreeing(_sums(workspace, table, column, amounts, date), largest, EXACTLY) >= 3 else ""


Sums = dict[str, dict[tuple[object, int], float]]
"""By label, and then by date and amount."""


def _sums(workspace: Workspace, table: Table, column: Column, amounts: list[Column], date: Column | None) -> Sums:
    totals = ", ".join(f"sum({quoted(amount.name)})::DOUBLE" for amount in amounts)
    when = quoted(date.name) if date else "NULL"
    sums: Sums = defaultdict(dict)
    query = f"SELECT {quoted(column.name)}, {when}, {totals} FROM {quoted(table.name)} GROUP BY 1, 2"
    for label, day, *cells in workspace.fetch(query, MAX_ROWS_SEARCHED):
        if label is not None:
            sums[label].update({(day, at): cell for at, cell in enumerate(cells) if cell})
    return sums


def _agreeing(sums: Sums, label: str, tolerance: float) -> int:
    """How many different figures of this label are the sum of the other labels'."""
    own = sums.get(label, {})
    others = {place: sum(cells.get(place, 0) for other, cells in sums.items() if other != label) for place in own}
    return len({own[place] for place in own if abs(own[place] - others[place]) <= tolerance * abs(own[place])})
