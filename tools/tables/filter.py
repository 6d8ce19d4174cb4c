"""The filter tool."""

from typing import Literal

from pydantic import Field

from tabletrace.workspace import (
    Condition,
    Facts,
    QueryError,
    Texts,
    Workspace,
    build,
    counted,
    format_cell,
    listed,
    ordered,
    rows_of,
    select,
)

from ..base import Arguments, Outcome, Source, Tool
from .measures import is_additive
from .predicates import predicate_for

MAX_TOTALS = 4


class FilterArguments(Arguments):
    source: Source = ""
    conditions: list[Condition] = []
    match: Literal["all", "any"] = Field("all", description="Whether a row must meet all conditions or any one.")
    columns: Texts = Field([], description="Columns to keep; none keeps all.")
    distinct: bool = Field(False, description="Keep each combination of those columns once.")


def _filter(workspace: Workspace, arguments: FilterArguments) -> Outcome:
    source = workspace.relation(arguments.source)
    if not arguments.conditions and not arguments.columns:
        raise QueryError("filter needs at least one condition, or columns to keep.")
    chosen = list({column.name: column for column in map(source.column, arguments.columns)}.values())
    query, facts = select(source.name, *chosen), Facts(title=f"Rows of {source.name}", rows_used=source.rows)
    if arguments.conditions:
        test = predicate_for(workspace, source, arguments.conditions, arguments.match == "any")
        query, facts.scope, facts.notes = query.where(test.sql), test.words, test.notes
        facts.title = f"Rows where {listed(test.words)}"
    names = {column.name for column in chosen or source.columns}
    columns = [column if column.row_key in names else column.but(row_key="") for column in chosen or source.columns]
    if arguments.distinct:
        facts.title = f"Distinct {listed([column.label for column in columns])}"
        result = workspace.keep(query.distinct().order_by(*map(ordered, columns)), columns, facts)
        return Outcome(f"{counted(result.rows, 'distinct row')}.", result)

    measures = [column for column in chosen or source.columns if is_additive(column) and not column.row_key]
    measures = sorted(measures, key=lambda column: not column.unit)[:MAX_TOTALS]
    sums = (build("SUM($x)", x=column) for column in measures)
    summed = workspace.read(query.select("COUNT(*)", *sums, append=False))
    rows, *totals = rows_of(summed)[0]
    facts.rows_used = rows
    result = workspace.keep(query, columns, facts, rows=rows)
    for column, cells in zip(measures, summed.columns[1:], strict=True):
        workspace.known_totals[result.name, column.name] = cells
    if not rows:
        return Outcome(
            f"No row of {source.name} meets {'any' if arguments.match == 'any' else 'all'} of these.", result
        )
    shown = [f"{column.label} {format_cell(total, column)}" for column, total in zip(measures, totals, strict=True)]
    return Outcome(
        f"Kept {rows:,} of {counted(source.rows, 'row')}." + f" Totals: {'; '.join(shown)}." * bool(shown), result
    )


FILTER = Tool(
    "filter",
    "Keep the rows that meet conditions: comparisons, lists of values, ranges, text matches, blanks or date periods. "
    "Reports the rows kept and their totals. Pass its result's name as the source of the next tool.",
    FilterArguments,
    _filter,
)
