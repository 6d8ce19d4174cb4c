"""The rows behind one row of a query's result."""

from typing import Any

from sqlglot import exp

from tabletrace.workspace import Workspace, term

from .compiler import Compiled, compile_query, compile_shape
from .formulas import call, columns_in, is_figure, own_level
from .model import Query
from .shape import Part, Shape


def rows_behind(workspace: Workspace, query: Query, cells: dict[str, Any]) -> Compiled:
    """`cells` is the result's row, by column name; none gives the rows behind the whole result."""
    compiled = compile_query(workspace, query)
    scope, shape = compiled.scope, compiled.shape
    known = [
        (part, cells[column.name])
        for part, column in zip(shape.parts, compiled.columns, strict=True)
        if column.name in cells
    ]
    if shape.is_grouped:
        tests = [call("in_group", part.formula, term(cell)) for part, cell in known if part in shape.by]
    else:
        exact = [
            (part, cell) for part, cell in known if not isinstance(cell, float) and not part.formula.find(exp.Window)
        ]
        tests = [exp.NullSafeEQ(this=exp.paren(part.formula), expression=term(cell)) for part, cell in exact]
    # The rows are those of the figure's own table, so that they add up to it.
    figure = next((part.formula for part in shape.show if is_figure(part.formula)), None)
    owners = {node.table for node in own_level(figure) if isinstance(node, exp.Column)} if figure else set()
    own = min(scope.finest(owners)) if owners else scope.base.name
    show = [Part(scope.reference(own, column)) for column in scope.relation(own).columns]
    used = [
        column for tree in shape.formulas() for column in columns_in(tree) if not column.is_star and column.table != own
    ]
    beside = [
        Part(column)
        for column in dict.fromkeys(used)
        if not scope.repeats({own}, _between(compiled, own, column.table))
    ]
    present = (
        [] if own == scope.base.name else [exp.not_(scope.reference(own, scope.hops[own].keys[0][1]).is_(exp.null()))]
    )
    rows = Shape(show=(*show, *beside), where=(*shape.where, *tests, *present), own_rows=own)
    return compile_shape(scope, rows, query)


def _between(compiled: Compiled, first: str, second: str) -> list[str]:
    return list(set(compiled.scope.way_to(first)) ^ set(compiled.scope.way_to(second)))
