"""What an analysis takes from the catalog where it is told nothing: the amount, the date and the labels."""

from dataclasses import dataclass
from typing import Any

from tabletrace.query import writing
from tabletrace.workspace import (
    ID_WORDS,
    Column,
    Relation,
    Table,
    Workspace,
    format_cell,
    name_words,
    singular,
    traits_of,
)

from .wording import plain

TAKINGS = "revenue sale turnover amount total income spend spent profit value cost charge payment fare".split()
QUALIFIERS = {"net", "total", "amount", "usd", "eur", "gbp"}
QUANTITIES = {"quantity", "qty", "unit", "volume"}
CUSTOMERS = set("customer client user account member subscriber buyer patient donor guest player student".split())
PRODUCTS = {"product", "item", "sku", "article", "model", "track"}
NOT_WHEN_IT_HAPPENED = set("birth dob due required expiry expiration updated modified hire end".split())
NEVER_SPLIT_BY = set("address phone fax email url path photo picture note comment postal zip courtesy".split())
KINDS = {"category", "type", "segment", "group", "class", "department", "brand"}
CALENDAR_WORDS = {"year", "quarter", "month", "week", "period", "date", "fy"}
YES_AND_NO = ({"y", "n"}, {"yes", "no"}, {"t", "f"}, {"true", "false"})
NOTHING = {"null", "none", "na", "n/a", "nan"}
LONGEST_LABEL = 60
MOST_MEMBERS = 1000


@dataclass(frozen=True)
class Dimension:
    formula: str
    name: str
    column: Column
    is_flag: bool = False

    def label(self, member: Any) -> str:
        return format_cell(bool(member) if self.is_flag and member in (0, 1) else member, self.column)

    def called(self, member: Any) -> str:
        if member is None:
            return f"the group with no {self.name}"
        if self.is_flag:
            return f"the group where {self.name} is {self.label(member)}"
        label = self.label(member)
        says_what_it_is = label.lower().startswith(f"{self.name.rpartition(' ')[2]} ")
        return label if says_what_it_is else f"the {self.name} {label}"

    def condition(self, *members: Any) -> str:
        named = [member for member in members if member is not None]
        tests = [writing.condition(self.formula, "=", named)] if named else []
        tests += [writing.condition(self.formula, "blank")] if None in members else []
        return f"({' OR '.join(tests)})"


def words_of(column: Column) -> set[str]:
    return set(map(singular, name_words(column.label)))


def formula_of(column: Column) -> str:
    return ".".join(column.origin or (column.name,))


def yes_condition(workspace: Workspace, column: Column) -> str:
    """Where the column answers a yes-or-no question, the condition for yes."""
    profile, name = workspace.profile(column), formula_of(column)
    if column.kind == "boolean":
        return name
    if profile and column.kind == "integer" and (profile.low, profile.high) == (0, 1):
        return f"{name} = 1"
    labels = {value.strip().lower(): value for value in profile.values} if profile else {}
    if set(labels) not in YES_AND_NO:
        return ""
    return writing.condition(name, "=", [next(value for key, value in labels.items() if key[0] in "yt")])


def looked_up(workspace: Workspace, rows: Relation) -> list[Relation]:
    """The rows, then the tables that they refer to by a sure key, the nearest first."""
    found, at_hand = [rows], {column.origin for column in rows.columns}
    for _ in workspace.tables:
        for link in workspace.relationships:
            is_sure = not link.guessed and link.cardinality != "many-to-many" and (link.table, link.column) in at_hand
            if is_sure and not any(origin and origin[0] == link.parent for origin in at_hand):
                found.append(workspace.tables[link.parent])
                at_hand |= {column.origin for column in found[-1].columns}
    return found


def amounts_of(workspace: Workspace, rows: Relation) -> list[Column]:
    """The columns that add up or are levels, the likeliest to be the main one first."""

    def adds_up(column: Column) -> bool:
        table = workspace.tables.get(column.origin[0]) if column.origin else None
        nature = traits_of(workspace, table).nature(column) if table else column.nature
        return nature in ("amount", "level") and not yes_condition(workspace, column)

    def rank(column: Column) -> tuple[bool, int, bool]:
        words = words_of(column)
        place = next((at for at, word in enumerate(TAKINGS) if word in words), len(TAKINGS))
        return place == len(TAKINGS) or len(words - QUALIFIERS) > 1, place, not column.unit

    return sorted(filter(adds_up, rows.measures), key=rank)


def quantity_of(workspace: Workspace, rows: Relation) -> Column | None:
    sold = [c for c in amounts_of(workspace, rows) if words_of(c) & QUANTITIES and "stock" not in words_of(c)]
    return next((column for column in sold if not words_of(column) & set(TAKINGS[2:])), None)


def date_of(workspace: Workspace, rows: Relation) -> Column | None:
    """When a row happened."""
    for near in looked_up(workspace, rows):
        times = [c for c in near.columns if c.role == "time" and (not (p := workspace.profile(c)) or p.distinct > 1)]
        dates = [column for column in times if column.temporal] or times
        if dates := [column for column in dates if near is rows or not words_of(column) & NOT_WHEN_IT_HAPPENED]:
            return min(dates, key=lambda column: bool(words_of(column) & NOT_WHEN_IT_HAPPENED))
    return None


def noun_of(workspace: Workspace, rows: Relation) -> str:
    """What one row is, as its own id tells."""
    for column in rows.columns:
        words, profile = name_words(column.label), workspace.profile(column)
        table = workspace.tables.get(column.origin[0]) if column.origin else None
        is_own_id = column.role == "id" and table and profile and profile.exact and profile.distinct == table.rows
        if is_own_id and len(words) == 2 and words[1] in ID_WORDS and words[0] not in NEVER_SPLIT_BY:
            return words[0]
    return "row"


def dimension_of(workspace: Workspace, rows: Relation, column: Column) -> Dimension:
    """A key gives way to the name of what it refers to."""
    links = [link for link in workspace.relationships if (link.table, link.column) == column.origin and not link.also]
    for link in [link for link in links if not link.guessed and link.matched == 1]:
        only_way = sum(other.parent == link.parent for other in workspace.relationships if other.table == link.table)
        if only_way == 1 and (named := _name_of_rows(workspace.tables[link.parent])):
            return dimension_of(workspace, rows, named)
    table = workspace.tables.get(column.origin[0]) if column.origin else None
    name, thing = plain(column.label), singular(plain(table.name)) if table else ""
    if column.role == "id" and " " in name and name.rpartition(" ")[2].lower() in ID_WORDS:
        name = name.rpartition(" ")[0]
    if table and column.origin not in {own.origin for own in rows.columns}:
        if column == _name_of_rows(table) or (column.role == "id" and table.is_unique(column)):
            name = thing
        elif _is_list_of_things(workspace, table) and thing not in name:
            name = f"{thing} {name}"
    return Dimension(formula_of(column), name.removesuffix(" name"), column, bool(yes_condition(workspace, column)))


def _name_of_rows(table: Table) -> Column | None:
    unique = [c for c in table.columns if c.kind == "text" and c.role != "id" and table.is_unique(c)]
    own = set(map(singular, name_words(table.name)))
    named = [column for column in unique if words_of(column) & {"name", "title"} or words_of(column) <= own]
    return min(named, key=lambda column: bool(words_of(column) & {"first", "contact", "title"}), default=None)


def _is_list_of_things(workspace: Workspace, table: Table) -> bool:
    """Customers, unlike orders, have names."""
    return bool(_name_of_rows(table)) or not date_of(workspace, table)


def dimensions_of(workspace: Workspace, rows: Relation, most: int = MOST_MEMBERS) -> list[Dimension]:
    """The labels that put rows into groups: those of the rows themselves, and the things that they refer to, first."""
    found: dict[str, Dimension] = {}
    for near in looked_up(workspace, rows):
        for column in near.columns:
            if _groups(workspace, near, column, most) and (near is rows or _describes_kinds(workspace, near, column)):
                dimension = dimension_of(workspace, rows, column)
                found.setdefault(dimension.formula, dimension)
    own = {column.origin for column in rows.columns}
    return sorted(found.values(), key=lambda d: d.column.origin not in own and d.name.count(" ") > 0)


def _describes_kinds(workspace: Workspace, table: Relation, column: Column) -> bool:
    """The cities of nine employees are the employees over again. Nor is a column of mostly nothing a label."""
    profile = workspace.profile(column)
    if not profile or profile.blanks > table.rows / 2 or (profile.values and profile.values[0].lower() in NOTHING):
        return False
    return column.role == "id" or profile.distinct <= table.rows / 3 or bool(words_of(column) & KINDS)


def _groups(workspace: Workspace, rows: Relation, column: Column, most: int) -> bool:
    profile = workspace.profile(column)
    if not profile:
        return column.role == "category"
    if column.role in ("measure", "time"):
        return bool(yes_condition(workspace, column))
    is_prose = sum(map(len, profile.values[:20])) > LONGEST_LABEL * len(profile.values[:20])
    repeats = profile.distinct <= 0.8 * rows.rows or (rows.rows < 10 and profile.distinct < rows.rows)
    is_key = any((link.table, link.column) == column.origin for link in workspace.relationships)
    # The lines of one order or invoice are no segment.
    is_receipt = column.role == "id" and not words_of(column) & (CUSTOMERS | PRODUCTS) and profile.distinct > 100
    is_other_code = column.role == "id" and not is_key and profile.distinct > rows.rows / 4 and profile.distinct > 20
    unfit = is_prose or is_receipt or is_other_code or words_of(column) & NEVER_SPLIT_BY
    return 1 < profile.distinct <= most and repeats and not unfit


def names_a_time(workspace: Workspace, column: Column) -> bool:
    """A month's name or a quarter's label says again what the date says."""
    table = workspace.tables.get(column.origin[0]) if column.origin else None
    in_calendar = table and column.kind == "text" and len(traits_of(workspace, table).order(column)) == 12
    return bool(in_calendar) or (bool(words_of(column) & CALENDAR_WORDS) and len(words_of(column)) <= 2)


def member_key(workspace: Workspace, rows: Relation, kinds: set[str]) -> Dimension | None:
    """The column that says which customer, or which product, a row is of."""
    for near in looked_up(workspace, rows):
        keys = [c for c in near.columns if c.role in ("id", "text", "category") and words_of(c) & kinds]
        keys = [column for column in keys if words_of(column) <= kinds | ID_WORDS | {"name", "email"}]
        if keys:
            profiles = {c.name: profile.distinct if (profile := workspace.profile(c)) else 0 for c in keys}
            return dimension_of(workspace, rows, max(keys, key=lambda c: (profiles[c.name], c.role != "id")))
    return None
