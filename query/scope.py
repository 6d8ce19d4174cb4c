"""What a query can name: its own table's columns, and those of the tables that the catalog's keys lead to."""

from dataclasses import dataclass

from sqlglot import exp

from tabletrace.workspace import (
    Column,
    Profile,
    QueryError,
    Relation,
    Relationship,
    Table,
    Traits,
    Workspace,
    join_path,
    listed,
    name_words,
    nearest,
    traits_of,
)


@dataclass(frozen=True)
class Hop:
    """One join: from the rows called `start` to those of `table`."""

    start: str
    table: Table
    link: Relationship
    keys: tuple[tuple[Column, Column], ...]
    """Each a column at the start, and the one that it matches."""
    fans_out: bool
    """A row at the start can match several."""
    fans_in: bool
    """Several rows at the start can match the same one."""

    @property
    def looks_up(self) -> bool:
        return self.table.name == self.link.parent


class Scope:
    """A resolved column is qualified by its rows' name: a table's, or that of the key column which leads there."""

    def __init__(self, workspace: Workspace, base: Relation) -> None:
        self.workspace, self.base = workspace, base
        self.hops: dict[str, Hop] = {}
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.breaches: list[str] = []
        self.premises: dict[str, str] = {}
        origins = dict.fromkeys(column.origin[0] for column in base.columns if column.origin)
        self._own_tables = [base.name] if isinstance(base, Table) else [t for t in origins if t in workspace.tables]

    def relation(self, rows: str) -> Relation:
        return self.hops[rows].table if rows in self.hops else self.base

    def column(self, reference: exp.Expr) -> Column:
        return self.relation(reference.text("table")).column(reference.name)

    def plain_column(self, node: exp.Expr) -> Column | None:
        return self.column(node) if isinstance(node, exp.Column) and not node.is_star else None

    def reference(self, rows: str, column: Column) -> exp.Column:
        return exp.column(column.name, rows)

    def profile(self, node: exp.Expr) -> Profile | None:
        column = self.plain_column(node)
        return self.workspace.profile(column) if column else None

    def traits(self, node: exp.Expr) -> tuple[Traits, Column] | None:
        """What the catalog knows, and the loaded column that it is about."""
        column = self.plain_column(node)
        table = self.workspace.tables.get(column.origin[0]) if column and column.origin else None
        loaded = table.find(column.origin[1]) if table and column and column.origin else None
        return (traits_of(self.workspace, table), loaded) if table and loaded else None

    def beside(self, node: exp.Expr, loaded: Column) -> exp.Column | None:
        """Another column of the same rows. A result may have left it behind."""
        rows = node.text("table")
        return next((self.reference(rows, c) for c in self.relation(rows).columns if c.origin == loaded.origin), None)

    def path(self, table: str) -> list[Relationship] | None:
        at_hand = {column.origin for column in self.base.columns}
        # Tables with the same columns stand side by side: a third table that both refer to does not join them.
        kin = {name for own in self._own_tables for name in self.workspace.kin_of(own)} - set(self._own_tables)
        links = [
            link
            for link in self.workspace.relationships
            if all(end in at_hand for end in link.ends if end[0] in self._own_tables)
            if kin.isdisjoint((link.table, link.parent)) or {link.table, link.parent} <= kin | set(self._own_tables)
        ]
        return join_path(links, self._own_tables, table)

    def alike(self, table: str) -> str:
        """What is defined on one table holds for the others with its columns."""
        kin = self.workspace.kin_of(table)
        return next((own for own in self._own_tables if own in kin), self.workspace.whole_of(table) or table)

    def reach(self, name: str) -> str:
        """The name of the rows that a qualifier stands for, which are joined from now on."""
        wanted = "_".join(name_words(name))
        table = next((t for t in self.workspace.tables if t in (name, wanted)), "")
        if name in self.hops or self.base.name in (name, wanted) or table in self._own_tables:
            return name if name in self.hops else self.base.name
        if not table:
            return self._reach_by_key(name)
        if (path := self.path(table)) is None:
            raise QueryError(f"No known key joins {self.base.name} to {table}. Add one on the Data page.")
        start, here = self.base.name, self._own_tables
        for link in path:
            other = link.parent if link.table in here else link.table
            self.hops.setdefault(other, self._hop(start, link, other))
            start, here = other, [other]
        return table

    def _reach_by_key(self, name: str) -> str:
        """origin.city is the city of the row that the column origin refers to."""
        for link in self.workspace.relationships:
            if link.column == "_".join(name_words(name)) and self.path(link.table) is not None:
                self.hops.setdefault(link.column, self._hop(self.reach(link.table), link, link.parent))
                return link.column
        raise QueryError(f"There is no table {name!r}. The tables are: {', '.join(self.workspace.tables)}.")

    def _hop(self, start: str, link: Relationship, other: str) -> Hop:
        table, up = self.workspace.tables[other], other == link.parent
        at_start = {column.origin: column for column in reversed(self.relation(start).columns)}
        keys = tuple(
            (at_start[link.table, column], table.column(key))
            if up
            else (at_start[link.parent, key], table.column(column))
            for column, key in link.pairs
        )
        many_children, many_parents = link.cardinality != "one-to-one", link.cardinality == "many-to-many"
        fans_out, fans_in = (many_parents, many_children) if up else (many_children, many_parents)
        return Hop(start, table, link, keys, fans_out, fans_in or not isinstance(self.relation(start), Table))

    def find(self, name: str, rows: str = "", near: str = "") -> exp.Column | None:
        """The column of that name in `rows`, or else in the nearest table that has one."""
        if rows:
            return self.reference(rows := self.reach(rows), self._column_of(self.relation(rows), name))
        for rows in filter(None, (near, self.base.name)):
            if column := self.relation(rows).find(name):
                return self.reference(rows, column)
        holders = [
            (len(path), table.name)
            for table in self.workspace.tables.values()
            if table.find(name) and (path := self.path(table.name))
        ]
        closest = [table for hops, table in holders if hops == min(holders)[0]]
        closest = [table for table in closest if self.workspace.whole_of(table) not in closest]
        if len(closest) > 1:
            choices = listed([f"{table}.{self.workspace.tables[table].column(name).name}" for table in closest], "or")
            raise QueryError(f"Several tables have a column {name!r}. Write {choices}.")
        return self.find(name, closest[0]) if closest else None

    def _column_of(self, relation: Relation, name: str) -> Column:
        if column := relation.find(name):
            return column
        raise no_such_column(name, [relation])

    def way_to(self, rows: str) -> list[str]:
        """The joined rows on the way from the base, ending with these."""
        return [*self.way_to(self.hops[rows].start), rows] if rows in self.hops else []

    def repeats(self, owners: set[str], joined: list[str]) -> bool:
        """Whether joining these makes several rows of one combination of the owners' rows."""
        ways = [[self.base.name, *self.way_to(owner)] for owner in owners]
        for rows in joined:
            beyond = [rows in way for way in ways]
            hop = self.hops[rows]
            if (hop.fans_in and all(beyond)) or (hop.fans_out and not any(beyond)):
                return True
        return False

    def finest(self, owners: set[str]) -> set[str]:
        """Of a formula's tables, the one whose row settles the others' rows, or else all of them."""
        joined = list(dict.fromkeys(rows for owner in owners for rows in self.way_to(owner)))
        shared = [rows for rows in joined if all(rows in self.way_to(owner) for owner in owners)]
        between = [rows for rows in joined if rows not in shared]
        return next(({owner} for owner in sorted(owners) if not self.repeats({owner}, between)), owners)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def no_such_column(name: str, relations: list[Relation], others: tuple[str, ...] = ()) -> QueryError:
    labels = {column.label: None for relation in relations for column in relation.columns}
    close = listed(nearest(name, [*labels, *others], 3))
    return QueryError(f"There is no column {name!r}. The nearest {'are' if ' and ' in close else 'is'} {close}.")
