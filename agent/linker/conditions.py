"""The conditions that a question states: values, periods, comparisons, blanks and their negations."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Decimal

from tabletrace.tools import Period
from tabletrace.workspace import Column, Workspace, listed

from ..query import Test, Unanswerable
from .meanings import columns_about, flag_values, main_amount, main_date, seconds_in_unit
from .stream import GLUE, Stream
from .tokens import Token, ValueMatch, table_of
from .vocabulary import TIME_UNITS, canonical
from .words import key_of

OPPOSITES = {"=": "!=", "!=": "=", ">": "<=", ">=": "<", "<": ">=", "<=": ">", "blank": "not_blank"}
OPPOSITES |= {"not_blank": "blank", "contains": "not_contains"}
MAX_OPTIONS = 3


@dataclass
class Conditions:
    tests: list[Test] = field(default_factory=list)
    having: tuple[str, tuple[str, ...]] | None = None
    absent: str = ""
    any_test: bool = False
    compared: Column | None = None
    """A column of which several values or periods were named side by side."""
    grain: str = ""
    date: Column | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def year(self) -> int | None:
        named = [test.values[0] for test in self.tests if is_time(test.column) and test.values]
        return int(named[0][:4]) if named and len(named[0]) > 3 else None

    def after(self, earlier: "Conditions") -> "Conditions":
        """These as a follow-up: they replace the earlier tests on the same columns, and the others stay."""
        renewed = {test.column.origin for test in self.tests}
        still_compared = earlier.compared if earlier.compared and earlier.compared.origin not in renewed else None
        return replace(
            earlier,
            tests=[test for test in earlier.tests if test.column.origin not in renewed] + self.tests,
            having=self.having or earlier.having,
            absent=self.absent or earlier.absent,
            compared=self.compared or still_compared,
            grain=self.grain or earlier.grain,
            notes=[note for note in earlier.notes if "was read as" not in note or not renewed] + self.notes,
        )


def is_number(column: Column) -> bool:
    return column.numeric and column.role != "id"


def is_time(column: Column) -> bool:
    return column.role == "time"


def rewordings(question: str, token: Token, choices: list[str]) -> list[str]:
    return [question[: token.start] + choice + question[token.end :] for choice in choices[:MAX_OPTIONS]]


class ConditionReader:
    def __init__(self, workspace: Workspace, stream: Stream, table: str, year: int | None = None) -> None:
        """`year` is the one that an earlier question was about."""
        self._workspace, self._stream, self._table, self._year = workspace, stream, table, year
        self.found = Conditions()

    def read(self) -> Conditions:
        stream = self._stream
        passes: list[tuple[tuple[str, ...], Callable[[Token], None]]] = [
            (("column", "definition"), self._definition),
            (("contains",), self._text_match),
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
        self._join_alternatives()
        return self.found

    def _add(self, token: Token, column: Column, operator: str, *values: str, against_mean: bool = False) -> None:
        """`token` is the condition's first. A "not" shortly before it turns the condition round."""
        negation = self._stream.before(token, "not", skipping=(*GLUE, "from", "by", "to", "used"))
        if negation and operator in OPPOSITES and not self._negates_table(negation, column):
            negation.used, operator = True, OPPOSITES[operator]
        self.found.tests.append(Test(column, operator, values, against_mean, token.start))

    def _negates_table(self, negation: Token, column: Column) -> bool:
        """In "customers who did not order in 2024", it is the order that is missing."""
        following = self._stream.after(negation, "table")
        return bool(
            following
            and following.table == table_of(column)
            and self._stream.before(negation, "table", skipping=(*GLUE, "ask", "it"))
        )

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

    def _comparison(self, token: Token) -> None:
        stream = self._stream
        operator, _, notion = token.meaning.partition(" ")
        if token.tag == "sign":
            named = stream.after(token, "column") or stream.before(token, "column")
            if named and (column := named.column(is_number)):
                stream.use(token, named)
                self._add(token, column, operator, "0")
            return
        if token.tag == "onward":
            amounts = [stream.before(token, "number", skipping=("filler", "grain", "column", "share"))]
        else:
            amounts = [
                stream.after(
                    token, "number", "period", skipping=("filler", "column") if token.tag == "compare" else ("filler",)
                )
            ]
        if token.tag == "between" and amounts[0]:
            operator = "between"
            amounts.append(stream.after(amounts[0], "number", "period", skipping=("and", "to", "filler", "share")))
        numbers = [amount for amount in amounts if amount and amount.number is not None]
        timed = stream.after(token, "grain", "column", skipping=("filler",))
        if not numbers and token.text.lower() == "over" and timed and (timed.tag == "grain" or timed.column(is_time)):
            token.tag, token.meaning = "by", "by"
        elif not numbers and token.tag == "compare":
            self._against_mean(token, operator, notion)
        elif len(numbers) == len(amounts):
            self._compare_numbers(
                min(token, numbers[0], key=lambda first: first.start), token, numbers, operator, notion
            )

    def _compare_numbers(self, first: Token, word: Token, numbers: list[Token], operator: str, notion: str) -> None:
        stream, last = self._stream, max(word, numbers[-1], key=lambda token: token.start)
        values = [number.number or Decimal(0) for number in numbers]
        unit = stream.next(numbers[-1])
        unit = unit if unit and (unit.tag in ("grain", "share") or self._seconds(unit)) else None
        named, column = self._compared_column(first, last, numbers, unit, notion)
        if any(number.tag == "period" for number in numbers) and not (named and column and column.role == "measure"):
            return
        counted = stream.after(last, "table", "rows", "column", skipping=("filler", "distinct"))
        totalled = (
            named and stream.before(named, "function", skipping=("filler", "of")) and stream.has("by", "ask", "count")
        )
        if (counted and not counted.column(is_number) and not named and not numbers[0].meaning) or (
            totalled and named and named.start < first.start and self._is_of_groups(named)
        ):
            self.found.having = operator, tuple(map(str, values))
            stream.use(word, *numbers)
            if counted and not named:
                word.used, word.tag, word.meaning = False, "count", ""
                stream.move_before(word, counted)
            return
        if column is None:
            return
        scale = Decimal(1)
        if unit and (said := self._seconds(unit)) and (held := seconds_in_unit(column)):
            scale = Decimal(said) / held
        elif numbers[0].meaning == "%" or (unit and unit.tag == "share"):
            profile = self._workspace.profile(column)
            scale = Decimal("0.01") if column.unit != "%" and profile and (profile.high or 0) <= 1 else scale
        stream.use(
            word,
            *numbers,
            unit,
            named if named and not stream.before(named, "function", skipping=("filler", "of")) else None,
        )
        if (rate := stream.after(last, "grain", skipping=("filler",))) and stream.question[
            last.end : rate.start
        ] == " a ":
            rate.used = True
        start = min(first, named or first, key=lambda token: token.start)
        self._add(
            first if stream.before(first, "not") else start,
            column,
            operator,
            *(f"{value * scale:f}" for value in values),
        )

    def _is_of_groups(self, named: Token) -> bool:
        """ "Regions with total sales over 100", as opposed to "total sales over 100"."""
        function = self._stream.before(named, "function", skipping=("filler", "of"))
        earlier = [token for token in self._stream.each("column", "table") if function and token.start < function.start]
        return any(not token.column(is_number) for token in earlier)

    @staticmethod
    def _seconds(token: Token) -> int | None:
        return next(
            (n for unit, n in TIME_UNITS.items() if canonical(token.text.lower()) in (canonical(unit), unit[:3])), None
        )

    def _compared_column(
        self, first: Token, last: Token, numbers: list[Token], unit: Token | None, notion: str
    ) -> tuple[Token | None, Column | None]:
        """The number column that a comparison is about, and the token that names it, if one does."""
        stream, workspace = self._stream, self._workspace
        end = unit if unit and unit.start > last.start else last
        inside = [
            token for token in stream.each("column") if first.start < token.start < last.start and token is not unit
        ]
        after = stream.after(end, "column", skipping=("filler", "of", "in", "to", "verb"))
        touching = after if after and (stream.next(end) is after or not stream.before(first, "column")) else None
        before = stream.before(first, "column", skipping=(*GLUE, "it", "ask", "not", "used", "together"))
        if before and not before.soft and not before.column(is_number) and stream.next(before, ("be",)) is first:
            if numbered := before.column(lambda column: column.numeric):
                return before, numbered
        candidates = [token for token in (*inside, touching, before, after, unit) if token and token.column(is_number)]
        for token in sorted(candidates, key=lambda token: token.soft or token is unit):
            column = token.column(is_number)
            asked_for = token is before and stream.before(token, "function", "much", skipping=("filler", "of"))
            if column and not (asked_for and notion):
                return token, column
        if (
            stream.after(last, "table", "rows", "column", skipping=("filler", "distinct"))
            and not unit
            and not numbers[0].meaning
        ):
            return None, None
        notion = "long" if unit and self._seconds(unit) else "percent" if numbers[0].meaning == "%" else notion
        if not notion and not numbers[0].meaning and (numbers[0].number or 0) < 120:
            notion = "age"
        columns = columns_about(workspace, self._table, notion) if notion else [main_amount(workspace, self._table)]
        if unit and len(columns) > 1:
            columns = [column for column in columns if column and seconds_in_unit(column) == self._seconds(unit)]
        return None, columns[0] if len(columns) == 1 else None

    def _against_mean(self, token: Token, operator: str, notion: str) -> None:
        stream = self._stream
        mean = stream.after(token, "function", skipping=("filler", "together"))
        if mean and mean.meaning == "mean":
            names = [stream.after(mean, "column"), stream.before(token, "column")]
            columns = [name.column(is_number) for name in names if name] or columns_about(
                self._workspace, self._table, notion or "-"
            )
            if columns and columns[0]:
                stream.use(token, mean, *names)
                self._add(token, columns[0], operator, against_mean=True)

    def _equality(self, token: Token) -> None:
        """ "Rating of 5", "4 cylinders", "order 1042"."""
        stream = self._stream
        ranks = stream.before(token, "extreme", "ask", skipping=("filler",)) or stream.after(
            token, "extreme", skipping=()
        )
        if (
            token.number is None
            or (ranks and ranks.tag == "extreme")
            or stream.before(token, "when", "between", "from", "to")
        ):
            return
        before = stream.before(token, "column", "table", skipping=("filler", "be", "of", "pause", "count"))
        for named in filter(None, (before, stream.after(token, "column", skipping=()))):
            column = named.column(lambda column: column.numeric or column.role == "id")
            if named.tag == "table" and named is before:
                column = next((c for c in self._workspace.tables[named.table].columns if c.role == "id"), None)
            profile = self._workspace.profile(column) if column else None
            if not column or not profile or named.soft or (token.tag == "period" and column.role != "id"):
                continue
            if named is before or (
                profile.distinct <= 30 and column.numeric and profile.low <= token.number <= profile.high
            ):
                values = [token]
                while more := stream.after(values[-1], "number", skipping=("or", "pause")):
                    values.append(more)
                stream.use(named, *values)
                text = column.kind == "text"
                self._add(
                    min(named, token, key=lambda t: t.start),
                    column,
                    "=",
                    *(v.text if text else str(v.number) for v in values),
                )
                return

    def date_column(self, token: Token | None = None) -> Column | None:
        """The date that the question names, the nearest to `token`; otherwise the table's main one."""
        stream = self._stream
        named = [
            other for other in stream.tokens if other.tag in ("column", "value", "table") and other.column(is_time)
        ]
        # "Closed in March" is about the closing date, but "open tickets from March" is not about the opening one.
        named = [other for other in named if other.tag != "value" or other.score < 1 or other.text.endswith("ed")]

        def is_hint(other: Token) -> bool:
            return other.tag == "table" or not (
                other.soft or other.tag == "value" or other.column() is other.column(is_time)
            )

        if named:
            nearest = min(named, key=lambda other: (is_hint(other), abs(other.start - (token.start if token else 0))))
            nearest.used = nearest.used or not is_hint(nearest)
            return nearest.column(is_time)
        counted = next((other.table for other in reversed(stream.tokens) if other.tag == "table"), self._table)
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
        if named and (column := named.column()):
            stream.use(token, named)
            self._add(token, column, "blank")

    def _negation(self, token: Token) -> None:
        stream, workspace = self._stream, self._workspace
        named = stream.after(token, "column", "table", skipping=(*GLUE, "by"))
        if named and named.soft:
            named = stream.after(named, "table", skipping=(*GLUE, "by")) or named
        if named is None:
            return
        earlier = [other for other in stream.each("table", "column") if other.start < token.start and not other.soft]
        subjects = [other.table if other.tag == "table" else table_of(other.columns[0].column) for other in earlier]
        if named.tag == "table" and subjects and named.table not in subjects:
            self.found.absent = named.table
            stream.use(token, named)
        elif column := named.column():
            self.state(named, column)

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
        for test in sorted(self.found.tests, key=lambda test: test.position):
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
            following = self._stream.next(word, skipping=GLUE)
            joins_values = (
                following and following.used and not any(abs(t.position - following.start) < 25 for t in sides[1])
            )
            if not all(sides) or joins_values:
                word.used = bool(self.found.compared or joins_values)
            elif len(merged) == 2:
                word.used = self.found.any_test = True
