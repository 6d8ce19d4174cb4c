"""The ways to draw a chart's result that make sense, each as arguments for the chart tool."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tabletrace.query import query_of
from tabletrace.tools import MAX_BARS, MAX_SERIES, MAX_SLICES, Chart
from tabletrace.workspace import Column, Result, is_additive

Arguments = dict[str, Any]
OF_GROUPS = ("bar", "line", "area", "pie", "heatmap", "waterfall")
LAYERS = ("also", "y2", "band")
CHANNELS = ("kind", "x", "y", "color", "facet", "stacked", "percent", "log_y", "title", *LAYERS)
MOST_PANELS = 9


@dataclass(frozen=True)
class Series:
    """A column of the result, and what the chart tool calls it."""

    argument: str
    column: Column
    values: list[Any]

    @property
    def count(self) -> int:
        return len(set(self.values))

    @property
    def is_ordered(self) -> bool:
        return self.column.temporal or bool(self.column.order) or (self.column.numeric and self.column.role != "id")


class Restyling:
    """`rows` are the result's."""

    def __init__(self, arguments: Arguments, chart: Chart, result: Result, rows: list[list[Any]]) -> None:
        self._arguments, self._chart, self._result = arguments, chart, result
        cells = {column.name: [row[at] for row in rows] for at, column in enumerate(result.columns)}
        channels = {
            name: getattr(chart, name) for name in ("x", "y", "color", "facet") if getattr(chart, name) in cells
        }
        drawn = {name: Series(arguments.get(name, ""), result.column(c), cells[c]) for name, c in channels.items()}
        self.keys: list[Series] = []
        self.figures: list[Series] = []
        if chart.kind in OF_GROUPS and (value := drawn.pop("color" if chart.kind == "heatmap" else "y", None)):
            self.keys = list({series.column.name: series for series in drawn.values()}.values())
            # A chart that did its own adding up has only the figure that it was asked for.
            others = [c for c in result.measures if c.function and c != value.column and self._is_on_its_result]
            self.figures = [value, *(Series(column.name, column, cells[column.name]) for column in others)]

    @property
    def _is_on_its_result(self) -> bool:
        return self._arguments.get("source") == self._result.name

    @property
    def current(self) -> str:
        """The name of the kind that is drawn."""
        kind, arguments = self._chart.kind, self._arguments
        if kind == "bar" and self._chart.stacked and self._chart.color:
            return "100% bar" if self._chart.percent else "Stacked bar"
        has_panels = kind in ("bar", "line") and len(self.keys) == 2 and arguments.get("facet")
        return f"{kind.capitalize()} panels" if has_panels else kind.capitalize()

    def kinds(self, axis: int = 0, figure: int = 0) -> dict[str, Arguments]:
        """By name. `axis` picks the key that runs along the chart, and `figure` what is drawn."""
        rest = {name: value for name, value in self._arguments.items() if name not in CHANNELS}
        if not self.keys:
            return self._of_rows()
        x, value = self.keys[axis], self.figures[figure]
        others = [key for key in self.keys if key is not x]
        kinds = {name: rest | channels for name, channels in self._of_groups(x, others, value).items()}
        # Several figures that were drawn together stay so, until one of the others is picked.
        layers = {name: self._arguments[name] for name in LAYERS if name in self._arguments and not figure}
        return {name: drawn | layers if name in ("Bar", "Line") else drawn for name, drawn in kinds.items()}

    def _of_groups(self, x: Series, others: list[Series], value: Series) -> dict[str, Arguments]:
        # A split that the catalog made, as by currency, comes back by itself, and its figures must stay apart.
        is_split = any(not key.argument or self._keeps_apart(key) for key in others)
        others = [key for key in others if key.argument]
        splits = dict(zip(("color", "facet"), (key.argument for key in others), strict=False))
        plain = {"x": x.argument, "y": value.argument, **splits}
        numbers = [cell for cell in value.values if cell is not None]
        is_summable = (
            is_additive(value.column) and not is_split and not (x.column.temporal and value.column.function == "latest")
        )
        adds_up = is_summable and min(numbers, default=0) >= 0
        kinds: dict[str, Arguments] = {}
        if x.argument and all(key.count <= MAX_SERIES for key in others):
            kinds["Bar"] = {"kind": "bar", **plain}
            if others and adds_up:
                kinds["Stacked bar"] = {"kind": "bar", "stacked": True, **plain}
                kinds["100% bar"] = {"kind": "bar", "percent": True, **plain}
            if x.is_ordered:
                kinds["Line"] = {"kind": "line", **plain}
            if x.is_ordered and adds_up:
                kinds["Area"] = {"kind": "area", **plain}
        if len(self.keys) == 2 and len(others) == 1 and x.argument:
            if others[0].count <= MOST_PANELS:
                kind, panels = "line" if x.is_ordered else "bar", {"facet": others[0].argument}
                kinds[f"{kind.capitalize()} panels"] = {"kind": kind, "x": x.argument, "y": value.argument, **panels}
            if all(1 < key.count <= MAX_BARS for key in self.keys) and not is_split:
                kinds["Heatmap"] = {
                    "kind": "heatmap",
                    "x": x.argument,
                    "y": others[0].argument,
                    "color": value.argument,
                }
        query = query_of(self._result)
        # The top few are no whole, so their slices' percentages would mislead.
        is_whole = not (query.limit or query.having if query else self._result.ranked_by)
        is_parts = adds_up or (value.column.function == "share" and 99.9 < sum(numbers) < 100.1)
        if len(self.keys) == 1 and is_whole and 1 < x.count <= MAX_SLICES and not self._keeps_apart(x):
            if is_parts:
                kinds["Pie"] = {"kind": "pie", **plain}
            if is_summable and (min(numbers, default=0) < 0 or self._chart.kind == "waterfall"):
                kinds["Waterfall"] = {"kind": "waterfall", **plain}
        return kinds

    def _keeps_apart(self, key: Series) -> bool:
        return any(f"each {key.column.label} has its own figure" in note for note in self._result.notes)

    def _of_rows(self) -> dict[str, Arguments]:
        """A spread can be drawn two ways."""
        arguments, kind = self._arguments, self._chart.kind
        x, y, color = (arguments.get(name, "") for name in ("x", "y", "color"))
        kinds = {self.current: {name: value for name, value in arguments.items() if name != "log_y"}}
        same: Arguments = {name: arguments[name] for name in ("source", "facet") if name in arguments}
        if kind == "histogram":
            kinds["Box"] = {"kind": "box", "x": color, "y": x or y, **same}
        elif kind == "box" and not color:
            group = self._result.find(self._chart.x) if self._chart.x else None
            if not group or (
                group.kind == "text" and self._result.rows <= MOST_PANELS and group == self._result.find(x)
            ):
                kinds["Histogram"] = {"kind": "histogram", "x": y or x, "color": x if group else "", **same}
        return kinds

    def takes_log(self, kind: str, figure: int = 0) -> bool:
        """A log scale has no place for zero or less, and a stack on one misleads."""
        if kind not in ("Bar", "Line", "Bar panels", "Line panels", "Scatter", "Box", "Histogram"):
            return False
        names = [column.name for column in self._chart.columns]
        y = "box_low" if "box_low" in names else self._chart.y
        values = self.figures[figure].values if self.figures else [row[names.index(y)] for row in self._chart.rows]
        return all(isinstance(cell, int | float | Decimal) and cell > 0 for cell in values if cell is not None)
