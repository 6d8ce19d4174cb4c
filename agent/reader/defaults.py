"""What goes without saying about a table: its main amount, its main date, and what names a row."""

import re

from tabletrace.query import writing
from tabletrace.workspace import Column, Table, Workspace, is_additive, join_path, name_words

from .matches.lexicon import CLASSES, canonical
from .phrase import Field

YES_NO = ({"y", "n"}, {"yes", "no"}, {"t", "f"}, {"true", "false"})
NOT_WHEN_IT_HAPPENED = set(map(canonical, "birth due required expiry expiration updated modified".split()))


def words_of(column: Column) -> list[str]:
    return [canonical(word) for word in name_words(column.label)]


def is_of_class(column: Column, name: str) -> bool:
    return not set(CLASSES[name]).isdisjoint(words_of(column))


def yes_and_no(table: Table, column: Column) -> tuple[str, str] | None:
    """The conditions for yes and for no, where the column answers such a question."""
    profile, name = table.profiles[column.name], str(Field.of(column))
    if column.kind == "boolean":
        return name, f"{name} = false"
    if column.kind == "integer" and (profile.low, profile.high) == (0, 1):
        return f"{name} = 1", f"{name} = 0"
    labels = {value.strip().lower(): value for value in profile.values}
    for pair in YES_NO if len(labels) <= 3 and not {"gender", "sex"} & set(words_of(column)) else ():
        # A third label, such as "No phone service", is a kind of no.
        if pair <= labels.keys() and all(label.startswith("no ") for label in labels.keys() - pair):
            yes, no = (writing.text(labels[label]) for label in sorted(pair, key=lambda label: label[0] not in "yt"))
            return f"{name} = {yes}", f"{name} = {no}" if len(labels) == 2 else f"{name} <> {yes}"
    return None


def looked_up_from(workspace: Workspace, table: str) -> list[Table]:
    """The table, and then those that its rows refer to, the nearest first."""
    names = [table]
    for name in names:
        names += [link.parent for link in workspace.relationships if link.table == name and link.parent not in names]
    return [workspace.tables[name] for name in dict.fromkeys(names)]


def hops_between(workspace: Workspace, tables: list[str]) -> int | None:
    joined, hops = tables[:1], 0
    for table in tables:
        if (path := join_path(workspace.relationships, joined, table)) is None:
            return None
        joined, hops = [*joined, *(end for link in path for end in (link.table, link.parent))], hops + len(path)
    return hops


def main_amounts(table: Table) -> list[Column]:
    """The sums of money that "how much" may mean. It goes without saying only where there is just one."""
    amounts = [column for column in table.columns if is_additive(column)]
    plain = {*CLASSES["plain"], *CLASSES["amount"], *map(canonical, name_words(table.name))}
    for word in CLASSES["amount"]:
        named = [column for column in amounts if word in words_of(column) and plain.issuperset(words_of(column))]
        if named:
            return [column for column in named if len(words_of(column)) == min(len(words_of(c)) for c in named)]
    return [column for column in amounts if column.unit and not column.unit.islower()] or amounts


def lines_within(workspace: Workspace, table: str, others: set[str]) -> Table | None:
    """The rows that split this table's amount, where a question is about something that only they have."""
    paths = [join_path(workspace.relationships, [table], other) for other in sorted(others)]
    steps = [path[0] for path in paths if path]
    lines = [
        workspace.tables[step.table] for step in steps if step.parent == table and step.cardinality != "one-to-one"
    ]
    return next((found for found in lines if main_amounts(found)), None)


def main_dates(workspace: Workspace, table: str) -> list[Column]:
    """When a row happened, the likeliest first. It goes without saying only where there is just one."""
    for near in looked_up_from(workspace, table):
        times = [
            column for column in near.columns if column.role == "time" and near.profiles[column.name].low is not None
        ]
        dates = [column for column in times if column.temporal] or times
        dates = [column for column in dates if NOT_WHEN_IT_HAPPENED.isdisjoint(words_of(column))] or dates
        if not dates:
            continue
        own = {
            *map(canonical, name_words(near.name)),
            *map(canonical, ("date", "time", "order", "transaction", "invoice", "at")),
        }
        plain = [column for column in dates if own.issuperset(words_of(column))]
        starts = [column for column in dates if is_of_class(column, "start")]
        # Of an event's start and end, the start is when it happened.
        return plain or (starts if len(starts) == 1 and len(dates) == 2 else dates)
    return []


def purchase_id(table: Table) -> Column | None:
    """The id that the lines of one order share."""
    ids = [c for c in table.columns if c.role == "id" and set(words_of(c)[:1]) & set(CLASSES["purchase"])]
    return ids[0] if len(ids) == 1 and not table.is_unique(ids[0]) else None


def names_of_rows(table: Table) -> list[Column]:
    """The columns that say which row is meant: a name if there is one, with the id unless the name is enough."""
    texts = [c for c in table.columns if c.kind == "text" and c.role != "id"]
    own = {canonical(word) for word in name_words(table.name)}
    ids = [column for column in table.columns if column.role == "id" and table.is_unique(column)]
    halves = [c for c in texts if words_of(c) in (["first", "nam"], ["last", "nam"], ["fnam"], ["lnam"], ["surnam"])]
    different = [column for column in texts if table.profiles[column.name].distinct >= 0.8 * table.rows]
    named = [c for c in different if {"nam", "titl"} & set(words_of(c)) or own.issuperset(words_of(c))]
    named.sort(key=lambda column: not (own | {"nam", "titl", "full", "company"}).issuperset(words_of(column)))
    names = (
        sorted(halves, key=lambda c: words_of(c)[0][0] != "f")
        if len(halves) == 2
        else named[:1] or ([] if ids else different[:1])
    )
    return names + ([] if names and any(map(table.is_unique, names)) else ids[:1])


def better_end(name: str) -> str:
    """ "high" or "low", or nothing where the name does not tell."""
    words = set(map(canonical, name_words(re.sub(r"\w+\.", "", name))))
    if words & set(CLASSES["reversing"]):
        return ""
    return "low" if words & set(CLASSES["unwanted"]) else "high" if words & set(CLASSES["wanted"]) else ""
