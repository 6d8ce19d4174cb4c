"""The conditions that a question states: values, periods, comparisons, blanks and their negations."""

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from tabletrace.workspace import Column, join_path, listed, singular

from ..query import Test, Unanswerable
from .comparisons import ComparisonReader
from .condition_base import MAX_OPTIONS, Conditions, is_number, is_time, rewordings
from .date_conditions import DateReader
from .meanings import acted_in, flag_values
from .stream import GLUE
from .tokens import Token, ValueMatch, table_of
from .words import key_of

TEXT_KIND = re.compile(r"(?i)(letters?|word|substring|phrase)\b\s*")
OPERANDS = ("value", "number", "period")
NAMING = ("table", "column")


class ConditionReader(ComparisonReader, DateReader):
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
            for test in (
                tests[:1] if tests and tests[0].operator in ("=", "not_blank") and not is_time(tests[0].column) else []
            ):
                self.found.tests = [
                    other for other in self.found.tests if other not in tests or other.column is not test.column
                ]
                self.found.notes.append(
                    f"“{word.text}” was read as: no rows are left out for their {test.column.label}."
                )

    def _lacking(self, token: Token) -> None:
        """ "Customers who did not order in May" have no such row. Having some other row is not enough."""
        stream = self._stream
        named = stream.before(token, "column", skipping=("filler", "be", "have", "ask", "it"))
        column = named.column() if named and not named.soft else None
        if not named or not column or column.role in ("measure", "time") or flag_values(self._workspace, column):
            return
        table = self._workspace.tables[table_of(column)]
        earlier = stream.tokens[: stream.tokens.index(named)]
        asks_which = any(t.tag in ("ask", "count", "list") for t in earlier) or singular(named.text) != named.text
        figures = any(t.tag in (*NAMING, "rows", "function", "extreme", "much", "share") for t in earlier)
        acts = token.text.lower() in ("no", "never", "without") or (
            (helper := stream.before(token, "be", "have", skipping=())) and helper.text.lower() not in ("is", "are")
        )
        rest = stream.tokens[stream.tokens.index(token) + 1 :]
        states = any(
            t.tag in ("value", "period", "number") or (t.columns and flag_values(self._workspace, t.columns[0].column))
            for t in rest
        )
        elsewhere = any(t.tag == "table" and t.table != table.name and not t.soft for t in rest)
        if not (asks_which and acts and states) or figures or elsewhere or table.is_unique(column):
            return
        token.used, self.found.without = True, (column, token.start)
        noun = stream.after(token, "table", "rows", "column")
        if noun and (noun.tag != "column" or not stream.after(noun, "compare", "between", "value", "number")):
            noun.used = not (noun.columns and flag_values(self._workspace, noun.columns[0].column))

    def _against_the_rest(self, token: Token) -> None:
        """ "Remote vs not" splits by the yes-or-no column."""
        stream = self._stream
        named, negation = stream.before(token, "column", skipping=()), stream.after(token, "not", skipping=())
        column = named.column() if named else None
        if named and negation and column and (flags := flag_values(self._workspace, column)):
            again = stream.after(negation, "column", skipping=())
            stream.use(named, negation, again if again and again.column() is column else None)
            self.found.tests.append(Test(column, "=", flags, position=named.start))
            self.found.compared = column

    def _negate_across_tables(self) -> None:
        """ "Customers who did not buy online" have no such order. Having some other order is not enough."""
        tokens, tests = self._stream.tokens, self.found.tests
        word = next(
            (t for t in tokens if t.tag == "not" and t.text.lower().endswith(("no", "not", "n't", "never"))), None
        )
        negated = [test for test in tests if test.operator == "!=" and word and test.position >= word.start]
        if word is None or len(negated) != 1 or self.found.absent or self.found.without:
            return
        child, earlier = table_of(negated[0].column), tokens[: tokens.index(word)]
        named = {t.table if t.tag == "table" else table_of(t.columns[0].column) for t in earlier if t.tag in NAMING}
        paths = {name: join_path(self._workspace.relationships, [name], child) for name in named}
        if child not in named and any(path and path[0].parent == name for name, path in paths.items()):
            self.found.absent = child
            tests[tests.index(negated[0])] = replace(negated[0], operator="=")

    def _definition(self, token: Token) -> None:
        if definition := token.definition:
            for name, condition in definition.conditions:
                table = self._workspace.table(name)
                test = Test(table.column(condition.column), condition.operator, tuple(condition.values), position=-1)
                self.found.tests.append(test if token.tag == "column" else replace(test, position=token.start))
            self.found.notes.append(f"Used your definition of “{definition.name}”: {definition.meaning}.")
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

    def _text_within(self, token: Token) -> None:
        """ "With 'United' in their name"."""
        stream = self._stream
        within = stream.after(token, "in", skipping=())
        named = stream.after(within, "column", skipping=("them", "filler")) if within and within.text == "in" else None
        if named and (column := named.column(lambda column: column.kind == "text")):
            stream.use(token, named)
            self._add(token, column, "contains", token.text)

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

    def _blank(self, token: Token) -> None:
        stream = self._stream
        named = stream.after(token, "column") or stream.before(token, "column", skipping=(*GLUE, "not"))
        if named and named.start > token.start and (owned := stream.after(named, "column", skipping=("filler",))):
            # "Missing the customer's age".
            owner = named.column()
            if owner and owner.role in ("id", "text") and not owned.soft:
                named.used, named = True, owned
        if named and (column := named.column()):
            stream.use(token, named)
            self._add(token, column, "blank")

    def _negation(self, token: Token) -> None:
        stream = self._stream
        named = stream.after(token, "column", "table", skipping=(*GLUE, "by"))
        if named and (named.soft or (named.text.endswith("ed") and named.column(is_time))):
            verb, named = named, stream.after(named, "table", skipping=(*GLUE, "by")) or named
            verb.soft = verb.soft or named is not verb
        if named is None:
            self._never_acted(token)
            return
        earlier = [other for other in stream.each("table", "column") if other.start < token.start and not other.soft]
        subjects = [other.table if other.tag == "table" else table_of(other.columns[0].column) for other in earlier]
        if named.tag == "table" and subjects and named.table not in subjects:
            self.found.absent = named.table
            stream.use(token, named)
        elif child := self._child_named(named, subjects):
            self.found.absent = child
            stream.use(token, named)
        elif (column := named.column()) and (named.tag == "column" or column.role != "id"):
            self.state(named, column)

    def _child_named(self, token: Token, subjects: list[str]) -> str:
        """Bridges "never inspected" have no inspection, since every inspection has an inspector."""
        column = token.column() if token.tag == "column" else None
        profile = self._workspace.profile(column) if column else None
        if (
            not column
            or not profile
            or profile.blanks
            or flag_values(self._workspace, column)
            or column.role == "measure"
        ):
            return ""
        links, table = self._workspace.relationships, table_of(column)
        return table * (table not in subjects and any(r.table == table and r.parent in subjects for r in links))

    def _never_acted(self, token: Token) -> None:
        """ "Donors who never gave anything" have no row in the one table that refers to them."""
        subject = next((t for t in self._stream.each("table") if t.start < token.start), None)
        child = acted_in(self._workspace, subject.table, self._stream.tokens) if subject else ""
        if child:
            token.used, self.found.absent = True, child

    def _flag(self, token: Token) -> None:
        stream, column = self._stream, token.column()
        is_named = stream.before(token, "by", "function", "colour", "facet", "axis", skipping=("filler", "of"))
        if column is None or is_named or stream.has("analysis") or token.score < 0.7:
            return
        # "Leavers" are the rows that have a leaving date.
        is_event = column.temporal and not {"date", "dates", "dt", "time"} & set(key_of(token.text.replace("_", " ")))
        if flag_values(self._workspace, column) or (
            is_event and not any(t.meaning == "when" for t in stream.each("ask"))
        ):
            self.state(token, column)

    def state(self, token: Token, column: Column) -> bool:
        """A column named on its own as a state: "remote", "had a discount", "without a coupon"."""
        flags, profile = flag_values(self._workspace, column), self._workspace.profile(column)
        if flags:
            negation = self._stream.before(token, "not")
            self._stream.use(negation)
            self.found.tests.append(Test(column, "=", (flags[bool(negation)],), position=token.start))
        elif profile and column.role == "measure" and profile.low == 0:
            self._add(token, column, ">", "0")
            if self.found.tests[-1].operator == "<=" and profile.blanks:
                self.found.tests[-1] = replace(self.found.tests[-1], operator="blank")
                self.found.notes.append(f"Rows where {column.label} is 0 are not counted as lacking one.")
        elif profile and (profile.blanks or self._stream.before(token, "not")):
            self._add(token, column, "not_blank")
        else:
            return False
        token.used = True
        return True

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
