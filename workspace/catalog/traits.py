"""What a table's own rows show about its columns. Each trait is found when it is first needed."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from itertools import permutations
from typing import Any, TypeVar

from ..formatting import listed
from ..intake import CURRENCY_CODES
from ..names import fold, label_key, name_words, quoted, singular
from ..schema import Column, Nature
from .levels import Level, is_named_like_a_level, level_of
from .members import total_members
from .natures import MONEY_WORDS, QUANTITY_WORDS, is_additive, nature_of
from .tables import Table
from .workspace import Workspace

T = TypeVar("T")
SAMPLE_ROWS = 200
MAX_PARTS_TRIED = 24
RATIO_WORDS = set(
    "rate ratio pct percent percentage share margin per avg average ctr cpc cpm cpa roi roas aov arpu".split()
)
CONVERTED_WORDS = {"base", "converted", "home", "reporting", "functional", *map(str.lower, CURRENCY_CODES)}
SIDES = (
    ("credit", "debit"), ("cr", "dr"), ("c", "d"), ("in", "out"), ("income", "expense"), ("deposit", "withdrawal"),
    ("inflow", "outflow"), ("haben", "soll"), ("h", "s"), ("receipt", "payment"), ("money in", "money out"),
)  # fmt: skip
SIDE_HEADERS = {"debit", "credit", "dc", "cd", "dr", "cr", "direction", "sign", "soll", "haben", "side"}
CALENDARS = (
    calendar.month_name[1:],
    "januar februar marz april mai juni juli august september oktober november dezember".split(),
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre".split(),
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre".split(),
    calendar.day_name[:],
    "montag dienstag mittwoch donnerstag freitag samstag sonntag".split(),
    "lundi mardi mercredi jeudi vendredi samedi dimanche".split(),
    "lunes martes miercoles jueves viernes sabado domingo".split(),
)


@dataclass(frozen=True)
class Ratio:
    above: Column
    below: Column
    scale: int


@dataclass(frozen=True)
class Direction:
    column: Column
    positive: list[str]
    negative: list[str]


def _once(find: Callable[["Traits", Column], T]) -> Callable[["Traits", Column], T]:
    @wraps(find)
    def remembered(traits: "Traits", column: Column) -> T:
        if (key := (find.__name__, column.name)) not in traits.found:
            traits.found[key] = find(traits, column)
        return traits.found[key]  # type: ignore[no-any-return]

    return remembered


def _words(column: Column) -> set[str]:
    return {singular(word) for word in name_words(column.label)}


class Traits:
    def __init__(self, workspace: Workspace, table: Table) -> None:
        self._workspace, self._table = workspace, table
        self.found: dict[tuple[str, str], Any] = workspace.memo.setdefault((table.name, table.version), {})

    def nature(self, column: Column) -> Nature:
        nature = nature_of(column)
        if column.nature or column.role != "measure":
            return nature
        if self.level(column):
            return "level"
        has_quantity = any(_words(other) & QUANTITY_WORDS and is_additive(other) for other in self._table.columns)
        is_unit_price = nature == "typical" and "price" in _words(column) and has_quantity
        return "rate" if is_unit_price or self.ratio(column) else nature

    @_once
    def level(self, column: Column) -> Level | None:
        insist = column.nature == "level"
        named = not column.nature and not column.as_is and column.role == "measure" and is_named_like_a_level(column)
        return (
            level_of(self._workspace, self._table, column, insist) if insist or (named and column.unit != "%") else None
        )

    @_once
    def ratio(self, column: Column) -> Ratio | None:
        """The two amounts whose quotient this column is, in every row, as far as its rounding can show."""
        parts = [other for other in self._table.columns if is_additive(other) and other != column][:MAX_PARTS_TRIED]
        named = column.unit == "%" or _words(column) & RATIO_WORDS
        if column.role != "measure" or column.as_is or column.nature not in ("", "rate") or not named or len(parts) < 2:
            return None
        names = ", ".join(f"{quoted(other.name)}::DOUBLE" for other in (column, *parts))
        rows = self._workspace.fetch(
            f"SELECT {names} FROM {quoted(self._table.name)} WHERE {quoted(column.name)} <> 0", SAMPLE_ROWS
        )
        slack = 0.51 * 10.0 ** -(column.places if column.places is not None else 0 if column.kind == "integer" else 6)
        for above, below in permutations(range(1, len(parts) + 1), 2):
            usable = [row for row in rows if row[above] is not None and row[below]]
            telling = len({row[0] for row in usable}) >= min(3, max(2, len(rows))) and len(usable) >= 0.9 * len(rows)
            for scale in (1, 100, 1000) if telling else ():
                if all(abs(scale * row[above] / row[below] - row[0]) <= slack + 1e-6 * abs(row[0]) for row in usable):
                    return Ratio(parts[above - 1], parts[below - 1], scale)
        return None

    @_once
    def currency(self, column: Column) -> Column | None:
        """The column that names each row's currency, where there are several."""
        columns, words = self._table.columns, _words(column)
        if column.role != "measure" or column.as_is or column.unit or words & (CONVERTED_WORDS | {"rate", "count"}):
            return None
        found = [other for other in columns if self._holds_currencies(other)]
        found.sort(key=lambda other: (-len(_words(other) & words), abs(columns.index(other) - columns.index(column))))
        beside = bool(found) and abs(columns.index(found[0]) - columns.index(column)) == 1 and column.places == 2
        return found[0] if found and (words & MONEY_WORDS or beside) else None

    def _holds_currencies(self, column: Column) -> bool:
        values = {value.strip().upper() for value in self._table.profiles[column.name].values}
        known = sum(value in CURRENCY_CODES or value in "$€£¥₹" for value in values)
        named = bool(_words(column) & {"currency", "ccy", "curr", "cur", "wahrung", "devise", "moneda"})
        return len(values) > 1 and not column.as_is and (known == len(values) or (named and len(values) < 200))

    @_once
    def direction(self, column: Column) -> Direction | None:
        """The column that gives the sign of an amount which is written without one."""
        if not is_additive(column) or (self._table.profiles[column.name].low or 0) < 0:
            return None
        for other in [other for other in self._table.columns if not other.as_is]:
            values = self._table.profiles[other.name].values
            keys = [singular(label_key(value).rstrip(".")) if len(value) > 2 else value.lower() for value in values]
            for plus, minus in SIDES:
                if set(keys) == {plus, minus} and (len(plus) > 1 or _words(other) & SIDE_HEADERS):
                    positive, negative = (
                        [v for v, key in zip(values, keys, strict=True) if key == side] for side in (plus, minus)
                    )
                    return Direction(other, positive, negative)
        return None

    @_once
    def order(self, column: Column) -> tuple[str, ...]:
        """A whole calendar of months or weekdays, spelt as the column spells those that it has."""
        spellings = self.spellings(column) if len(self._table.profiles[column.name].values) in range(2, 40) else {}
        values = [value for value in self._table.profiles[column.name].values if value not in spellings]
        for names in CALENDARS if 1 < len(values) <= 12 and not column.as_is else ():
            keys = [fold(value).strip(" .") for value in values]
            places = [
                [at for at, name in enumerate(names) if len(key) > 2 and name.lower().startswith(key)] for key in keys
            ]
            if all(len(found) == 1 for found in places) and len({found[0] for found in places}) == len(values):
                own = {found[0]: value for found, value in zip(places, values, strict=True)}
                return tuple(own.get(at, name.capitalize()) for at, name in enumerate(names))
        return ()

    @_once
    def spellings(self, column: Column) -> dict[str, str]:
        """Each label that differs from a commoner one only in case or spacing, with that one."""
        if column.kind != "text" or column.role == "id" or column.as_is:
            return {}
        values, name = self._table.profiles[column.name].values, quoted(column.name)
        if not values:
            key = f"lower(trim(regexp_replace({name}, '\\s+', ' ', 'g')))"
            rows = self._workspace.fetch(
                f"SELECT {name} FROM (SELECT {name}, count(*) AS copies FROM {quoted(self._table.name)} GROUP BY 1)"
                f" QUALIFY count(*) OVER (PARTITION BY {key}) > 1 ORDER BY {key}, copies DESC, 1"
            )
            values = [row[0] for row in rows]
        groups: dict[str, list[str]] = {}
        for value in values:
            groups.setdefault(label_key(value), []).append(value)
        # In a grade or a unit, such as a and A or mW and MW, the case is the meaning.
        alike = [group for key, group in groups.items() if len(group) > 1 and (len(key) > 1 or len(groups) <= 3)]
        return {variant: _usual(group) for group in alike for variant in group if variant != _usual(group)}

    def total_members(self) -> list[tuple[Column, str]]:
        if ("total_members", "") not in self.found:
            amounts = [column for column in self._table.columns if is_additive(column) and not column.as_is]
            self.found["total_members", ""] = total_members(self._workspace, self._table, amounts)
        return self.found["total_members", ""]  # type: ignore[no-any-return]

    def remarks(self, column: Column, with_values: bool = True) -> list[str]:
        """What an analyst, or a model, should know before using the column."""
        remarks = []
        if ratio := self.ratio(column):
            remarks.append(f"a rate: total {ratio.above.label} over total {ratio.below.label}")
        elif level := self.level(column):
            each = f" of each {listed([holder.label for holder in level.holders])}" if level.holders else ""
            remarks.append(f"a level: take it at the latest {level.date.label}{each}")
        elif words := {"id": "an id: never added up", "rate": "never added up"}.get(self.nature(column)):
            remarks.append(words)
        if currency := self.currency(column):
            remarks.append(f"a total for each {currency.label}")
        if direction := self.direction(column):
            remarks.append(f"its sign is in {direction.column.label}")
        if self.order(column):
            remarks.append("in calendar order")
        if self._table.profiles[column.name].values and self.spellings(column):
            remarks.append("spellings that differ in case or spacing are one")
        members = [member for holder, member in self.total_members() if holder == column]
        return remarks + [
            f"{repr(member) if with_values else 'one member'} is the sum of the others" for member in members
        ]


def _usual(spellings: list[str]) -> str:
    """The commonest that is not all in one case, if there is one."""
    return next(
        (label for label in spellings if re.search("[A-Z].*[a-z]", label) and label == label.strip()), spellings[0]
    )


def traits_of(workspace: Workspace, table: Table) -> Traits:
    return Traits(workspace, table)
