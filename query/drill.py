"""What a click on a bar, a point or a row does to the query behind it."""

import datetime as dt
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from tabletrace.workspace import Column, QueryError, Result, Workspace, format_cell, term

from . import writing
from .along_time import calendar_of
from .behind import rows_behind
from .compiler import Compiled, preview
from .formulas import ALONG_TIME, bare, call, columns_in, conjuncts, ours, own_level, parse, parse_one, text_of
from .kinds import kind_of
from .model import Query, query_of
from .names import spelled
from .periods import Period

Cells = dict[str, Any]
"""Some of one row of a result, by column name."""
NO_SHORTER = {
    "year": ["year"],
    "quarter": ["year", "quarter"],
    "month": ["year", "quarter", "month"],
    "week": ["year", "quarter", "month", "week"],
    "day": ["year", "quarter", "month", "week", "day", "weekday"],
}


@dataclass(frozen=True)
class Key:
    """One coordinate of a point, such as the region West."""

    formula: exp.Expr
    column: Column
    value: Any

    @property
    def words(self) -> str:
        value = format_cell(self.value, self.column)
        speaks = isinstance(self.value, dt.date) or (isinstance(self.value, str) and len(value) > 3)
        return value if speaks else f"{self.column.label}: {value}"


@dataclass(frozen=True)
class Point:
    workspace: Workspace
    compiled: Compiled
    keys: tuple[Key, ...]
    figure: str = ""
    """The name of the column that was clicked."""

    @property
    def query(self) -> Query:
        return self.compiled.query

    def keeping(self, names: Collection[str]) -> "Point":
        """The wider point that has only these coordinates, such as West in every month."""
        return replace(self, keys=tuple(key for key in self.keys if key.column.name in names))

    def only(self) -> Query:
        """Its own groups go, since each would have one value."""
        if not self.compiled.shape.is_grouped:
            return self.query.but(where=self._where())
        return self._regrouped([])

    def without(self) -> Query:
        tests = [parse_one(self._test(key)) for key in self.keys]
        if len(tests) == 1 and isinstance(tests[0], exp.EQ):
            other: exp.Expr = exp.NEQ(this=tests[0].this, expression=tests[0].expression)
        else:
            other = exp.not_(exp.and_(*tests))
        return self.query.but(where=[*filter(None, [self.query.where]), text_of(other)])

    @property
    def settled(self) -> set[str]:
        """The groups that would not divide it. A period can be broken into shorter ones only."""
        taken = {self.compiled.text(key) for key in self.compiled.shape.keys}
        for key in self.keys:
            if (dated := calendar_of(self.compiled.scope, key.formula)) and dated[1] in NO_SHORTER:
                taken |= {f"period({self.compiled.text(dated[0])}, '{grain}')" for grain in NO_SHORTER[dated[1]]}
        fixed = [test.this for test in self.compiled.asked if isinstance(test, exp.EQ)]
        return taken | set(map(self.compiled.text, fixed))

    def broken_down(self, by: str) -> Query:
        """All of the point's parts, so that they add up to it: no limit, and no condition on groups."""
        return self._regrouped([by])

    @property
    def can_have_changed(self) -> bool:
        """Whether it is a figure for one period, which can be set against the period before."""
        dated = [calendar_of(self.compiled.scope, key.formula) for key in self.keys if isinstance(key.value, dt.date)]
        has_period = any(found and found[1] for found in dated) or any(
            ours(test) == "during" for test in self.compiled.asked
        )
        return has_period and isinstance(self.query.table, str) and self._plain_figure is not None

    @property
    def _plain_figure(self) -> tuple[exp.Expr, str] | None:
        """Its figure without any change() or growth() around it, and the step that those name."""
        shape = self.compiled.shape
        figures = dict(zip((column.name for column in self.compiled.columns[len(shape.by) :]), shape.show, strict=True))
        if not shape.is_grouped or not figures:
            return None
        figure, step = figures.get(self.figure, shape.show[0]).formula, ""
        if ours(figure) in ("change", "growth"):
            figure, step = figure.expressions[0], "".join(unit.name.lower() for unit in figure.expressions[1:])
        is_plain = not any(ours(node) in (*ALONG_TIME, "share", "per") for node in own_level(figure))
        return (
            (figure, step)
            if is_plain and step in ("", "year") and kind_of(self.compiled.scope, figure) == "number"
            else None
        )

    def change(self) -> tuple[Query, dict[str, Any]]:
        """The rows, and the arguments, for the analysis that explains how it changed."""
        assert self._plain_figure
        (figure, step), where = self._plain_figure, self._where()
        tests = conjuncts(parse_one(where))
        periods = [test for test in reversed(tests) if ours(test) == "during"]
        if not periods or sum(columns_in(periods[0])[0] in columns_in(test) for test in tests) > 1:
            raise QueryError("Other conditions on its dates cut this period, so it has no like to be set against.")
        arguments = {"show": [self.compiled.text(figure)], "date": text_of(periods[0].expressions[0])}
        against = {"against": "year before"} if step else {}
        rows = preview(self.workspace, Query(table=self.query.table, show=("*",), where=where)).query
        return rows, {"analysis": "change", **arguments, **against}

    def rows(self) -> Query | None:
        """The rows behind its figure; None where no query lists just those."""
        if not isinstance(self.query.table, str) or not self.compiled.shape.is_grouped:
            return None
        cells = {key.column.name: key.value for key in self.keys}
        behind = rows_behind(self.workspace, self.query, cells, self.figure).rows
        own, groups = behind.shape.own_rows, {text_of(self._exactly(key)): key for key in self.keys}

        def text(tree: exp.Expr) -> str:
            return self.compiled.text(tree) if own == self.query.table else text_of(tree)

        extra = behind.shape.show[len(behind.scope.relation(own).columns) :]
        with suppress(QueryError):
            where = [
                self._test(key) if (key := groups.get(text_of(test))) and own == self.query.table else text(test)
                for test in behind.shape.where
            ]
            table = behind.scope.relation(own).name
            show = ["*", *(text(part.formula) for part in extra)]
            listing = preview(self.workspace, Query.checked(table=table, show=show, where=where))
            if self._size(listing.visible) == self._size(behind.visible):
                return listing.query
        return None

    def _regrouped(self, added: list[str]) -> Query:
        query, shape, scope = self.query, self.compiled.shape, self.compiled.scope
        follows_time = any(ours(node) in ALONG_TIME for part in shape.show for node in own_level(part.formula))
        # A figure along time needs its period, to know where it stands.
        pinned = [key.formula for key in self.keys if not (follows_time and calendar_of(scope, key.formula))]
        gone = set(map(self.compiled.text, pinned))
        named = {part.alias.lower() for part in shape.by if part.formula in pinned and part.alias}
        by = [*(key for key in query.by if text_of(parse(key)[0].unalias()) not in gone), *added]
        show = [_without_keys(formula, gone, has_groups=bool(by)) for formula in query.show]
        show = [formula for formula in show if text_of(parse(formula)[0].unalias()) not in gone] or ["count(*)"]
        narrowed = Query(table=query.table, show=tuple(dict.fromkeys(show)), by=tuple(by), where=self._where())
        if added or not by:
            return narrowed
        order = [_without_keys(key, gone, True) for key in query.order if key.removesuffix(" DESC") not in gone | named]
        within = [key for key in query.within if key not in gone | named]
        return narrowed.but(having=query.having, order=order, limit=query.limit, within=within)

    def _where(self) -> str:
        """An earlier condition on the same column goes where the point's own makes it idle, as March does 2025."""
        new = [self._test(key) for key in self.keys]
        about = [{column.name for column in columns_in(parse_one(test))} for test in new]
        kept = [text_of(test) for test in conjuncts(parse_one(self.query.where))] if self.query.where else []
        for old in list(kept):
            alike = [test for test, names in zip(new, about, strict=True) if names == _columns(old)]
            if alike and self._count(alike) == self._count([*alike, old]):
                kept.remove(old)
        return Query.checked(where=[*kept, *new]).where

    def _test(self, key: Key) -> str:
        """As a person would write it, if that picks exactly the group's rows."""
        exact = self.compiled.text(self._exactly(key))
        with suppress(QueryError):
            plain = _plainly(self.compiled, key)
            if self._count([plain]) == self._count([exact]):
                return plain
        return exact

    @staticmethod
    def _exactly(key: Key) -> exp.Expr:
        return call("in_group", key.formula, term(key.value))

    def _count(self, tests: Sequence[str]) -> int:
        counting = Query.checked(table=self.query.table, show="count(*)", where=list(tests))
        return int(self.workspace.fetch(preview(self.workspace, counting).visible)[0][0])

    def _size(self, rows: exp.Select) -> int:
        return int(self.workspace.fetch(exp.select("COUNT(*)").from_(rows.subquery()))[0][0])


def point_at(workspace: Workspace, result: Result, cells: Cells, clicked: str = "") -> Point | None:
    """None where the result has no query, or is out of date. In a list of rows, the point is the clicked cell."""
    query = query_of(result)
    if not query or not workspace.is_current(result):
        return None
    compiled = preview(workspace, query)
    shape, outputs = compiled.shape, list(zip(compiled.shape.parts, compiled.columns, strict=True))
    if shape.is_grouped:
        groups = outputs[: len(shape.by)]
        # Written SQL can leave a group's column out, or name it otherwise.
        if not {column.name for _, column in groups} <= {column.name for column in result.columns}:
            return None
    else:
        groups = [(part, column) for part, column in outputs if column.name == clicked]
    keys = [Key(part.formula, result.column(c.name), cells[c.name]) for part, c in groups if c.name in cells]
    return Point(workspace, compiled, tuple(keys), clicked)


def _columns(condition: str) -> set[str]:
    return {column.name for column in columns_in(parse_one(condition))}


def _plainly(compiled: Compiled, key: Key) -> str:
    node, value = bare(key.formula), key.value
    subject = spelled(compiled.scope, key.formula)
    text = text_of(exp.paren(subject) if isinstance(subject, exp.Binary | exp.Predicate | exp.Not) else subject)
    if value is None:
        return f"{text} IS NULL"
    if isinstance(value, bool):
        return text if value else f"NOT {text}"
    dated = calendar_of(compiled.scope, node)
    if dated and dated[1] and isinstance(value, dt.date):
        period, dates = Period.around(value, dated[1]), compiled.text(dated[0])
        last = f", '{period.end - dt.timedelta(1)}'" if period.grain == "week" else ""
        return f"during({dates}, '{period.code}'{last})"
    return f"{text} = {writing.text(value) if isinstance(value, dt.date) else text_of(term(value))}"


def _without_keys(formula: str, gone: set[str], has_groups: bool) -> str:
    """A figure that sets a group against the others, once those groups have gone."""

    def step(node: exp.Expr) -> exp.Expr:
        if ours(node) not in ("share", "per", "running"):
            return node
        figure, *rest = node.expressions
        if ours(node) == "per" and node.find_ancestor(exp.AggFunc):
            return node
        rest = [argument for argument in rest if text_of(argument) not in gone]
        return call(ours(node), figure, *rest) if has_groups or rest else figure.copy()

    tree = parse(formula)[0]
    changed = tree.transform(step)
    # Its alias named the figure as it was.
    return formula if changed == tree else text_of(changed.unalias())
