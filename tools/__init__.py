"""The typed tools. Each takes flat arguments and gives a named result; none knows a model."""

from typing import Any

from .analyses.statistics import STATISTICS, STATISTICS_TOOL
from .analyses.writeup import Insight, Writeup
from .base import Outcome, Texts, Tool
from .charts.arguments import MAX_BARS, MAX_SERIES, grain_for
from .charts.obvious import obvious_chart
from .charts.of_groups import MAX_SLICES
from .charts.spec import MAX_POINTS, Chart, ChartKind
from .charts.style import PALETTE, plain_label
from .charts.tool import CHART
from .own import own_tool
from .prose import Cell, Figure, Pen, Prose
from .sandbox.base import CodeLimits
from .sandbox.choice import best_sandbox
from .sandbox.session import PythonSession
from .tables.aggregate import AGGREGATE
from .tables.clean import CLEAN, CLEAN_COPY, effect_of
from .tables.filter import FILTER
from .tables.join import JOIN
from .tables.lineage import AGGREGATES, behind, formula_of, parse_sql, resolve, scope_of, sources_of, unfolded
from .tables.lookup import LOOKUP, contents
from .tables.source_rows import SourceRows, source_rows
from .tables.sql import SQL
from .tables.sql_audit import in_any_group, is_repeated, passes_rows_on
from .tables.top import TOP

TOOLS: dict[str, Tool[Any]] = {
    tool.name: tool for tool in (FILTER, AGGREGATE, STATISTICS_TOOL, TOP, CHART, JOIN, LOOKUP, SQL, CLEAN)
}

__all__ = [
    "AGGREGATE",
    "AGGREGATES",
    "CHART",
    "CLEAN",
    "CLEAN_COPY",
    "FILTER",
    "JOIN",
    "LOOKUP",
    "MAX_BARS",
    "MAX_POINTS",
    "MAX_SERIES",
    "MAX_SLICES",
    "PALETTE",
    "SQL",
    "STATISTICS",
    "STATISTICS_TOOL",
    "TOOLS",
    "TOP",
    "Cell",
    "Chart",
    "ChartKind",
    "CodeLimits",
    "Figure",
    "Insight",
    "Outcome",
    "Pen",
    "Prose",
    "PythonSession",
    "SourceRows",
    "Texts",
    "Tool",
    "Writeup",
    "behind",
    "best_sandbox",
    "contents",
    "effect_of",
    "formula_of",
    "grain_for",
    "in_any_group",
    "is_repeated",
    "obvious_chart",
    "own_tool",
    "parse_sql",
    "passes_rows_on",
    "plain_label",
    "resolve",
    "scope_of",
    "source_rows",
    "sources_of",
    "unfolded",
]
