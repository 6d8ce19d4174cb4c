"""One condition as the form holds it: a subject, an operator and values, or else a formula."""

import re
from dataclasses import dataclass, field, replace
from decimal import Decimal
from uuid import uuid4

from tabletrace.query import taken_apart, writing
from tabletrace.workspace import Column, QueryError

NUMBER = r"-?\d+(?:\.\d+)?"
OF_ALL = {"blank": "is blank", "not_blank": "is not blank"}
OF_LABELS = {"=": "is", "<>": "is not", "contains": "contains", "starts_with": "starts with"}
OF_NUMBERS = {">": "is above", ">=": "is at least", "<": "is below", "<=": "is at most", "between": "is between"}
OF_DATES = {"=": "is in", "<>": "is not in", "between": "is between", ">=": "is from", "<=": "is up to"}
OF_DATES |= {">": "is after", "<": "is before"}


def operators_for(column: Column) -> dict[str, str]:
    """Each with its words, the likeliest first."""
    if column.temporal:
        return OF_DATES | OF_ALL
    same = {"=": "is", "<>": "is not"}
    if column.numeric:
        return (OF_NUMBERS | same if column.role == "measure" else same | OF_NUMBERS) | OF_ALL
    return (same if column.kind == "boolean" else OF_LABELS) | OF_ALL


@dataclass(frozen=True)
class Condition:
    subject: str = ""
    """With none, the condition is its formula."""
    operator: str = "="
    values: tuple[str, ...] = ()
    formula: str = ""
    """As it was written. It stands until the subject's operator or values change."""
    on_groups: bool = False
    id: str = field(default_factory=lambda: uuid4().hex, compare=False)

    @property
    def boxes(self) -> int | None:
        """How many values it takes; None for any number."""
        return (
            None if self.operator in ("=", "<>") else {"between": 2, "blank": 0, "not_blank": 0}.get(self.operator, 1)
        )

    def changed(self, operator: str, values: tuple[str, ...]) -> "Condition":
        same = (operator, values) == (self.operator, self.values)
        return self if same else replace(self, operator=operator, values=values, formula="")

    def text(self, column: Column | None) -> str:
        """Raises QueryError while it is unfinished: leaving it out would answer another question."""
        if self.formula.strip():
            return self.formula
        if not self.subject or column is None:
            raise QueryError("Write the condition's formula, or remove the condition.")
        if self.boxes != 0 and (not all(self.values) or len(self.values) < (self.boxes or 1)):
            raise QueryError(f"Give a value for {column.label}, or remove that condition.")
        values = [_as_fraction(value) if column.fraction else value for value in self.values]
        subject = self.subject if re.fullmatch(r'[\w.]+|"[^"]+"', self.subject) else f"({self.subject})"
        test = writing.condition("", self.operator, values) if column.numeric else ""
        if test and all(re.fullmatch(NUMBER, value) for value in values):
            return subject + test.replace("'", "")
        return writing.condition(subject, self.operator, values)


def _as_fraction(value: str) -> str:
    percent = re.fullmatch(f"({NUMBER}) ?%", value.strip())
    return str(Decimal(percent[1]) / 100) if percent else value


def conditions_in(text: str, on_groups: bool = False) -> list[Condition]:
    return [Condition(*pieces, on_groups) for pieces in taken_apart(text)]
