"""The filter tool."""

from pydantic import Field

from tabletrace.query import Condition, Formulas, Query, compile_query, on_source, run_query
from tabletrace.workspace import QueryError, Result, Table, Workspace, counted, format_cell, traits_of

from ..base import Arguments, Outcome, Source, Tool

MAX_TOTALS = 3


class FilterArguments(Arguments):
    source: Source = ""
    where: Condition = Field("", description="Like: region = 'North'")
    show: Formulas = ()


def _totals(workspace: Workspace, rows: Query, result: Result) -> str:
    """Only those that no rule of the catalog would split or narrow."""
    table = workspace.relation(str(rows.table)) if rows.only_filters and isinstance(rows.table, str) else None
    if not isinstance(table, Table) or (traits := traits_of(workspace, table)).total_members():
        return ""
    amounts = [column for column in table.measures if traits.nature(column) == "amount" and not traits.currency(column)]
    amounts = sorted(amounts, key=lambda column: not column.unit)[:MAX_TOTALS]
    if not amounts:
        return ""
    sums = compile_query(workspace, rows.but(show=[f"sum({table.name}.{column.name})" for column in amounts])).visible
    cells = zip(amounts, workspace.fetch(sums)[0], strict=True)
    return f" Totals: {'; '.join(f'{column.label} {format_cell(total, column)}' for column, total in cells)}."


def _filter(workspace: Workspace, arguments: FilterArguments) -> Outcome:
    if not arguments.where and not arguments.show:
        raise QueryError("filter needs a condition in where, or columns to show.")
    query = Query(show=arguments.show or ("*",), where=arguments.where)
    result = run_query(workspace, query, arguments.source)
    source = workspace.relation(result.follows or arguments.source or str((result.query or {}).get("table", "")))
    if not result.rows:
        return Outcome(f"No row of {source.name} meets this.", result)
    totals = _totals(workspace, on_source(workspace, source.name, query)[0], result)
    return Outcome(f"Kept {result.rows:,} of {counted(source.rows, 'row')}.{totals}", result)


FILTER = Tool(
    "filter",
    "Keep rows; gives their count and totals.",
    FilterArguments,
    _filter,
)
