"""A chart's points as plotly takes them, with their labels, order and axes."""

import html
import textwrap
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import pandas as pd

from tabletrace.workspace import Column, clipped, format_cell

from .style import plain_label

if TYPE_CHECKING:
    from .spec import Chart

PLACE = "_place"
"""Each mark carries its place in the chart's rows as custom data, so that a click can be traced."""
DATE_FORMATS = {"year": "%Y", "quarter": "Q%q %Y", "month": "%b %Y"}


class Points:
    def __init__(self, chart: "Chart") -> None:
        self.chart = chart
        self.columns = {column.name: column for column in chart.columns}
        self._categories = {column.name for column in chart.columns if self._reads_as_category(column)}
        self.frame = pd.DataFrame(
            {column.name: [self._cell(cell, column) for cell in self.cells(column.name)] for column in chart.columns}
        )
        self.frame[PLACE] = range(len(chart.rows))
        self.labels = {column.name: plain_label(column.label) for column in chart.columns}
        self.orders = {column.name: self._order(column) for column in chart.columns if column.name in self._categories}

    def cells(self, name: str) -> list[Any]:
        at = list(self.columns).index(name)
        return [row[at] for row in self.chart.rows]

    def texts(self, name: str) -> list[str]:
        """Figures short enough to stand on a bar."""
        column = self.columns[name]
        return [
            "" if cell is None else plain_label(format_cell(_short(cell, column), column)) for cell in self.cells(name)
        ]

    def _reads_as_category(self, column: Column) -> bool:
        chart = self.chart
        if column.name == chart.facet or not (column.numeric or column.temporal):
            return True
        if column.name == chart.color:
            return column.role != "measure"
        if chart.kind == "heatmap":
            return True
        few = len(set(self.cells(column.name))) <= 30
        return column.name == chart.x and (chart.kind in ("pie", "box", "waterfall") or (chart.kind == "bar" and few))

    def _cell(self, value: Any, column: Column) -> Any:
        if column.name not in self._categories:
            return float(value) if isinstance(value, Decimal) else value
        text = format_cell(value, column)
        return plain_label(f"{value:%b %Y}" if column.period == "month" and text[-1].isdigit() else text)

    def _order(self, column: Column) -> list[str]:
        values = list(dict.fromkeys(self.cells(column.name)))
        # Series go by label, so that a label keeps its colour from one chart to the next.
        in_sequence = bool(column.order) and self.chart.kind in ("line", "area")
        if column.name != self.chart.x or self.chart.kind == "heatmap" or in_sequence:
            values.sort(key=lambda value: _place(value, column))
        return [self._cell(value, column) for value in values]

    def axis(self, name: str) -> dict[str, Any]:
        column = self.columns[name]
        if name in self.orders:
            return {"type": "category"}
        if column.temporal:
            return self._dates(column)
        if column.role in ("time", "id"):
            return {"tickformat": "d"}
        if column.fraction:
            return {"tickformat": ",.2~%", "hoverformat": ",.2~%"}
        unit = plain_label(column.unit)
        before = bool(unit) and column.unit != "%" and not column.unit[-1].isalpha()
        after = "" if before else unit if column.unit == "%" else f" {unit}".rstrip()
        prefix = unit if before else ""
        return {"tickprefix": prefix, "ticksuffix": after, "separatethousands": True, "hoverformat": ",.6~r"}

    def _dates(self, column: Column) -> dict[str, Any]:
        form = DATE_FORMATS.get(column.period)
        days = sorted(set(filter(None, self.cells(column.name))))
        # Left alone, plotly puts ticks in the middle of a few months.
        return {"hoverformat": form} | ({"tickvals": days, "tickformat": form} if form and len(days) <= 8 else {})


def _place(value: Any, column: Column) -> tuple[bool, Any]:
    if not column.order:
        return value is None, value
    return value is None, column.order.index(value) if value in column.order else len(column.order)


def _short(value: Any, column: Column) -> Any:
    if not column.numeric or column.role in ("id", "time"):
        return value
    return round(value) if abs(value) >= 1000 else round(value, 1) if column.unit == "%" and abs(value) >= 1 else value


def wrapped(label: str, width: int, lines: int = 3) -> str:
    """An escaped label, broken over a few lines."""
    return "<br>".join(map(plain_label, textwrap.wrap(clipped(html.unescape(label), width * lines), width))) or label
