"""The chart tool. DuckDB aggregates, bins and samples, so only a few thousand points leave it."""

from tabletrace.workspace import Workspace

from ..base import Outcome, Tool
from .arguments import ChartArguments
from .of_groups import GroupChart
from .of_rows import RowChart


def _chart(workspace: Workspace, arguments: ChartArguments) -> Outcome:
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
