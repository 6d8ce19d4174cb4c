"""Tell a balance or a stock level, which is read at a date, from an amount that merely has such a name."""

from dataclasses import dataclass
from itertools import combinations, pairwise

from ..names import name_words, quoted, singular
from ..schema import Column
from .natures import is_additive
from .tables import Table
from .workspace import Workspace

LEVEL_WORDS = set(
    """balance bal saldo solde stock inventory hand headcount population pop subscriber follower outstanding backlog aum
    mrr arr asset liability equity cumulative""".split()
)
FLOW_WORDS = set("new lost change added sold purchased received adjustment movement net churned paid issued".split())
MIN_FILLED = 0.6
"""Of all the pairs of a holder and a date, the share that snapshots have a row for."""
MAX_HOLDERS_TRIED = 6
LEDGER_ROWS = 300


@dataclass(frozen=True)
class Level:
    date: Column
    holders: tuple[Column, ...]
    """What each reading is of, such as an account."""
    several_a_day: bool = False
    newest_first: bool = False


def is_named_like_a_level(column: Column) -> bool:
    words = {singular(word) for word in name_words(column.label)}
    return bool(words & LEVEL_WORDS) and not words & FLOW_WORDS


def level_of(workspace: Workspace, table: Table, column: Column, insist: bool) -> Level | None:
    """With `insist`, the user has said that it is a level, and only its date and holders are in question."""
    dates = [other for other in table.columns if other.role == "time" and table.profiles[other.name].distinct > 1]
    dates.sort(key=lambda date: -table.profiles[date.name].distinct)
    labels = [c for c in table.columns if c.role in ("category", "text", "id") and table.profiles[c.name].distinct > 1]
    repeating = [label for label in labels if table.profiles[label.name].distinct <= table.rows / 2]
    repeating = sorted(repeating, key=lambda label: -table.profiles[label.name].distinct)[:MAX_HOLDERS_TRIED]
    choices = [holders for size in (0, 1, 2, 3) for holders in combinations(repeating, size)]
    for date in dates[:2]:
        for holders in choices:
            # A list of invoices has one row a date by chance, and things of its own in every row.
            if (holders or len(labels) == len(repeating) == 0) and _are_snapshots(workspace, table, date, holders):
                return Level(date, holders)
        for holders in choices[: len(repeating) + 1]:
            if found := _ledger(workspace, table, column, date, holders):
                return found
    return Level(dates[0], (), several_a_day=True) if insist and dates else None


def _are_snapshots(workspace: Workspace, table: Table, date: Column, holders: tuple[Column, ...]) -> bool:
    most = table.profiles[date.name].distinct
    for holder in holders:
        most *= table.profiles[holder.name].distinct + 1
    if most < 0.9 * table.rows:
        return False
    keys = ", ".join(quoted(holder.name) for holder in holders) or "1"
    rows = workspace.fetch(
        f"SELECT count(DISTINCT ({keys}, {quoted(date.name)})), count(DISTINCT ({keys}, 1)),"
        f" count(DISTINCT {quoted(date.name)}) FROM {quoted(table.name)}"
    )
    return any(pairs == table.rows and pairs >= MIN_FILLED * held * days for pairs, held, days in rows)


def _ledger(
    workspace: Workspace, table: Table, column: Column, date: Column, holders: tuple[Column, ...]
) -> Level | None:
    """In a ledger, the balance moves from each row to the next by that row's amount."""
    amounts = [other for other in table.columns if is_additive(other) and other is not column][:6]
    names = ", ".join(quoted(other.name) for other in (column, *amounts, *holders))
    by_holder: dict[object, list[list[float]]] = {}
    for row in workspace.fetch(f"SELECT {names} FROM {quoted(table.name)}", LEDGER_ROWS):
        if row[0] is not None:
            cells = [float(cell or 0) for cell in row[: 1 + len(amounts)]]
            by_holder.setdefault(row[-1] if holders else None, []).append(cells)
    pairs = [pair for rows in by_holder.values() for pair in pairwise(rows)]
    for newest_first in (False, True):
        moves = [(abs(a[0] - b[0]), (a if newest_first else b)[1:]) for a, b in pairs]
        explained = sum(any(abs(move - abs(cell)) < 0.011 for cell in cells if cell) for move, cells in moves)
        if len(pairs) >= 2 and explained >= 0.9 * len(pairs):
            return Level(date, holders, several_a_day=True, newest_first=newest_first)
    return None
