"""The typed tools. Each takes flat arguments and gives a named result; none knows a model."""

from typing import Any

from .analyses.arguments import AnalysisArguments
from .analyses.defaults import CUSTOMERS, Dimension, amounts_of, dimensions_of, member_key, quantity_of, yes_condition
from .analyses.measure import Measure
from .analyses.statistics import STATISTICS, STATISTICS_TOOL
from .analyses.study import Study
from .analyses.timeline import Timeline, Window
from .analyses.tool import ANALYSE
from .analyses.wording import capital, percentage, plain, plural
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
    tool.name: tool for tool in (FILTER, AGGREGATE, STATISTICS_TOOL, TOP, ANALYSE, CHART, JOIN, LOOKUP, SQL, CLEAN)
}

__all__ = [
    "AGGREGATE",
    "AGGREGATES",
    "ANALYSE",
    "CHART",
    "CLEAN",
    "CLEAN_COPY",
    "CUSTOMERS",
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
    "AnalysisArguments",
    "Cell",
    "Chart",
    "ChartKind",
    "CodeLimits",
    "Dimension",
    "Figure",
    "Insight",
    "Measure",
    "Outcome",
    "Pen",
    "Prose",
    "PythonSession",
    "SourceRows",
    "Study",
    "Texts",
    "Timeline",
    "Tool",
    "Window",
    "Writeup",
    "amounts_of",
    "behind",
    "best_sandbox",
    "capital",
    "contents",
    "dimensions_of",
    "effect_of",
    "formula_of",
    "grain_for",
    "in_any_group",
    "is_repeated",
    "member_key",
    "obvious_chart",
    "own_tool",
    "parse_sql",
    "passes_rows_on",
    "percentage",
    "plain",
    "plain_label",
    "plural",
    "quantity_of",
    "resolve",
    "scope_of",
    "source_rows",
    "sources_of",
    "unfolded",
    "yes_condition",
]
