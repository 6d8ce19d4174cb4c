"""Which tables a query needs, and by which keys."""

from tabletrace.workspace import Relationship, join_path, listed

from ...reading import Unanswerable
from ..linker import table_of
from ..parsed import Test
from .defaults import Defaults


class Joins(Defaults):
    def _settle_tables(self) -> None:
        """A table that is only mentioned still counts: "customers who placed an order" must have one."""
        query, links = self._query, self._workspace.relationships
        if query.absent:
            counted = [amount.table for amount in self._amounts]
            query.table = next(
                (name for name in (*counted, self._phrases.subject, query.table) if name and name != query.absent),
                query.table,
            )
        used = {query.table, query.absent, *map(table_of, query.columns())}
        for name in [*used - {""}, *self._phrases.tables]:
            path = join_path(links, [query.table], name)
            if path is None:
                raise Unanswerable(f"No known key joins {query.table} to {name}. Add one on the Data page.")
            path = [self._meant(link) for link in path]
            link = _last_step_down(query.table, path)
            # A region with no orders may well have customers, so the match must reach the far table.
            is_far = name == query.absent and link in path[1:]
            if link and (is_far or (name not in used and not query.absent)):
                query.tests.append(Test(self._workspace.tables[link.table].column(link.column), "not_blank"))
        if len(query.tests) != 2 and query.any_test:
            raise Unanswerable("I cannot mix “or” with other conditions. Ask in two questions.")
        if any(test.against for test in (*query.share_tests, *query.tests * bool(query.any_test or query.absent))):
            raise Unanswerable("I can compare two columns only as a plain condition. Ask how many rows meet it.")

    def _meant(self, link: Relationship) -> Relationship:
        """Of a flight's two airports, the one that the question names."""
        twins = [r for r in self._workspace.relationships if (r.table, r.parent) == (link.table, link.parent)]
        named = [r for r in twins if any(column.origin == (r.table, r.column) for column in self._phrases.via)]
        if len(twins) == 1:
            return link
        if len(named) != 1:
            labels = [self._workspace.tables[link.table].column(twin.column).label for twin in twins]
            raise Unanswerable(f"{link.table} refers to {link.parent} twice. Ask by {listed(labels, 'or')}.", ask=True)
        self._query.keys += named
        return named[0]


def _last_step_down(start: str, path: list[Relationship]) -> Relationship | None:
    """The last link that leads from a row to those that refer to it, of which there may be none."""
    found, here = None, start
    for link in path:
        found, here = (link, link.table) if link.parent == here else (found, link.parent)
    return found
