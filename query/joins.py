"""The FROM clause of one SELECT, with each figure counting each row of its own table once."""

from dataclasses import dataclass

from sqlglot import exp

from tabletrace.workspace import Table, build, named, select

from .formulas import columns_in, combines_rows
from .scope import Hop, Scope

ROW_NUMBER, PRESENT = "_row", "_present"
ASIDE = "aside"
"""In the `meta` of an aggregate that only informs a note, and so must not widen a join."""
IGNORE_REPEATS = (exp.Min, exp.Max, exp.AnyValue, exp.LogicalOr, exp.LogicalAnd, exp.ArgMax, exp.ArgMin)


@dataclass(frozen=True)
class Side:
    """Another grouping of the data, which gives each row a value."""

    query: exp.Select
    keys: list[exp.Expr]
    own_grain: bool
    """Its values are counted once for each of its groups, as in the average of each customer's total."""


def key_test(hop: Hop, rows: str) -> exp.Expr:
    tests = []
    for ours, theirs in hop.keys:
        alike = ours.kind == theirs.kind or (ours.numeric and theirs.numeric) or (ours.temporal and theirs.temporal)
        template = "$a = $b" if alike else "CAST($a AS TEXT) = CAST($b AS TEXT)"
        tests.append(build(template, a=exp.column(ours.name, hop.start), b=exp.column(theirs.name, rows)))
    return exp.and_(*tests)


def filtered(figure: exp.Expr, test: exp.Expr) -> exp.Expr:
    if isinstance(figure, exp.Filter):
        figure, test = figure.this, exp.and_(figure.expression.this, test)
    return exp.Filter(this=figure.copy(), expression=exp.Where(this=test.copy()))


class Joined:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._base = scope, scope.base.name
        self._sides: dict[str, Side] = {}
        self._flags: dict[str, exp.Expr] = {}
        self._numbered: set[str] = set()
        self._whole: set[str] = set()
        """Joined rows that count even where nothing matches them."""

    def add_side(self, query: exp.Select, keys: list[exp.Expr], own_grain: bool) -> exp.Expr:
        side = Side(query, keys, own_grain)
        name = next((name for name, known in self._sides.items() if known == side), f"other_{len(self._sides) + 1}")
        self._sides[name] = side
        return exp.column("value", name)

    @property
    def has_sides(self) -> bool:
        return bool(self._sides)

    def flag(self, purpose: str, test: exp.Expr) -> exp.Expr:
        """A test that needs a window, worked out for each row before the rows are grouped."""
        name = next(
            (name for name, known in self._flags.items() if known == test), f"_{purpose}_{len(self._flags) + 1}"
        )
        self._flags[name] = test
        return exp.column(name)

    def identity(self, rows: str) -> exp.Expr:
        relation = self._scope.relation(rows)
        unique = [
            c for c in relation.columns if c.role == "id" and isinstance(relation, Table) and relation.is_unique(c)
        ]
        return exp.column(unique[0].name, rows) if unique else self.position(rows)

    def presence(self, rows: str) -> exp.Expr:
        """Whether a joined row has a part from these rows. Its SQL is known only once all the joins are."""
        return exp.column(PRESENT, rows)

    def _present(self, rows: str, joined: list[str]) -> exp.Expr:
        if rows == self._base and not any(map(self._is_outer, joined)):
            return exp.true()
        return build("NOT $x IS NULL", x=self.identity(rows))

    def position(self, rows: str) -> exp.Expr:
        """A row's place in its file."""
        self._numbered.add(rows)
        return exp.column(ROW_NUMBER, rows)

    def tables_in(self, *trees: exp.Expr) -> set[str]:
        found = set()
        for column in (column for tree in trees for column in columns_in(tree)):
            if side := self._sides.get(column.table):
                found |= self.tables_in(*side.keys)
            elif column.table:
                found.add(column.table)
            elif column.name in self._flags:
                found |= self.tables_in(self._flags[column.name])
        return found

    def joined_for(self, *trees: exp.Expr) -> list[str]:
        needed = {rows for table in self.tables_in(*trees) for rows in self._scope.way_to(table)}
        return [rows for rows in self._scope.hops if rows in needed]

    def grouped(
        self, outputs: dict[str, exp.Expr], key_count: int, where: list[exp.Expr], having: list[exp.Expr]
    ) -> exp.Select:
        """The first `key_count` outputs are the keys."""
        holder = exp.Tuple(expressions=[tree.copy() for tree in (*outputs.values(), *having)])
        joined, keys = self.joined_for(holder, *where), list(outputs.values())[:key_count]
        figures = [node for node in holder.walk(prune=lambda node: isinstance(node, exp.Query)) if combines_rows(node)]
        figures = [f for f in figures if not isinstance(f, IGNORE_REPEATS) and not isinstance(f.this, exp.Distinct)]
        for figure in [figure for figure in figures if ASIDE not in figure.meta]:
            self._whole.update(rows for owner in self._owners(figure) for rows in self._scope.way_to(owner))
        for figure in figures:
            self._count_once(figure, keys, joined)
        query = self._select(holder, len(outputs), list(outputs), where, joined)
        return query.group_by(*(exp.Literal.number(at + 1) for at in range(key_count))) if key_count else query

    def listed(
        self, outputs: dict[str, exp.Expr], where: list[exp.Expr], once_for: list[exp.Expr], own_rows: str
    ) -> exp.Select:
        """Rows, each once. `once_for` tells them apart where an earlier join has repeated them."""
        holder = exp.Tuple(expressions=[tree.copy() for tree in outputs.values()])
        joined, owners = self.joined_for(holder, *where), self.tables_in(holder) | {own_rows or self._base}
        self._whole.update(self._scope.way_to(own_rows))
        if self._scope.repeats(owners, joined):
            once_for = [self.identity(rows) for rows in sorted(owners)]
        if once_for:
            holder.append("expressions", self.flag("first", _first_of(once_for)))
        return self._select(holder, len(outputs), list(outputs), where, joined, grouped=False)

    def _owners(self, figure: exp.Expr) -> set[str]:
        return self._scope.finest(self.tables_in(figure) or {self._base})

    def _count_once(self, figure: exp.Expr, keys: list[exp.Expr], joined: list[str]) -> None:
        scope, columns, owners = self._scope, columns_in(figure), self._owners(figure)
        sides = {column.table for column in columns}
        row_keys = {
            scope.column(c).row_key if c.table == self._base and not c.is_star and c.name != PRESENT else ""
            for c in columns
        }
        identity: list[exp.Expr] | None = None
        if len(sides) == 1 and (side := self._sides.get(min(sides))) and side.own_grain:
            identity = side.keys
        elif row_keys and "" not in row_keys:
            identity = [exp.column(key, self._base) for key in sorted(row_keys)]
        elif scope.repeats(owners, joined):
            identity = [self.identity(rows) for rows in sorted(owners)]
        if identity is not None and not sides & self._sides.keys() and ASIDE not in figure.meta:
            origins = [scope.column(c).origin for c in columns] if "" not in row_keys else []
            names = [origin[0] for origin in origins if origin] or [
                scope.relation(rows).name for rows in sorted(owners)
            ]
            scope.note(f"The join repeats rows of {names[0]}, so each was counted once.")
            if any(
                scope.repeats(owners, self.joined_for(*(exp.column("_", rows) for rows in owners), key)) for key in keys
            ):
                scope.note(f"A row of {names[0]} counts in full in each group that it is in, so the groups overlap.")
        if isinstance(figure, exp.Count) and figure.this.is_star:
            (rows,) = owners
            every_row = rows == self._base and not any(self._is_outer(other) for other in joined)
            hop = scope.hops.get(rows)
            present = exp.column(hop.keys[0][1].name, rows) if hop and not self._is_outer(rows) else None
            figure.set("this", exp.Star() if every_row else present or self.identity(rows))
        if identity is not None:
            whole = figure.parent if isinstance(figure.parent, exp.Filter) else figure
            tests = [whole.expression.this] if isinstance(whole, exp.Filter) else []
            whole.replace(filtered(whole, self.flag("first", _first_of([*keys, *identity, *tests]))))

    def _is_outer(self, rows: str) -> bool:
        hop = self._scope.hops[rows]
        orphans = hop.link.matched < 1 or any(hop.table.profiles[key.name].blanks for _, key in hop.keys)
        return rows in self._whole and (hop.looks_up or orphans) and isinstance(self._scope.base, Table)

    def _source(self, rows: str) -> exp.Expr:
        name = self._scope.relation(rows).name
        if rows in self._numbered:
            return select(name, exp.Star(), named(build("ROW_NUMBER() OVER ()"), ROW_NUMBER)).subquery(rows)
        return exp.table_(name, alias=rows if rows != name else None)

    def _select(
        self,
        holder: exp.Expr,
        count: int,
        names: list[str],
        where: list[exp.Expr],
        joined: list[str],
        grouped: bool = True,
    ) -> exp.Select:
        """`holder` has the outputs, and after them the tests on what is selected."""
        flags = {name: test.copy() for name, test in self._flags.items() if exp.column(name) in columns_in(holder)}
        while more := {
            n: t.copy()
            for n, t in self._flags.items()
            if n not in flags and any(exp.column(n) in columns_in(f) for f in flags.values())
        }:
            flags |= more
        where = [test.copy() for test in where]
        for column in [c for tree in (holder, *where, *flags.values()) for c in columns_in(tree) if c.name == PRESENT]:
            present, both = self._present(column.table, joined), column.parent
            if present == exp.true() and isinstance(both, exp.And) and both.parent:
                both.replace(both.expression if both.this is column else both.this)
            else:
                column.replace(present)
        rows = exp.Select().from_(self._source(self._base))
        for name in joined:
            test = key_test(self._scope.hops[name], name)
            rows = rows.join(self._source(name), on=test, join_type="full" if self._is_outer(name) else "left")
        for name, side in self._sides.items():
            tests = [
                exp.NullSafeEQ(this=_wrapped(k), expression=exp.column(f"key_{at}", name))
                for at, k in enumerate(side.keys, 1)
            ]
            rows = rows.join(side.query.subquery(name), on=exp.and_(*tests) if tests else exp.true(), join_type="left")
        alone = not joined and not self._sides
        for column in [c for tree in (holder, *where, *flags.values()) for c in columns_in(tree)] if alone else []:
            column.set("table", None)
        rows = rows.where(*where) if where else rows
        if flags:
            passed = _flattened(holder, set(flags))
            rows = exp.Select().from_(rows.select(*passed, *(named(t, name) for name, t in flags.items())).subquery())
        query = rows.select(*(named(tree, name) for tree, name in zip(holder.expressions, names, strict=False)))
        tests = holder.expressions[count:]
        return query if not tests else query.having(*tests) if grouped else query.where(*tests)


def _wrapped(node: exp.Expr) -> exp.Expr:
    return exp.paren(node) if isinstance(node, exp.Binary | exp.Predicate | exp.Not) else node.copy()


def _first_of(partition: list[exp.Expr]) -> exp.Expr:
    return exp.Window(this=exp.RowNumber(), partition_by=[part.copy() for part in partition]).eq(1)


def _flattened(holder: exp.Expr, flags: set[str]) -> list[exp.Expr]:
    """The columns that a subquery must pass on. Those in `holder` are renamed to match."""
    names: dict[tuple[str, str], str] = {}
    for column in [column for column in columns_in(holder) if column.name not in flags]:
        place = column.table, column.name
        names.setdefault(place, "_".join(place) if column.name in names.values() else column.name)
        column.replace(exp.column(names[place]))
    return [named(exp.column(name, table or None), flat) for (table, name), flat in names.items()]
