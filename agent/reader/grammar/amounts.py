"""What a clause measures: counts, functions and extremes."""

from dataclasses import replace

from tabletrace.workspace import Column, is_additive, singular

from ...reading import Unanswerable
from ..linker import Token, is_number, is_plural, is_time, table_of
from ..linker.meanings import columns_about, is_money, main_amount, names_rows
from ..linker.vocabulary import AMOUNT_WORDS, MONEY_WORDS
from ..linker.words import is_past, stem
from .clause_base import ClauseBase, is_label
from .phrases import Extreme, Measured

PLACES = {"second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4, "fifth": 5, "5th": 5}
SPEEDS = ("slowest", "fastest", "quickest")
TRADING = {stem("sell"), stem("buy")}
ORDERS = {"high": "highest", "top": "highest", "best": "highest", "low": "lowest", "worst": "lowest"}


class AmountReader(ClauseBase):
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
            if noun.tag == "column" or is_plural(noun):
                break
            noun.used, noun = True, head
        return noun

    def _share_of_rows(self, token: Token) -> None:
        """ "Percent of orders" counts them."""
        noun = self._noun_after(token) if self._stream.after(token, "of", skipping=()) else None
        if not noun or (self._stream.after(noun, "column", skipping=()) and self._has_measure()):
            return
        if noun.tag != "column" or (is_plural(noun) and noun.column(is_label) is noun.column()):
            self._phrases.amounts += filter(None, [self._counted(noun, token.start)])

    def _quantity_traded(self, token: Token) -> Column | None:
        """ "How many chairs did we sell" adds up their quantity, since one row may hold several."""
        goods = self._stream.next(token)
        is_traded = any(stem(other.text.lower()) in TRADING and not other.used for other in self._stream.tokens)
        if not (goods and goods.tag == "value" and is_plural(goods) and is_traded):
            return None
        quantities = columns_about(self._workspace, self._phrases.table, "quantity")
        return quantities[0] if len(quantities) == 1 and is_additive(quantities[0]) else None

    def _is_verb_of_a_limit(self, token: Token) -> bool:
        """ "How many dogs weigh over 25 kg" counts dogs, and adds up no weight."""
        subject, following = self._stream.previous(token), self._stream.next(token)
        is_limited = following and following.tag in ("compare", "between") and following.used
        return bool(token.tag == "column" and is_limited and subject and is_plural(subject))

    def _count(self, token: Token) -> None:
        stream, phrases = self._stream, self._phrases
        token.used = True
        unit = stream.after(token, "grain", skipping=())
        if unit and (following := stream.next(unit)) and following.tag == "difference":
            # "How many days longer" counts no rows.
            return
        noun = None if token.meaning else self._noun_after(token)
        if noun and singular(noun.text.lower()) in MONEY_WORDS:
            phrases.marks.add("much")
            return
        if noun and noun.soft and noun.tag == "column" and is_past(noun.text):
            noun = None
        if noun and self._is_verb_of_a_limit(noun):
            noun.used, noun = True, None
        if (noun is None or noun.soft) and (quantity := self._quantity_traded(token)):
            phrases.marks.add("quantity")
            phrases.amounts.append(Measured("sum", quantity, position=token.start))
            return
        if noun is None and token.text.lower().startswith("count"):
            noun = stream.before(token, "table", "column", skipping=())
            noun = noun if noun and (noun.tag == "table" or noun.column(lambda c: c.role in ("id", "text"))) else None
        if (
            noun
            and noun.tag == "column"
            and noun.column(is_label) is None
            and (lead := stream.before(token, "extreme", skipping=()))
            and lead.meaning in ("high", "low")
        ):
            # "The highest number of beds" is the highest Beds.
            phrases.marks.add("quantity")
            return
        counted = (self._counted(noun, token.start) if noun else None) or Measured("count", position=token.start)
        if noun and is_plural(noun) and counted.column and not counted.function and is_money(counted.column):
            label = counted.column.label
            raise Unanswerable(
                f"{label} is money. Do you mean its total, or the number of rows that have one?", ask=True
            )
        average = stream.before(token, "function", skipping=("filler", "grain"))
        if average and average.meaning in ("mean", "median") and counted.function:
            phrases.marks.add(f"{average.meaning} of")
            average.used = True
        elif average and not counted.function:
            counted, average.used = replace(counted, function=average.meaning), True
        elif average and average.meaning == "sum":
            average.used = True
        is_new = counted not in [replace(other, position=counted.position) for other in phrases.amounts]
        if is_new and (counted.column or counted.table or not any(a.function == "count" for a in phrases.amounts)):
            phrases.amounts.append(counted)

    def _function(self, token: Token) -> None:
        stream, phrases, function = self._stream, self._phrases, token.meaning
        if function == "range" and stream.before(token, "it", skipping=()):
            return
        if function == "percentile":
            place = token if token.text[-1].isdigit() else stream.before(token, "unknown", "number", skipping=())
            digits = place.text.lower().strip("pstndrh") if place else ""
            if not digits.isdigit() or int(digits) > 100:
                return
            stream.use(place)
            function = f"percentile {digits}"
        token.used = True
        skipping = ("filler", "of", "in", "function", "extreme", "and", "pause", "used", "grain")
        shared = [amount for amount in phrases.amounts if amount.position > token.start and amount.column]
        target = stream.after(token, "column", "table", "rows", skipping=skipping)
        column = target.column(is_number) if target and target.tag == "column" else None
        target = None if token.text.lower() == "in total" and not column else target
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
            # "Total cost", where no column is called that, must not be lost beside a count.
            says_money = target and target.soft and target is stream.next(token) and target.text.lower() in AMOUNT_WORDS
            column = shared[0].column if shared else main_amount(self._workspace, phrases.table) if says_money else None
            phrases.amounts.append(Measured(function, column, position=token.start))
            if target and target.tag == "column" and target.column(lambda column: column.role == "id"):
                self._average_of_entity(target)

    def _average_of_entity(self, token: Token) -> None:
        """ "The average order": its amount, added up first if an order has several rows."""
        column, token.used = token.column(lambda column: column.role == "id"), True
        if column and not self._workspace.tables[table_of(column)].is_unique(column):
            self._phrases.per.append(column)

    def _is_of_one_row(self, token: Token, target: Token | None, counts: bool) -> bool:
        """ "The game with the largest attendance", and "who received the biggest bonus"."""
        stream, column = self._stream, target.column() if target else None
        if not target or not column or stream.after(token, "used", "function", skipping=()) not in (None, target):
            return False
        owner = stream.before(token, "table", skipping=("filler", "have", "it", "ask"))
        verb = stream.before(token, "verb", "be", skipping=("filler",))
        is_owned = owner and owner.table == table_of(column) and not (is_plural(owner) or is_past(owner.text))
        is_got = verb and verb.text.lower() in ("got", "received", "scored", "achieved")
        return bool(is_owned or (is_got and not counts and not is_plural(target)))

    def _extreme(self, token: Token) -> None:
        stream, phrases = self._stream, self._phrases
        word, _, notion = token.meaning.partition(" ")
        extreme = Extreme(ORDERS[word], notion, position=token.start, judged=word in ("best", "worst"))
        extreme.of_speed = token.text.lower() in SPEEDS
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
            likeliest = target.column() or column
            names_figure = column is likeliest or target.soft or (column.role == "measure" and likeliest.role != "id")
            noun = stream.after(target, "column", "table", skipping=())
            if counts and noun and target.soft and is_past(target.text) and "_" in column.name:
                # The "most ordered" product is the commonest, whatever column has "ordered" in its name.
                extreme.notion, target.used = "count", True
            elif (
                notion in ("", "long")
                or (notion == "price" and not target.soft and not is_plural(target))
                or (notion == "date" and is_time(column))
            ) and names_figure:
                extreme.target = Measured("", self._pick(target, column))
                target.used = not any(token.start < other.start < target.start for other in stream.each("extreme"))
        elif (
            target
            and counts
            and not (target.soft and target.tag == "column")
            and (counted := self._counted(target, token.start))
        ):
            extreme.target = counted
        noun = stream.next(token)
        owner = stream.after(target, "table", skipping=()) if target and extreme.target and target.soft else None
        if owner and not is_plural(owner):
            # "The best paid player".
            extreme.table, extreme.of_one_row = owner.table, True
        else:
            extreme.table = noun.table if noun and noun.tag == "table" else ""
            is_row = noun and (noun.tag == "table" or noun.text.lower() == "single") and not is_plural(noun)
            names_a_row = bool(is_row and not counts and notion in ("", "long"))
            extreme.of_one_row = word in ("high", "low") and (names_a_row or self._is_of_one_row(token, target, counts))
        limits_axis = phrases.chart and stream.after(token, "number", skipping=("used", "filler", "of"))
        if limits_axis and token.text.lower() in ("min", "max"):
            token.used = False
            return
        place = stream.before(token, "unknown", "column", skipping=())
        if place and place.text.lower() in PLACES:
            phrases.place, place.used = PLACES[place.text.lower()], True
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
