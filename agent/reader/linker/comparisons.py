"""Conditions on numbers: "over $1k", "4 cylinders", "above average"."""

from dataclasses import replace
from decimal import Decimal

from tabletrace.workspace import Column, format_cell, is_additive, select, term

from .condition_base import ConditionBase, is_number, is_time
from .meanings import columns_about, counts_things, main_amount, seconds_in_unit
from .stream import GLUE
from .tokens import Token, table_of
from .vocabulary import TIME_UNITS, canonical


class ComparisonReader(ConditionBase):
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
            self._against_row(token, operator, notion)
            self._against_column(token, operator)
        elif len(numbers) == len(amounts):
            self._compare_numbers(
                min(token, numbers[0], key=lambda first: first.start), token, numbers, operator, notion
            )

    def _compare_numbers(self, first: Token, word: Token, numbers: list[Token], operator: str, notion: str) -> None:
        stream, last = self._stream, max(word, numbers[-1], key=lambda token: token.start)
        values = [number.number or Decimal(0) for number in numbers]
        unit = stream.next(numbers[-1])
        unit = unit if unit and (unit.tag in ("grain", "share") or self._seconds(unit)) else None
        if (
            operator == ">="
            and values[0] == 1
            and stream.after(last, "table", skipping=("not", "column", "value", "used"))
        ):
            # A table that is named at all must have a matching row.
            stream.use(word, *numbers)
            return
        self._drop_by_of_a_margin(first)
        named, column = self._compared_column(first, last, numbers, unit, notion)
        if named and named.soft and stream.after(last, "table", skipping=()):
            named = column = None
        if any(number.tag == "period" for number in numbers) and not (named and column and column.role == "measure"):
            return
        counted = None if notion else stream.after(last, "table", "rows", "column", skipping=("filler", "distinct"))
        totalled = (
            named
            and self._function_of(named)
            and (stream.has("by", "ask", "count", "list", "have") or "whose" in stream.question)
        )
        adds_up = stream.before(first, "function", skipping=("to",))
        if (
            (counted and not counted.column(is_number) and not named and not numbers[0].meaning)
            or (totalled and named and named.start < first.start and self._is_of_groups(named))
            or (named and self._is_in_total(named, last))
            or (named and adds_up and stream.before(adds_up, "table", "column", skipping=("it", "ask", "be")))
        ):
            self.found.having = operator, tuple(map(str, values))
            stream.use(word, *numbers)
            if counted and not named:
                word.used, word.tag, word.meaning = False, "count", ""
                stream.move_before(word, counted)
            return
        if named and column and self._adds_up_for_a_parent(first, named, column):
            self.found.having = operator, tuple(map(str, values))
            stream.use(*numbers)
            word.tag, word.meaning = "function", "sum"
            stream.move_before(word, named)
            return
        if column is None:
            return
        if unit and self._seconds(unit) and not seconds_in_unit(column) and unit.tag != "grain":
            # The column does not say what it is measured in.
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

    def _drop_by_of_a_margin(self, first: Token) -> None:
        """In "delayed by over 3 hours", "by" groups nothing, and the limit is on the delay."""
        by = self._stream.before(first, "by", skipping=())
        named = self._stream.before(by, "column", skipping=()) if by and by.text.lower() == "by" else None
        if by and named and named.column(is_number):
            by.tag = "filler"

    def _adds_up_for_a_parent(self, first: Token, named: Token, column: Column) -> bool:
        """ "Projects with over 200 hours", where the hours are in another table's many rows."""
        owner = self._stream.before(first, "table", skipping=("have", "it", "ask"))
        links = self._workspace.relationships
        is_child = owner and any(
            (r.table, r.parent, r.cardinality) == (table_of(column), owner.table, "many-to-one") for r in links
        )
        return bool(is_child and named.start > first.start and (is_additive(column) or self._seconds(named)))

    def _is_in_total(self, named: Token, last: Token) -> bool:
        """ "Trains that covered over 800 km in total"."""
        total = self._stream.after(last, "function", skipping=("column", "filler"))
        groups = [
            t for t in self._stream.each("column", "table") if t.start < min(named.start, last.start) and not t.soft
        ]
        return bool(
            total
            and total.text.lower() == "in total"
            and not self._stream.has("count", "much")
            and any(not t.column(is_number) for t in groups)
        )

    def _function_of(self, named: Token) -> Token | None:
        """In "total sales over 100" or "sales add up to over 100"."""
        before = self._stream.before(named, "function", skipping=("filler", "of"))
        return before or self._stream.after(named, "function", skipping=("be", "it"))

    def _is_of_groups(self, named: Token) -> bool:
        """ "Regions with total sales over 100", as opposed to "total sales over 100"."""
        function = self._function_of(named)
        earlier = [token for token in self._stream.each("column", "table") if function and token.start < function.start]
        return any(token.tag == "table" or not token.column(is_number) for token in earlier)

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
        total = stream.before(first, "function", skipping=("to",))
        before = before or (stream.before(total, "column", skipping=("be", "it")) if total else None)
        names_id = before and not before.soft and not before.column(is_number) and stream.next(before, ("be",)) is first
        if (
            before
            and names_id
            and not numbers[0].meaning
            and (numbered := before.column(lambda column: column.numeric))
        ):
            return before, numbered
        candidates = [token for token in (*inside, touching, before, after, unit) if token and token.column(is_number)]
        if unit and self._seconds(unit):
            # A verb is too weak a reason to compare days with a column that holds no time.
            candidates = [t for t in candidates if not t.soft or t.column(lambda c: bool(seconds_in_unit(c)))]
        for token in sorted(candidates, key=lambda token: token.soft or token is unit):
            column = token.column(is_number)
            asked_for = token is before and stream.before(token, "function", "much", skipping=("filler", "of"))
            if (
                column
                and not (asked_for and notion)
                and not (numbers[0].meaning == "$" and counts_things(column) and not column.unit)
            ):
                return token, column
        if stream.after(last, "table", "rows", "column", skipping=("filler", "distinct")) and not (
            unit or notion or numbers[0].meaning
        ):
            return None, None
        notion = "long" if unit and self._seconds(unit) else "percent" if numbers[0].meaning == "%" else notion
        if not notion and not numbers[0].meaning and (numbers[0].number or 0) < 120:
            notion = "age"
        owner = stream.before(first, "table", skipping=(*GLUE, "it", "ask"))
        table = owner.table if owner and notion else self._table
        columns = columns_about(workspace, table, notion) if notion else [main_amount(workspace, table)]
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

    def _against_column(self, token: Token, operator: str) -> None:
        """ "Actual cost above the budget", row by row."""
        stream = self._stream
        left, right = (
            stream.before(token, "column", skipping=(*GLUE, "it")),
            stream.after(token, "column", skipping=("filler", "them")),
        )
        if token.used or not left or not right or stream.before(left, "function", skipping=("filler", "of")):
            return
        first, second = left.column(is_number), right.column(is_number)
        if (
            first
            and second
            and first is not second
            and table_of(first) == table_of(second)
            and not left.rivals(first) + right.rivals(second)
        ):
            stream.use(token, left, right)
            self._add(left, first, operator)
            self.found.tests[-1] = replace(self.found.tests[-1], against=second)

    def _against_row(self, token: Token, operator: str, notion: str) -> None:
        """ "Rated higher than Juniper", where Juniper names one row."""
        stream, workspace = self._stream, self._workspace
        other, named = (
            stream.after(token, "value", skipping=("filler", "it", "of", "table")),
            stream.before(token, "column"),
        )
        if token.used or not other or operator not in ("<", ">") or len(other.values) != 1:
            return
        label, table = other.values[0], workspace.tables[table_of(other.values[0].column)]
        named = named if named and named.column(is_number) and not notion else None
        columns = [named.column(is_number)] if named else columns_about(workspace, table.name, notion or "-")
        if len(columns) != 1 or not (column := columns[0]) or table_of(column) != table.name:
            return
        cells = workspace.fetch(select(table.name, column).where(term(label.column).eq(term(label.value))).limit(2))
        if len(cells) == 1 and cells[0][0] is not None:
            stream.use(token, other, named)
            self._add(token, column, operator, str(cells[0][0]))
            self.found.notes.append(f"{column.label} is {format_cell(cells[0][0], column)} for {label.value}.")

    def _equality(self, token: Token) -> None:
        """ "Rating of 5", "4 cylinders", "order 1042"."""
        stream = self._stream
        ranks = stream.before(token, "extreme", "ask", skipping=("filler",)) or stream.after(
            token, "extreme", skipping=()
        )
        counts_rows = stream.after(token, "table", "rows", skipping=()) and stream.before(token, "filler", skipping=())
        if (
            token.number is None
            or counts_rows
            or (ranks and ranks.tag == "extreme")
            or stream.before(token, "when", "between", "from", "to")
        ):
            return
        before = stream.before(token, "column", "table", skipping=("filler", "be", "of", "pause", "count"))
        after = stream.after(token, "column", skipping=())
        # In "the price of 3 bed flats" and "ads with zero clicks", the number belongs to the word after it.
        if before and stream.next(before) is not token and stream.after(token, "column", "unknown", skipping=()):
            is_unit = after and after.column() is before.column()
            before = before if is_unit or (after and not after.column(is_number)) else None
        for named in filter(None, (before, after)):
            column = named.column(lambda column: column.numeric or column.role == "id")
            if named.tag == "table" and named is before:
                column = next((c for c in self._workspace.tables[named.table].columns if c.role == "id"), None)
            profile = self._workspace.profile(column) if column else None
            if (
                not column
                or not profile
                or named.soft
                or (
                    token.tag == "period"
                    and not (column.role == "id" and column.numeric and profile.low <= token.number <= profile.high)
                )
            ):
                continue
            if named is before or (
                (profile.distinct <= 30 or not token.number)
                and column.numeric
                and profile.low <= token.number <= profile.high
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
