"""Mend the slips of a small model's SQL that have only one sensible mending."""

import re

from rapidfuzz import fuzz, process
from sqlglot import exp

from tabletrace.tools import parse_sql, sources_of
from tabletrace.workspace import Table, Workspace, fold, join_path

MIN_LIKENESS = 80


def sql_in(reply: str) -> str:
    fenced = re.search(r"(?is)```(?:sql)?(.*?)(?:```|$)", reply)
    start = r"\b(?:select|with\s+\w+\s+as|pivot\s+(?:\w+\s+on|\(\s*select))\b"
    found = re.search(rf"(?is){start}(?:'[^']*'|[^;])*", fenced[1] if fenced else reply)
    return found[0].strip().replace("`", '"') if found else ""


def repaired(workspace: Workspace, sql: str) -> exp.Expr | None:
    tree = parse_sql(sql)
    if tree is None:
        return None
    tree = tree.copy()
    defined = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    for table in tree.find_all(exp.Table):
        if table.name.lower() not in defined and (name := _closest(table.name, list(workspace.tables))):
            table.set("this", exp.to_identifier(name))
    for query in list(tree.find_all(exp.Select)):
        if sources_of(query) and all(source.name in workspace.tables for source in sources_of(query)):
            _Mender(workspace, query).mend()
    return tree


def _closest(name: str, choices: list[str]) -> str | None:
    found = process.extractOne(fold(name).replace(" ", "_"), choices, scorer=fuzz.ratio, score_cutoff=MIN_LIKENESS)
    return found[0] if found else None


class _Mender:
    def __init__(self, workspace: Workspace, query: exp.Select) -> None:
        self._workspace, self._query = workspace, query
        self._tables = {source.alias_or_name.lower(): workspace.tables[source.name] for source in sources_of(query)}

    def mend(self) -> None:
        query = self._query
        aliases = {output.alias.lower() for output in query.expressions}
        outer = query.parent_select
        outer_names = {source.alias_or_name.lower() for source in sources_of(outer)} if outer else set()
        self._mend_join_keys()
        for reference in [node for node in query.find_all(exp.Column) if node.parent_select is query]:
            is_alias = (
                not reference.table and reference.name.lower() in aliases and not reference.find_ancestor(exp.Alias)
            )
            if not (is_alias or reference.is_star or reference.table.lower() in outer_names - set(self._tables)):
                self._mend_column(reference)
        self._mend_grouping()

    def _mend_column(self, reference: exp.Column) -> None:
        """A near-miss name, the wrong table's prefix, or a column of a table that was never joined."""
        name, own = reference.name.lower(), self._tables.get(reference.table.lower())
        homes = [alias for alias, table in self._tables.items() if table.find(name)]
        if own and own.find(name):
            homes = [reference.table.lower()]
        if not homes:
            homes = (
                [self._join(table) for table in self._reachable() if table.find(name)][:1]
                if self._only_home(name)
                else []
            )
        if not homes:
            columns = {
                column.name: alias for alias, table in reversed(self._tables.items()) for column in table.columns
            }
            bare = [
                column
                for column in columns
                if any(name == f"{t.name.rstrip('s')}_{column}" for t in self._tables.values())
            ]
            if not (close := bare[0] if bare else _closest(name, list(columns))):
                if reference.this.quoted and isinstance(reference.parent, exp.EQ | exp.NEQ | exp.In | exp.Like):
                    reference.replace(exp.Literal.string(reference.name))
                return
            name, homes = close, [columns[close]]
        column = self._tables[homes[0]].column(name)
        reference.set("this", exp.to_identifier(column.name))
        reference.set("table", exp.to_identifier(homes[0]) if len(self._tables) > 1 else None)
        self._mend_values(reference, self._tables[homes[0]].profiles[column.name].values)

    def _reachable(self) -> list[Table]:
        joined = [table.name for table in self._tables.values()]
        return [t for t in self._workspace.tables.values() if join_path(self._workspace.relationships, joined, t.name)]

    def _only_home(self, name: str) -> bool:
        return sum(bool(table.find(name)) for table in self._reachable()) == 1

    def _alias_of(self, table: str) -> str:
        return next(alias for alias, other in self._tables.items() if other.name == table)

    def _join(self, table: Table) -> str:
        joined = [other.name for other in self._tables.values()]
        for link in join_path(self._workspace.relationships, joined, table.name) or []:
            name = link.parent if link.table in joined else link.table
            self._tables[name] = self._workspace.tables[name]
            joined.append(name)
            for earlier in self._query.find_all(exp.Column):
                homes = [alias for alias, other in self._tables.items() if other.find(earlier.name)]
                if not earlier.table and len(homes) > 1 and earlier.parent_select is self._query:
                    earlier.set("table", exp.to_identifier(homes[0]))
            on = exp.column(link.column, self._alias_of(link.table)).eq(
                exp.column(link.key, self._alias_of(link.parent))
            )
            self._query.join(name, on=on, copy=False)
        return table.name

    def _mend_join_keys(self) -> None:
        """Two tables with one known key between them join on that key."""
        names = [source.name for source in sources_of(self._query)]
        for at, join in enumerate(self._query.args.get("joins") or [], 1):
            ends = [{earlier, names[at]} for earlier in names[:at]]
            links = [link for link in self._workspace.relationships if {link.table, link.parent} in ends]
            if len(links) == 1 and isinstance(join.args.get("on"), exp.EQ) and len(set(names)) == len(names):
                link = links[0]
                join.set(
                    "on",
                    exp.column(link.column, self._alias_of(link.table)).eq(
                        exp.column(link.key, self._alias_of(link.parent))
                    ),
                )

    @staticmethod
    def _mend_values(reference: exp.Column, values: list[str]) -> None:
        test = reference.parent
        if isinstance(test, exp.EQ | exp.NEQ | exp.In):
            for literal in test.find_all(exp.Literal):
                spelt = [value for value in values if fold(value) == fold(literal.name)]
                if literal.parent is test and spelt and literal.name not in spelt:
                    literal.replace(exp.Literal.string(spelt[0]))

    def _mend_grouping(self) -> None:
        """Every plain output beside an aggregate must be grouped by, and ranking by an aggregate should show it."""
        query, order = self._query, self._query.args.get("order")

        def aggregates(node: exp.Expr) -> bool:
            return any(
                found.parent_select is query and not found.find_ancestor(exp.Window)
                for found in node.find_all(exp.AggFunc)
            )

        outputs = [output.unalias() for output in query.expressions]
        keys = (
            [key.this for key in order.expressions if aggregates(key.this) and key.this not in outputs] if order else []
        )
        if query.parent is None and not query.is_star:
            query.select(*(key.copy() for key in keys), copy=False)
        group = query.args.get("group")
        if (group or keys or any(map(aggregates, outputs))) and not (group and group.args.get("all")):
            present = group.expressions if group else []
            by_alias = {key.name for key in present if isinstance(key, exp.Column | exp.Literal)}
            missing = [
                output.unalias().copy()
                for at, output in enumerate(query.expressions, 1)
                if not aggregates(output) and output.find(exp.Column) and not output.find(exp.Select, exp.Window)
                if output.unalias() not in present and not {output.alias, str(at)} & by_alias and not output.is_star
            ]
            query.group_by(*missing, copy=False)
