"""How a clause splits its rows: by columns, by tables and by periods."""

from tabletrace.workspace import Column, is_additive

from ...reading import Unanswerable
from ..linker import GLUE, Token, is_number, is_plural, is_time, table_of
from ..linker.meanings import people_columns, row_label, seconds_in_unit
from ..linker.vocabulary import TIME_UNITS
from ..linker.words import is_past
from .clause_base import ClauseBase, is_label
from .phrases import Measured

FEW_VALUES = 15


class GroupingReader(ClauseBase):
    def _group_column(self, token: Token) -> Column | None:
        if token.tag == "table":
            token.used = True
            self._phrases.tables.append(token.table)
            return row_label(self._workspace.tables[token.table])
        if token.tag == "rows":
            token.used = True
            people = people_columns(self._workspace, self._phrases.table) if token.meaning == "people" else []
            return people[0] if len(people) == 1 else row_label(self._workspace.tables[self._phrases.table])
        column = token.column(is_label) or token.column()
        column = token.column() if token.columns and token.columns[0].score > 0.9 else column
        profile = self._workspace.profile(column) if column else None
        if column and profile and not is_label(column):
            ranks = self._phrases.extremes and not any(extreme.target for extreme in self._phrases.extremes)
            has_other = bool(self._phrases.amounts or self._phrases.extremes or self._earlier or self._phrases.chart)
            has_other = has_other or any(
                t is not token and (t.tag == "table" or t.column(is_number))
                for t in self._stream.each("column", "table")
            )
            if ranks or profile.distinct > FEW_VALUES or not has_other or self._phrases.analysis == "regression":
                return None
        return self._pick(token, column) if column else None

    def _grouping(self, token: Token) -> None:
        stream, phrases = self._stream, self._phrases
        token.used = True
        if self._names_doer(token):
            return
        last, found = token, list[Column]()
        skipping: tuple[str, ...] = ("filler", "of", "by", "them", "distinct", "used")
        while named := stream.after(last, "column", "table", "grain", "rows", skipping=skipping):
            owned = self._owned_by(named)
            if owned and not owned.soft and (label := owned.column(is_label)) and table_of(label) == named.table:
                # "By class category" is by category.
                named.used, named = True, owned
            elif (
                named.soft
                and named.column(is_time) is named.column()
                and (head := stream.after(named, "column", skipping=()))
            ):
                # "By payment terms" is not by the date of payment.
                named = head
            is_verb = named.soft and is_past(named.text) and token.meaning == "each"
            if is_verb or (named.tag == "table" and last is not token and stream.next(last) is named):
                break
            column = self._grain(named) if named.tag == "grain" else self._group_column(named)
            if column is None:
                if token.meaning == "per" and last is token and (divisor := named.column(is_number)):
                    phrases.amounts.append(Measured("", self._pick(named, divisor), position=named.start))
                    phrases.marks.add("ratio")
                break
            found.append(column)
            last, skipping = named, ("and", "pause", "filler")
            if stream.after(last, "pause", skipping=()) and token.start < min(
                (a.position for a in phrases.amounts), default=0
            ):
                break
        if token.meaning != "by":
            phrases.marks.add(token.meaning)
        if found and self._is_per(token, found[0]):
            phrases.per.append(found.pop(0))
        phrases.groups += found

    def _owned_by(self, table: Token) -> Token | None:
        """The column in "class category" or "the author's city"."""
        if table.tag != "table":
            return None
        following = self._stream.next(table)
        return self._stream.after(following if following and following.text == "'s" else table, "column", skipping=())

    def _names_doer(self, token: Token) -> bool:
        """ "Held by German customers" and "by customers who ordered" say whose rows, not how to split them."""
        stream = self._stream
        if (
            token.meaning == "by"
            and (own := stream.after(token, "them", skipping=()))
            and stream.after(own, "table", skipping=())
        ):
            return True
        noun = stream.after(token, "table", "rows", "column", skipping=("filler", "used"))
        previous = stream.tokens[stream.tokens.index(token) - 1]
        lead = previous if previous.text.lower() == "across" else token
        if lead.text.lower() == "across" and noun and noun.tag == "table" and noun.table == self._phrases.table:
            return True
        if (
            token.meaning != "by"
            or not noun
            or (stream.next(token, ("filler",)) is noun and not is_plural(noun) and self._owned_by(noun))
        ):
            return False
        figures = self._phrases.amounts or self._has_measure() or self._phrases.chart or self._earlier
        clause_follows = stream.after(noun, "ask", "it", "have", skipping=())
        if token.text.lower() == "across" and is_plural(noun) and clause_follows:
            return True
        if (
            noun.tag == "table"
            and is_plural(noun)
            and previous.tag == "table"
            and stream.after(noun, "used", skipping=())
        ):
            return True
        is_counted = any(amount.table == noun.table and amount.function == "count" for amount in self._phrases.amounts)
        if noun.tag == "table" and (
            not figures
            or (is_counted and previous.tag in ("verb", "have"))
            or (stream.before(noun, "used", skipping=()) not in (token, None))
        ):
            return True
        if not is_plural(noun) or not (previous.tag in ("verb", "have") or previous.soft):
            return False
        following = stream.next(noun, ("filler",))
        return bool(
            stream.before(noun, "used", skipping=()) is not token
            or (following and (following.used or following.tag in ("ask", "it", "in", "have", "from")))
        )

    def _is_per(self, token: Token, column: Column) -> bool:
        """ "Average revenue per customer" is one figure; "average salary per department" is one for each."""
        phrases, profile = self._phrases, self._workspace.profile(column)
        if token.meaning != "per" or phrases.chart:
            return False
        if phrases.marks & {"mean of", "median of"}:
            return True
        averaged = [a.column for a in phrases.amounts if a.function in ("mean", "median")]
        many = column.temporal or column.role in ("id", "text") or (profile is not None and profile.distinct > 30)
        return bool(averaged) and many and all(column is None or is_additive(column) for column in averaged)

    def _grain(self, token: Token) -> Column | None:
        phrases = self._phrases
        phrases.date = phrases.date or phrases.conditions.date or self._conditions.date_column(token)
        if phrases.date is None:
            raise Unanswerable(f"I cannot show that by {token.meaning or 'date'}: the data has no date column.")
        if not phrases.date.temporal and token.meaning not in ("", "year"):
            raise Unanswerable(f"I cannot show that by {token.meaning}: {phrases.date.label} holds only years.")
        if token.meaning == "hour" and phrases.date.kind == "date":
            raise Unanswerable(f"I cannot show that by hour: {phrases.date.label} has no times of day.")
        token.used, phrases.grain = True, token.meaning or phrases.grain or "auto"
        return phrases.date

    def _time(self) -> None:
        stream, phrases = self._stream, self._phrases
        for token in stream.each("grain", "trend"):
            units = [seconds_in_unit(a.column) for a in phrases.amounts if a.column]
            units += [seconds_in_unit(c) for t in stream.tokens if t.tag == "column" and (c := t.column(is_number))]
            if token.text.lower().endswith("s") and TIME_UNITS.get(token.meaning, -1) in units:
                token.used = True
                continue
            dated = stream.after(token, "column", skipping=(*GLUE, "them"))
            if token.meaning == "year" and dated and (named := dated.column(is_time)) and not named.temporal:
                # "The year they were founded" is that column.
                token.used = True
                continue
            if (
                token.tag == "grain"
                and token.text.lower().endswith("s")
                and stream.before(token, "in", "count", "used", skipping=())
            ):
                continue
            averaged = stream.before(token, "used", skipping=()) and any(
                a.function in ("mean", "median") and is_additive(a.column)
                for a in phrases.amounts
                if a.column and a.position < token.start
            )
            column = self._grain(token)
            if column and column not in (*phrases.groups, *phrases.per, *phrases.labels):
                is_subject = phrases.extremes and token.tag == "grain"
                is_per = (
                    token.tag == "grain"
                    and not phrases.chart
                    and (averaged or phrases.marks & {"mean of", "median of"})
                )
                (phrases.labels if is_subject else phrases.per if is_per else phrases.groups).append(column)
        if "growth" in phrases.marks or "when" in phrases.marks:
            phrases.date = phrases.date or phrases.conditions.date or self._conditions.date_column()
