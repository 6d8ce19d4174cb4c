"""A result with two dimensions as a grid. Its totals are worked out from the source rows, never from its cells."""

import math
from dataclasses import dataclass
from typing import Any

from tabletrace.query import Cells, query_of, totals_by
from tabletrace.workspace import Column, Result, Row, Workspace, format_cell

MOST_CELLS = 5000
MOST_ACROSS = 36
TOTAL = "Total"
OVERALL = "Overall"


@dataclass(frozen=True)
class Pivot:
    down: Column
    across: Column
    figure: Column
    down_values: list[Any]
    across_values: list[Any]
    columns: list[Column]
    """The labels down the side, one for each value across, and then any for the totals."""
    rows: list[Row]
    """One for each value down, and then any for the totals."""

    @property
    def has_totals(self) -> bool:
        return len(self.rows) > len(self.down_values) or len(self.columns) > len(self.across_values) + 1

    @property
    def adds_up(self) -> bool:
        """Whether the totals are the sums of the cells. An average's are not, nor are those of groups that overlap."""
        cells = [row[1 : len(self.across_values) + 1] for row in self.rows[: len(self.down_values)]]
        corner = self.rows[-1][-1] if len(self.rows) > len(cells) else None
        return corner is not None and math.isclose(sum(float(cell or 0) for row in cells for cell in row), corner)

    def cells_at(self, row: int, column: int) -> Cells:
        """The coordinates of a place in the grid. A label or a total has only one, and the corner none."""
        cells = {self.down.name: self.down_values[row]} if row < len(self.down_values) else {}
        if 0 < column <= len(self.across_values):
            cells[self.across.name] = self.across_values[column - 1]
        return cells


def pivot_figures(result: Result) -> list[Column]:
    """The figures that a grid could show; none where the result is not two dimensions and their figures."""
    figures = [column for column in result.columns if column.function and column.numeric]
    keys = [column for column in result.columns if not column.function]
    query = query_of(result)
    is_ranking = bool(query.limit if query else result.ranked_by)
    return figures if len(keys) == 2 and 2 < result.rows <= MOST_CELLS and not (is_ranking or result.computed) else []


def pivot_of(workspace: Workspace, result: Result, figure: Column) -> Pivot | None:
    """None where a grid would be too wide or mostly empty, as for an id and its name."""
    names = [column.name for column in result.columns]
    records = [dict(zip(names, row, strict=True)) for row in workspace.rows(result, MOST_CELLS)]
    keys = [column for column in result.columns if not column.function]
    values = {key.name: _in_order(key, [record[key.name] for record in records]) for key in keys}
    across = min(reversed(keys), key=lambda key: len(values[key.name]))
    down = next(key for key in keys if key is not across)
    downs, acrosses = values[down.name], values[across.name]
    cells = {(record[down.name], record[across.name]): record[figure.name] for record in records}
    is_sparse = len(cells) == len(downs) or len(cells) < len(downs) * len(acrosses) / 5
    if len(cells) < len(records) or is_sparse or not 1 < len(acrosses) <= MOST_ACROSS:
        return None
    sides, feet, corner = (totals_by(workspace, result, figure, kept) for kept in ([down], [across], []))
    word = TOTAL if figure.nature == "amount" and figure.function != "latest" else OVERALL
    columns = [Column(name="down", label=down.label)]
    columns += [figure.but(name=f"at_{at}", label=format_cell(value, across)) for at, value in enumerate(acrosses)]
    rows = [[format_cell(value, down), *(cells.get((value, other)) for other in acrosses)] for value in downs]
    if feet:
        rows.append([word, *(feet.get((value,)) for value in acrosses)])
    if sides:
        columns.append(figure.but(name="total", label=word))
        ends = [*(sides.get((value,)) for value in downs), corner.get(())]
        rows = [[*row, end] for row, end in zip(rows, ends, strict=False)]
    return Pivot(down, across, figure, downs, acrosses, columns, rows)


def _in_order(column: Column, cells: list[Any]) -> list[Any]:
    places = {label: place for place, label in enumerate(column.order)}

    def rank(value: Any) -> tuple[bool, int, Any]:
        return value is None, places.get(value, len(places)), value.casefold() if isinstance(value, str) else value

    return sorted(dict.fromkeys(cells), key=rank)
