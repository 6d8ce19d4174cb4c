"""Conditions as SQL. A value that the data does not have is an error, never an empty total."""

import re
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

from sqlglot import exp

from tabletrace.workspace import (
    Condition,
    QueryError,
    Relation,
    Workspace,
    build,
    fold,
    format_cell,
    listed,
    nearest,
    select,
    term,
)

from .periods import WEEKDAYS, Period, as_day, partial_period_notes

COMPARISONS = {">": "above", ">=": "at least", "<": "below", "<=": "at most"}
TEXT_TESTS = {
    "contains": ("CONTAINS", "contains"),
    "not_contains": ("CONTAINS", "does not contain"),
    "starts_with": ("STARTS_WITH", "starts with"),
    "ends_with": ("ENDS_WITH", "ends with"),
}
TRUTHS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)


@dataclass
class Predicate:
    sql: exp.Expr
    words: list[str]
    notes: list[str] = field(default_factory=list)


def predicate_for(
    workspace: Workspace, source: Relation, conditions: list[Condition], any_of: bool = False
) -> Predicate:
    parts = [_Test(workspace, source, condition).predicate() for condition in conditions]
    words = [text for part in parts for text in part.words]
    return Predicate(
        (exp.or_ if any_of else exp.and_)(*(part.sql for part in parts)),
        [" or ".join(words)] if any_of else words,
        [note for part in parts for note in part.notes],
    )


class _Test:
    def __init__(self, workspace: Workspace, source: Relation, condition: Condition) -> None:
        self._workspace, self._source = workspace, source
        self._column = source.column(condition.column)
        self._operator, self._values = condition.operator, condition.values
        self._profile = workspace.profile(self._column)
        self._notes: list[str] = []

    def predicate(self) -> Predicate:
        sql, words = self._build()
        column = self._column
        if self._operator in ("!=", "not_contains"):
            sql = build("$x IS NULL OR NOT ($test)", x=column, test=sql) if self._has_blanks() else exp.not_(sql)
        return Predicate(sql, [f"{column.label} {words}"], self._notes)

    def _has_blanks(self) -> bool:
        if self._profile and self._profile.blanks:
            self._notes.append(f"Rows with a blank {self._column.label} are included.")
        return not self._profile or bool(self._profile.blanks) or self._source.name not in self._workspace.tables

    def _build(self) -> tuple[exp.Expr, str]:
        column, operator, values = self._column, self._operator, self._values
        if operator in ("blank", "not_blank"):
            blank = build("$x IS NULL", x=column)
            return (blank, "is blank") if operator == "blank" else (exp.not_(blank), "is not blank")
        wanted = 2 if operator == "between" else 1 if operator in COMPARISONS else max(1, len(values))
        if len(values) != wanted:
            raise QueryError(
                f"{operator} on {column.name} needs {wanted} value{'s' * (wanted > 1)}, not {len(values)}."
            )
        if operator in TEXT_TESTS:
            return self._text_test()
        if operator == "weekday":
            return self._weekday_test()
        if column.temporal:
            return self._period_test([Period.parse(value) for value in values])
        if operator in ("=", "!="):
            cells = self._existing()
            test = term(column).eq(term(cells[0])) if len(cells) == 1 else term(column).isin(*map(term, cells))
            shown = listed([format_cell(cell, column) for cell in cells], "or")
            return test, f"is {'not ' * (operator == '!=')}{shown}"
        if column.kind == "text" and any(re.fullmatch(r"-?[\d.,]+", value) for value in values):
            raise QueryError(
                f"{column.name} holds text, so it cannot be compared with a number. Change its type first."
            )
        cells = [self._typed(value) for value in values]
        if operator == "between":
            low, high = sorted(cells)
            span = f"is from {format_cell(low, column)} to {format_cell(high, column)}"
            return build("$x BETWEEN $low AND $high", x=column, low=low, high=high), span
        words = f"is {COMPARISONS[operator]} {format_cell(cells[0], column)}"
        return build(f"$x {operator} $value", x=column, value=cells[0]), words

    def _typed(self, value: str) -> Any:
        column = self._column
        if column.kind == "boolean":
            if value.lower() not in TRUTHS:
                raise QueryError(f"{column.name} is true or false, never {value!r}.")
            return TRUTHS[value.lower()]
        if not column.numeric:
            return value
        try:
            number = Decimal(re.sub(r"[$€£%\s]|,(?=\d{3}(\D|$))", "", value))
        except InvalidOperation:
            number = Decimal("NaN")
        if not number.is_finite():
            raise QueryError(f"{column.name} holds numbers, and {value!r} is not one.")
        return number

    def _whole_column(self) -> tuple[str, exp.Expr]:
        """Where to look for a value: one that an earlier filter removed is no mistake."""
        origin = self._column.origin
        return (
            (origin[0], exp.column(origin[1])) if origin and self._profile else (self._source.name, term(self._column))
        )

    def _search(self, test: str, value: Any, limit: int) -> list[Any]:
        table, cell = self._whole_column()
        query = select(table, cell).distinct().where(build(test, x=cell, value=value)).limit(limit)
        return [row[0] for row in self._workspace.fetch(query)]

    def _existing(self) -> list[Any]:
        column, found = self._column, []
        for value in self._values:
            if column.kind == "text":
                matches = self._spellings(value)
            else:
                matches = [self._typed(value)]
                if column.role in ("id", "time") and not self._search("$x = $value", matches[0], 1):
                    matches = []
            if not matches:
                raise self._unknown(value)
            found += matches
        return list(dict.fromkeys(found))

    def _spellings(self, value: str) -> list[str]:
        known = self._profile.values if self._profile else []
        wanted = fold(value.strip())
        if known:
            matches = [other for other in known if fold(other) == wanted]
        else:
            matches = self._search("LOWER($x) = LOWER($value)", value.strip(), 20)
        if len(matches) > 1:
            self._notes.append(f"{listed([repr(match) for match in matches])} were taken as one {self._column.label}.")
        return matches

    def _unknown(self, value: str) -> QueryError:
        column, profile = self._column, self._profile
        if column.kind != "text" and profile:
            return QueryError(f"{column.label} has no {value}. It runs from {profile.low} to {profile.high}.")
        known = profile.values if profile and profile.values else self._search("NOT $x IS NULL", None, 10_000)
        close = listed([repr(other) for other in nearest(value, map(str, known))])
        return QueryError(f"{column.label} has no value {value!r}. The nearest are {close or 'none: it is empty'}.")

    def _text_test(self) -> tuple[exp.Expr, str]:
        function, words = TEXT_TESTS[self._operator]
        template = f"{function}(LOWER({'$x' if self._column.kind == 'text' else 'CAST($x AS TEXT)'}), $value)"
        for value in self._values:
            if not self._search(template, value.lower(), 1):
                raise self._unknown(value)
        tests = (build(template, x=self._column, value=value.lower()) for value in self._values)
        return exp.or_(*tests), f"{words} {listed([repr(value) for value in self._values], 'or')}"

    def _weekday_test(self) -> tuple[exp.Expr, str]:
        days = [value.capitalize() for value in self._values]
        if not self._column.temporal or self._column.period not in ("", "day") or not set(days) <= set(WEEKDAYS):
            raise QueryError("weekday needs a column of dates, and names such as Monday.")
        return build("DAYNAME($x)", x=self._column).isin(*map(term, days)), f"is a {listed(days, 'or')}"

    def _period_test(self, periods: list[Period]) -> tuple[exp.Expr, str]:
        column, operator, first = self._column, self._operator, periods[0]
        if operator in COMPARISONS:
            edge = first.end if operator in (">", "<=") else first.start
            words = {">": "after", ">=": "from", "<": "before", "<=": "up to"}[operator]
            return build("$x >= $edge" if ">" in operator else "$x < $edge", x=column, edge=edge), f"is {words} {first}"
        words = (
            f"is {'not ' * (operator == '!=')}{'in ' * (first.grain != 'day')}{listed(list(map(str, periods)), 'or')}"
        )
        if operator == "between":
            first, last = sorted(periods, key=lambda period: str(period.start))
            periods, words = [Period(first.start, last.end, "span")], f"is from {first} to {last}"
        for period in periods:
            self._check_covered(period, words.removeprefix("is ") if operator == "between" else f"in {period}")
        tests = (build("$x >= $start AND $x < $end", x=column, start=p.start, end=p.end) for p in periods)
        return exp.or_(*tests), words

    def _check_covered(self, period: Period, when: str) -> None:
        profile, label = self._profile, self._column.label
        if not profile or profile.low is None or self._operator == "!=":
            return
        low, high, start, end = map(as_day, (profile.low, profile.high, period.start, period.end))
        if start > high or end < low or (end == low and period.grain != "second"):
            raise QueryError(f"There is no data {when}. {label} runs from {low} to {high}.")
        self._notes += partial_period_notes(profile.low, profile.high, profile.distinct, [period], label)
