"""Read simple SQL as a query. Whatever a query cannot hold makes the whole not fit: nothing is dropped."""

from sqlglot import exp

from tabletrace.workspace import QueryError, Relationship, Workspace

from .compiler import compile_query
from .formulas import call, columns_in, combines_rows, conjuncts, is_figure, text_of
from .model import Query

PARTS = {"expressions", "from_", "joins", "where", "group", "having", "order", "limit", "distinct"}


class _DoesNotFit(Exception):
    pass


def query_from_sql(workspace: Workspace, tree: exp.Expr) -> Query | None:
    try:
        return compile_query(workspace, _Translation(workspace, tree).query()).query
    except (_DoesNotFit, QueryError):
        return None


def _need(fits: object) -> None:
    if not fits:
        raise _DoesNotFit


def _parts_of(node: exp.Expr) -> set[str]:
    return {part for part, value in node.args.items() if value}


class _Translation:
    def __init__(self, workspace: Workspace, tree: exp.Expr) -> None:
        _need(isinstance(tree, exp.Select) and _parts_of(tree) <= PARTS and tree.args.get("from_"))
        _need(not tree.find(exp.Window, exp.Columns, exp.Explode))
        self._workspace, self._tree = workspace, tree
        self._joins: list[exp.Join] = tree.args.get("joins") or []
        sources = [tree.args["from_"].this, *(join.this for join in self._joins)]
        _need(all(isinstance(source, exp.Table) and _parts_of(source) <= {"this", "alias"} for source in sources))
        _need(not any(source.alias_column_names for source in sources))
        self._tables = {source.alias_or_name.lower(): source.name.lower() for source in sources}
        _need(len(set(self._tables.values())) == len(sources) and set(self._tables.values()) <= workspace.tables.keys())
        self._base, self._matched = self._joined()

    def _joined(self) -> tuple[str, list[str]]:
        """The table that has one row for each joined row, and those that an inner join must find a match in."""
        first = next(iter(self._tables.values()))
        links = [self._link(join) for join in self._joins]
        parents = {link.parent for link in links if link.cardinality != "one-to-one"}
        finest = [table for table in self._tables.values() if table not in parents]
        _need(
            all(link.cardinality != "many-to-many" for link in links) and len(parents) + len(finest) == len(links) + 1
        )
        _need(len(finest) == 1 + sum(link.cardinality == "one-to-one" for link in links))
        outer = [join for join in self._joins if join.side]
        _need(
            all(join.side == "LEFT" for join in outer) and (not outer or (finest[0] == first and outer == self._joins))
        )
        whole = [
            link
            for link in links
            if link.matched == 1 and link.cardinality == "many-to-one"
            if not any(self._workspace.tables[link.table].profiles[column].blanks for column, _ in link.pairs)
        ]
        others = [table for table in self._tables.values() if table != finest[0]]
        return finest[0], [] if outer or whole == links else others

    def _link(self, join: exp.Join) -> Relationship:
        _need(
            _parts_of(join) <= {"this", "on", "side", "kind"}
            and join.kind in ("", "INNER", "OUTER")
            and join.args.get("on")
        )
        tests = conjuncts(join.args["on"])
        _need(
            all(isinstance(t, exp.EQ) and all(isinstance(s, exp.Column) for s in t.iter_expressions()) for t in tests)
        )
        ends = {(column.table, column.name.lower()) for test in tests for column in columns_in(self._formula(test))}
        between = [link for link in self._workspace.relationships if {link.table, link.parent} == {t for t, _ in ends}]
        _need(between and between[0].ends == ends)
        return between[0]

    def _formula(self, tree: exp.Expr) -> exp.Expr:
        def step(node: exp.Expr) -> exp.Expr:
            if isinstance(node, exp.Query):
                return self._whole_table_figure(node)
            if not isinstance(node, exp.Column):
                return node
            _need(not node.table or node.table.lower() in self._tables)
            holders = [table for table in self._tables.values() if self._workspace.tables[table].find(node.name)]
            is_output = any(output.alias.lower() == node.name.lower() for output in self._tree.expressions)
            if (
                not node.table
                and is_output
                and (not holders or (not node.find_ancestor(exp.AggFunc) and tree.find_ancestor(exp.Order)))
            ):
                return node
            _need(node.table or len(holders) == 1)
            table = self._tables[node.table.lower()] if node.table else holders[0]
            return exp.Column(this=node.this.copy(), table=exp.to_identifier(table))

        return tree.transform(step)

    def _whole_table_figure(self, subquery: exp.Expr) -> exp.Expr:
        """(SELECT AVG(x) FROM t) is per(avg(x))."""
        inner = subquery.unnest()
        _need(isinstance(inner, exp.Select) and _parts_of(inner) == {"expressions", "from_"} and not self._joins)
        source, (figure, *others) = inner.args["from_"].this, inner.expressions
        _need(not others and isinstance(source, exp.Table) and _parts_of(source) == {"this"} and is_figure(figure))
        _need(
            source.name.lower() == self._base
            and not subquery.find_ancestor(exp.Having)
            and subquery.find_ancestor(exp.Where, exp.Predicate)
        )
        _need(isinstance(subquery, exp.Subquery) and not isinstance(subquery.parent, exp.In))
        return call("per", self._formula(figure.unalias()))

    def _meant(self, item: exp.Expr) -> exp.Expr:
        """What an item of GROUP BY stands for."""
        outputs = self._tree.expressions
        if item.is_int:
            _need(0 < int(item.name) <= len(outputs))
            return outputs[int(item.name) - 1].unalias()  # type: ignore[no-any-return]
        is_column = any(self._workspace.tables[table].find(item.name) for table in self._tables.values())
        named = (
            output for output in outputs if isinstance(item, exp.Column) and output.alias.lower() == item.name.lower()
        )
        return item if is_column else next(named, item).unalias()

    def query(self) -> Query:
        tree = self._tree
        group, distinct = tree.args.get("group"), tree.args.get("distinct")
        _need(not distinct or not (_parts_of(distinct) or group or any(map(is_figure, tree.expressions))))
        _need(
            not group
            or (_parts_of(group) <= {"expressions", "all"} and not group.find(exp.Rollup, exp.Cube, exp.GroupingSets))
        )
        _need(not any(output.is_star for output in tree.expressions) or not (self._joins or distinct or group))
        figures = [
            output
            for output in tree.expressions
            if any(map(combines_rows, output.walk(prune=lambda n: isinstance(n, exp.Query))))
        ]
        plain = [output for output in tree.expressions if output not in figures]
        by = plain if group or distinct else []
        _need(by == plain or not figures)
        shown = [self._formula(output.unalias()) for output in plain]
        keys = [self._meant(item) for item in group.expressions] if group else []
        _need(not keys or all(formula in map(self._formula, keys) for formula in shown))
        by = [*by, *(key for key in keys if self._formula(key) not in shown)]
        tests = [self._formula(where.this)] if (where := tree.args.get("where")) else []
        tests += [call("has", exp.column(table)) for table in self._matched]
        having = tree.args.get("having")
        return Query(
            table=self._base,
            show=tuple(text_of(self._formula(output)) for output in tree.expressions if output not in by),
            by=tuple(text_of(self._formula(output)) for output in by),
            where=text_of(exp.and_(*tests)) if tests else "",
            having=text_of(self._formula(having.this)) if having else "",
            order=tuple(map(self._sort, tree.args["order"].expressions)) if tree.args.get("order") else (),
            limit=self._limit(),
        )

    def _sort(self, key: exp.Expr) -> str:
        _need(not key.args.get("nulls_first"))
        formula = self._meant(key.this) if key.this.is_int else key.this
        return text_of(self._formula(formula)) + (" DESC" if key.args.get("desc") else "")

    def _limit(self) -> int:
        limit = self._tree.args.get("limit")
        if limit is None:
            return 0
        _need(isinstance(limit, exp.Limit) and _parts_of(limit) == {"expression"} and limit.expression.is_int)
        _need(int(limit.expression.to_py()) > 0 and (self._tree.args.get("order") or not self._tree.args.get("group")))
        return int(limit.expression.to_py())
