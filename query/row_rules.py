"""The catalog's rules, for a test or a chart that reads single rows and so has no figure for them to apply to."""

from collections.abc import Sequence

from sqlglot import exp

from tabletrace.workspace import QueryError, Workspace, term

from .compiler import Compiled, compile_query
from .formulas import text_of
from .model import Query
from .names import spelled
from .running import on_source


def conditions_for_rows(workspace: Workspace, source: str, formulas: Sequence[str]) -> list[str]:
    """What leaves out a member such as World. Amounts in several currencies are refused."""

    def compiled(query: Query) -> Compiled:
        return compile_query(workspace, *on_source(workspace, source, query))

    rows = compiled(Query(show=tuple(formulas)))
    if rows.shape.is_grouped or len(rows.columns) != len(formulas):
        return []
    numbers = {f: c for f, c in zip(formulas, rows.columns, strict=True) if c.numeric and c.role == "measure"}
    if not numbers:
        return []
    labels = tuple(formula for formula in formulas if formula not in numbers)
    ruled = compiled(Query(show=tuple(f"max({formula})" for formula in numbers), by=labels))
    for currency in ruled.columns[len(labels) : len(ruled.shape.by)]:
        held = exp.select(term(currency)).distinct().from_(ruled.visible.subquery())
        if len(workspace.fetch(held.limit(2))) > 1:
            raise QueryError(
                f"The amounts are in several currencies, which cannot be compared. Name one {currency.label}."
            )
    added = [test for test in ruled.shape.where if test not in ruled.asked]
    return [text_of(spelled(ruled.scope, exp.NEQ(**test.copy().args))) for test in added]
