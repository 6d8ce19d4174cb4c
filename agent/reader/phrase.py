"""A stretch of the question, and what it may mean. Phrases never change: rules make larger ones from them."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from tabletrace.workspace import Column, Learned

GUESS = 1.0
"""What a match that is not sure costs, at the least."""


@dataclass(frozen=True)
class Guess:
    """Something that the words do not say. A reading with one is offered, never answered."""

    words: str
    lesson: Learned | None = None
    skipped: bool = False


@dataclass(frozen=True)
class Field:
    """A loaded column, as a phrase holds it."""

    table: str
    name: str

    def __str__(self) -> str:
        return f"{self.table}.{self.name}"

    @classmethod
    def of(cls, column: Column) -> "Field":
        assert column.origin is not None
        return cls(*column.origin)


@dataclass(frozen=True)
class Phrase:
    kind: str
    start: int = 0
    end: int = 0
    cost: float = 0
    formula: str = ""
    field: Field | None = None
    """The column, while the phrase is still about just one."""
    table: str = ""
    """For rows: whose."""
    meaning: str = ""
    number: Decimal | None = None
    values: tuple[str, ...] = ()
    parts: tuple["Phrase", ...] = ()
    """What a larger phrase is about, such as the figure of a ranking."""
    tests: tuple["Phrase", ...] = ()
    """Conditions that were said as part of it: the "urgent" of "urgent tickets"."""
    tables: frozenset[str] = frozenset()
    guesses: tuple[Guess, ...] = ()
    notes: tuple[str, ...] = ()

    def but(self, **changes: Any) -> "Phrase":
        return replace(self, **changes)


def on_column(kind: str, column: Column, **more: Any) -> Phrase:
    field = Field.of(column)
    return Phrase(kind, **{"formula": str(field), "field": field, "tables": frozenset([field.table]), **more})


def same(phrase: Phrase, **changes: Any) -> Phrase:
    """A phrase's meaning again. Its cost comes with it as a part."""
    return phrase.but(**{"cost": 0, **changes})
