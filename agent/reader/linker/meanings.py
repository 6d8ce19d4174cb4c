"""What a table's columns are for: its main amount, its main date, the name of a row."""

import re

from tabletrace.workspace import Column, Table, Workspace, is_additive, name_words

from .index import indexes_for
from .table_choice import reach_cost
from .tokens import Token, table_of
from .vocabulary import AMOUNT_WORDS, PERSON_WORDS, PLAIN_MODIFIERS, TIME_UNITS, canonical
from .words import stem

ACTS = frozenset(
    map(stem, "give buy purchase spend visit attend borrow rent sell perform produce use come bring".split())
)
PLANNED = frozenset(map(canonical, "target budget goal quota limit".split()))
YES_NO = ({"y", "n"}, {"yes", "no"}, {"t", "f"}, {"true", "false"})


def words_of(column: Column) -> list[str]:
    return [canonical(word) for word in name_words(column.label)]


def flag_values(workspace: Workspace, column: Column) -> tuple[str, str] | None:
    """The values for yes and no, where the column holds only those."""
    profile = workspace.profile(column)
    if column.kind == "boolean":
        return "true", "false"
    if profile and column.kind == "integer" and (profile.low, profile.high) == (0, 1):
        return "1", "0"
    if profile and len(profile.values) == 2 and {value.lower() for value in profile.values} in YES_NO:
        yes, no = sorted(profile.values, key=lambda value: value[0].lower() not in "yt")
        return yes, no
    return None


def tables_near(workspace: Workspace, table: str) -> list[Table]:
    costs = {name: reach_cost(workspace, table, name) for name in workspace.tables}
    return [workspace.tables[name] for name in sorted(costs, key=costs.__getitem__) if costs[name] < 1]


def counts_things(column: Column) -> bool:
    return not set(map(canonical, ("quantity", "unit", "volume", "count"))).isdisjoint(words_of(column))


def is_money(column: Column) -> bool:
    return column.unit in ("$", "€", "£") or not {"amount", "usd", "eur", "gbp"}.isdisjoint(words_of(column))


def main_amount(workspace: Workspace, table: str) -> Column | None:
    """The sum of money that "how much" means."""
    for near in tables_near(workspace, table):
        # Check Total is the amount of a check, where tip_amt is that of a tip.
        plain = {
            *map(canonical, near.name.split("_")),
            *PLAIN_MODIFIERS,
            "usd",
            "eur",
            "gbp",
            *map(canonical, AMOUNT_WORDS[:4]),
        }
        totals = [
            c
            for c in near.measures
            if c.unit != "%" and plain >= set(words_of(c)) and {"total", "amount"} & set(words_of(c))
        ]
        if len(totals) == 1 and not any(
            {canonical("revenue"), canonical("sales")} & set(words_of(c)) for c in near.measures
        ):
            return totals[0]
        for word in map(canonical, AMOUNT_WORDS):
            found = [column for column in near.measures if word in words_of(column) and column.unit != "%"]
            found = [column for column in found if not counts_things(column)] or list(filter(is_additive, found))
            if found:
                return found[0] if len(found) == 1 else _plainest(found)
        money = [column for column in near.measures if column.unit not in ("", "%") and is_additive(column)]
        money = [column for column in money if PLANNED.isdisjoint(words_of(column))]
        if len(money) == 1:
            return money[0]
    return None


def _plainest(columns: list[Column]) -> Column | None:
    first, second = sorted(columns, key=lambda column: len(words_of(column)))[:2]
    return first if len(words_of(first)) < len(words_of(second)) else None


def main_date(workspace: Workspace, table: str) -> Column | None:
    """The date on which a row happened: the fullest, and named like a beginning."""
    for near in tables_near(workspace, table):
        dates = [column for column in near.columns if column.role == "time"]
        if dates:
            return min(dates, key=lambda c: (not c.temporal, near.profiles[c.name].blanks > 0, "birth" in words_of(c)))
    return None


def row_label(table: Table) -> Column:
    """The column that names a row, or else its id."""
    distinct = [c for c in table.columns if table.profiles[c.name].distinct >= 0.8 * table.rows and not c.temporal]
    texts = [column for column in distinct if column.kind == "text" and column.role != "id"]
    named = [column for column in texts if {"nam", "titl"} & set(words_of(column))]
    named += [
        c
        for c in texts
        if words_of(c) == [canonical(table.name)] or (table.rows <= 30 and "description" in words_of(c))
    ]
    ids = [column for column in distinct if column.role == "id"]
    return (named or (texts if table.rows > 30 else []) or ids or texts or table.columns)[0]


def names_rows(workspace: Workspace, column: Column) -> bool:
    table = workspace.tables[table_of(column)]
    distinct = table.profiles[column.name].distinct
    return distinct == table.rows or (
        column is row_label(table) and column.role != "id" and distinct >= 0.8 * table.rows
    )


def people_columns(workspace: Workspace, table: str) -> list[Column]:
    people = set(map(canonical, PERSON_WORDS))
    for near in tables_near(workspace, table):
        keys = [link.column for link in workspace.relationships if (link.table, link.parent) == (table, near.name)]
        personal = people & set(map(canonical, "_".join([near.name, *keys]).split("_"))) or any(
            words_of(c)[-1:] in (["age"], ["gender"], ["sex"]) for c in near.columns
        )
        if (
            near.name != table
            and not personal
            and not any((people - {"nam"}) & set(words_of(c)) for c in near.columns if c.kind == "text")
        ):
            continue
        found = [c for c in near.columns if c.kind == "text" and c.role != "id" and people & set(words_of(c)[-2:])]
        found = [c for c in found if words_of(c)[-1] in people | {"to", "by"} and "product" not in words_of(c)]
        if found := found or [column for column in near.columns if _holds_people(near, column)]:
            # "Campaign Name" is no person, where there is an Owner.
            found = [c for c in found if personal or words_of(c) != ["nam"]] or found
            owners = people | {"first", "last", "full"}
            return [c for c in found if words_of(c)[-1] != "nam" or words_of(c)[-2:][0] in owners] or found
    return []


def _holds_people(table: Table, column: Column) -> bool:
    """A header such as Adjuster, over values such as Nadia Ferris."""
    values = table.profiles[column.name].values[:20]
    named = sum(bool(re.fullmatch(r"[A-Z]\w+ [A-Z][\w'-]+", value)) for value in values)
    return column.name.split("_")[0].endswith(("er", "or", "ist", "ian", "ant")) and named > 0.8 * len(values) > 0


def columns_about(workspace: Workspace, table: str, word: str) -> list[Column]:
    """The number columns that best fit a notion such as price or age."""
    indexes = {index.table.name: index for index in indexes_for(workspace)}
    for near in tables_near(workspace, table):
        matches = [match for match in indexes[near.name].columns([word], [False]) if match.column.role == "measure"]
        if matches:
            best = max(match.score for match in matches)
            return [match.column for match in matches if match.score > best - (0.3 if word == "long" else 0.02)]
        if word == "long" and (timed := [column for column in near.measures if seconds_in_unit(column)]):
            return timed
    return []


def seconds_in_unit(column: Column) -> int | None:
    words = [
        *words_of(column),
        canonical(column.unit or "-"),
        {"min": "minut", "s": "second"}.get("".join(words_of(column)[-1:])),
    ]
    return next((seconds for unit, seconds in TIME_UNITS.items() if canonical(unit) in words), None)


def acted_in(workspace: Workspace, table: str, tokens: list[Token]) -> str:
    """Where a verb such as "bought" says that the table's rows did something, the one table that records it."""
    children = {link.table for link in workspace.relationships if link.parent == table}
    acts = any(stem(token.text.lower()) in ACTS and token.tag in ("verb", "filler", "have") for token in tokens)
    return min(children) if acts and len(children) == 1 else ""
