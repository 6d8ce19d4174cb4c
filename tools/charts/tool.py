"""The chart tool. DuckDB aggregates, bins and samples, so only a few thousand points leave it."""

from tabletrace.workspace import QueryError, Workspace

from ..base import Outcome, Tool
from .arguments import ChartArguments
from .of_groups import GroupChart
from .of_rows import RowChart


def _check_layers(arguments: ChartArguments) -> None:
    kind, layered = arguments.kind, arguments.also or arguments.y2 or arguments.band
    if layered and kind not in ("bar", "line", "area"):
        raise QueryError(f"A {kind} chart shows one figure. Use a bar or a line chart for several.")
    if (layered or kind == "waterfall") and (arguments.color or arguments.facet):
        what = "A waterfall" if kind == "waterfall" else "A chart of several figures"
        raise QueryError(f"{what} takes no color or facet.")
    if arguments.band and (len(arguments.band) != 2 or kind != "line"):
        raise QueryError("A band goes around a line, and takes two figures: its low edge and its high one.")
    if arguments.percent and not (kind in ("bar", "area") and (arguments.color or arguments.also)):
        raise QueryError("percent needs a bar or an area chart, with its parts in color or in also.")


def _chart(workspace: Workspace, arguments: ChartArguments) -> Outcome:
    _check_layers(arguments)
    if arguments.kind not in ("scatter", "histogram", "box"):
        return GroupChart(workspace, arguments).outcome()
    rows = RowChart(workspace, arguments)
    return {"scatter": rows.scatter, "histogram": rows.histogram, "box": rows.box}[arguments.kind]()


CHART = Tool(
    "chart",
    "Draw a chart. It aggregates raw rows itself.",
    ChartArguments,
    _chart,
)
