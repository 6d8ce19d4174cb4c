"""A stretch of the question, with everything that it might mean."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal

from tabletrace.workspace import Column, Definition, singular

from .periods import NamedPeriod


@dataclass(frozen=True)
class ColumnMatch:
    score: float
    column: Column
    per: Column | None = None
    """In "order value", the order id, where an order has several rows."""


@dataclass(frozen=True)
class ValueMatch:
    score: float
    column: Column
    value: str


@dataclass(eq=False)
class Token:
    tag: str
    """column, value, table, definition, period, number, quoted, verb, unknown, or a tag of the lexicon."""
    meaning: str = ""
    score: float = 1.0
    text: str = ""
    start: int = 0
    end: int = 0
    columns: list[ColumnMatch] = field(default_factory=list)
    values: list[ValueMatch] = field(default_factory=list)
    table: str = ""
    number: Decimal | None = None
    period: NamedPeriod | None = None
    definition: Definition | None = None
    via: Column | None = None
    """The key that the words name, such as the origin of a flight."""
    soft: bool = False
    """A verb: it may name data, but may also be left unused."""
    used: bool = False

    def column(self, fits: Callable[[Column], bool] = lambda _: True) -> Column | None:
        """The best match that fits, unless a far better one does not."""
        floor = self.columns[0].score - 0.25 if self.columns else 0
        return next((match.column for match in self.columns if match.score >= floor and fits(match.column)), None)

    def rivals(self, column: Column) -> list[Column]:
        """Other columns of the same table and role that the words name just as well."""
        score = next((match.score for match in self.columns if match.column is column), None)
        return [
            match.column
            for match in self.columns
            if score is not None
            and abs(match.score - score) < 0.005
            and match.column is not column
            and (table_of(match.column), match.column.role) == (table_of(column), column.role)
        ]


def is_plural(token: Token) -> bool:
    return token.text.lower() != singular(token.text.lower()) or token.text.lower() in ("people", "staff")


def table_of(column: Column) -> str:
    return column.origin[0] if column.origin else ""
