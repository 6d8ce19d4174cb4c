"""The statistics tool: summaries and correlations here, tests and regression in their own modules."""

from itertools import combinations
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field
from sqlglot import exp

from tabletrace.workspace import (
    Column,
    Facts,
    QueryError,
    Relation,
    Texts,
    Workspace,
    build,
    counted,
    listed,
    named,
    ordered,
    term,
)

from ..base import Arguments, Outcome, Source, Tool
from ..tables.measures import ALIASES, FUNCTIONS, measured_column, number_sql, rows_once
from .inputs import Sample

Statistic = Literal["count", "sum", "mean", "median", "min", "max", "std", "q1", "q3", "skew", "outliers"]
Analysis = Literal["summary", "correlation", "t_test", "chi_square", "anova", "normality", "regression"]
STATISTICS: dict[Statistic, tuple[str, str]] = {
    **{name: FUNCTIONS[name] for name in ("count", "sum", "mean", "median", "min", "max", "std")},
    "q1": ("QUANTILE_CONT($x, 0.25)", "Lower quartile of"),
    "q3": ("QUANTILE_CONT($x, 0.75)", "Upper quartile of"),
    "skew": ("SKEWNESS($x)", "Skew of"),
    "outliers": (
        "COUNT(*) FILTER (WHERE $x NOT BETWEEN _q1 - 1.5 * (_q3 - _q1) AND _q3 + 1.5 * (_q3 - _q1))",
        "Outliers in",
    ),
}
MAX_COLUMNS = 12


class StatisticsArguments(Arguments):
    source: Source = ""
    analysis: Analysis = "summary"
    columns: Texts = Field(
        [],
        description="summary, correlation, normality: number columns. t_test, anova: one, with group_by. "
        "chi_square: two category columns. regression: the outcome, then the predictors.",
    )
    group_by: str = Field("", description="The column whose groups are summarised or compared.")
    statistics: list[Annotated[Statistic, BeforeValidator(lambda name: ALIASES.get(name, name))]] = Field(
        [], description="For summary: which to give; none gives all."
    )
    method: Literal["pearson", "spearman"] = Field("pearson", description="For correlation.")


def _summary_column(statistic: Statistic, column: Column, alone: bool) -> Column:
    words = STATISTICS[statistic][1]
    if statistic in FUNCTIONS:
        output = measured_column(statistic, column)
    else:
        unit = column.unit if statistic in ("q1", "q3") else ""
        output = Column(name=statistic, label=f"{words} {column.label}", unit=unit, sources=column.sources)
    output = output.but(name=f"{statistic}_value", function=statistic)
    bare = "Count" if statistic == "count" else words.removesuffix(" of").removesuffix(" in")
    return output if alone else output.but(label=bare, unit="", places=None)


def _summary(
    workspace: Workspace, source: Relation, columns: list[Column], group: Column | None, wanted: list[Statistic]
) -> Outcome:
    wanted = list(dict.fromkeys(wanted or STATISTICS))
    groups = [group.but(role="category", row_key="")] if group else []
    facts = Facts(title=f"Statistics of {listed([column.label for column in columns])}", rows_used=source.rows)
    outputs = [_summary_column(statistic, columns[0], len(columns) == 1) for statistic in wanted]
    parts = []
    for column in columns:
        rows, notes = rows_once(source, [column], groups)
        if "outliers" in wanted:
            for name, fraction in (("_q1", 0.25), ("_q3", 0.75)):
                quartile = build("QUANTILE_CONT($x, $at)", x=number_sql(column), at=fraction)
                rows = exp.select("*", named(exp.Window(this=quartile, partition_by=[*map(term, groups)]), name)).from_(
                    rows.subquery() if notes or name == "_q3" else exp.table_(source.name)
                )
        cells = [
            named(build(STATISTICS[name][0], x=number_sql(column, name in ("sum", "min", "max"))), output.name)
            for name, output in zip(wanted, outputs, strict=True)
        ]
        label = [named(term(column.label), "column_name")] if len(columns) > 1 else []
        part = exp.select(*label, *map(term, groups), *cells)
        part = part.from_(rows.subquery() if notes or "outliers" in wanted else exp.table_(source.name))
        parts.append(part.group_by(*map(term, groups)) if groups else part)
        facts.notes += notes + Sample.blank_notes(workspace, source, [column])
    if "outliers" in wanted:
        facts.notes.append("Outliers lie more than 1.5 interquartile ranges beyond the quartiles.")
    query = parts[0] if len(parts) == 1 else exp.union(*parts, distinct=False)
    leading = groups
    if len(columns) > 1:
        headers = tuple(header for column in columns for header in column.sources)
        leading = [Column(name="column_name", label="Column", role="category", sources=headers), *groups]
    if groups:
        query = query.order_by(*map(ordered, leading))
        facts.title += f" by {groups[0].label}"
    result = workspace.keep(query, leading + outputs, facts)
    return Outcome(f"{facts.title}, over {counted(source.rows, 'row')}.", result)


def _statistics(workspace: Workspace, arguments: StatisticsArguments) -> Outcome:
    source = workspace.relation(arguments.source)
    group = source.column(arguments.group_by) if arguments.group_by else None
    columns = [source.column(name) for name in dict.fromkeys(arguments.columns)]
    columns = columns or [column for column in source.measures if column != group][:MAX_COLUMNS]
    if not columns:
        raise QueryError(f"{source.name} has no number column. Name the columns to use.")
    if arguments.analysis == "summary":
        return _summary(workspace, source, columns, group, arguments.statistics)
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
    "Summarise number columns (count, sum, mean, median, min, max, standard deviation, quartiles, skew, outliers), "
    "or run a correlation, t-test, chi-square test, ANOVA, normality test or linear regression.",
    StatisticsArguments,
    _statistics,
)
