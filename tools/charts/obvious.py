"""The chart that a result obviously calls for, if any."""

from typing import Any

from tabletrace.workspace import Column, Result

from .arguments import MAX_BARS, MAX_SERIES
from .spec import MAX_POINTS

DRAWN_TOGETHER = ("sum", "mean", "median", "latest", "rate", "formula", "moving")
UNLIKE_SIZE = 12
MAX_MEASURES = 5


def obvious_chart(tool: str, arguments: dict[str, Any], result: Result, about: str = "") -> dict[str, Any] | None:
    """Arguments for the chart tool, given the call that made `result` and the column that the answer is about."""
    columns, group = arguments.get("columns") or [], arguments.get("group_by")
    if tool == "statistics" and result.computed:
        analysis, source = arguments.get("analysis"), {"source": arguments.get("source") or result.inputs[0]}
        if analysis in ("correlation", "regression") and len(columns) == 2:
            x, y = columns if analysis == "correlation" else reversed(columns)
            return {**source, "kind": "scatter", "x": x, "y": y, **({"color": group} if group else {})}
        if analysis in ("t_test", "anova"):
            return {**source, "kind": "box", "x": group, "y": columns[0]} if columns else None
        return {**source, "kind": "histogram", "x": columns[0]} if analysis == "normality" and columns else None
    values = [column for column in result.measures if column.function or column.name == result.ranked_by]
    labels = [column for column in result.columns if column.role != "measure" and not column.function]
    if result.computed or not values or not labels or result.rows < 2 or (tool == "statistics" and len(columns) != 1):
        return None
    # A change between two periods has one value, which makes no picture.
    drawable = [c for c in values if sum(row[result.columns.index(c)] is not None for row in result.preview) > 1]
    value = next((column for column in drawable if column.name == about), None)
    value = value or next((column for column in values if column.name == result.ranked_by), None)
    filled = [c for c in values if any(row[result.columns.index(c)] is not None for row in result.preview)] or values
    # A plain count beside another figure is only there to give its size.
    value = value or ([column for column in filled if column.function != "count"] or filled)[0]
    if not value.function:
        labels = sorted(labels, key=lambda column: column.role not in ("text", "id"))[:1]
    timed = next((column for column in labels if column.role == "time" or len(column.order) == 12), None)
    x = timed or labels[0]
    others = [column for column in labels if column is not x]
    is_line = bool(timed) and result.rows > 3 and not result.ranked_by
    if len(others) > 1 or result.rows > (MAX_POINTS if is_line else MAX_BARS if not others else MAX_BARS * MAX_SERIES):
        return None
    chart = {"source": result.name, "kind": "line" if is_line else "bar", "x": x.name, "y": value.name}
    if others:
        return {**chart, "color": others[0].name}
    return chart if about or result.ranked_by else chart | _further_measures(result, value, drawable)


def _further_measures(result: Result, value: Column, drawable: list[Column]) -> dict[str, Any]:
    """Figures of a like unit and size share an axis. Of two unlike ones, each gets its own."""

    def size(column: Column) -> float:
        return max(abs(float(row[result.columns.index(column)] or 0)) for row in result.preview)

    others = [column for column in drawable if column != value and column.function in DRAWN_TOGETHER and column.numeric]
    if value.function not in DRAWN_TOGETHER or not value.numeric or not others:
        return {}
    alike = [
        column
        for column in others
        if (column.unit, column.fraction) == (value.unit, value.fraction)
        and size(value) / UNLIKE_SIZE <= size(column) <= size(value) * UNLIKE_SIZE
    ]
    unlike = [column.name for column in others if column not in alike]
    layers = {"also": [column.name for column in alike[:MAX_MEASURES]], "y2": unlike[0] if len(unlike) == 1 else ""}
    return {name: layer for name, layer in layers.items() if layer}
