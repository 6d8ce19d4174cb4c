"""The statistics tool: summaries and correlations here, tests and regression in their own modules."""

from itertools import combinations
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema
from sqlglot import exp

from tabletrace.query import Compiled, Query, compile_query, on_source, run_query
from tabletrace.workspace import Column, Facts, QueryError, Result, Workspace, counted, listed, named, ordered, term

from ..base import Arguments, Outcome, Texts, Tool
from .inputs import Sample
from .numbers import columns_for

Statistic = Literal["count", "sum", "mean", "median", "min", "max", "std", "q1", "q3", "skew", "outliers"]
Analysis = Literal["summary", "correlation", "t_test", "chi_square", "anova", "normality", "regression"]
STATISTICS: dict[Statistic, tuple[str, str]] = {
    "count": ("count({x})", "Count"),
    "sum": ("sum({x})", "Total"),
    "mean": ("avg({x})", "Average"),
    "median": ("median({x})", "Median"),
    "min": ("min({x})", "Lowest"),
    "max": ("max({x})", "Highest"),
    "std": ("stddev({x})", "Standard deviation"),
    "q1": ("quantile_cont({x}, 0.25)", "Lower quartile"),
    "q3": ("quantile_cont({x}, 0.75)", "Upper quartile"),
    "skew": ("skewness({x})", "Skew"),
    "outliers": ("outliers({x})", "Outliers"),
}
ALIASES = {"avg": "mean", "average": "mean", "total": "sum", "stddev": "std"}
MAX_COLUMNS = 12


class StatisticsArguments(Arguments):
    source: str = ""
    analysis: Analysis = "summary"
    columns: Texts = Field(
        [], description="t_test, anova: one, with group_by. chi_square: two. regression: outcome first"
    )
    group_by: str = ""
    # A model gets them all, or asks aggregate for one.
    statistics: SkipJsonSchema[list[Annotated[Statistic, BeforeValidator(lambda name: ALIASES.get(name, name))]]] = []
    method: Literal["pearson", "spearman"] = "pearson"


def _summary(workspace: Workspace, arguments: StatisticsArguments, formulas: list[str]) -> Outcome:
    by = (arguments.group_by,) if arguments.group_by else ()
    wanted = list(dict.fromkeys(arguments.statistics or STATISTICS))
    # A total that nobody asked for is no part of a price's summary.
    whole = not arguments.statistics

    def query(formula: str, statistics: list[Statistic]) -> Query:
        return Query(show=tuple(STATISTICS[name][0].format(x=formula) for name in statistics), by=by, order=by)

    def compiled(formula: str) -> Compiled:
        return compile_query(workspace, *on_source(workspace, arguments.source, query(formula, wanted)))

    parts = list(map(compiled, formulas))
    if whole and any(part.scope.breaches for part in parts):
        wanted.remove("sum")
        parts = list(map(compiled, formulas))
    labels = [
        compile_query(workspace, *on_source(workspace, arguments.source, Query(show=(f,)))).columns[0].label
        for f in formulas
    ]
    title = f"Statistics of {listed(labels)}" + (f" by {parts[0].columns[0].label}" if by else "")
    if len(parts) == 1:
        result = run_query(workspace, query(formulas[0], wanted), arguments.source, title)
    else:
        result = _stacked(
            workspace,
            parts,
            labels,
            wanted,
            Facts(title=title, follows=arguments.source if arguments.source in workspace.results else ""),
        )
    return Outcome(f"{title}, over {counted(result.rows_used or 0, 'row')}.", result)


def _stacked(
    workspace: Workspace, parts: list[Compiled], labels: list[str], wanted: list[Statistic], facts: Facts
) -> Result:
    """One row for each column that is summarised."""
    keys = max((part.columns[: len(part.shape.by)] for part in parts), key=len)
    values = [Column(name=f"{name}_value", label=STATISTICS[name][1], function=name) for name in wanted]
    selects = []
    for part, label in zip(parts, labels, strict=True):
        own = [named(key if key in part.columns else exp.null(), key.name) for key in keys]
        cells = [named(column, value.name) for column, value in zip(part.columns[-len(wanted) :], values, strict=True)]
        selects.append(exp.select(named(term(label), "column_name"), *own, *cells).from_(part.visible.subquery()))
        facts.notes += [note for note in part.scope.notes if note not in facts.notes]
        facts.breaches += part.scope.breaches
        facts.premises |= part.scope.premises
    facts.scope, facts.setting = (
        list(map(parts[0].words.condition, parts[0].asked)),
        parts[0].words.setting(parts[0].asked),
    )
    facts.rows_used = workspace.results[facts.follows].rows if facts.follows else parts[0].scope.base.rows
    headers = tuple(header for part in parts for header in part.columns[-1].sources)
    leading = [Column(name="column_name", label="Column", role="category", sources=headers), *keys]
    query = exp.union(*selects, distinct=False)
    return workspace.keep(query.order_by(*map(ordered, leading)) if keys else query, leading + values, facts)


def _statistics(workspace: Workspace, arguments: StatisticsArguments) -> Outcome:
    formulas = list(dict.fromkeys(arguments.columns))
    if not formulas:
        whole = workspace.relation(arguments.source)
        formulas = [c.name for c in whole.measures if c != whole.find(arguments.group_by)][:MAX_COLUMNS]
        if not formulas:
            raise QueryError(f"{whole.name} has no number column. Name the columns to use.")
    if arguments.analysis == "summary":
        return _summary(workspace, arguments, formulas)
    source, columns = columns_for(workspace, arguments.source, [*formulas, *filter(None, [arguments.group_by])])
    group = columns.pop() if arguments.group_by else None
    # scipy takes half a second to import, and most questions never need it.
    from . import associations, comparisons

    sample = Sample(workspace, source, columns, group)
    match arguments.analysis:
        case "correlation":
            return associations.correlation(sample, list(combinations(columns, 2)), arguments.method)
        case "regression":
            return associations.regression(sample)
        case "chi_square":
            return comparisons.chi_square(sample)
        case "normality":
            return comparisons.normality(sample)
        case "t_test":
            return comparisons.t_test(sample)
    return comparisons.anova(sample)


STATISTICS_TOOL = Tool(
    "statistics",
    "Summarise columns, or run a test.",
    StatisticsArguments,
    _statistics,
)
