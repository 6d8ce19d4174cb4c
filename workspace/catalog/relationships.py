"""Find how tables join: names propose a key, and the values decide."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import combinations, count

from ..database import Cursor
from ..names import name_words, quoted, shortens, singular
from ..schema import Column
from .profile import ID_WORDS
from .tables import Cardinality, Relationship, Table

MIN_MATCHED = 0.5
MIN_MATCHED_WITHOUT_NAME = 0.95
MIN_MATCHED_OF_SEVERAL = 0.7
MAX_SHARED_COLUMNS = 5
MIN_KEY_UNIQUENESS = 0.75
MIN_GUESSED_COVERAGE = 0.5
SHARED_PARENT_COST = 1.5
REFERRING_WORDS = {"by", "to", "at", "in", "for", "origin", "destination", "source"}


def measure_link(
    cursor: Cursor, child: Table, column: Column, parent: Table, key: Column, also: Sequence[tuple[Column, Column]] = ()
) -> Relationship:
    pairs, sides = [(column, key), *also], []
    for at, table in enumerate((child, parent)):
        cells = [quoted(pair[at].name) + ("" if pair[0].kind == pair[1].kind else "::VARCHAR") for pair in pairs]
        filled = " AND ".join(f"{cell} IS NOT NULL" for cell in cells)
        sides.append(
            f"SELECT ({', '.join(cells)}) AS value, count(*) AS copies FROM {quoted(table.name)} WHERE {filled} GROUP"
            " BY 1"
        )
    matched, child_copies, parent_copies = cursor.execute(
        f"WITH child AS ({sides[0]}), parent AS ({sides[1]})"
        " SELECT count(parent.value) / greatest(count(*), 1), max(child.copies), (SELECT max(copies) FROM parent)"
        " FROM child LEFT JOIN parent USING (value)"
    ).fetchall()[0]
    cardinality: Cardinality = "many-to-one" if (child_copies or 0) > 1 else "one-to-one"
    return Relationship(
        table=child.name,
        column=column.name,
        parent=parent.name,
        key=key.name,
        cardinality="many-to-many" if (parent_copies or 0) > 1 else cardinality,
        matched=matched,
        also=[(ours.name, theirs.name) for ours, theirs in also],
    )


def infer_links(cursor: Cursor, table: Table, others: Iterable[Table]) -> list[Relationship]:
    """The likely keys between `table` and each of the others."""
    links = []
    for other in others:
        found = []
        for child, parent in ((table, other), (other, table)):
            keys = [key for key in parent.columns if _could_be_key(parent, key)]
            for column in child.columns:
                for key in keys:
                    if evidence := _name_evidence(child, column, parent, key):
                        link = measure_link(cursor, child, column, parent, key)
                        if link.matched >= (MIN_MATCHED if evidence > 1 else MIN_MATCHED_WITHOUT_NAME):
                            found.append(((evidence, link.cardinality != "many-to-many", link.matched), link))
        found.sort(key=lambda pair: pair[0], reverse=True)
        if all(link.cardinality == "many-to-many" for _, link in found) and (
            whole := _key_of_several(cursor, table, other)
        ):
            links.append(whole)
            continue
        used: set[tuple[str, str]] = set()
        for score, link in found:
            if score[0] == found[0][0][0] and (link.table, link.column) not in used:
                links.append(link)
                used |= link.ends
    return links


def _key_of_several(cursor: Cursor, table: Table, other: Table) -> Relationship | None:
    """Columns of the same names that together, and only together, tell the rows of one table apart."""
    shared = [column.name for column in table.columns if column.role != "measure" and other.find(column.name)]
    # Tables with the same columns are parts of one whole, not parent and child.
    if {column.name for column in table.columns} == {column.name for column in other.columns}:
        return None
    parent, child = sorted((other, table), key=lambda side: side.rows)
    shared = [name for name in shared if not parent.is_unique(parent.column(name))][:MAX_SHARED_COLUMNS]
    for names in (*combinations(shared, 2), *combinations(shared, 3)):
        if math.prod(parent.profiles[parent.column(name).name].distinct for name in names) >= 0.9 * parent.rows:
            (column, key), *also = [(child.column(name), parent.column(name)) for name in names]
            link = measure_link(cursor, child, column, parent, key, also)
            if link.cardinality != "many-to-many" and link.matched >= MIN_MATCHED_OF_SEVERAL:
                return link
    return None


def best_named(links: list[Relationship]) -> list[Relationship]:
    """Where there is a table called mine, mine_id does not also refer to mineral."""

    def is_exact(link: Relationship) -> bool:
        return _stems(link.column)[-1:] == _stems(link.parent)[-1:]

    settled = {(link.table, link.column) for link in links if is_exact(link)}
    return [r for r in links if is_exact(r) or r.column == r.key or (r.table, r.column) not in settled]


def guess_links(cursor: Cursor, tables: list[Table], known: list[Relationship]) -> list[Relationship]:
    """Keys named for a role, such as written_by, between tables that nothing else joins.

    Small numbers fit many a table, so the smallest table that holds them all is the likeliest.
    """
    linked = {end for link in known for end in link.ends}
    choices = [
        (child, column, _tables_that_fit(child, column, tables))
        for child in tables
        for column in child.columns
        if column.kind == "integer" and column.origin not in linked and not child.is_unique(column)
        if column.role == "id" or name_words(column.name)[-1] in REFERRING_WORDS or column.name.endswith(("er", "or"))
    ]
    guesses: list[Relationship] = []
    for child, column, parents in sorted(choices, key=lambda choice: len(choice[2])):
        apart = [parent for parent in parents if join_path(known + guesses, [child.name], parent.name) is None]
        links = [(parent.rows, measure_link(cursor, child, column, parent, parent.columns[0])) for parent in apart[:3]]
        whole = [(rows, link) for rows, link in links if link.matched == 1]
        if whole and (len(whole) == 1 or whole[0][0] < whole[1][0]):
            guesses.append(whole[0][1].model_copy(update={"guessed": True}))
    return guesses


def _tables_that_fit(child: Table, column: Column, tables: list[Table]) -> list[Table]:
    ours = child.profiles[column.name]
    return [
        parent
        for parent in sorted(tables, key=lambda table: table.rows)
        if parent is not child and (key := parent.columns[0]).role == "id" and key.kind == "integer"
        if parent.is_unique(key) and ours.distinct >= max(3, MIN_GUESSED_COVERAGE * parent.rows)
        if parent.profiles[key.name].low <= ours.low and ours.high <= parent.profiles[key.name].high
    ]


def _could_be_key(table: Table, column: Column) -> bool:
    if column.kind not in ("integer", "text") or (column.role == "measure" and column is not table.columns[0]):
        return False
    return table.profiles[column.name].distinct >= MIN_KEY_UNIQUENESS * table.rows > 0


@lru_cache(maxsize=4096)
def _stems(name: str) -> tuple[str, ...]:
    return tuple(singular(word) for word in name_words(name) if word not in ID_WORDS)


def _name_evidence(child: Table, column: Column, parent: Table, key: Column) -> int:
    """3: the column names the parent. 2: the same id in both. 1: only the values could tell. 0: not a key."""
    if column.kind not in ("integer", "text"):
        return 0
    stems, key_stems, parent_stems = _stems(column.name), _stems(key.name), _stems(parent.name)

    def names_parent(words: tuple[str, ...]) -> bool:
        last = words[-1] if words else ""
        return len(last) > 2 and shortens(last, parent_stems[-1] if parent_stems else "")

    identifies = key.role == "id" or key is parent.columns[0]
    own_key = not key_stems or names_parent(key_stems)
    # A column called "orders" counts them.
    counts = column.role == "measure" and singular(column.name) != column.name
    if (
        names_parent(stems)
        and identifies
        and own_key
        and not counts
        and (stems != _stems(child.name) or stems[-1] in parent_stems)
    ):
        return 3
    own_id = column.name == "id" or (stems == _stems(child.name) and child.is_unique(column))
    if column.name == key.name and (stems or key.kind == "text") and not own_id:
        # Two tables that both refer to a third are not each other's parent.
        return 2 if identifies and (key is parent.columns[0] or parent.is_unique(key)) else int(key.kind == "text")
    if own_id or not parent.is_unique(key):
        return 0
    if column.kind == key.kind == "text":
        theirs, ours = set(parent.profiles[key.name].values), child.profiles[column.name].values
        return int(len(ours) > 2 and ours[0] in theirs)
    return int(column.role == "id" and key.role == "id" and bool(set(stems) & set(key_stems + parent_stems)))


def join_path(links: Iterable[Relationship], joined: Iterable[str], goal: str) -> list[Relationship] | None:
    """The fewest links that lead from any of the joined tables to `goal`, in order.

    Going up to a parent and down to another of its children pairs rows that merely share that parent, so it costs more.
    """
    links, order, seen = list(links), count(), set()
    queue: list[tuple[float, int, str, bool, list[Relationship]]] = [(0, next(order), n, False, []) for n in joined]
    while queue:
        cost, _, here, went_up, path = heappop(queue)
        if here == goal:
            return path
        if (here, went_up) in seen:
            continue
        seen.add((here, went_up))
        for link in links:
            if here in (link.table, link.parent):
                up = here == link.table
                detour = went_up and not up and link.cardinality != "one-to-one"
                step = cost + 1 + SHARED_PARENT_COST * detour
                heappush(queue, (step, next(order), link.parent if up else link.table, up, [*path, link]))
    return None
