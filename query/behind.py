"""The rows behind one figure of a query's result."""

from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from tabletrace.workspace import Relation, Workspace, term

from .along_time import AlongTime, axis_of, calendar_of
from .compiler import Compiled, along_time, compile_query, compile_shape
from .formulas import (
    ALONG_TIME,
    bare,
    call,
    columns_in,
    combines_rows,
    is_constant,
    is_figure,
    only_where,
    ours,
    own_level,
)
from .model import Query
from .scope import Scope
from .shape import Part, Shape

Groups = list[tuple[exp.Expr, Any]]
"""Formulas that are grouped by, each with one group's value."""
OTHER_ROWS = "These are this group's own rows. The figure also draws on others."
REMARKS = {
    "previous": "These are the rows of the earlier period.",
    "change": "These are the rows of both periods.",
    "growth": "These are the rows of both periods.",
    "running": "These are the rows up to the end of this period.",
    "latest": "The figure takes only the latest of these rows.",
    "share": "The share sets these rows against a whole.",
}


@dataclass(frozen=True)
class Behind:
    rows: Compiled
    summed: str = ""
    """The column of `rows` that adds up to the figure, where the figure is a total."""
    remark: str = ""
    """How the figure comes from the rows, where it is not simply theirs."""


def rows_behind(
    workspace: Workspace, query: Query, cells: dict[str, Any], column: str = "", source: Relation | None = None
) -> Behind:
    """`cells` is the result's row, by column name; none gives the rows behind the whole result.

    `column` names the figure, by default the first. `source` holds the rows of an inner query.
    """
    compiled = compile_query(workspace, query, source)
    scope, shape = compiled.scope, compiled.shape
    parts = dict(zip((output.name for output in compiled.columns), shape.parts, strict=True))
    known = [(part, cells[name]) for name, part in parts.items() if name in cells]
    if not shape.is_grouped:
        exact = [
            (p.formula, cell) for p, cell in known if not isinstance(cell, float) and not p.formula.find(exp.Window)
        ]
        same = [exp.NullSafeEQ(this=exp.paren(formula), expression=term(cell)) for formula, cell in exact]
        return Behind(_listed(compiled, [*shape.where, *same], scope.base.name, []))
    asked = [parts[column]] if column in parts and parts[column] in shape.show else []
    figure = next((bare(part.formula) for part in (*asked, *shape.show) if is_figure(part.formula)), None)
    groups = [(part.formula, cell) for part, cell in known if part in shape.by]
    tests = [*shape.where, *_in_groups(groups)]
    if figure is None:
        return Behind(_listed(compiled, tests, scope.base.name, []))
    remark, total = _remark(figure), figure
    if ours(figure) in ALONG_TIME:
        along = _along_time(compiled, figure, groups)
        tests, remark = (along, REMARKS[ours(figure)]) if along else (tests, OTHER_ROWS)
        total = bare(figure.expressions[0]) if along and ours(figure) in ("previous", "running") else figure
    aggregates = [node for node in own_level(figure) if combines_rows(node) and not _holds_another(node)]
    if aggregates and all(only := [_own_condition(node) for node in aggregates]):
        tests.append(exp.paren(exp.or_(*dict.fromkeys(only))))
    # The rows are those of the figure's own table, so that they add up to it.
    owners = {node.table for node in own_level(figure) if isinstance(node, exp.Column)}
    own = min(scope.finest(owners)) if owners else scope.base.name
    rows = _listed(compiled, tests, own, [value for node in aggregates if (value := _value(node))])
    return Behind(rows, _summed(rows, total), remark)


def _in_groups(groups: Groups) -> list[exp.Expr]:
    return [call("in_group", key, term(cell)) for key, cell in groups]


def _remark(figure: exp.Expr) -> str:
    used = [name for node in own_level(figure) if (name := ours(node))]
    if any(name in (*ALONG_TIME, "per") for name in used):
        return OTHER_ROWS
    return next((REMARKS[name] for name in used if name in REMARKS), "")


def _holds_another(aggregate: exp.Expr) -> bool:
    return any(node is not aggregate and combines_rows(node) for node in own_level(aggregate))


def _own_condition(aggregate: exp.Expr) -> exp.Expr | None:
    """What a row must meet to count in this aggregate."""
    if isinstance(aggregate.parent, exp.Filter):
        return aggregate.parent.expression.this  # type: ignore[no-any-return]
    if isinstance(aggregate, exp.CountIf):
        return aggregate.this  # type: ignore[no-any-return]
    value = _value(aggregate)
    if value and isinstance(case := bare(value), exp.Case) and not case.this and not case.args.get("default"):
        return exp.or_(*(branch.this for branch in case.args["ifs"]))
    return None


def _value(aggregate: exp.Expr) -> exp.Expr | None:
    """What it takes from each row."""
    value = aggregate.expressions[0] if isinstance(aggregate, exp.Anonymous | exp.AnonymousAggFunc) else aggregate.this
    return None if isinstance(value, exp.Distinct) or value.is_star or is_constant(value) else value


def _summed(rows: Compiled, figure: exp.Expr) -> str:
    total = figure.this if isinstance(figure, exp.Filter) else figure
    if not isinstance(total, exp.Sum) or any(ours(node) == "per" for node in total.walk()):
        return ""
    outputs = zip(rows.shape.show, rows.columns, strict=True)
    return next((column.name for part, column in outputs if part.formula == total.this), "")


def _along_time(compiled: Compiled, figure: exp.Expr, groups: Groups) -> list[exp.Expr] | None:
    """The conditions on the rows, where the figure follows the calendar."""
    scope, shape = compiled.scope, compiled.shape
    time = along_time(scope, shape)
    if len(groups) < len(shape.keys) or ours(figure) == "moving":
        return None
    if ours(figure) == "running":
        return _so_far(scope, shape, time, figure, groups)
    if not (earlier := time.earlier(figure)):
        return None
    _, keys, where = earlier
    before = [*where, *_in_groups([(key, cell) for key, (_, cell) in zip(keys, groups, strict=True)])]
    if ours(figure) == "previous":
        return before
    return [exp.paren(exp.or_(exp.and_(*before), exp.and_(*shape.where, *_in_groups(groups))))]


def _so_far(scope: Scope, shape: Shape, time: AlongTime, figure: exp.Expr, groups: Groups) -> list[exp.Expr] | None:
    axis = axis_of(scope, shape.keys)
    if not axis or not calendar_of(scope, axis.dates):
        return None
    here = exp.and_(*_in_groups([(key, cell) for key, cell in groups if key in axis.keys]))
    shown = [test for test in shape.where if time.picks_periods(test, axis)]
    last = call("per", only_where(exp.Max(this=axis.dates.copy()), exp.and_(here, *shown)))
    tests = [exp.LTE(this=axis.dates.copy(), expression=last)]
    for grain in figure.expressions[1:]:
        period = call("period", axis.dates, grain)
        tests.append(period.eq(call("per", only_where(exp.Max(this=period.copy()), here))))  # type: ignore[arg-type]
    others = _in_groups([(key, cell) for key, cell in groups if key not in axis.keys])
    return [*(test for test in shape.where if test not in shown), *others, *tests]


def _listed(compiled: Compiled, tests: list[exp.Expr], own: str, values: list[exp.Expr]) -> Compiled:
    """The rows of `own`, with the other tables' columns that the query used, and the values that it combined."""
    scope = compiled.scope
    columns = [scope.reference(own, column) for column in scope.relation(own).columns]
    used = [column for tree in compiled.shape.formulas() for column in columns_in(tree) if not column.is_star]
    beside = [column for column in used if not scope.repeats({own}, _between(scope, own, column.table))]
    if own != scope.base.name:
        tests = [*tests, exp.not_(scope.reference(own, scope.hops[own].keys[0][1]).is_(exp.null()))]
    show = tuple(Part(formula.copy()) for formula in dict.fromkeys([*columns, *beside, *values]))
    return compile_shape(scope, Shape(show=show, where=tuple(tests), own_rows=own), compiled.query)


def _between(scope: Scope, first: str, second: str) -> list[str]:
    return list(set(scope.way_to(first)) ^ set(scope.way_to(second)))
