"""The conditions that a question states: values, periods, comparisons, blanks and their negations."""

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from tabletrace.workspace import Column, listed

from ...reading import Unanswerable
from ..parsed import Test, stand_in
from .comparisons import ComparisonReader
from .condition_base import MAX_OPTIONS, Conditions, is_number, is_time, rewordings
from .date_conditions import DateReader
from .states import StateReader
from .stream import GLUE
from .tokens import Token, ValueMatch, table_of

TEXT_KIND = re.compile(r"(?i)(letters?|word|substring|phrase)\b\s*")
OPERANDS = ("value", "number", "period")


class ConditionReader(ComparisonReader, DateReader, StateReader):
    def read(self) -> Conditions:
        stream = self._stream
        passes: list[tuple[tuple[str, ...], Callable[[Token], None]]] = [
            (("column", "definition"), self._definition),
            (("not",), self._lacking),
            (("versus",), self._against_the_rest),
            (("contains",), self._text_match),
            (("quoted",), self._text_within),
            (("compare", "between", "onward", "sign"), self._comparison),
            (("number", "period"), self._equality),
            (("period",), self._period),
            (("weekday",), self._weekday),
            (("value",), self._value),
            (("blank",), self._blank),
            (("not",), self._negation),
            (("column",), self._flag),
        ]
        for tags, read in passes:
            for token in stream.each(*tags):
                read(token)
        self._drop_inclusions()
        self._join_alternatives()
        self._negate_across_tables()
        self._refuse_one_but_not_another()
        return self.found

    def _drop_inclusions(self) -> None:
        """ "Total nights, including cancelled" keeps every row, where "orders including tea" picks some."""
        tokens = self._stream.tokens
        for word in [token for token in tokens if token.text.lower() in ("including", "included", "incl")]:
            at = tokens.index(word)
            start = max((i for i in range(at) if tokens[i].tag == "pause"), default=None)
            if word.text.lower() == "included":
                aside = tokens[start:at] if start is not None and all(t.used for t in tokens[start + 1 : at]) else []
            else:
                lead = tokens[at - 1]
                aside = tokens[at:] if at and (lead.tag in ("pause", "together") or lead.column(is_number)) else []
            tests = [test for test in self.found.tests if any(token.start == test.position for token in aside)]
            if tests and (test := tests[0]).operator in ("=", "not_blank") and not is_time(test.column):
                self.found.tests = [
                    other for other in self.found.tests if other not in tests or other.column is not test.column
                ]
                self.found.notes.append(
                    f"“{word.text}” was read as: no rows are left out for their {test.column.label}."
                )

    def _definition(self, token: Token) -> None:
        if definition := token.definition:
            if token.tag == "definition":
                self.found.tests.append(Test(stand_in(definition), "=", ("true",), position=token.start))
            token.used = token.tag == "definition"

    def _text_match(self, token: Token) -> None:
        stream = self._stream
        text = stream.after(token, "quoted", "unknown", "value")
        lead = stream.after(token, "unknown")
        if lead and (kind := TEXT_KIND.match(lead.text)):
            lead.text = lead.text[kind.end() :]
            lead.used, text = (False, lead) if lead.text else (True, stream.next(lead))
        if not text or (text.tag == "value" and text.score > 0.9 and token.meaning == "contains"):
            token.used = bool(text)
            return
        named = stream.before(token, "column", skipping=(*GLUE, "ask", "it")) or stream.after(
            text, "column", skipping=(*GLUE, "them")
        )
        column = named.column(lambda column: column.kind == "text") if named else None
        column = column or (text.values[0].column if text.values else None)
        if column:
            stream.use(token, text, named)
            self._add(token, column, token.meaning, text.text)
            # "Which dishes have 'pie' in their name" names the column twice.
            again = self._column_searched(text)
            if named and again and any(match.column is column for match in again.columns):
                named.used, again.used = False, True

    def _text_within(self, token: Token) -> None:
        """ "With 'United' in their name"."""
        named = self._column_searched(token)
        if named and (column := named.column(lambda column: column.kind == "text")):
            self._stream.use(token, named)
            self._add(token, column, "contains", token.text)

    def _column_searched(self, text: Token) -> Token | None:
        within = self._stream.after(text, "in", skipping=())
        if not within or within.text != "in":
            return None
        return self._stream.after(within, "column", skipping=("them", "filler"))

    def _value(self, token: Token) -> None:
        stream, matches = self._stream, token.values
        neighbours = [
            stream.after(token, "column", skipping=()),
            stream.before(token, "column", skipping=("filler", "be", "of", "compare", "pause", "not")),
        ]
        named = None
        for neighbour in filter(None, neighbours):
            if fitting := [m for m in matches if any(m.column is match.column for match in neighbour.columns)]:
                named, matches = neighbour, fitting
                break
        else:
            matches = self._likeliest(token)
        column, values = (
            matches[0].column,
            list(dict.fromkeys(match.value for match in matches if match.column is matches[0].column)),
        )
        if len({value.casefold() for value in values}) > 1 and (matches[0].score < 0.8):
            shown = listed(values[:MAX_OPTIONS], "or") + f", or one of {len(values) - MAX_OPTIONS} more" * (
                len(values) > MAX_OPTIONS
            )
            raise Unanswerable(
                f"Which “{token.text}” do you mean: {shown}?", rewordings(stream.question, token, values), ask=True
            )
        if matches[0].score < 0.8 and self._is_outspoken(token, column):
            token.tag = "unknown"
            return
        if matches[0].score < 0.9:
            self.found.notes.append(f"“{token.text}” was read as {column.label} {listed(values, 'or')}.")
        operator = stream.before(token, "compare", skipping=("filler",))
        operator = operator if operator and operator.meaning in ("=", "!=") else None
        stream.use(token, named, operator)
        previous = self.found.tests[-1] if self.found.tests else None
        listed_on = stream.before(token, "used", skipping=("or", "and", "pause", "filler", "in"))
        if previous and previous.column is column and previous.operator == "!=" and listed_on:
            self.found.tests[-1] = replace(previous, values=(*previous.values, *values))
        else:
            first = named if named and named.start < token.start and not stream.before(token, "not") else token
            self._add(first, column, operator.meaning if operator else "=", *values)

    def _is_outspoken(self, token: Token, column: Column) -> bool:
        """In "beans from Terra Imports", the beans are no second supplier called Meridian Beans."""
        in_full = [t for t in self._stream.tokens if t.tag == "value" and t.score == 1 and t.values[0].column is column]
        is_list = self._stream.has("and", "or", "versus", "pause", "not", "difference")
        return bool(in_full) and token.text.islower() and not is_list

    def _likeliest(self, token: Token) -> list[ValueMatch]:
        """Of several columns that hold the value, the one that the other words or the smallest set point to."""
        matches = token.values
        home = [match for match in matches if table_of(match.column) == table_of(matches[0].column)]
        columns = list({match.column.name: match.column for match in home}.values())
        used = [test.column for test in self.found.tests]
        hinted = [c for c in columns if c in used] or [
            c for c in columns if any(other is not token and other.column() is c for other in self._stream.tokens)
        ]
        categories = [column for column in columns if column.role == "category"]
        columns = hinted[:1] or categories or columns
        if len(columns) > 1:
            choices = [f"{column.label} {next(m.value for m in home if m.column is column)}" for column in columns]
            question = f"Which “{token.text}” do you mean: {listed(choices[:MAX_OPTIONS], 'or')}?"
            raise Unanswerable(question, rewordings(self._stream.question, token, choices), ask=True)
        return [match for match in home if match.column is columns[0]]

    def _join_alternatives(self) -> None:
        """Several values of one column mean any of them. "Or" between different columns loosens the whole."""
        merged: list[Test] = []
        said = sorted(self.found.tests, key=lambda test: test.position)
        for test in said:
            twin = next(
                (other for other in merged if other.column is test.column and other.operator == test.operator == "="),
                None,
            )
            if twin and twin.position >= 0:
                merged[merged.index(twin)] = replace(twin, values=tuple(dict.fromkeys(twin.values + test.values)))
                self.found.compared = test.column if twin.values != test.values else self.found.compared
            elif test not in merged:
                merged.append(test)
        self.found.tests = merged
        for low in [test for test in merged if test.operator[0] == ">" and test.column.numeric and test.values]:
            highs = [t for t in merged if t.column is low.column and t.operator[0] == "<" and t.values]
            if highs and Decimal(highs[0].values[0]) < Decimal(low.values[0]) and not self._stream.has("or"):
                raise Unanswerable(f"No row can meet both limits on {low.column.label}. Ask about one at a time.")
        for word in self._stream.each("or"):
            sides = (
                [test for test in merged if test.position < word.start],
                [t for t in merged if t.position > word.start],
            )
            # It joins two values of one test, unless the next thing said starts a test of its own.
            own = next((test for test in said if test.position > word.start), None)
            operand = next((t for t in self._stream.tokens if t.start > word.start and t.tag in OPERANDS), None)
            starts_test = own in sides[1] and (not operand or operand.start >= sides[1][0].position)
            joins_values = bool(operand and operand.used and not starts_test)
            if not all(sides) or joins_values:
                word.used = bool(self.found.compared or joins_values)
            elif len(merged) == 2:
                word.used = self.found.any_test = True
