"""Put a table's new rows in the catalog, or take it out, with the profile and links that go with it."""

from collections.abc import Sequence

from ..names import quoted
from ..schema import Column, Role
from .likeness import own_columns
from .profile import profile_columns, role_of
from .relationships import best_named, guess_links, infer_links, measure_link
from .stored import Change
from .tables import Relationship, Table

Pairs = Sequence[tuple[str, str]]


def publish(change: Change, table: Table, columns: list[Column]) -> Table:
    """Profile the table's new rows, give it a new version, and bring its links up to date."""
    rows, profiles = profile_columns(change.cursor, quoted(table.name), columns)
    old = change.tables.get(table.name)
    for column in columns:
        before = next((other for other in old.columns if other.name == column.name), column) if old else column
        column.description, column.as_is = before.description or column.description, before.as_is
        column.nature = before.nature if before.numeric == column.numeric else ""
        column.role = corrected_role(column) or role_of(column, profiles[column.name], rows)
        column.origin = table.name, column.name
    version = change.knowledge.last_version + 1
    table = table.model_copy(update={"columns": columns, "rows": rows, "profiles": profiles, "version": version})
    change.put_table(table)
    links = []
    for link in change.knowledge.relationships:
        if table.name not in (link.table, link.parent):
            links.append(link)
        elif all(change.tables[name].find(column) for name, column in link.ends):
            again = measured(change, link.table, link.column, link.parent, link.key, link.also)
            links.append(again.model_copy(update={"guessed": link.guessed}))
    if old is None or not any(table.name in (link.table, link.parent) for link in change.knowledge.relationships):
        others = [other for other in change.tables.values() if not _are_of_a_kind(table, other)]
        links += infer_links(change.cursor, table, others)
        links = best_named([link for link in links if not link.guessed])
        guesses = guess_links(change.cursor, list(change.tables.values()), links)
        links += [link for link in guesses if not _are_of_a_kind(change.tables[link.table], change.tables[link.parent])]
        removed = {link.ends for link in change.knowledge.removed_relationships}
        links = [link for link in links if link.ends not in removed]
    change.learn(relationships=links, last_version=version)
    mark_references(change)
    return change.tables[table.name]


def _are_of_a_kind(first: Table, second: Table) -> bool:
    """Tables with the same columns stand side by side. Neither refers to the other."""
    ours, theirs = (set(own_columns(table)) - {table.source_column} for table in (first, second))
    return ours == theirs or first.name in second.parts or second.name in first.parts


def corrected_role(column: Column) -> Role | None:
    roles: dict[str, Role | None] = {"": None, "id": "id", "label": "category"}
    return roles.get(column.nature, "measure")


def measured(change: Change, table: str, column: str, parent: str, key: str, also: Pairs) -> Relationship:
    child, holder = change.tables[table], change.tables[parent]
    further = [(child.column(ours), holder.column(theirs)) for ours, theirs in also]
    return measure_link(change.cursor, child, child.column(column), holder, holder.column(key), further)


def mark_references(change: Change) -> None:
    """A number that refers to another table is an id, whatever its name."""
    for link in change.knowledge.relationships:
        table = change.tables[link.table]
        referring = table.column(link.column)
        if (
            referring.role == "measure"
            and not referring.nature
            and not link.also
            and change.tables[link.parent].column(link.key).role == "id"
        ):
            columns = [column.but(role="id") if column is referring else column for column in table.columns]
            change.put_table(table.model_copy(update={"columns": columns}))


def drop_readable(change: Change, table: Table) -> None:
    for name in filter(None, (table.name, table.kin.whole)):
        change.freeze_results_of(name)
    change.cursor.execute(f"DROP {'TABLE' if table.steps else 'VIEW'} {quoted(table.name)}")


def drop_uploaded(change: Change, name: str) -> None:
    views = "SELECT 1 FROM duckdb_views() WHERE schema_name = 'uploaded' AND view_name = ?"
    kind = "VIEW" if change.cursor.execute(views, [name]).fetchall() else "TABLE"
    change.cursor.execute(f"DROP {kind} uploaded.{quoted(name)}")


def forget_likeness(change: Change, name: str) -> None:
    for other in [other for other in change.tables.values() if name in other.likeness]:
        rest = {key: verdict for key, verdict in other.likeness.items() if key != name}
        change.put_table(other.model_copy(update={"likeness": rest}))


def forget(change: Change, table: Table, heir: str = "") -> None:
    """`heir` has the same columns, and takes over the table's definitions."""
    drop_readable(change, table)
    drop_uploaded(change, table.name)
    change.forget_table(table.name)
    forget_likeness(change, table.name)
    known = change.knowledge
    change.learn(
        relationships=[link for link in known.relationships if table.name not in (link.table, link.parent)],
        definitions=[
            found.model_copy(update={"table": heir}) if found.table == table.name else found
            for found in known.definitions
            if heir or found.table != table.name
        ],
        whole_names={part: whole for part, whole in known.whole_names.items() if part != table.name},
    )
