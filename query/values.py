"""The values in conditions, checked against the data. One that is not there is an error, never an empty total."""

import datetime as dt
import re
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from typing import Any

from sqlglot import exp

from tabletrace.workspace import QueryError, build, fold, label_key, listed, nearest, select, term

from .formulas import bare, call, compared, ours, text_of
from .kinds import MOMENTS, kind_of
from .labels import order_of
from .names import DEFINITION
from .periods import Period, as_day, is_relative, partial_period_notes, period_named
from .scope import Scope
from .shape import Shape

TRUTHS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)


def with_real_values(scope: Scope, shape: Shape, strict: bool = False) -> Shape:
    """Unless `strict`, a definition may name a value that this month's file happens to lack."""

    def checked(tree: exp.Expr) -> exp.Expr:
        holder = exp.Tuple(expressions=[tree.copy()])
        for test in reversed(list(holder.walk(prune=lambda node: isinstance(node, exp.Query)))):
            lenient = not strict and _in_definition(test)
            if (parts := compared(test)) and (better := _Test(scope, test, *parts, lenient).checked()) is not test:
                test.replace(better)
        return holder.expressions[0].pop()  # type: ignore[no-any-return]

    shape = shape.with_formulas(checked)
    return replace(shape, where=tuple(_as_spans(scope, list(shape.where))))


def _in_definition(node: exp.Expr | None) -> bool:
    return node is not None and (DEFINITION in node.meta or _in_definition(node.parent))


def date_text(value: exp.Expr) -> str | None:
    value = value.this if isinstance(value, exp.Cast) else value
    return value.name if value.is_string or (value.is_int and len(value.name) == 4) else None


def date_column(node: exp.Expr) -> exp.Expr:
    """The column whose range of dates anchors "last month" in a formula such as per(min(date), customer)."""
    return node.find(exp.Column, bfs=False) or node


def extent(scope: Scope, node: exp.Expr) -> tuple[Any, Any]:
    """The first and last date of a column, or its first and last year as dates."""
    node = date_column(node)
    if profile := scope.profile(node):
        low, high = profile.low, profile.high
    elif column := scope.plain_column(node):
        source = scope.relation(node.text("table")).name
        low, high = scope.workspace.fetch(select(source, build("MIN($x)", x=column), build("MAX($x)", x=column)))[0]
    else:
        raise QueryError(f"“{text_of(node)}” is not a column of dates.")
    if low is None:
        raise QueryError(f"{scope.column(node).label} has no dates.")
    if isinstance(low, int):
        return Period.parse(f"{low:04}").start, Period.parse(f"{high:04}-12-31").start
    return low, high


def period_of(scope: Scope, subject: exp.Expr, values: list[exp.Expr]) -> Period:
    """From the first value's period through the last's."""
    texts = [date_text(value) for value in values]
    if None in texts:
        raise QueryError("A period goes in quotes, as in during(date, '2024-03') or during(date, 'last month').")
    low, high = extent(scope, subject)
    column = scope.plain_column(date_column(subject))
    if column and column.period:
        # A column of months holds their first days, so its last month is complete.
        high = Period.around(high, column.period).end - dt.timedelta(1)
    periods = [period_named(text, low, high) for text in texts if text]
    return periods[0].through(periods[-1]) if len(periods) > 1 else periods[0]


def _as_spans(scope: Scope, tests: list[exp.Expr]) -> list[exp.Expr]:
    """From 2024-07-01 and before 2024-10-01 is Q3 2024, which reads better and is held against the data's range."""
    for start in [test for test in tests if isinstance(test, exp.GTE) and kind_of(scope, test.this) in MOMENTS]:
        for end in [test for test in tests if isinstance(test, exp.LT | exp.LTE) and test.this == start.this]:
            if not all(compared(test) and date_text(test.expression) for test in (start, end)):
                continue
            first, last = (period_of(scope, start.this, [test.expression]) for test in (start, end))
            stop = last.start if isinstance(end, exp.LT) else last.end
            for period in (Period.around(first.start, grain) for grain in ("day", "month", "quarter", "half", "year")):
                if (period.start, period.end) == (first.start, stop):
                    whole = call("during", start.this, term(period.code))
                    whole = _Test(scope, whole, start.this, whole.expressions[1:], lenient=False).checked()
                    return _as_spans(scope, [whole if test is start else test for test in tests if test is not end])
    return tests


class _Test:
    def __init__(self, scope: Scope, test: exp.Expr, subject: exp.Expr, values: list[exp.Expr], lenient: bool) -> None:
        self._scope, self._test, self._subject, self._values, self._lenient = scope, test, subject, values, lenient
        self._column, self._profile = scope.plain_column(subject), scope.profile(subject)
        self._label = self._column.label if self._column else text_of(subject)
        self._is_equality = isinstance(test, exp.EQ | exp.NEQ | exp.In)

    def checked(self) -> exp.Expr:
        kind = kind_of(self._scope, self._subject)
        if ours(self._test) == "during":
            return self._during(kind)
        if any(isinstance(value, exp.Null) for value in self._values):
            raise QueryError(f"To test {self._label} for a blank, write “is null” or “is not null”.")
        if kind in MOMENTS and all(map(date_text, self._values)):
            return self._dates()
        if not all(isinstance(bare(value), exp.Literal | exp.Boolean) or value.is_number for value in self._values):
            return self._test
        if kind == "text":
            return self._with(self._labels())
        if kind in ("number", "boolean"):
            return self._with(
                [self._number(value) if kind == "number" else self._truth(value) for value in self._values]
            )
        return self._test

    def _with(self, values: list[exp.Expr]) -> exp.Expr:
        test, subject = self._test, self._test.this.copy()
        if isinstance(test, exp.Between):
            return exp.Between(this=subject, low=values[0], high=values[1])
        if len(values) == 1 and not isinstance(test, exp.In):
            return type(test)(this=subject, expression=values[0])
        among = exp.In(this=subject, expressions=values)
        return exp.Not(this=among) if isinstance(test, exp.NEQ) else among

    def _truth(self, value: exp.Expr) -> exp.Expr:
        text = str(value.to_py()).lower()
        if text not in TRUTHS:
            raise QueryError(f"{self._label} is true or false, never {text_of(value)}.")
        return term(TRUTHS[text])

    def _number(self, value: exp.Expr) -> exp.Expr:
        if value.is_string:
            try:
                value = term(Decimal(re.sub(r"[$€£%\s]|,(?=\d{3}(\D|$))", "", value.name)) + 0)
                float(value.to_py())
            except (InvalidOperation, ValueError) as error:
                raise QueryError(f"{self._label} holds numbers, and {text_of(value)} is not one.") from error
        names_one = self._column and self._column.role in ("id", "time") and self._is_equality
        if names_one and self._profile and not self._lenient and not self._search("$x = $value", value, 1):
            span = f"{self._profile.low} to {self._profile.high}"
            raise QueryError(f"{self._label} has no {text_of(value)}. It runs from {span}.")
        return value.copy()

    def _labels(self) -> list[exp.Expr]:
        texts, order = [str(value.to_py()) for value in self._values], order_of(self._scope, self._subject)
        if not self._is_equality and not order:
            if not all(value.is_string for value in self._values):
                raise QueryError(f"{self._label} holds text, so it cannot be compared with a number. Change its type.")
            return [value.copy() for value in self._values]
        found = []
        for text in texts:
            spellings = self._spellings(text, order) or self._merged_into(text)
            if not spellings and not self._lenient:
                known = order or self._known() or self._search("NOT $x IS NULL", None, 10_000)
                close = listed([repr(other) for other in nearest(text, map(str, known))]) or "none: it is empty"
                raise QueryError(f"{self._label} has no value {text!r}. The nearest are {close}.")
            if len(spellings) > 1 and self._is_equality:
                self._scope.note(f"{listed([repr(other) for other in spellings])} were taken as one {self._label}.")
            found += (spellings if self._is_equality else spellings[:1]) or [text]
        return [term(text) for text in (dict.fromkeys(found) if self._is_equality else found)]

    def _known(self) -> list[str]:
        return self._profile.values if self._profile else []

    def _spellings(self, text: str, order: tuple[str, ...]) -> list[str]:
        known = self._known() or list(order)
        if not self._column and not known:
            return [text]
        column = self._column
        # Two ids that differ only in case are two ids.
        if column and (column.role == "id" or column.as_is) and (text in known or self._search("$x = $value", text, 1)):
            return [text]
        if not known:
            return self._search("LOWER(TRIM($x)) = LOWER($value)", text.strip(), 20)
        same = [other for other in known if label_key(other) == label_key(text)]
        same = same or [other for other in known if fold(label_key(other)) == fold(label_key(text))]
        return same or [other for other in order if len(text) > 2 and other[:3].lower() == text[:3].lower()][:1]

    def _merged_into(self, text: str) -> list[str]:
        """A label that cleaning merged into another now means that one."""
        origin = self._column.origin if self._column else None
        table = self._scope.workspace.tables.get(origin[0]) if origin else None
        kept = text
        for cleaning in [step.cleaning for step in table.steps] if table else []:
            same_column = (
                table and origin and [table.find(name) for name in cleaning.columns] == [table.find(origin[1])]
            )
            if same_column and label_key(kept) in map(label_key, cleaning.labels):
                kept = cleaning.value
        if kept == text:
            return []
        self._scope.note(f"{text!r} in {self._label} has been merged into {kept!r}, so that was used.")
        return self._spellings(kept, ())

    def _search(self, test: str, value: Any, limit: int) -> list[Any]:
        """In the whole loaded column: a value that an earlier filter removed is no mistake."""
        assert self._column is not None
        own = self._scope.relation(self._subject.text("table")).name, self._column.name
        table, name = self._column.origin if self._column.origin and self._profile else own
        query = select(table, exp.column(name)).distinct().where(build(test, x=exp.column(name), value=value))
        return [row[0] for row in self._scope.workspace.fetch(query.limit(limit))]

    def _dates(self) -> exp.Expr:
        test, subject = self._test, self._test.this
        values = [term(date_text(value)) for value in self._values]
        if isinstance(test, exp.Between):
            return self._covered(values)
        if not self._is_equality:
            self._say_what_is_meant(values)
            return type(test)(this=subject.copy(), expression=values[0])
        among = exp.or_(*(self._covered([value]) for value in values))
        among = exp.paren(among) if len(values) > 1 else among
        return exp.Not(this=among) if isinstance(test, exp.NEQ) else among

    def _during(self, kind: str) -> exp.Expr:
        is_year = kind == "number" and self._column and self._column.role == "time"
        if kind not in MOMENTS and not is_year:
            raise QueryError(f"during() needs dates, and {self._label} holds none.")
        if is_year and period_of(self._scope, self._subject, self._values).days < 365:
            raise QueryError(f"{self._label} holds whole years, so it cannot be cut to a shorter period.")
        return self._covered(self._values)

    def _say_what_is_meant(self, values: list[exp.Expr]) -> Period:
        period = period_of(self._scope, self._subject, values)
        if relative := next((value.name for value in values if is_relative(value.name)), ""):
            column = self._scope.column(date_column(self._subject))
            last = self._profile.high if self._profile else as_day(extent(self._scope, self._subject)[1])
            self._scope.note(f"“{relative}” was read as {period}, since {column.label} ends on {last}.")
        return period

    def _covered(self, values: list[exp.Expr]) -> exp.Expr:
        period, profile = self._say_what_is_meant(values), self._profile
        excluded = isinstance(self._test, exp.NEQ) or self._test.find_ancestor(exp.Not)
        if profile and not excluded and not self._lenient:
            low, high = map(as_day, extent(self._scope, self._subject))
            start, end = as_day(period.start), as_day(period.end)
            beyond = start > high and not profile.open_ended
            if beyond or end < low or (end == low and period.grain != "second"):
                when = f"from {period}" if period.count > 1 else f"in {period}"
                raise QueryError(f"There is no data {when}. {self._label} runs from {low} to {high}.")
            if self._column and self._column.temporal and not self._column.period:
                for note in partial_period_notes(low, high, profile.distinct, [period], self._label):
                    self._scope.note(note)
        return call("during", self._subject, *values)
