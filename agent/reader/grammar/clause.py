"""Read one clause into phrases. Each step uses up the tokens that it understands."""

import datetime as dt
import re
from collections import Counter
from dataclasses import replace

from tabletrace.query import Period
from tabletrace.workspace import Column, singular

from ..linker import GLUE, Token, is_plural, settle_readings, table_of
from ..linker.meanings import acted_in, columns_about, main_date, names_rows
from ..linker.vocabulary import MONEY_WORDS
from ..linker.words import is_past
from .amounts import AmountReader
from .chart_words import read_chart_words
from .clause_base import is_label
from .groupings import GroupingReader
from .phrases import Measured, Phrases
from .shares import read_share

CUES = {
    "instead": {"instead"},
    "only": {"only"},
    "combined": {"combined", "altogether"},
    "adds": {"also", "add", "split", "split by", "plus"},
    "better": {"better", "worse"},
    "most": {"most", "fewest"},
    "buys": {"spend", "spent", "spends", "buy", "buys", "bought", "paid", "ordered", "purchased"},
    "sells": {"sell", "sells", "sold", "closed"},
}
# Left unused, these change nothing.
HARMLESS = {*GLUE, "pause", "stop", "and", "ask", "it", "them", "again", "only", "together", "from", "to", "among"}


class ClauseReader(AmountReader, GroupingReader):
    def read(self) -> Phrases:
        stream, phrases = self._stream, self._phrases
        settle_readings(self._workspace, stream, phrases.table)
        phrases.chart = read_chart_words(self._workspace, stream, bool(self._earlier and self._earlier.chart))
        phrases.conditions = self._conditions.read()
        self._next_period()
        for token in stream.each("new"):
            # "New customers in May" are those dated then; with no date, nothing says which are new.
            token.used = bool(phrases.conditions.date or stream.has("grain") or phrases.chart)
        phrases.acted = acted_in(self._workspace, phrases.table, stream.tokens)
        phrases.via = [token.via for token in stream.tokens if token.via]
        self._marks()
        self._sorting()
        for token in stream.each("share"):
            self._share_of_rows(token)
        for token in stream.each("count"):
            self._count(token)
        for token in stream.each("function"):
            self._function(token)
        for token in stream.each("extreme"):
            self._extreme(token)
        for token in stream.each("by"):
            self._grouping(token)
        self._time()
        self._bare_columns()
        self._tables()
        if "each" in phrases.marks and phrases.extremes and not (phrases.groups or phrases.marks & {"which", "who"}):
            # "The categories and the highest score of each".
            phrases.groups, phrases.labels = phrases.labels, []
        read_share(stream, phrases)
        ranked = [extreme.target for extreme in phrases.extremes if extreme.target]
        named = [amount.column for amount in [*phrases.amounts, *ranked] if amount.column]
        phrases.amounts = [
            replace(a, column=named[0]) if named and not a.column and a.function != "count" else a
            for a in phrases.amounts
        ]
        if any(amount.function.startswith("count") for amount in phrases.amounts):
            phrases.amounts = [amount for amount in phrases.amounts if amount.column or amount.function != "sum"]
        phrases.amounts.sort(key=lambda amount: amount.position)
        return phrases

    def unplaced(self) -> list[Token]:
        left = [token for token in self._stream.tokens if not (token.used or token.soft or token.tag in HARMLESS)]
        return left or [token for token in self._stream.each("ask") if self._opens_a_lost_condition(token)]

    def _opens_a_lost_condition(self, token: Token) -> bool:
        """Before a noun, as in "when a call does get a wait", the word promises a condition on the figure."""
        phrases = self._phrases
        noun = self._stream.after(token, "table", "rows", "column", "used", skipping=("filler",))
        is_read = phrases.conditions.tests or phrases.share_tests or phrases.extremes or phrases.analysis
        return bool(token.meaning == "when" and noun and phrases.amounts and not is_read)

    def _next_period(self) -> None:
        """ "And the month before?" counts from the period of the last question."""
        dated = [test for test in self._earlier.conditions.tests if test.names_period] if self._earlier else []
        if len(dated) != 1 or dated[0].operator != "=" or len(dated[0].values) != 1 or not dated[0].column.temporal:
            return
        period = Period.parse(dated[0].values[0])
        for token in self._stream.each("grain"):
            word = self._stream.after(token, "when", skipping=())
            if word and token.meaning == period.grain and word.meaning in ("<", ">"):
                day = period.end if word.meaning == ">" else period.start - dt.timedelta(1)
                self._phrases.conditions.tests.append(
                    replace(dated[0], values=(Period.around(day, period.grain).code,))
                )
                self._stream.use(token, word)

    def _marks(self) -> None:
        stream, phrases = self._stream, self._phrases
        for token in stream.each("much", "count"):
            if stream.after(token, "of", skipping=()) and token.text.lower().startswith("how"):
                phrases.marks.add("part")
        for token in stream.take(
            "both", "growth", "difference", "versus", "distinct", "list", "much", "spread", "describe"
        ):
            phrases.marks.add(token.tag)
            if token.tag == "growth" and token.meaning:
                phrases.grain = token.meaning
            if token.tag == "difference" and token.meaning:
                phrases.marks.add(token.meaning)
            if token.tag == "versus" and token.text.lower() == "than":
                phrases.marks.add("difference")
                # "Larger than every radio telescope" sets a limit, which no grouping can stand in for.
                token.used = not re.match(r"(?i) (every|any|each)\b", stream.question[token.end :])
        for token in stream.take("analysis"):
            phrases.analysis = token.meaning if phrases.analysis in ("", "correlation") else phrases.analysis
        if phrases.analysis or phrases.marks & {"difference", "versus", "growth"} or phrases.chart:
            stream.take("between", "or")
        # In "customers who ordered", "who" asks nothing.
        asking = [
            t
            for t in stream.each("ask")
            if not stream.before(t, "table", "rows", "column", "used", skipping=()) or t.meaning in ("long", "age")
        ]
        phrases.marks |= {token.meaning for token in asking}
        phrases.marks |= {"doer" for t in asking if t.meaning == "who" and self._is_followed_by_verb(t)}
        phrases.marks |= {"refers" for _ in stream.each("them")} | {"together" for _ in stream.each("together")}
        words = {token.text.lower() for token in stream.tokens}
        # Bare "hours" are added up, while the hours that something takes are averaged.
        units = any(t.tag == "column" and t.text.lower() in ("hours", "hrs", "minutes", "mins") for t in stream.tokens)
        phrases.marks |= {"adds up"} if units and not re.search(r"(?i)\b(takes?|took)\b", stream.question) else set()
        phrases.marks |= {mark for mark, cues in CUES.items() if cues & words}

    def _is_followed_by_verb(self, token: Token) -> bool:
        following = self._stream.next(token)
        return following is not None and (following.tag == "verb" or following.soft)

    def _sorting(self) -> None:
        stream, phrases = self._stream, self._phrases
        self._from_one_end()
        directions = stream.take("direction")
        for token in stream.take("sort"):
            phrases.sort = phrases.sort or ("descending" if token.text.lower().startswith("rank") else "default")
            lead = (
                token
                if token.text.lower().endswith("by")
                else next((t for t in stream.each("by") if t.start > token.start), None)
            )
            if lead and (key := stream.after(lead, "column", "count", "function", skipping=(*GLUE, "them", "used"))):
                lead.used = True
                phrases.sort_by = key.column() if key.tag == "column" else None
                key.used = bool(phrases.sort_by and is_label(phrases.sort_by))
        if directions:
            phrases.sort = directions[-1].meaning
            lead = stream.after(directions[-1], "by")
            key = stream.after(lead or directions[-1], "column")
            if key and not phrases.sort_by:
                phrases.sort_by = key.column()
            stream.use(lead if key else None)

    def _from_one_end(self) -> None:
        """ "From shortest to longest" is an order, not a ranking."""
        stream, phrases = self._stream, self._phrases
        for first in stream.each("extreme"):
            named = stream.after(first, "column", skipping=())
            to = stream.after(named or first, "to", skipping=())
            last = stream.after(to, "extreme", skipping=("filler",)) if to else None
            (end, _, notion), table = first.meaning.partition(" "), phrases.table
            if not last or end not in ("high", "low"):
                continue
            about = (
                [main_date(self._workspace, table)]
                if notion == "date"
                else columns_about(self._workspace, table, notion or "-")
            )
            keys = [named.column()] if named else about
            if len(keys) == 1 or not notion:
                stream.use(first, named, last, stream.after(last, "column", skipping=()) if named else None)
                phrases.sort = "descending" if end == "high" else "ascending"
                phrases.sort_by = keys[0] if keys else None

    def _bare_columns(self) -> None:
        stream, phrases = self._stream, self._phrases
        counting = any(amount.function.startswith("count") for amount in phrases.amounts) or stream.has("share", "rate")
        tokens = sorted(
            stream.each("column"),
            key=lambda t: (t.soft or singular(t.text.lower()) in MONEY_WORDS, -t.score * t.soft, t.start),
        )
        # Verbs vote: in "charge for shipping", both fit the shipping fee.
        votes: Counter[tuple[str, str] | None] = Counter()
        for match in [match for token in tokens if token.soft for match in token.columns]:
            votes[match.column.origin] += round(100 * match.score)
        for token in tokens:
            fitting = [match.column for match in token.columns if match.column.role == "measure"]
            column = max(fitting, key=lambda c: votes[c.origin], default=None) if token.soft else token.column()
            taken = [amount.column for amount in phrases.amounts] + [
                e.target.column for e in phrases.extremes if e.target
            ]
            taken += [*phrases.groups, *phrases.per, phrases.date]
            has_measure = any(a.column or a.function == "count" for a in phrases.amounts) or any(
                e.target or e.notion for e in phrases.extremes
            )
            is_waiting = any(not a.column and a.function != "count" for a in phrases.amounts)
            if column is None or (token.soft and has_measure and not (phrases.analysis and token.score > 0.7)):
                continue
            if any(match.column in taken and match.score > token.columns[0].score - 0.1 for match in token.columns) or (
                has_measure and singular(token.text.lower()) in MONEY_WORDS
            ):
                token.used = True
            elif (
                (counting or phrases.amounts)
                and (
                    stream.before(token, "have", skipping=("filler", "verb"))
                    or (counting and self._is_said_of_rows(token, column))
                )
                and not (is_waiting and (token.soft or (is_past(token.text.split()[0]) and column.role == "measure")))
                and not (phrases.analysis or phrases.chart or (phrases.conditions.having and is_waiting))
                and (self._conditions.state(token, column) or column.role != "id")
            ):
                continue
            elif self._only_names_rows(token, column):
                token.used = True
            elif column.role == "measure":
                self._bare_measure(token, column)
            else:
                phrases.labels.append(self._pick(token, column))
                if all(token.start < amount.position for amount in phrases.amounts):
                    phrases.marks.add("leading label")

    def _is_said_of_rows(self, token: Token, column: Column) -> bool:
        """In "how many orders arrived late", Days Late is a condition and no second figure."""
        is_counted = any(amount.function.startswith("count") for amount in self._phrases.amounts)
        verb = self._stream.before(token, "verb", "be", skipping=())
        return bool(is_counted and verb and column.role == "measure" and not token.soft)

    def _only_names_rows(self, token: Token, column: Column) -> bool:
        """ "Online orders" and "revenue from customers" ask for no list or grouping of them."""
        stream = self._stream
        figure = (
            self._phrases.amounts
            or self._phrases.groups
            or any(t.column() and not t.column(is_label) for t in stream.each("column"))
        )
        described = stream.before(token, "used", "in", "from", "to", "of", "among", "have", skipping=("filler",))
        after_value = described is not None and described.tag == "value" and stream.next(described) is token
        names_them = (column.role == "text" and after_value and is_plural(token)) or (
            column.role == "category" and is_plural(token) and names_rows(self._workspace, column)
        )
        is_noun = (names_them and self._phrases.amounts) or (
            column.role in ("id", "text")
            and (is_plural(token) or column.role == "id")
            and not token.columns[0].score > 1
        )
        ranked = (
            self._phrases.extremes
            and not self._phrases.labels
            and not stream.before(token, "in", "from", "of", skipping=("filler", "used"))
        )
        return bool(is_noun and described and (figure or self._earlier) and not ranked and not self._phrases.chart)

    def _bare_measure(self, token: Token, column: Column) -> None:
        amounts, column = self._phrases.amounts, self._pick(token, column)
        waiting = [at for at, amount in enumerate(amounts) if amount.column is None and amount.function != "count"]
        for at in waiting:
            amounts[at] = replace(amounts[at], column=column)
        if not waiting and column not in [amount.column for amount in amounts]:
            # Said of a column called Total Price, "total price" is still its total.
            says_total = token.text.lower().startswith("total ") and not (
                self._phrases.extremes or self._phrases.analysis or self._phrases.chart or self._stream.first("table")
            )
            amounts.append(Measured("sum" * says_total, column, position=token.start))

    def _tables(self) -> None:
        stream, phrases = self._stream, self._phrases
        first_extreme = min((extreme.position for extreme in phrases.extremes), default=len(stream.question))
        for token in stream.each("table", "rows"):
            token.used = True
            table = token.table if token.tag == "table" else phrases.table
            ranked = stream.before(token, "used", skipping=()) and not any(e.target for e in phrases.extremes)
            leads = token.start < first_extreme or (
                ranked and not any(first_extreme < a.position < token.start for a in phrases.amounts)
            )
            leads = leads or (stream.before(token, "used", skipping=()) and "top" in phrases.marks)
            if token.tag == "table":
                phrases.tables.append(table)
            if leads and not phrases.subject and not token.soft:
                phrases.subject, phrases.noun = table, phrases.noun or token.text.lower()
                if is_plural(token):
                    phrases.marks.add("plural")
        subjects = {phrases.subject, *(amount.table for amount in phrases.amounts)}
        children = {link.table for link in self._workspace.relationships if link.parent in subjects}
        for token in stream.each("column"):
            # "Clients who have rented" need a row in the table that has date_rented.
            if token.soft and is_past(token.text) and (child := table_of(token.columns[0].column)) in children:
                phrases.tables.append(child)
        for token in stream.tokens:
            column = token.column() if token.tag == "column" else None
            if column in phrases.labels[:1] and is_plural(token) and column is not phrases.date:
                phrases.marks.add("plural")
                phrases.noun = phrases.noun or token.text.lower()
