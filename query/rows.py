"""The SQL for a formula's value on one row."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlglot import exp

from tabletrace.workspace import NO_END, QueryError, build, term

from .formulas import bare, call, columns_in, combines_rows, compared, ours, own_level, text_of, whole_number, word
from .joins import Joined
from .kinds import MOMENTS, is_time_between, kind_of
from .labels import band_edges, band_labels, order_of
from .names import spelled
from .periods import GRAINS
from .rules import signed, with_catalog_rules
from .scope import Scope
from .shape import Part, Shape
from .values import date_text, period_of

CYCLES = {"weekday": "DAYNAME($x)", "hour": "HOUR($x)", "month name": "MONTHNAME($x)"}
SECONDS_IN = {"days": 86_400, "hours": 3600, "minutes": 60}
ORDERING = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
MAX_SPELLINGS_WRITTEN = 30
PLAIN_LABEL = "LOWER(TRIM(REGEXP_REPLACE($x, '\\s+', ' ', 'g')))"
Compile = Callable[[Shape], exp.Select]
"""Gives the SELECT for a grouped shape, whose outputs are key_1, key_2 and so on, and then value."""


class RowSql:
    def __init__(self, scope: Scope, compile_side: Compile) -> None:
        self.scope, self.joined, self._compile_side = scope, Joined(scope), compile_side

    def value(self, tree: exp.Expr, filtering: bool = False) -> exp.Expr:
        """While `filtering`, "not North" takes in the blanks too, as it does in a spreadsheet."""
        return tree.transform(lambda node: self.own_sql(node, filtering, self.value) or node)

    def test(self, tree: exp.Expr) -> exp.Expr:
        return self.value(tree, filtering=True)

    def key(self, tree: exp.Expr) -> exp.Expr:
        """A value to group by. Labels that differ only in case or spacing are one."""
        node = bare(tree)
        found = self.scope.traits(node)
        spellings = found[0].spellings(found[1]) if found else {}
        if not found or not spellings:
            return bare(self.value(tree))
        variant, usual = next(iter(spellings.items()))
        self.scope.note(f"Spellings of {found[1].label} such as {variant!r} and {usual!r} are counted as one.")
        if len(spellings) > MAX_SPELLINGS_WRITTEN:
            return self.side(exp.Mode(this=call("raw", node)), [build(PLAIN_LABEL, x=node)])
        cases = [exp.If(this=term(variant), true=term(usual)) for variant, usual in spellings.items()]
        return exp.Case(this=node.copy(), ifs=cases, default=node.copy())

    def side(
        self,
        figure: exp.Expr,
        keys: Sequence[exp.Expr],
        where: Sequence[exp.Expr] = (),
        on: Sequence[exp.Expr] | None = None,
        own_grain: bool = False,
    ) -> exp.Expr:
        """A figure from another grouping, joined to each row. `on` are this row's keys, where they differ."""
        shape = Shape(show=(Part(figure),), by=tuple(map(Part, keys)), where=tuple(where))
        shape = with_catalog_rules(self.scope, shape)
        added = shape.keys[len(keys) :]
        if isinstance(figure, exp.Window) and added:
            figure = figure.copy()
            figure.set("partition_by", [key.copy() for key in added])
            shape = replace(shape, show=(Part(figure),))
        ours_keys = [self.key(key) for key in (*(keys if on is None else on), *added)]
        return self.joined.add_side(self._compile_side(shape), ours_keys, own_grain)

    def own_sql(self, node: exp.Expr, filtering: bool, lower: Callable[..., exp.Expr]) -> exp.Expr | None:
        """The SQL for a node that DuckDB does not know, or would get wrong. `lower` gives that of its parts."""
        if isinstance(node, exp.Query):
            return node.copy()
        if name := ours(node):
            return self._function(name, node, lower)
        if isinstance(node, exp.Div) and not (node.expression.is_number and float(node.expression.to_py())):
            return build("$a / NULLIF($b, 0)", a=lower(node.this), b=bare(lower(node.expression)))
        if is_time_between(self.scope, node):
            return self._between(node.expression, node.this, "days", lower)
        if isinstance(node, exp.DateDiff):
            ends = {part: self._ended(node.args[part], lower) for part in ("this", "expression")}
            return exp.DateDiff(**{**node.copy().args, **ends})
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null) and self._is_open_ended(node.this):
            return exp.Is(**{**node.copy().args, "this": self._ended(node.this, lower)})
        if isinstance(node, exp.If) and not (node.parent and node.parent.args.get("this")):
            others = {part: lower(node.args[part]) for part in ("true", "false") if node.args.get(part)}
            return exp.If(this=lower(node.this, True), **others)
        if filtering and (negated := self._with_blanks(node, lower)):
            return negated
        return self._comparison(node, lower) if isinstance(node, ORDERING) and compared(node) else None

    def _function(self, name: str, node: exp.Expr, lower: Callable[..., exp.Expr]) -> exp.Expr:
        first, *rest = node.expressions
        match name:
            case "raw":
                return lower(first)
            case "in_group":
                return exp.NullSafeEQ(this=exp.paren(self.key(first)), expression=rest[0].copy())
            case "net":
                return signed(self.scope, node)
            case "period":
                return self._period(node, lower)
            case "during":
                return exp.paren(self._during(first, rest, lower))
            case "band":
                labels, value = band_labels(self.scope, node), lower(first)
                tests = [build("$x < $edge", x=value, edge=edge) for edge in band_edges(node)]
                tests.append(build("NOT $x IS NULL", x=value))
                return exp.Case(ifs=[exp.If(this=t, true=term(label)) for t, label in zip(tests, labels, strict=True)])
            case "days" | "hours" | "minutes":
                return self._between(first, rest[0], name, lower)
            case "per":
                if any(
                    map(combines_rows, (inner for f in first.find_all(exp.AggFunc) for inner in f.iter_expressions()))
                ):
                    raise QueryError("Give each level its own per(), as in per(avg(per(sum(amount), customer))).")
                return self.side(first, rest, own_grain=True)
            case "top" | "bottom":
                return self._among_leaders(name, first, rest)
            case "has":
                return self._has(first.text("table"), rest)
        raise QueryError(f"“{text_of(spelled(self.scope, node))}” is a figure for many rows, so it cannot stand here.")

    def _period(self, node: exp.Expr, lower: Callable[..., exp.Expr]) -> exp.Expr:
        subject, grain = node.expressions[0], word(node.expressions[1], (*GRAINS, *CYCLES), "period")
        kind, column = kind_of(self.scope, subject), self.scope.plain_column(bare(subject))
        if kind == "number" and grain == "year":
            return lower(subject)
        if kind not in (*MOMENTS, "") or (grain == "hour" and kind == "date"):
            what = column.label if column else text_of(spelled(self.scope, subject))
            raise QueryError(f"{what} holds no {'times of day' if kind == 'date' else 'dates'}, so it has no {grain}.")
        if grain in CYCLES:
            return build(CYCLES[grain], x=self._ended(subject, lower))
        return build(f"CAST(DATE_TRUNC('{grain}', $x) AS DATE)", x=bare(lower(subject)))

    def _during(self, subject: exp.Expr, values: list[exp.Expr], lower: Callable[..., exp.Expr]) -> exp.Expr:
        period = period_of(self.scope, subject, values)
        if kind_of(self.scope, subject) == "number":
            last = period.end.year - ((period.end.month, period.end.day) == (1, 1))
            return build("$x BETWEEN $first AND $last", x=lower(subject), first=period.start.year, last=last)
        return build("$x >= $start AND $x < $end", x=lower(subject), start=period.start, end=period.end)

    def _ended(self, date: exp.Expr, lower: Callable[..., exp.Expr]) -> exp.Expr:
        """A date, or a blank where it means that there is no end yet."""
        profile = self.scope.profile(bare(date))
        if not (profile and profile.open_ended):
            return lower(date)
        label = self.scope.column(bare(date)).label
        self.scope.note(
            f"{label} means “no end” in {profile.open_ended:,} of the table's rows, which count as blank here."
        )
        return build("CASE WHEN $x < $end THEN $x END", x=date, end=NO_END)

    def _is_open_ended(self, date: exp.Expr) -> bool:
        profile = self.scope.profile(bare(date))
        return bool(profile and profile.open_ended)

    def ended(self, date: exp.Expr) -> exp.Expr:
        return self._ended(date, self.value)

    def _between(self, start: exp.Expr, end: exp.Expr, unit: str, lower: Callable[..., exp.Expr]) -> exp.Expr:
        kinds = {kind_of(self.scope, start), kind_of(self.scope, end)}
        dates = [build("CAST($x AS DATE)", x=side) if side.is_string else side for side in (start, end)]
        if not {kind_of(self.scope, date) for date in dates} <= {*MOMENTS, ""}:
            raise QueryError(f"{unit}() needs two dates: the start, and then the end.")
        first, last = (self._ended(date, lower) for date in dates)
        if kinds == {"date"} and unit == "days":
            return build("DATE_DIFF('day', $a, $b)", a=first, b=last)
        return build("((EPOCH($b) - EPOCH($a)) / $seconds)", a=first, b=last, seconds=SECONDS_IN[unit])

    def _comparison(self, test: exp.Expr, lower: Callable[..., exp.Expr]) -> exp.Expr | None:
        subject, values = compared(test) or (test, [])
        if kind_of(self.scope, subject) in MOMENTS and not isinstance(test, exp.Between) and date_text(values[0]):
            # "Up to March" takes in all of March.
            period = period_of(self.scope, subject, values)
            edge = period.end if isinstance(test, exp.GT | exp.LTE) else period.start
            later = isinstance(test, exp.GT | exp.GTE)
            return build("$x >= $edge" if later else "$x < $edge", x=lower(test.this), edge=edge)
        order = order_of(self.scope, subject)
        if not order or not all(value.name in order for value in values):
            return None
        places = [order.index(value.name) for value in values]
        spans: dict[type[exp.Expr], tuple[int, int]] = {
            exp.GT: (places[0] + 1, len(order)),
            exp.GTE: (places[0], len(order)),
            exp.LT: (0, places[0]),
            exp.LTE: (0, places[0] + 1),
        }
        low, high = spans.get(type(test), (places[0], places[-1] + 1))
        # November to February goes round the turn of the year.
        labels = order[low:high] if low < high or len(places) == 1 else order[low:] + order[:high]
        return self.key(subject).isin(*map(term, labels)) if labels else exp.false()

    def _with_blanks(self, node: exp.Expr, lower: Callable[..., exp.Expr]) -> exp.Expr | None:
        if isinstance(node, exp.Not) and not isinstance(bare(node.this), exp.Is):
            positive = node.this
        elif isinstance(node, exp.NEQ) and compared(node):
            positive = exp.EQ(this=node.this.copy(), expression=node.expression.copy())
        elif isinstance(node, exp.Like | exp.ILike) and node.args.get("negate"):
            positive = type(node)(this=node.this.copy(), expression=node.expression.copy())
        else:
            return None
        references = [column for column in columns_in(positive) if not column.is_star]
        if not any(map(self.may_be_blank, references)) and not (self.scope.hops and positive.find(exp.Connector)):
            return None
        for reference in references if not positive.find(exp.Anonymous) or ours(bare(positive)) == "during" else []:
            if (profile := self.scope.profile(reference)) and profile.blanks:
                self.scope.note(f"Rows with a blank {self.scope.column(reference).label} are included.")
        if isinstance(positive, exp.EQ):
            test: exp.Expr = exp.NullSafeNEQ(this=lower(positive.this), expression=lower(positive.expression))
        else:
            test = build("NOT COALESCE($test, FALSE)", test=bare(lower(positive, True)))
        # A customer with no orders has no order that is not cancelled.
        own = {node.text("table") for node in own_level(positive) if isinstance(node, exp.Column)}
        needed = [
            self.joined.presence(rows) for rows in sorted(own) if self.scope.hops and not self._is_looked_up(rows)
        ]
        return exp.paren(exp.and_(*needed, test)) if needed else test

    def _is_looked_up(self, rows: str) -> bool:
        return rows in self.scope.hops and self.scope.hops[rows].looks_up

    def may_be_blank(self, tree: exp.Expr) -> bool:
        node = bare(tree.expressions[0] if ours(tree) in ("period", "band", "raw") else tree)
        profile = self.scope.profile(node)
        return (
            not profile
            or bool(profile.blanks)
            or node.text("table") not in self.scope.workspace.tables.keys() - self.scope.hops.keys()
        )

    def _among_leaders(self, name: str, subject: exp.Expr, rest: list[exp.Expr]) -> exp.Expr:
        keys = subject.expressions if isinstance(subject, exp.Tuple) else [subject]
        count = whole_number(rest[1], name) if rest[1:] else 1
        order = exp.Ordered(this=rest[0].copy(), desc=name == "top", nulls_first=False)
        rank = exp.Window(this=exp.Rank(), order=exp.Order(expressions=[order]))
        filled = [build("NOT $x IS NULL", x=key) for key in keys[:1] if self.may_be_blank(key)]
        return build("COALESCE($rank <= $count, FALSE)", rank=self.side(rank, keys, filled), count=count)

    def _has(self, rows: str, tests: list[exp.Expr]) -> exp.Expr:
        scope = self.scope
        way = scope.way_to(rows)
        match = scope.reference(rows, scope.hops[rows].keys[0][1])
        keys: list[exp.Expr] = [
            call("raw", scope.reference(scope.base.name, key)) for key, _ in scope.hops[way[0]].keys
        ]
        # A test that also looks at this row must be worked out for each of its values.
        keys += [call("raw", c) for test in tests for c in columns_in(test) if c.table == scope.base.name]
        found = exp.LogicalOr(this=exp.and_(build("NOT $x IS NULL", x=match), *tests))
        return build("COALESCE($found, FALSE)", found=self.side(found, keys))
