"""Read one clause into phrases. Each step uses up the tokens that it understands."""

from collections import Counter
from dataclasses import replace

from tabletrace.tools import is_additive
from tabletrace.workspace import Column, Workspace, listed, singular

from ..linker import GLUE, ConditionReader, Stream, Token, is_number, is_time, rewordings, settle_readings, table_of
from ..linker.meanings import names_rows, people_columns, row_label, seconds_in_unit
from ..linker.vocabulary import TIME_UNITS
from ..linker.words import stem
from ..query import Unanswerable
from .chart_words import read_chart_words
from .phrases import Extreme, Measured, Phrases
from .shares import read_share

ORDERS = {"high": "highest", "top": "highest", "best": "highest", "low": "lowest", "worst": "lowest"}
MONEY_WORDS = {"dollar", "money", "euro", "cash", "usd"}
FEW_VALUES = 15
CUES = {
    "instead": {"instead"},
    "adds": {"also", "add", "split", "split by", "plus"},
    "most": {"most", "fewest"},
    "buys": {"spend", "spent", "spends", "buy", "buys", "bought", "paid", "ordered", "purchased"},
    "sells": {"sell", "sells", "sold", "closed"},
}
# Left unused, these change nothing.
HARMLESS = {*GLUE, "pause", "stop", "and", "ask", "it", "them", "again", "only", "together", "from", "to", "among"}


def is_label(column: Column) -> bool:
    return column.role != "measure"


def _is_plural(token: Token) -> bool:
    return token.text.lower() != singular(token.text.lower()) or token.text.lower() in ("people", "staff")


class ClauseReader:
    def __init__(self, workspace: Workspace, stream: Stream, table: str, earlier: Phrases | None = None) -> None:
        self._workspace, self._stream, self._earlier = workspace, stream, earlier
        self._phrases = Phrases(table)
        self._conditions = ConditionReader(workspace, stream, table, earlier.conditions.year if earlier else None)

    def read(self) -> Phrases:
        stream, phrases = self._stream, self._phrases
        settle_readings(self._workspace, stream, phrases.table)
        phrases.chart = read_chart_words(self._workspace, stream, bool(self._earlier and self._earlier.chart))
        phrases.conditions = self._conditions.read()
        for token in stream.each("new"):
            # "New customers in May" are those dated then; with no date, nothing says which are new.
            token.used = bool(phrases.conditions.date or stream.has("grain") or phrases.chart)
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
        read_share(stream, phrases)
        named = [amount.column for amount in phrases.amounts if amount.column]
        phrases.amounts = [
            replace(a, column=named[0]) if named and not a.column and a.function != "count" else a
            for a in phrases.amounts
        ]
        if any(amount.function.startswith("count") for amount in phrases.amounts):
            phrases.amounts = [amount for amount in phrases.amounts if amount.column or amount.function != "sum"]
        phrases.amounts.sort(key=lambda amount: amount.position)
        return phrases

    def unplaced(self) -> list[Token]:
        return [token for token in self._stream.tokens if not (token.used or token.soft or token.tag in HARMLESS)]

    def _marks(self) -> None:
        stream, phrases = self._stream, self._phrases
        for token in stream.take("growth", "difference", "versus", "distinct", "list", "much", "spread", "describe"):
            phrases.marks.add(token.tag)
            if token.tag == "growth" and token.meaning:
                phrases.grain = token.meaning
            if token.tag == "difference" and token.meaning:
                phrases.marks.add(token.meaning)
            if token.tag == "versus" and token.text.lower() == "than":
                phrases.marks.add("difference")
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
        phrases.marks |= {"refers" for _ in stream.each("them")} | {"together" for _ in stream.each("together")}
        words = {token.text.lower() for token in stream.tokens}
        phrases.marks |= {mark for mark, cues in CUES.items() if cues & words}

    def _sorting(self) -> None:
        stream, phrases = self._stream, self._phrases
        directions = stream.take("direction")
        for token in stream.take("sort"):
            phrases.sort = "descending" if token.text.lower().startswith("rank") else "default"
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

    def _pick(self, token: Token, column: Column) -> Column:
        """Use the token as this column, unless another fits just as well."""
        if rivals := [] if token.soft else token.rivals(column):
            named = [other.column() for other in self._stream.tokens if other is not token and other.tag == "column"]
            if settled := [choice for choice in (column, *rivals) if choice in named]:
                column = settled[0]
            else:
                choices = [choice.label for choice in (column, *rivals)]
                question = f"Which “{token.text}” do you mean: {listed(choices[:3], 'or')}?"
                raise Unanswerable(question, rewordings(self._stream.question, token, choices), ask=True)
        token.used = True
        return column

    def _counted(self, noun: Token, position: int) -> Measured | None:
        """What counting this noun means: rows, distinct values, or the sum of a quantity."""
        table, column = self._phrases.table, noun.column()
        if noun.tag in ("table", "rows"):
            noun.used = True
            self._phrases.noun = self._phrases.noun or noun.text.lower() * (
                noun.tag == "table" or noun.meaning == "people"
            )
            counted = self._workspace.tables[noun.table or table]
            # A file called orders may have several rows for each order id.
            own = [
                c for c in counted.columns if c.role == "id" and stem(c.name.split("_")[0]) == stem(noun.text.lower())
            ]
            if own and not any(map(counted.is_unique, own)):
                return Measured("count_distinct", own[0], position=position)
            return Measured("count", None, counted.name, position)
        if column is None or column.temporal:
            return None
        column = self._pick(noun, column)
        if column.role == "measure" and "distinct" not in self._phrases.marks:
            self._phrases.marks.add("quantity")
            return Measured("", column, position=position)
        self._phrases.noun = self._phrases.noun or noun.text.lower()
        unique = self._workspace.tables[table_of(column)].is_unique(column)
        rows = unique or (
            names_rows(self._workspace, column) and "distinct" not in self._phrases.marks and column.role != "id"
        )
        return (
            Measured("count", None, table_of(column), position)
            if rows
            else Measured("count_distinct", column, position=position)
        )

    def _noun_after(self, token: Token) -> Token | None:
        skipping = ("filler", "of", "used", "together", "function", "pause", "them")
        noun = self._stream.after(token, "table", "rows", "column", skipping=skipping)
        while noun and (head := self._stream.after(noun, "table", "rows", "column", skipping=())) and not head.soft:
            if noun.tag == "column" or _is_plural(noun):
                break
            noun.used, noun = True, head
        return noun

    def _share_of_rows(self, token: Token) -> None:
        """ "Percent of orders" counts them."""
        noun = self._noun_after(token) if self._stream.after(token, "of", skipping=()) else None
        if noun and (noun.tag != "column" or (_is_plural(noun) and noun.column(is_label) is noun.column())):
            if not self._stream.after(noun, "column", skipping=()) or not self._has_measure():
                self._phrases.amounts += filter(None, [self._counted(noun, token.start)])

    def _count(self, token: Token) -> None:
        stream, phrases = self._stream, self._phrases
        token.used = True
        noun = None if token.meaning else self._noun_after(token)
        if noun and singular(noun.text.lower()) in MONEY_WORDS:
            phrases.marks.add("much")
            return
        if noun and noun.soft and noun.tag == "column" and noun.text.lower().endswith("ed"):
            noun = None
        if noun is None and token.text.lower().startswith("count"):
            noun = stream.before(token, "table", "column", skipping=())
            noun = noun if noun and (noun.tag == "table" or noun.column(lambda c: c.role in ("id", "text"))) else None
        counted = (self._counted(noun, token.start) if noun else None) or Measured("count", position=token.start)
        average = stream.before(token, "function", skipping=("filler", "grain"))
        if average and average.meaning in ("mean", "median") and counted.function:
            phrases.marks.add(f"{average.meaning} of")
            average.used = True
        elif average and not counted.function:
            counted, average.used = replace(counted, function=average.meaning), True
        elif average and average.meaning == "sum":
            average.used = True
        if counted not in [replace(other, position=counted.position) for other in phrases.amounts]:
            if counted.column or counted.table or not any(other.function == "count" for other in phrases.amounts):
                phrases.amounts.append(counted)

    def _function(self, token: Token) -> None:
        stream, phrases, function = self._stream, self._phrases, token.meaning
        if function == "percentile":
            place = stream.before(token, "unknown", "number", skipping=())
            digits = place.text.rstrip("stndrh") if place else ""
            if not digits.isdigit() or int(digits) > 100:
                return
            stream.use(place)
            function = f"percentile {digits}"
        token.used = True
        skipping = ("filler", "of", "in", "function", "extreme", "and", "pause", "used", "grain")
        shared = [amount for amount in phrases.amounts if amount.position > token.start and amount.column]
        target = stream.after(token, "column", "table", "rows", skipping=skipping)
        column = target.column(is_number) if target and target.tag == "column" else None
        if target and column:
            per = next((match.per for match in target.columns if match.column is column), None)
            phrases.per += [per] if per and function != "sum" else []
            column = self._pick(target, column)
            # "Average and median price": the first function must not use up the column.
            target.used = not any(
                token.start < other.start < target.start for other in stream.each("function", "extreme")
            )
            phrases.amounts.append(Measured(function, column, position=token.start))
            while target.used and (more := stream.after(target, "column", skipping=("and", "pause", "filler"))):
                if not stream.before(more, "and", "pause", skipping=("filler",)) or not (
                    extra := more.column(lambda c: c.role == "measure")
                ):
                    break
                phrases.amounts.append(Measured(function, self._pick(more, extra), position=more.start))
                target = more
        elif (
            target
            and target.text.lower().endswith("s")
            and not target.soft
            and not self._has_measure()
            and (counted := self._counted(target, token.start))
        ):
            phrases.amounts.append(counted)
            phrases.marks |= {f"{function} of"} if function != "sum" else set()
        else:
            phrases.amounts.append(Measured(function, shared[0].column if shared else None, position=token.start))
            if target and target.tag == "column" and target.column(lambda column: column.role == "id"):
                self._average_of_entity(target)

    def _average_of_entity(self, token: Token) -> None:
        """ "The average order": its amount, added up first if an order has several rows."""
        column, token.used = token.column(lambda column: column.role == "id"), True
        if column and not self._workspace.tables[table_of(column)].is_unique(column):
            self._phrases.per.append(column)

    def _has_measure(self) -> bool:
        return any(
            token.column(lambda c: c.role == "measure") is token.column()
            for token in self._stream.each("column")
            if not token.soft
        )

    def _extreme(self, token: Token) -> None:
        stream, phrases = self._stream, self._phrases
        word, _, notion = token.meaning.partition(" ")
        extreme = Extreme(ORDERS[word], notion, position=token.start, judged=word in ("best", "worst"))
        token.used = True
        target = stream.after(
            token, "column", "table", "rows", skipping=("filler", "of", "extreme", "and", "pause", "used", "function")
        )
        counts = token.text.lower() in ("most", "fewest", "least")
        column = (
            target.column(lambda c: c.role == "measure" or (is_time(c) and word in ("high", "low") and not counts))
            if target
            else None
        )
        if target and target.tag == "column" and column and (column is target.column() or not counts):
            if not (notion and notion != "date" and notion != "long") and (
                column is target.column() or target.soft or (column.role == "measure" and target.column().role != "id")
            ):  # type: ignore[union-attr]
                extreme.target = Measured("", self._pick(target, column))
                target.used = not any(token.start < other.start < target.start for other in stream.each("extreme"))
        elif (
            target
            and counts
            and not (target.soft and target.tag == "column")
            and (counted := self._counted(target, token.start))
        ):
            extreme.target = counted
        limits_axis = phrases.chart and stream.after(token, "number", skipping=("used", "filler", "of"))
        if limits_axis and token.text.lower() in ("min", "max"):
            token.used = False
            return
        phrases.extremes.append(extreme)
        phrases.marks |= {"top"} if word in ("top", "best", "worst") or token.text.lower() == "bottom" else set()
        for number in stream.each("number"):
            if (
                not phrases.limit
                and number.number
                and not number.meaning
                and number.number % 1 == 0
                and number.number > 0
            ):
                phrases.limit, number.used = int(number.number), True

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
            has_other = self._phrases.amounts or self._phrases.extremes or self._earlier or self._phrases.chart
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

    def _names_doer(self, token: Token) -> bool:
        """ "Held by German customers" and "by customers who ordered" say whose rows, not how to split them."""
        stream = self._stream
        noun = stream.after(token, "table", "rows", "column", skipping=("filler", "used"))
        previous = stream.tokens[stream.tokens.index(token) - 1]
        if token.meaning != "by" or not noun:
            return False
        figures = self._phrases.amounts or self._has_measure() or self._phrases.chart or self._earlier
        if noun.tag == "table" and (not figures or (stream.before(noun, "used", skipping=()) not in (token, None))):
            return True
        if not _is_plural(noun) or not (previous.tag in ("verb", "have") or previous.soft):
            return False
        following = stream.next(noun)
        return bool(
            stream.before(noun, "used", skipping=()) is not token
            or (following and following.tag in ("ask", "it", "in", "have", "from"))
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
            if (
                token.tag == "grain"
                and token.text.lower().endswith("s")
                and stream.before(token, "in", "count", "used", skipping=())
            ):
                continue
            averaged = stream.before(token, "used", skipping=()) and any(
                a.function == "mean" and is_additive(a.column)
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
            if column is None or (token.soft and has_measure and not (phrases.analysis and token.score > 0.7)):
                continue
            if any(match.column in taken and match.score > token.columns[0].score - 0.1 for match in token.columns) or (
                has_measure and singular(token.text.lower()) in MONEY_WORDS
            ):
                token.used = True
            elif (
                (counting or phrases.amounts)
                and stream.before(token, "have", skipping=("filler", "verb"))
                and not (phrases.analysis or phrases.chart)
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

    def _only_names_rows(self, token: Token, column: Column) -> bool:
        """ "Online orders" and "revenue from customers" ask for no list or grouping of them."""
        stream = self._stream
        figure = (
            self._phrases.amounts
            or self._phrases.groups
            or any(t.column() and not t.column(is_label) for t in stream.each("column"))
        )
        described = stream.before(token, "used", "in", "from", "of", "among", "have", skipping=("filler",))
        is_noun = (
            column.role in ("id", "text")
            and (_is_plural(token) or column.role == "id")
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
            amounts.append(Measured("", column, position=token.start))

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
                if _is_plural(token):
                    phrases.marks.add("plural")
        for token in stream.tokens:
            column = token.column() if token.tag == "column" else None
            if column in phrases.labels[:1] and _is_plural(token) and column is not phrases.date:
                phrases.marks.add("plural")
                phrases.noun = phrases.noun or token.text.lower()
