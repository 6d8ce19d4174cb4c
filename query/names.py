"""From a query's text to its shape, and back: headers, aliases and definitions become the columns they stand for."""

from contextlib import suppress
from dataclasses import replace

from sqlglot import exp

from tabletrace.workspace import (
    Definition,
    QueryError,
    Relation,
    Workspace,
    definition_premise,
    listed,
    name_words,
    safe_name,
)

from .formulas import (
    COMPARISONS,
    bare,
    columns_in,
    combines_rows,
    conjuncts,
    is_constant,
    is_figure,
    ours,
    parse,
    parse_one,
    text_of,
)
from .model import EVERY_COLUMN, Query
from .scope import Scope, no_such_column
from .shape import Part, Shape, Sort

DEFINITION, ALIAS = "definition", "alias"
"""Keys in the `meta` of the brackets around a formula that a name stood for."""
MIRRORED: dict[type[exp.Expr], type[exp.Expr]] = {exp.GT: exp.LT, exp.LT: exp.GT, exp.GTE: exp.LTE, exp.LTE: exp.GTE}


def resolve(workspace: Workspace, query: Query, source: Relation | None = None) -> tuple[Scope, Shape]:
    """`source` holds the rows of an inner query."""
    if not query.show and not query.by:
        raise QueryError("A query needs something to show, such as count(*).")
    if source is None and not query.table and len(workspace.tables) > 1:
        return _on_best_table(workspace, query)
    scope = Scope(workspace, source or workspace.relation(str(query.table)))
    return scope, Names(scope).shape(query)


def _on_best_table(workspace: Workspace, query: Query) -> tuple[Scope, Shape]:
    """The table from which the others are only looked up, in the fewest steps. A part only where it alone fits."""
    found, errors = [], []
    for table in workspace.tables.values():
        try:
            scope, shape = resolve(workspace, query, table)
        except QueryError as error:
            errors.append(error)
            continue
        tested = {
            node.expressions[0].text("table") for f in shape.formulas() for node in f.walk() if ours(node) == "has"
        }
        used = {column.table for formula in shape.formulas() for column in columns_in(formula)} - tested
        fanning = sum(hop.fans_out for rows, hop in scope.hops.items() if rows not in tested)
        is_part = bool(workspace.whole_of(table.name))
        found.append(((table.name not in used, fanning, len(scope.hops), is_part), scope, shape))
    if not found:
        raise _likeliest(workspace, query, errors)
    best = [entry for entry in found if entry[0] == min(cost for cost, _, _ in found)]
    if rivals := [s.base.name for _, s, _ in best if s.base.name in workspace.rivals_of(best[0][1].base.name)]:
        choices = listed([best[0][1].base.name, *rivals], "or")
        raise QueryError(f"Say which table is meant: {choices}. They are alike, and their rows may overlap.")
    if len(best) > 1 and not best[0][1].hops:
        raise QueryError(f"Say which table is meant: {listed([scope.base.name for _, scope, _ in best], 'or')}.")
    return best[0][1:]


def _likeliest(workspace: Workspace, query: Query, errors: list[QueryError]) -> QueryError:
    """The error of the table that the query's words point to."""
    words = set(name_words(query.model_dump_json()))
    shared = [sum(words.issuperset(name_words(c.name)) for c in table.columns) for table in workspace.tables.values()]
    return errors[shared.index(max(shared))]


class Names:
    def __init__(self, scope: Scope) -> None:
        self._scope, workspace = scope, scope.workspace
        self._definitions = {tuple(name_words(found.name)): found for found in workspace.definitions}
        self._headers = [c.label for relation in (scope.base, *workspace.tables.values()) for c in relation.columns]
        self._headers += [found.name for found in workspace.definitions]
        self._aliases: dict[tuple[str, ...], Part] = {}
        self._open: list[Definition] = []

    def shape(self, query: Query) -> Shape:
        by, show = self._parts(query.by), self._parts(query.show)
        shape = Shape(show=tuple(part for part in show if part.formula not in [key.formula for key in by]), by=by)
        grouped = shape.is_grouped
        within = [self._key(tree, by) for text in query.within for tree in parse(text, self._headers)]
        if grouped:
            shape = replace(shape, by=(*(Part(key) for key in within if key not in shape.keys), *by))
        where = self._conditions(query.where, aliases_first=False)
        having = self._conditions(query.having, aliases_first=True)
        # A condition on a total is one on the groups, wherever it was written.
        late = [test for test in where if is_figure(test)]
        if late and not grouped:
            raise QueryError(
                f"“{text_of(spelled(self._scope, late[0]))}” mixes a row with a figure for many rows."
                " Put the figure in per(), as in amount > per(avg(amount))."
            )
        where, having = [test for test in where if test not in late], having + late
        # The filter is a step of its own, which knows no alias.
        for node in (node for test in where for node in test.walk()):
            node.meta.pop(ALIAS, None)
        if not grouped:
            where, having = where + having, []
        order = [self._sort(tree, shape) for text in query.order for tree in parse(text, self._headers)]
        return replace(
            shape, where=tuple(where), having=tuple(having), order=tuple(order), within=tuple(within), limit=query.limit
        )

    def formula(self, text: str) -> exp.Expr:
        return self._resolved(parse_one(text, self._headers))

    def _conditions(self, text: str, aliases_first: bool) -> list[exp.Expr]:
        return conjuncts(self._resolved(parse_one(text, self._headers), aliases_first)) if text.strip() else []

    def _parts(self, texts: tuple[str, ...]) -> tuple[Part, ...]:
        parts = []
        for tree in [tree for text in texts for tree in parse(text, self._headers)]:
            if isinstance(tree, exp.Ordered):
                raise QueryError(f"“{text_of(tree)}” says how to sort, which belongs in order.")
            if tree.is_star and isinstance(tree, exp.Star | exp.Column):
                if any(tree.find(exp.Star).args.values()):  # type: ignore[union-attr]
                    raise QueryError("* stands for every column. To leave some out, name the others.")
                rows = self._scope.reach(tree.text("table") or self._scope.base.name)
                parts += [Part(self._scope.reference(rows, c)) for c in self._scope.relation(rows).columns]
                continue
            grouped = any(is_figure(part.formula) for part in parts)
            parts.append(Part(self._resolved(tree.unalias(), aliases_first=grouped), tree.alias))
            if tree.alias:
                self._aliases[tuple(name_words(tree.alias))] = parts[-1]
                self._headers.append(tree.alias)
        return tuple(parts)

    def _key(self, tree: exp.Expr, by: tuple[Part, ...]) -> exp.Expr:
        key = self._resolved(tree, aliases_first=True)
        return next((part.formula for part in by if bare(part.formula) == bare(key)), key)

    def _sort(self, tree: exp.Expr, shape: Shape) -> Sort:
        descending = isinstance(tree, exp.Ordered) and bool(tree.args.get("desc"))
        tree = tree.this if isinstance(tree, exp.Ordered) else tree
        if tree.is_int:
            if not 1 <= int(tree.name) <= len(shape.parts):
                raise QueryError(f"There is no column {tree.name} to sort by: the result has {len(shape.parts)}.")
            return Sort(shape.parts[int(tree.name) - 1].formula, descending)
        formula = self._resolved(tree, aliases_first=True)
        # Beside sum(revenue), "revenue" means that figure; beside period(date, 'month'), "date" means that period.
        if shape.is_grouped and isinstance(formula, exp.Column) and formula not in shape.keys:
            holders = [part.formula for part in shape.parts if columns_in(part.formula) == [formula]]
            formula = holders[0] if len(holders) == 1 else formula
        return Sort(formula, descending)

    def _resolved(self, tree: exp.Expr, aliases_first: bool = False, near: str = "") -> exp.Expr:
        def step(node: exp.Expr) -> exp.Expr:
            if isinstance(node, exp.Query):
                return node.copy()
            if isinstance(node, exp.Column):
                inside = any(map(combines_rows, _ancestors(node)))
                return self._name(node, aliases_first and not inside, near)
            if isinstance(node, exp.Count) and (rows := self._rows_named(node.this)):
                return exp.Count(this=exp.Column(this=exp.Star(), table=exp.to_identifier(rows)), big_int=True)
            if ours(node) == "has":
                table, *tests = node.expressions
                rows = self._scope.reach(table.text("table") or table.name)
                if rows not in self._scope.hops:
                    raise QueryError(f"has() needs another table than {self._scope.base.name}.")
                subject = exp.Column(this=exp.Star(), table=exp.to_identifier(rows))
                return exp.Anonymous(this="has", expressions=[subject, *(self._resolved(t, near=rows) for t in tests)])
            return node

        resolved = tree.transform(step)
        return resolved.transform(_value_last)

    def _rows_named(self, node: exp.Expr | None) -> str:
        """The table in count(*), count(orders) or count(orders.*)."""
        scope = self._scope
        if node is None or isinstance(node, exp.Star):
            return scope.base.name
        if not isinstance(node, exp.Column):
            return ""
        if node.is_star:
            return scope.reach(node.table)
        is_table = "_".join(name_words(node.name)) in scope.workspace.tables and not node.table
        return scope.reach(node.name) if is_table and not scope.base.find(node.name) else ""

    def _name(self, node: exp.Column, aliases_first: bool, near: str) -> exp.Expr:
        scope, name, key = self._scope, node.name, tuple(name_words(node.name))
        if node.table:
            return scope.find(name, node.table) or node
        alias = self._aliases.get(key) if key and not self._open else None
        definition = self._definitions.get(key)
        if alias and aliases_first:
            return _standing_for(alias.formula, ALIAS, alias.alias)
        # A result's own columns have been through the definitions already.
        computed = scope.base.name in scope.workspace.results and (own := scope.base.find(name)) and own.function
        if definition and definition not in self._open and not computed:
            return self._defined(definition)
        if column := scope.find(name, near=near):
            return column
        if alias:
            return _standing_for(alias.formula, ALIAS, alias.alias)
        if definition:
            raise QueryError(f"The definition of “{definition.name}” goes round in a circle.")
        if node.this.args.get("quoted") and _is_value(node):
            return exp.Literal.string(name)
        tables = [table for table in scope.workspace.tables.values() if scope.path(table.name) is not None]
        apart = [table.name for table in scope.workspace.tables.values() if table.find(name) and table not in tables]
        if apart:
            raise QueryError(f"No known key joins {scope.base.name} to {apart[0]}, which has {name!r}.")
        error = no_such_column(name, [scope.base, *tables], tuple(d.name for d in self._definitions.values()))
        raise QueryError(f"{error} Text goes in single quotes: '{name}'.") if _is_value(node) else error

    def _defined(self, definition: Definition) -> exp.Expr:
        self._open.append(definition)
        try:
            near = ""
            with suppress(QueryError):
                near = self._scope.reach(self._scope.alike(definition.table))
            formula = self._resolved(parse_one(definition.formula, self._headers), near=near)
            if (
                not near
                and any(True for _ in columns_in(formula))
                and self._scope.base.name in self._scope.workspace.tables
            ):
                raise QueryError(f"“{definition.name}” is defined on {definition.table}, which no known key joins.")
        finally:
            self._open.pop()
        self._scope.premises |= definition_premise(definition)
        self._scope.note(f"Used your definition of “{definition.name}”: {definition.meaning}.")
        return _standing_for(formula, DEFINITION, definition.name)


def _ancestors(node: exp.Expr) -> list[exp.Expr]:
    return [node.parent, *_ancestors(node.parent)] if node.parent else []


def _is_value(node: exp.Expr) -> bool:
    test = node.parent
    return (isinstance(test, exp.EQ | exp.NEQ | exp.In | exp.Like | exp.ILike)) and test.this is not node


def _standing_for(formula: exp.Expr, kind: str, name: str) -> exp.Expr:
    brackets = exp.Paren(this=formula.copy())
    brackets.meta[kind] = name
    return brackets


def _value_last(node: exp.Expr) -> exp.Expr:
    """5 < x is x > 5, so that later stages know one form."""
    if type(node) in COMPARISONS and is_constant(node.this) and not is_constant(node.expression):
        return MIRRORED.get(type(node), type(node))(this=node.expression, expression=node.this)
    return node


def _identifier(name: str) -> exp.Identifier:
    return exp.to_identifier(name, quoted=safe_name(name) != name)


def spelled(scope: Scope, formula: exp.Expr) -> exp.Expr:
    """A resolved formula as it is stored: safe names, with a table only where one is needed."""
    defined = {tuple(name_words(definition.name)) for definition in scope.workspace.definitions}

    def step(node: exp.Expr) -> exp.Expr:
        if name := node.meta.get(DEFINITION) or node.meta.get(ALIAS):
            return exp.Column(this=_identifier(name))
        if isinstance(node, exp.Query):
            return node.copy()
        if not isinstance(node, exp.Column):
            return node
        if node.is_star:
            return exp.Star() if node.table == scope.base.name else exp.column(node.table)
        shadowed = tuple(name_words(node.name)) in defined and scope.base.name in scope.workspace.tables
        return exp.column(node.name) if node.table == scope.base.name and not shadowed else node

    return formula.transform(step)


def stored(scope: Scope, shape: Shape, table: str | Query) -> Query:
    """The one way of writing this shape."""

    def text(formula: exp.Expr, alias: str = "") -> str:
        return text_of(spelled(scope, formula)) + (f" AS {_identifier(alias).sql('duckdb')}" if alias else "")

    def joined(tests: tuple[exp.Expr, ...]) -> str:
        return text_of(exp.and_(*(spelled(scope, test) for test in tests))) if tests else ""

    every = tuple(Part(scope.reference(scope.base.name, column)) for column in scope.base.columns)
    whole = shape.show[: len(every)] == every
    show = [text(part.formula, part.alias) for part in shape.show[len(every) if whole else 0 :]]
    return Query(
        table=table,
        show=(EVERY_COLUMN, *show) if whole else tuple(show),
        by=tuple(text(part.formula, part.alias) for part in shape.by),
        where=joined(shape.where),
        having=joined(shape.having),
        order=tuple(text(sort.formula) + (" DESC" if sort.descending else "") for sort in shape.order),
        limit=shape.limit,
        within=tuple(map(text, shape.within)),
    )
