"""A grouped result's figure with some of its groups merged, worked out from the source rows."""

from typing import Any

from sqlglot import exp

from tabletrace.workspace import Column, QueryError, Result, Workspace, decode_rows

from .along_time import axis_of
from .compiler import Compiled, compile_shape, preview
from .formulas import ALONG_TIME, combines_rows, ours, own_level
from .model import Query, query_of
from .shape import Shape


def totals_by(workspace: Workspace, result: Result, figure: Column, kept: list[Column]) -> dict[tuple[Any, ...], Any]:
    """The figure for each value of `kept`, over all values of the rest. Empty where that would mean nothing."""
    query = query_of(result)
    if not query or query.having or query.limit or not isinstance(query.table, str) or not workspace.is_current(result):
        return {}
    whole = preview(workspace, query)
    parts = dict(zip((column.name for column in whole.columns), whole.shape.parts, strict=True))
    if set(parts) != {column.name for column in result.columns}:
        return {}
    shape = Shape(show=(parts[figure.name],), by=tuple(parts[key.name] for key in kept), where=whole.shape.where)
    if not _has_total(whole, shape):
        return {}
    try:
        breaches = len(whole.scope.breaches)
        compiled = compile_shape(whole.scope, shape, Query())
        rows = workspace.fetch(compiled.visible)
    except QueryError:
        return {}
    if len(whole.scope.breaches) > breaches or len(compiled.columns) != len(kept) + 1:
        return {}
    return {tuple(row[:-1]): row[-1] for row in decode_rows(rows, [*kept, figure])}


def _has_total(whole: Compiled, shape: Shape) -> bool:
    scope, figure = whole.scope, shape.show[0].formula
    merged = [key for key in whole.shape.keys if key not in shape.keys]
    nodes = list(own_level(figure))
    if any(ours(node) in ALONG_TIME for node in nodes):
        axis = axis_of(scope, whole.shape.keys)
        if not axis or any(key in merged for key in axis.keys):
            return False
    if any(combines_rows(node) and any(map(combines_rows, list(own_level(node))[1:])) for node in nodes):
        return False
    if any(ours(node) in ("share", "per") and set(node.expressions[1:]) & set(merged) for node in nodes):
        return False
    # The catalog's rules: currencies stay apart, and a member such as World holds the others already.
    named = {literal.name for tree in whole.shape.formulas() for literal in tree.find_all(exp.Literal)}
    for amount in [node for node in nodes if isinstance(node, exp.Column) and not node.is_star]:
        if found := scope.traits(amount):
            traits, column = found
            apart = [traits.currency(column), *(holder for holder, member in traits.total_members() if member in named)]
            if any(scope.beside(amount, other) in merged for other in apart if other):
                return False
    return True
