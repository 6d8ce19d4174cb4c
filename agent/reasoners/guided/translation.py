"""Read a model's SQL as a typed query where it fits one, so that the typed tools run it, with their safeguards."""

from dataclasses import replace

from sqlglot import exp

from tabletrace.tools import AGGREGATES, Period, resolve, scope_of, sources_of
from tabletrace.workspace import Column, QueryError, Workspace

from ...reader.parsed import Amount, Query, Test

OPERATORS: dict[type[exp.Expr], str] = {
    exp.EQ: "=",
    exp.NEQ: "!=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.LT: "<",
    exp.LTE: "<=",
}
NEGATIONS = {"=": "!=", "blank": "not_blank", "contains": "not_contains"}
TYPED_PARTS = {"expressions", "from_", "joins", "where", "group", "order", "limit", "distinct"}


class _DoesNotFit(Exception):
    pass


def as_query(workspace: Workspace, tree: exp.Expr) -> Query | None:
    if not isinstance(tree, exp.Select) or {part for part, value in tree.args.items() if value} - TYPED_PARTS:
        return None
    if len(list(tree.find_all(exp.Select))) > 1 or tree.find(exp.Window) or not sources_of(tree):
        return None
    try:
        return _Translation(workspace, tree).query()
    except (_DoesNotFit, QueryError):
        return None


class _Translation:
    def __init__(self, workspace: Workspace, tree: exp.Select) -> None:
        self._workspace, self._tree, self._scope = workspace, tree, scope_of(workspace, tree)
        tables = [workspace.table(source.name).name for source in sources_of(tree)]
        self._query = Query(tables[0], inner_joins=tables[1:])
        known = {link.ends for link in workspace.relationships}
        for join in tree.args.get("joins") or []:
            on = join.args.get("on")
            if (
                join.side
                or join.kind not in ("", "INNER")
                or not isinstance(on, exp.EQ)
                or len(set(tables)) < len(tables)
            ):
                raise _DoesNotFit
            if frozenset(self._column(side).origin for side in (on.this, on.expression)) not in known:
                raise _DoesNotFit

    def _column(self, node: exp.Expr) -> Column:
        found = resolve(node, self._scope) if isinstance(node, exp.Column) else None
        if found is None:
            raise _DoesNotFit
        return found[1]

    def _output(self, node: exp.Expr) -> exp.Expr:
        """What a GROUP BY or ORDER BY item stands for, without aliases and rounding."""
        outputs = self._tree.expressions
        if node.is_int and 0 < int(node.name) <= len(outputs):
            node = outputs[int(node.name) - 1]
        elif isinstance(node, exp.Column) and not node.table:
            node = next((output for output in outputs if output.alias.lower() == node.name.lower()), node)
        node = node.unalias().unnest()
        return node.this if isinstance(node, exp.Round) and isinstance(node.this, exp.AggFunc) else node

    def _amount(self, node: exp.Expr) -> Amount:
        function, argument = AGGREGATES.get(type(node)), node.this
        if function is None or node.args.get("expressions"):
            raise _DoesNotFit
        if function == "count" and isinstance(argument, exp.Distinct) and len(argument.expressions) == 1:
            return Amount("count_distinct", self._column(argument.expressions[0]))
        return (
            Amount("count")
            if function == "count" and isinstance(argument, exp.Star)
            else Amount(function, self._column(argument))
        )

    def _group(self, node: exp.Expr) -> Column:
        if isinstance(node, exp.Column):
            return self._column(node)
        is_year = isinstance(node, exp.Year) or (isinstance(node, exp.Extract) and node.name.lower() == "year")
        grain = (
            "year"
            if is_year
            else node.text("unit").lower()
            if isinstance(node, exp.DateTrunc | exp.TimestampTrunc)
            else ""
        )
        references = list(node.find_all(exp.Column))
        if (
            grain not in ("day", "week", "month", "quarter", "year")
            or len(references) != 1
            or self._query.grain not in ("none", grain)
        ):
            raise _DoesNotFit
        self._query.grain = grain
        return self._column(references[0])

    def query(self) -> Query:
        tree, query = self._tree, self._query
        if where := tree.args.get("where"):
            parts = list(where.this.flatten()) if isinstance(where.this, exp.And) else [where.this]
            query.tests = _as_periods([self._test(part.unnest()) for part in parts])
        outputs = [
            output.unalias() if output.is_star else self._output(exp.Literal.number(at))
            for at, output in enumerate(tree.expressions, 1)
        ]
        if len(outputs) == 1 and isinstance(outputs[0], exp.Corr) and not tree.args.get("group"):
            return replace(
                query,
                analysis="correlation",
                shown=[self._column(outputs[0].this), self._column(outputs[0].expression)],
            )
        query.amounts = [self._amount(output) for output in outputs if output.find(exp.AggFunc)]
        plain = [output for output in outputs if not output.find(exp.AggFunc)]
        group = tree.args.get("group")
        if query.amounts:
            keys = plain + [self._output(key) for key in (group.expressions if group else [])]
            query.groups = list({column.origin: column for column in map(self._group, keys)}.values())
        else:
            everything = [column for columns in self._scope.values() for column in columns]
            query.shown = [
                column for output in plain for column in (everything if output.is_star else [self._column(output)])
            ]
            query.distinct = bool(tree.args.get("distinct") or group)
        self._ranking(outputs)
        return query

    def _ranking(self, outputs: list[exp.Expr]) -> None:
        query, order, limit = self._query, self._tree.args.get("order"), self._tree.args.get("limit")
        if query.amounts and not query.groups:
            return
        if limit and not (order and limit.expression.is_int and int(limit.expression.name) > 0):
            raise _DoesNotFit
        if not order:
            return
        key = self._output(order.expressions[0].this)
        if query.amounts and not key.find(exp.AggFunc):
            if limit:
                raise _DoesNotFit
            return
        query.order = "highest" if order.expressions[0].args.get("desc") else "lowest"
        query.limit = int(limit.expression.name) if limit else 0
        if query.amounts:
            first = self._amount(key)
            query.amounts = [first, *(amount for amount in query.amounts if amount != first)]
        elif query.distinct:
            raise _DoesNotFit
        else:
            query.rank_by = self._column(key)

    def _test(self, node: exp.Expr) -> Test:
        if isinstance(node, exp.Not) or node.args.get("negate"):
            inner = (
                node.this.unnest() if isinstance(node, exp.Not) else type(node)(**{**node.copy().args, "negate": None})
            )
            test = Test(self._column(inner), "=", ("true",)) if isinstance(inner, exp.Column) else self._test(inner)
            if test.operator not in NEGATIONS:
                raise _DoesNotFit
            return replace(test, operator=NEGATIONS[test.operator])
        if isinstance(node, exp.Or):
            tests = [self._test(part.unnest()) for part in node.flatten()]
            if any(test.column is not tests[0].column or test.operator != "=" for test in tests):
                raise _DoesNotFit
            return replace(tests[0], values=tuple(value for test in tests for value in test.values))
        if isinstance(node, exp.Column):
            return Test(self._column(node), "=", ("true",))
        subject = node.this
        if isinstance(subject, exp.Year) and isinstance(node, (*OPERATORS, exp.In, exp.Between)):
            subject = subject.find(exp.Column)
        column = self._column(subject)
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return Test(column, "blank")
        if isinstance(node, exp.In) and node.expressions:
            return Test(column, "=", tuple(map(_literal, node.expressions)))
        if isinstance(node, exp.Between):
            return Test(column, "between", (_literal(node.args["low"]), _literal(node.args["high"])))
        if isinstance(node, exp.Like | exp.ILike):
            pattern = _literal(node.expression)
            if "%" in pattern.strip("%") or "_" in pattern or not pattern.strip("%"):
                raise _DoesNotFit
            operator = {(True, True): "contains", (False, True): "starts_with", (True, False): "ends_with"}
            return Test(column, operator.get((pattern[0] == "%", pattern[-1] == "%"), "="), (pattern.strip("%"),))
        if type(node) not in OPERATORS:
            raise _DoesNotFit
        return Test(column, OPERATORS[type(node)], (_literal(node.expression),))


def _literal(node: exp.Expr) -> str:
    node = node.this if isinstance(node, exp.Cast) else node
    if isinstance(node, exp.Neg) and node.this.is_number:
        return f"-{node.this.name}"
    if not isinstance(node, exp.Literal | exp.Boolean):
        raise _DoesNotFit
    return str(node.this).lower() if isinstance(node, exp.Boolean) else node.name


def _as_periods(tests: list[Test]) -> list[Test]:
    """From 2024-07-01 and before 2024-10-01 is Q3 2024, which reads better and is checked against the data's range."""
    for start in [test for test in tests if test.column.temporal and test.operator == ">="]:
        for end in [test for test in tests if test.column is start.column and test.operator == "<"]:
            first, stop = Period.parse(start.values[0]).start, Period.parse(end.values[0]).start
            for period in (Period.around(first, grain) for grain in ("day", "month", "quarter", "half", "year")):
                if (period.start, period.end) == (first, stop):
                    return [
                        *(test for test in tests if test not in (start, end)),
                        Test(start.column, "=", (period.code,)),
                    ]
    return tests
