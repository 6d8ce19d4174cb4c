"""The SQL for a formula's value on one group of rows."""

from sqlglot import exp

from tabletrace.workspace import QueryError, build, ordered

from .along_time import AlongTime, calendar_of
from .formulas import ALONG_TIME, bare, columns_in, combines_rows, only_where, ours, own_level, text_of
from .joins import filtered
from .kinds import adds_up, kind_of, nature_of_formula
from .names import spelled
from .rows import Compile, RowSql
from .scope import Scope
from .shape import Part, Shape

QUANTILES = (exp.Median, exp.PercentileCont)
ON_NUMBERS = (exp.Sum, exp.Avg, exp.Stddev, exp.StddevSamp, exp.StddevPop, *QUANTILES)


class GroupSql:
    def __init__(self, scope: Scope, shape: Shape, compile_side: Compile) -> None:
        self.scope, self.shape, self._compile_side = scope, shape, compile_side
        self.rows = RowSql(scope, compile_side)
        self._keys = [bare(key) for key in shape.keys]
        self.mixed_signs: list[exp.Expr] = []
        """Figures whose shares were left blank."""

    def value(self, tree: exp.Expr, filtering: bool = False) -> exp.Expr:
        return tree.transform(lambda node: self._own_sql(node) or node)

    def _own_sql(self, node: exp.Expr) -> exp.Expr | None:
        name = ours(node)
        if node in self._keys:
            key = self.rows.key(node)
            return exp.paren(key) if isinstance(key, exp.Binary) and node.parent else key
        if isinstance(node, exp.Filter) and combines_rows(node.this):
            return self._aggregate(node.this, node.expression.this)
        if combines_rows(node):
            return self._over_groups(node, []) if _is_nested(node) else self._aggregate(node, None)
        if name == "share":
            return self._share(*node.expressions)
        if name == "per":
            return self._per(*node.expressions)
        if name in ALONG_TIME:
            return AlongTime(self.scope, self.shape, self.rows, self.value).sql(node)
        if isinstance(node, exp.Column) or name in ("top", "bottom", "has"):
            shown = text_of(spelled(self.scope, node))
            raise QueryError(f"“{shown}” is about single rows. Group by it, or put it inside a function such as sum().")
        return self.rows.own_sql(node, False, self.value)

    def _aggregate(self, node: exp.Expr, test: exp.Expr | None) -> exp.Expr:
        only = self.rows.test(test) if test else None
        if ours(node) == "rate":
            condition = node.expressions[0]
            if kind_of(self.scope, condition) == "text":
                raise QueryError("rate() needs a condition, as in rate(status = 'Paid').")
            is_number = kind_of(self.scope, condition) == "number"
            mean = build(
                "AVG(CAST($x <> 0 AS INT))" if is_number else "AVG(CAST($x AS INT))", x=self.rows.value(condition)
            )
            return build("(100 * $mean)", mean=filtered(mean, only) if only else mean)
        if ours(node) == "latest":
            return self._latest(node, only)
        if ours(node) == "outliers":
            count = filtered(
                exp.Count(this=self.rows.value(node.expressions[0])), self._is_outlier(node.expressions[0])
            )
            return filtered(count, only) if only else count
        sql = node.copy()
        for part in list(sql.iter_expressions()):
            part.replace(self._argument(node, part))
        return filtered(sql, only) if only else sql

    def _is_outlier(self, subject: exp.Expr) -> exp.Expr:
        self.scope.note("Outliers lie more than 1.5 interquartile ranges beyond the quartiles.")
        q1, q3 = (
            self.rows.side(build("QUANTILE_CONT($x, $at)", x=subject, at=at), self._keys, self.shape.where)
            for at in (0.25, 0.75)
        )
        return build(
            "$x NOT BETWEEN $a - 1.5 * ($b - $a) AND $b + 1.5 * ($b - $a)", x=self.rows.value(subject), a=q1, b=q3
        )

    def _argument(self, figure: exp.Expr, part: exp.Expr) -> exp.Expr:
        if isinstance(part, exp.Distinct):
            return exp.Distinct(expressions=[self.rows.key(tree) for tree in part.expressions])
        if part.arg_key != "this":
            return self.rows.value(part)
        kind = kind_of(self.scope, part)
        if kind == "boolean" and isinstance(figure, ON_NUMBERS):
            return build("CAST($x AS INT)", x=self.rows.value(part))
        if kind == "number" and isinstance(figure, QUANTILES):
            # DuckDB cuts a DECIMAL's median and quantiles to the column's own scale.
            return build("CAST($x AS DOUBLE)", x=bare(self.rows.value(part)))
        if kind in ("date", "timestamp") and not isinstance(figure, exp.Count):
            return self.rows.ended(part)
        return bare(self.rows.value(part, filtering=isinstance(figure, exp.CountIf | exp.LogicalOr)))

    def _latest(self, node: exp.Expr, only: exp.Expr | None) -> exp.Expr:
        scope, subject = self.scope, node.expressions[0]
        readings = [(c, found[0].level(found[1])) for c in columns_in(subject) if (found := scope.traits(c))]
        column, level = next(((c, level) for c, level in readings if level), (None, None))
        dates = [scope.reference(scope.base.name, c) for c in scope.base.columns if c.role == "time"]
        date = next(iter(node.expressions[1:]), None) or (column and level and scope.beside(column, level.date))
        if not date and len(dates) != 1:
            raise QueryError("latest() needs to know which date to go by, as in latest(balance, date).")
        date = date or dates[0]
        holders = [held for c in (level.holders if level else ()) if column and (held := scope.beside(column, c))]
        value, when = self.rows.value(subject), self.rows.ended(date)
        usable = exp.and_(build("NOT $x IS NULL AND NOT $d IS NULL", x=value, d=when), only)
        order = [ordered(when, descending=True)]
        if column and level and level.several_a_day:
            order.append(ordered(self.rows.joined.position(column.table), descending=not level.newest_first))
        partition = [*map(self.rows.key, (*self._keys, *holders)), exp.paren(usable)]
        rank = exp.Window(this=exp.Rank(), partition_by=partition, order=exp.Order(expressions=order))
        is_last = self.rows.joined.flag("latest", exp.and_(rank.eq(1), usable))
        labels = [scope.column(c).label for c in (*columns_in(subject)[:1], *columns_in(date)[:1], *holders)]
        each = f" of each {' and '.join(labels[2:])}" if holders else ""
        scope.note(f"{labels[0]} is taken at the latest {labels[1]}{each}, not added up over time.")
        combine = {"amount": "SUM", "level": "SUM", "rate": "AVG", "typical": "AVG"}.get(
            nature_of_formula(scope, subject), "MAX"
        )
        return filtered(build(f"{combine}($x)", x=value), is_last)

    def _over_groups(self, node: exp.Expr, keys: list[exp.Expr]) -> exp.Expr:
        """avg(sum(x)): a figure of the groups' figures."""
        if not self._keys or ours(node):
            raise QueryError("A figure of figures needs groups, as in avg(per(sum(amount), customer)).")
        outer = node.copy()
        inner = self.value(node.this)
        if inner.find(exp.Window):
            inner = exp.AnyValue(this=self.rows.side(node.this, self._keys, self.shape.where))
        outer.set("this", build("CAST($x AS DOUBLE)", x=inner) if isinstance(node, QUANTILES) else inner)
        return exp.Window(this=outer, partition_by=[self.rows.key(key) for key in keys])

    def _per(self, figure: exp.Expr, *keys: exp.Expr) -> exp.Expr:
        """Beside a group's figure, another level is one of the same rows."""
        dates = [found[0] for key in self._keys if (found := calendar_of(self.scope, key))]
        for key in keys:
            period = calendar_of(self.scope, key)
            if bare(key) not in self._keys and not (period and period[0] in dates):
                raise QueryError(
                    "per() beside a group's figure can only go by what is grouped by, not"
                    f" {text_of(spelled(self.scope, key))}."
                )
        wider = [*keys, *(key for key in self._keys if self._is_currency(key) and key not in keys)]
        if combines_rows(bare(figure)) and _is_nested(bare(figure)):
            return self._over_groups(bare(figure), wider)
        counted_once = not any(hop.fans_out for hop in self.scope.hops.values()) and all(
            column.table == self.scope.base.name and (column.is_star or not self.scope.column(column).row_key)
            for column in columns_in(figure)
        )
        if adds_up(figure) and counted_once and self._keys and all(bare(key) in self._keys for key in wider):
            return exp.Window(this=exp.Sum(this=self.value(figure)), partition_by=[self.rows.key(key) for key in wider])
        return exp.AnyValue(this=self.rows.side(figure, keys, self.shape.where))

    def _is_currency(self, key: exp.Expr) -> bool:
        column = self.scope.plain_column(key)
        amounts = [found for tree in self.shape.figures() for c in columns_in(tree) if (found := self.scope.traits(c))]
        return bool(column) and any(traits.currency(amount) == column for traits, amount in amounts)

    def _share(self, figure: exp.Expr, *rest: exp.Expr) -> exp.Expr:
        within = [tree for tree in rest if bare(tree) in self._keys]
        tests = [tree for tree in rest if tree not in within]
        if any(kind_of(self.scope, test) not in ("boolean", "") for test in tests):
            raise QueryError("After its figure, share() takes a condition, or something that is grouped by.")
        if not self._keys and not tests:
            raise QueryError("share() needs groups to share among, or a condition: share(sum(sales), genre = 'Rock').")
        if any(isinstance(node, exp.Avg | exp.Median | exp.Min | exp.Max) for node in own_level(figure)):
            raise QueryError("share() needs a total or a count: averages and extremes are no parts of a whole.")
        if self._has_mixed_signs(figure, [*self._keys, *([exp.and_(*tests)] if tests else [])]):
            self.mixed_signs.append(figure)
            return build("CAST(NULL AS DOUBLE)")
        if tests:
            part, whole = (
                build("COALESCE($x, 0)", x=self.value(only_where(figure, exp.and_(*tests)))),
                self.value(figure),
            )
        else:
            part, whole = self.value(figure), self._per(figure, *within)
        return build("(100.0 * ($part) / NULLIF($whole, 0))", part=part, whole=whole)

    def _has_mixed_signs(self, figure: exp.Expr, keys: list[exp.Expr]) -> bool:
        profiles = [self.scope.profile(c) for c in columns_in(figure) if not c.is_star and self.scope.column(c).numeric]
        may = any(not p or (p.low or 0) < 0 for p in profiles) or figure.find(exp.Sub, exp.Neg, exp.Anonymous)
        if not may or isinstance(bare(figure), exp.Count):
            return False
        parts = self._compile_side(Shape(show=(Part(figure),), by=tuple(map(Part, keys)), where=self.shape.where))
        return bool(
            self.scope.workspace.fetch(exp.select("MIN(value) < 0 AND MAX(value) > 0").from_(parts.subquery()))[0][0]
        )


def _is_nested(figure: exp.Expr) -> bool:
    return any(node is not figure and combines_rows(node) for node in own_level(figure))
