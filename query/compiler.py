"""From a query to one SELECT."""

from dataclasses import dataclass, field, replace

from sqlglot import exp

from tabletrace.workspace import Column, Relation, Workspace, build, ordered, term

from .along_time import AlongTime, calendar_of
from .figures import GroupSql
from .formulas import bare, columns_in, combines_rows, ours, own_level, text_of
from .joins import ASIDE
from .labels import order_of
from .model import Query
from .names import resolve, spelled, stored
from .outputs import output_columns
from .rules import BY_RULE, check_functions, summed_levels, with_catalog_rules, with_usual_functions
from .scope import Scope
from .shape import Part, Shape, Sort
from .values import with_real_values
from .words import Words

GROUP_SIZE, INNER = "_rows", "_inner"


@dataclass
class Compiled:
    query: Query
    """As it is stored."""
    scope: Scope
    shape: Shape
    columns: list[Column]
    select: exp.Select
    """Without the limit, which a tie may move. After the columns come others that only inform notes."""
    sort_keys: list[str] = field(default_factory=list)
    blank_counts: dict[str, Column] = field(default_factory=dict)

    @property
    def words(self) -> Words:
        return Words(self.scope, self.shape)

    def text(self, formula: exp.Expr) -> str:
        """One of its formulas, as a query would hold it."""
        return text_of(spelled(self.scope, formula))

    @property
    def asked(self) -> list[exp.Expr]:
        """The conditions on rows, without those that the catalog added."""
        return [test for test in self.shape.where if BY_RULE not in test.meta]

    @property
    def visible(self) -> exp.Select:
        return self.select.select(*self.select.expressions[: len(self.columns)], append=False)


def prepared(scope: Scope, shape: Shape, strict: bool = False) -> Shape:
    shape = with_usual_functions(scope, with_real_values(scope, shape, strict))
    check_functions(scope, shape)
    return with_catalog_rules(scope, _with_default_order(shape))


def compile_query(workspace: Workspace, query: Query, source: Relation | None = None) -> Compiled:
    """`source` holds the rows of the inner query, if there is one."""
    scope, written = resolve(workspace, query, source)
    kept = stored(scope, written, query.table if isinstance(query.table, Query) else scope.base.name)
    return compile_shape(scope, prepared(scope, written), kept)


def compile_shape(scope: Scope, shape: Shape, query: Query) -> Compiled:
    statement = _Statement(scope, shape)
    if amounts := statement.instead_of_shares():
        scope.note("Some of the amounts are negative and some positive, so their shares of the total mean nothing.")
        missing = [Part(amount) for amount in amounts if amount not in [part.formula for part in shape.show]]
        order = [Sort(amounts[0], s.descending) if ours(bare(s.formula)) == "share" else s for s in shape.order]
        statement = _Statement(scope, shape := replace(shape, show=(*shape.show, *missing), order=tuple(order)))
    for dates, breach in summed_levels(scope, shape):
        groups = _side_select(scope, Shape(show=(Part(dates),), by=shape.by, where=shape.where))
        if scope.workspace.fetch(exp.select("MAX(value) > 1").from_(groups.subquery())) == [[True]]:
            scope.breaches.append(breach)
    columns = output_columns(scope, shape)
    select = statement.sorted([column.name for column in columns])
    return Compiled(query, scope, shape, columns, select, statement.sort_keys, statement.blank_counts)


def _with_default_order(shape: Shape) -> Shape:
    """A limit on groups with no order keeps the largest."""
    if shape.order or not (shape.limit and shape.by and shape.show):
        return shape
    return replace(shape, order=(Sort(shape.show[0].formula, descending=True),))


def _side_select(scope: Scope, shape: Shape) -> exp.Select:
    names = [*(f"key_{at}" for at in range(1, len(shape.by) + 1)), "value"]
    return _Statement(scope, shape).unsorted(names)


def along_time(scope: Scope, shape: Shape) -> AlongTime:
    groups = GroupSql(scope, shape, lambda side: _side_select(scope, side))
    return AlongTime(scope, shape, groups.rows, groups.value)


def count_of_rows(scope: Scope, shape: Shape) -> exp.Select:
    rows = exp.Count(this=exp.Column(this=exp.Star(), table=exp.to_identifier(scope.base.name)))
    return _side_select(scope, Shape(show=(Part(rows),), where=shape.where))


class _Statement:
    def __init__(self, scope: Scope, shape: Shape) -> None:
        self._scope, self._shape = scope, shape
        self._groups = GroupSql(scope, shape, lambda side: _side_select(scope, side))
        self._rows = self._groups.rows
        self._lower = self._groups.value if shape.is_grouped else self._rows.value
        self._outputs = [*map(self._rows.key, shape.keys), *(bare(self._lower(part.formula)) for part in shape.show)]
        self._where = [bare(self._rows.test(test)) for test in shape.where]
        self.sort_keys: list[str] = []
        self.blank_counts: dict[str, Column] = {}

    def instead_of_shares(self) -> list[exp.Expr]:
        return list(dict.fromkeys(self._groups.mixed_signs))

    def unsorted(self, names: list[str]) -> exp.Select:
        return self._rows.joined.grouped(
            dict(zip(names, self._outputs, strict=True)), len(self._shape.by), self._where, []
        )

    def sorted(self, names: list[str]) -> exp.Select:
        shape, outputs = self._shape, dict(zip(names, self._outputs, strict=True))
        formulas = [bare(part.formula) for part in shape.parts]

        def output(formula: exp.Expr) -> str:
            if bare(formula) in formulas:
                return names[formulas.index(bare(formula))]
            outputs[name := f"_sort_{len(outputs)}"] = bare(self._lower(formula))
            return name

        def in_order(formula: exp.Expr, name: str, descending: bool = False) -> exp.Ordered:
            labels, value = order_of(self._scope, formula), exp.column(name)
            place = build("LIST_POSITION($labels, $x)", labels=exp.array(*map(term, labels)), x=value)
            return ordered(place if labels else value, descending)

        sorts = shape.order or self._natural_order()
        self.sort_keys = [output(sort.formula) for sort in sorts]
        ranking = [in_order(s.formula, name, s.descending) for s, name in zip(sorts, self.sort_keys, strict=True)]
        within = [in_order(formula, output(formula)) for formula in shape.within]
        order = within + ranking + [in_order(f, n) for f, n in self._tie_breakers(names) if n not in self.sort_keys]
        tests = [bare(self._lower(test)) for test in shape.having] + self._without_blanks(outputs)
        joined = self._rows.joined
        if (
            not shape.is_grouped
            and not order
            and (joined.joined_for(*outputs.values(), *self._where) or joined.has_sides)
        ):
            outputs["_place"] = joined.position(shape.own_rows or self._scope.base.name)
            order = [ordered(exp.column("_place"))]
        has_windows = any(tree.find(exp.Window) for tree in (*outputs.values(), *tests))
        # ORDER BY would take a name inside an expression for the table's column, not for the output.
        by_expression = any(not isinstance(key.this, exp.Column) for key in order)
        nested = (
            bool(within and shape.limit) or len(outputs) > len(names) or by_expression or (has_windows and bool(tests))
        )
        outputs |= self._asides()
        passed = list(outputs)
        if nested and tests:
            outputs["_keep"] = exp.and_(*tests)
        if shape.is_grouped:
            query = joined.grouped(outputs, len(shape.by), self._where, [] if nested else tests)
        else:
            query = joined.listed(
                outputs, self._where + ([] if nested else tests), self._repeated_rows(), shape.own_rows
            )
        if nested:
            query = exp.select(*map(exp.column, passed)).from_(query.subquery())
            query = query.where(exp.column("_keep")) if tests else query
        if within and shape.limit:
            rank = exp.Window(
                this=exp.Rank() if ranking else exp.RowNumber(),
                partition_by=[key.this.copy() for key in within],
                order=exp.Order(expressions=[key.copy() for key in ranking]) if ranking else None,
            )
            query = query.qualify(rank <= shape.limit)
        return query.order_by(*order) if order else query

    def _natural_order(self) -> tuple[Sort, ...]:
        """Labels go by their figure, and anything with an order of its own by that."""
        shape, scope = self._shape, self._scope
        if len(shape.by) != 1 or not shape.show:
            return ()
        key, column = shape.keys[0], scope.plain_column(bare(shape.keys[0]))
        is_label = (
            (column.kind in ("text", "boolean") or column.role == "id")
            if column
            else ours(bare(key)) not in ("period", "per")
            and not calendar_of(scope, key)
            and not isinstance(bare(key), exp.Hour | exp.Day)
        )
        figures = [
            part.formula for part in shape.show if not self._groups.mixed_signs or ours(bare(part.formula)) != "share"
        ]
        sizes = [figure for figure in figures if ours(bare(figure)) != "running"]
        return (Sort((sizes or figures)[0], descending=bool(sizes)),) if is_label and not order_of(scope, key) else ()

    def _tie_breakers(self, names: list[str]) -> list[tuple[exp.Expr, str]]:
        shape = self._shape
        count = len(shape.by) if shape.is_grouped else 3 if shape.order else 0
        return [
            (part.formula, name)
            for part, name in zip(shape.parts[:count], names, strict=False)
            if part.formula not in shape.within
        ]

    def _without_blanks(self, outputs: dict[str, exp.Expr]) -> list[exp.Expr]:
        """A blank has no rank, and is no group to crown."""
        shape = self._shape
        if not (shape.limit and shape.order):
            return []
        first, ranked = shape.order[0].formula, [key for key in shape.keys if key not in shape.within]
        inputs = [c for c in columns_in(first) if not c.is_star]
        certain = isinstance(bare(first), exp.Count) or (
            isinstance(bare(first), exp.Column | exp.Sum | exp.Avg | exp.Min | exp.Max)
            and len(inputs) == 1
            and isinstance(bare(first) if isinstance(bare(first), exp.Column) else bare(first).this, exp.Column)
            and not self._rows.may_be_blank(inputs[0])
        )
        tests = [] if certain else [build("NOT $x IS NULL", x=exp.paren(outputs[self.sort_keys[0]]))]
        if ranked and bare(first) not in map(bare, shape.keys) and all(map(self._rows.may_be_blank, ranked)):
            tests.append(exp.or_(*(build("NOT $x IS NULL", x=exp.paren(self._rows.key(key))) for key in ranked)))
            for key in ranked[:1] if len(ranked) == 1 else []:
                if (profile := self._scope.profile(bare(key))) and profile.blanks:
                    self._scope.note(f"Rows with a blank {self._scope.column(bare(key)).label} are not ranked.")
        return tests

    def _repeated_rows(self) -> list[exp.Expr]:
        """In the result of a join, what tells apart the rows that are ranked."""
        scope, shape = self._scope, self._shape
        column = scope.plain_column(bare(shape.order[0].formula)) if shape.order else None
        if not column or not column.row_key:
            return []
        chosen = self._outputs if len(shape.show) < len(scope.base.columns) else [*map(self._lower, shape.within)]
        return [exp.column(column.row_key, scope.base.name), *chosen]

    def _asides(self) -> dict[str, exp.Expr]:
        """Each group's size and blanks, counted in the same scan."""
        if not self._shape.is_grouped:
            return {}
        asides: dict[str, exp.Expr] = {GROUP_SIZE: build("SUM(1)")}
        figures = [
            n
            for part in self._shape.show
            for n in own_level(part.formula)
            if combines_rows(n) and not isinstance(n, exp.Count | exp.CountIf)
        ]
        values = [
            n
            for figure in figures
            for n in figure.walk(
                prune=lambda n: (
                    ours(n) in ("per", "top", "bottom", "has")
                    or isinstance(n, exp.Query | exp.Coalesce | exp.Case | exp.Is)
                )
            )
        ]
        for reference in dict.fromkeys(node for node in values if isinstance(node, exp.Column)):
            profile = self._scope.profile(reference)
            if not profile or profile.blanks:
                name = f"_blank_{len(asides)}"
                asides[name] = build("SUM(CAST($x IS NULL AS INT))", x=reference)
                self.blank_counts[name] = self._scope.column(reference)
        for aside in asides.values():
            aside.meta[ASIDE] = True
        return asides


def preview(workspace: Workspace, query: Query) -> Compiled:
    """A query compiled whole, with any inner query inside its SQL, and with no result kept."""
    if not isinstance(query.table, Query):
        return compile_query(workspace, query)
    inner = preview(workspace, query.table)
    rows = Relation(name=INNER, columns=inner.columns, rows=0)
    outer = compile_query(workspace, query.but(table=inner.query), rows)
    select = inner.visible.limit(inner.shape.limit) if inner.shape.limit and not inner.shape.within else inner.visible
    return replace(outer, select=outer.select.with_(INNER, select))
