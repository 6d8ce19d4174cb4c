"""Conditions on dates: which date column is meant, and which of its periods."""

import datetime as dt
from dataclasses import replace

from tabletrace.query import WEEKDAYS, Period
from tabletrace.workspace import Column

from ...reading import Unanswerable
from ..parsed import Test
from .condition_base import ConditionBase, is_time, rewordings
from .meanings import acted_in, main_date
from .tokens import Token, table_of
from .words import is_past


class DateReader(ConditionBase):
    def date_column(self, token: Token | None = None) -> Column | None:
        """The date that the question names, the nearest to `token`; otherwise the table's main one."""
        stream = self._stream
        named = [
            other for other in stream.tokens if other.tag in ("column", "value", "table") and other.column(is_time)
        ]
        # "Closed in March" is about the closing date, but "open tickets from March" is not about the opening one.
        named = [other for other in named if other.tag != "value" or other.score < 1 or is_past(other.text)]

        def is_hint(other: Token) -> bool:
            return other.tag == "table" or not (
                other.soft or other.tag == "value" or other.column() is other.column(is_time)
            )

        if named:
            nearest = min(named, key=lambda other: (is_hint(other), abs(other.start - (token.start if token else 0))))
            nearest.used = nearest.used or not is_hint(nearest)
            return nearest.column(is_time)
        counted = next((other.table for other in reversed(stream.tokens) if other.tag == "table"), self._table)
        acted = acted_in(self._workspace, self._table, stream.tokens)
        if acted and self._has_date(acted):
            return main_date(self._workspace, acted)
        column = main_date(self._workspace, self._table if self._has_date(self._table) else counted)
        rivals = (
            [other for other in self._workspace.tables[table_of(column)].columns if other.temporal] if column else []
        )
        if column and len(rivals) > 1:
            self.found.notes.append(f"Dates are those of {column.label}.")
        return column

    def _has_date(self, table: str) -> bool:
        return any(map(is_time, self._workspace.tables[table].columns))

    def _period(self, token: Token) -> None:
        stream = self._stream
        column = self.found.date = self.date_column(token)
        if column is None:
            raise Unanswerable(f"I cannot pick out “{token.text}”: the data has no date column.")
        word = stream.before(token, "when", "between", "from", skipping=("filler",)) or stream.after(
            token, "onward", skipping=()
        )
        other = stream.after(
            token, "period", skipping=("to", "and", "filler") if word and word.tag == "between" else ("to", "filler")
        )
        first, last = self._span(token, column)
        stream.use(token, word)
        if other and not stream.has("growth", "difference", "versus"):
            other.used = True
            self._add(word or token, column, "between", *self._codes(column, first, self._span(other, column)[1]))
        elif word and word.tag in ("when", "onward"):
            self._add(word, column, word.meaning, self._codes(column, first, last)[word.meaning in (">", "<=")])
        elif first == last and first.grain != "week":
            self._add(token, column, "=", self._codes(column, first, last)[0])
            self.found.grain = first.grain
        else:
            self._add(token, column, "between", *self._codes(column, first, last))

    def _weekday(self, token: Token) -> None:
        stream, column = self._stream, self.date_column(token)
        named = [token]
        while more := stream.after(named[-1], "weekday", skipping=("or", "and", "pause", "filler")):
            stream.use(*(t for t in stream.each("or") if named[-1].start < t.start < more.start))
            named.append(more)
        is_period = stream.before(token, "when", "from", skipping=("filler",)) or stream.has("versus", "difference")
        if column is None or not column.temporal or is_period:
            return
        days = {int(day) for word in named for day in word.meaning.split()}
        negation = stream.before(token, "not")
        stream.use(*named, negation)
        chosen = [name for at, name in enumerate(WEEKDAYS) if (at in days) != bool(negation)]
        self.found.tests.append(Test(column, "weekday", tuple(chosen), position=token.start))

    def _span(self, token: Token, column: Column) -> tuple[Period, Period]:
        named, profile = token.period, self._workspace.profile(column)
        assert named is not None
        if not profile or profile.low is None or (not column.temporal and named.grain != "year"):
            raise Unanswerable(f"I cannot pick out “{token.text}”: {column.label} has no such dates.")
        others = [other.period for other in self._stream.tokens if other.period and other is not token]
        if named.relative == "last" and any(other.relative == "this" for other in others):
            named = replace(named, relative="before")
        if not named.year and not named.relative:
            named = replace(named, year=next((other.year for other in others if other.year), self._year))
        century = 1900 * (not column.temporal and profile.high < 100)
        low, high = (day if column.temporal else dt.date(day + century, 12, 31) for day in (profile.low, profile.high))
        spans = named.spans(low, high)
        if len(spans) > 1:
            choices = [f"{token.text} {first.start.year}" for first, _ in reversed(spans)]
            question = f"Which “{token.text}” do you mean? The data has it in {len(spans)} years."
            raise Unanswerable(question, rewordings(self._stream.question, token, choices), ask=True)
        first, last = spans[0]
        if named.relative:
            covers = str(first) if first == last else f"{first} to {last}"
            self.found.notes.append(
                f"“{token.text}” was read as {covers}, since {column.label} ends on {profile.high}."
            )
        return first, last

    def _codes(self, column: Column, first: Period, last: Period) -> tuple[str, str]:
        profile = self._workspace.profile(column)
        if not column.temporal and profile and profile.high < 100:
            return str(first.start.year - 1900), str(last.start.year - 1900)
        return first.code, str(last.end - dt.timedelta(1)) if last.grain == "week" else last.code
