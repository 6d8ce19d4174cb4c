"""The figures and the groups of a question that sums rows up."""

from itertools import pairwise

from tabletrace.query import Period, as_day, is_relative, writing
from tabletrace.workspace import singular

from ...reading import Lead
from ..defaults import is_of_class, main_amounts
from ..frame import Misfit
from ..matches.lexicon import kinds_of, way_of
from ..phrase import Field, Phrase, on_column
from .building import Builder

JOINERS = {"and", ",", "&", ";", "with", "plus", "vs", "versus", "against", "compared", "as", "/", "?", ".", "or"}
ORDERING = ("ranking", "sorting", "sort")
AMONG = ("among", "amongst")


class Summary:
    """Figures, overall or by group."""

    def __init__(self, builder: Builder) -> None:
        self.b, self._frame, self._context, self._chooser = builder, builder.frame, builder.context, builder.chooser
        self.lead: Lead = ""
        self.noun = ""
        self.keys: list[str] = []
        self.time_key = ""
        self.outer = ""
        """A function over the figures of `inner_keys`, as in "the average number of orders per customer"."""
        self.inner_keys: list[str] = []
        self.left: list[Phrase] = []
        """Conditions that are not on the rows, since a figure or a group has taken them."""
        self.move: Phrase | None = None
        """The word for a change, where the change is what is ranked or sorted by."""
        self.moved = ""
        """The test on the groups in "which products declined"."""

    def take_keys(self, nouns: list[Phrase]) -> None:
        for noun in nouns:
            keys = self.b.key(noun)
            self.keys += [key for key in keys if key not in self.keys]
            if noun.kind in ("grain", "date") or (noun.kind == "key" and noun.meaning):
                self.time_key = keys[0]

    def _grain(self) -> str:
        """For "over time": as fine as the periods that are asked about can show."""
        spans = [
            Period.parse(p.values[0]).days
            for w in self._frame.peek("when")
            if w.meaning == "="
            for p in w.parts
            if p.values[0][:4].isdigit()
        ]
        return self.b.dates.fitting_grain(min(spans, default=None))

    def take_groups(self) -> None:
        frame = self._frame
        self.take_keys([noun for group in frame.take("group") for noun in group.parts])
        grains = [word.meaning for word in frame.take("every")]
        if frame.take("trend") and not self.time_key:
            self.lead, grains = "course", grains or [self._grain()]
        self.take_keys(
            [Phrase("grain", meaning=grain) for grain in grains[:1] if not (self.time_key and grain in self.time_key)]
        )
        frame.take("breakdown")

    def take_figures(self) -> list[tuple[str, str]]:
        """Each as a formula, and as it is shown."""
        frame, b = self._frame, self.b
        functions, asked = frame.take("function"), frame.take("figure", "number")
        functions = [function for function in functions if not any(p.values == (function.meaning,) for p in asked)]
        counts, much = frame.take("count"), frame.take("much")
        flags = [] if asked or counts else frame.take("flag")
        if (
            not asked
            and not flags
            and (much or any(f.meaning != "sum" or not (counts or frame.peek("rows", "record")) for f in functions))
            and not counts
        ):
            self._check_nothing_else_is_meant(functions)
            asked = [b.default_amount()]
        elif counts and not asked and (quantity := self._quantity(counts[0])):
            asked, counts = [quantity], []
        elif functions and asked:
            # A function that stands apart from its column may belong to something else.
            self._chooser.cost += 0.2
        for first, second in pairwise(asked):
            if first.end <= second.start and JOINERS.isdisjoint(frame.words[first.end : second.start]):
                self._chooser.guess(self._context.said(second))
        found = []
        for phrase in (*asked, *flags):
            own = [f.meaning for f in functions] if phrase.kind != "figure" else []
            if "percentile" in own:
                raise Misfit
            found += [(b.figure(phrase, function), b.shown(phrase, function)) for function in own or [""]]
            if (
                phrase.kind == "figure"
                and phrase.values == ("count",)
                and phrase.parts
                and phrase.parts[0].kind in ("rows", "label")
            ):
                self.noun = (
                    self._context.said(phrase.parts[0].but(start=phrase.parts[0].end - 1))
                    if phrase.parts[0].kind == "label"
                    else phrase.parts[0].meaning
                )
        if (
            any(f.meaning != "sum" for f in functions)
            and all(phrase.kind == "figure" for phrase in asked)
            and not flags
        ):
            if (
                len(functions) > 1
                or functions[0].meaning == "percentile"
                or (not self.keys and not frame.peek("per_each"))
                or not asked
            ):
                raise Misfit
            self.outer = functions[0].meaning
        if counts or (functions and not found):
            rows = frame.peek("rows")[:1]
            if (not rows and (frame.peek("label") and not self.keys and not frame.says("by"))) or (
                asked and all(p.kind == "number" for p in asked)
            ):
                raise Misfit
            self._chooser.cost += 0.15
            b.as_rows([] if counts else rows)
            self.noun = rows[0].meaning if rows else ""
            found.append((f"count({rows[0].table if rows else b.table}.*)",) * 2)
        self.noun = (
            self.noun if singular(self.noun) != self.noun or self.noun in ("people", "staff", "children") else ""
        )
        return list(dict.fromkeys(found))

    def _check_nothing_else_is_meant(self, functions: list[Phrase]) -> None:
        """The main amount never stands in for a column that the function was said of."""
        ends = {function.end for function in functions}
        for noun in self._frame.peek("label", "date", "rows"):
            column = self._context.column(noun)
            if noun.start in ends and column:
                raise Misfit(f"{column.label} has no numbers to work with.")
            if noun.start in ends and noun.table != self.b.table:
                self._chooser.guess()
        if any(f.meaning != "sum" for f in functions) and not main_amounts(self.b.workspace.tables[self.b.table]):
            self._chooser.guess()

    def _quantity(self, count: Phrase) -> Phrase | None:
        """ "How many buns did we sell" adds up the quantity, where the table has one."""
        frame, table = self._frame, self.b.table
        things = [test for test in frame.peek("test") if test.start == count.end and test.meaning == "="]
        columns = [c for c in self._context.columns_about("quantity") if Field.of(c).table == table]
        kinds = [column for test in things if (column := self._context.column(test)) and is_of_class(column, "goods")]
        if not kinds or len(columns) != 1 or frame.peek("rows", "record"):
            return None
        sells = frame.says("sell", "sold", "buy", "bought")
        return on_column("number", columns[0]) if sells or self._chooser.pick([False, True]) else None

    def compared(self) -> None:
        """ "East vs West" and "2023 and 2024" give a figure for each."""
        frame = self._frame
        wanted = frame.take("compare", "difference")
        self.lead = "difference" if any(word.kind == "difference" for word in wanted) else self.lead
        together = frame.take("together")
        if len(whens := frame.peek("when")) == 2 and whens[1].table == "versus" and not frame.peek("growth"):
            frame.use(*whens)
            frame.phrases = [*frame.phrases, whens[0].but(meaning="versus", parts=whens[0].parts + whens[1].parts)]
        wanted += [test for test in frame.peek("test") if test.table == "versus"]
        sides = [
            test
            for test in frame.peek("test", "when")
            if test.meaning == "versus" or (test.meaning == "and" and not together and (wanted or not self.keys))
        ]
        for side in sides:
            if side.kind == "test":
                self.keys += [] if str(side.field) in self.keys else [str(side.field)]
            elif not self.time_key:
                self.b.dates.chosen = self._context.column(side) or self.b.dates.chosen
                self.take_keys([Phrase("grain", meaning=self._grain_of(side))])
        if wanted and not self.keys:
            self._two_values(frame.peek("test"))

    def _two_values(self, tests: list[Phrase]) -> None:
        """ "How much more did West make than South"."""
        for first in tests:
            for second in [
                t for t in tests if t is not first and t.field == first.field and t.meaning == first.meaning == "="
            ]:
                self._frame.use(first, second)
                self._frame.phrases = [
                    *self._frame.phrases,
                    first.but(
                        formula=writing.condition(str(first.field), "=", first.values + second.values), meaning="or"
                    ),
                ]
                self.keys.append(str(first.field))
                return

    @staticmethod
    def _grain_of(when: Phrase) -> str:
        grains = {period.meaning for period in when.parts}
        if len(grains) > 1 or not grains <= {"day", "week", "month", "quarter", "year"}:
            raise Misfit
        return grains.pop()

    def shares(self, figures: list[tuple[str, str]]) -> list[tuple[str, str]]:
        frame, b = self._frame, self.b
        if not (words := frame.take("share")):
            return figures
        base = figures[0][0] if figures else ""
        labels = [] if figures else [noun for noun in frame.peek("label", "grain") if noun.start > words[0].start][:1]
        if labels and labels[0].kind == "grain" and frame.peek("test", "bound"):
            labels = [frame.use(labels[0])[0].but(kind="figure", formula=f"count(DISTINCT {b.key(labels[0])[0]})")]
        base = base or (
            b.figure(frame.use(labels[0])[0])
            if labels and frame.peek("test", "when", "bound")
            else f"count({(frame.peek('rows') or [Phrase('', table=b.table)])[0].table}.*)"
        )
        if base.startswith(("rate(", "100 *", "(100")):
            return figures
        self.left = self._part(words[0])
        if not self.left:
            if not self.keys and not frame.peek("label"):
                raise Misfit
            return [(f"share({base})",) * 2, (base, base), *figures[1:]]
        test = " AND ".join(b.conditions.formula(test) for test in frame.use(*self.left))
        part = f"{base} FILTER (WHERE {test})"
        return [(f"share({base}, {test})",) * 2, (part, part), (base, base)]

    def _part(self, share: Phrase) -> list[Phrase]:
        """Which conditions mark the part, where the others mark the whole."""
        frame = self._frame
        tests = [test for test in frame.peek("test", "when", "recurring", "bound") if test.meaning not in ("versus",)]
        after = [test for test in tests if test.start > share.start and test.table != "attached"]
        nouns = [
            phrase
            for phrase in frame.phrases
            if phrase.kind in ("rows", "record", "number", "figure", "label") and phrase.start > share.start
        ]
        among = next((at for at, word in enumerate(frame.words) if at > share.start and word in AMONG), 0)
        if before := [test for test in tests if share.start < test.start < among and test.kind != "when"]:
            return before
        subject = nouns or after
        verbs = [at for at, word in enumerate(frame.words) if subject and at >= subject[0].end and _is_verb(word)]
        if said := [test for test in after if verbs and test.start >= verbs[0]]:
            return said if not self.keys or any(t.kind != "when" for t in said) else []
        rest = after or [test for test in tests if test.kind != "when"]
        undated = [test for test in rest if test.kind != "when"]
        of_rows = not nouns or nouns[0].kind in ("rows", "record")
        marks_part = bool(self.keys and undated) and self._chooser.pick([of_rows, not of_rows], step=0.1)
        if self.keys and not marks_part:
            return []
        rest = undated or rest
        return self._chooser.pick([rest[-1:], rest, rest[:1]]) if len(rest) > 1 else rest

    def along_time(self, figures: list[tuple[str, str]]) -> list[tuple[str, str]]:
        frame, b = self._frame, self.b
        if not (words := frame.take("running", "moving", "growth")):
            return figures
        if len(words) > 1 and {word.kind for word in words} != {"growth"}:
            raise Misfit
        word = max(words, key=lambda word: bool(word.meaning))
        figures = figures or [(b.figure(amount := b.default_amount()), b.shown(amount))]
        first = figures[0][0]
        if word.kind == "growth":
            figures = self._growth(word, figures)
            self._keep_those_that_moved(word, figures)
            return figures
        if word.kind == "moving" and not word.number:
            raise Misfit("Say how many periods the moving average is over, as in “3 month moving average”.")
        if not self.time_key and (word.kind == "moving" or not self.keys or frame.peek("when")):
            self.take_keys([Phrase("grain", meaning=word.meaning or self._grain())])
        if word.kind == "moving" and word.meaning not in self.time_key:
            raise Misfit
        profile = b.workspace.profile(b.dates.column()) if word.kind == "moving" and word.meaning == "day" else None
        if profile and profile.distinct < 0.9 * (as_day(profile.high) - as_day(profile.low)).days:
            # Where many days have no rows, the window may be meant in those that do.
            self._chooser.guess(self._context.said(word))
        for when in [when for when in frame.peek("when") if when.meaning == "as of"]:
            frame.phrases = [when.but(meaning="=") if phrase is when else phrase for phrase in frame.phrases]
        dated = [
            b.dates.test(when) for when in frame.peek("when") if when.meaning in ("=", "between") and not when.number
        ]
        # "Cumulative revenue in 2024" starts with 2024.
        own = f"{first} FILTER (WHERE {' AND '.join(dated)})" if dated else first
        along = f"moving({first}, {word.number})" if word.kind == "moving" else f"running({own})"
        self.lead = "course" if self.time_key else self.lead
        return [(along, along), *figures]

    def _keep_those_that_moved(self, word: Phrase, figures: list[tuple[str, str]]) -> None:
        frame = self._frame
        way = way_of(*frame.words[word.start : word.end])
        if not way or self.move or frame.words[word.end - 1] == "growth":
            return
        if "many" in frame.words[: word.start]:
            # How many products declined is not how their number changed.
            self._chooser.guess(self._context.said(word))
        if frame.says("which", "that", "who", "whose", "where", before=word.start) or any(
            noun.kind in ("label", "grain") and "what" in frame.words[max(noun.start - 1, 0) : noun.end]
            for noun in frame.phrases
        ):
            moves = [formula for formula, shown in figures if shown.startswith("change(") or shown.endswith('"change"')]
            if not moves:
                raise Misfit
            self.moved = f"{moves[0]} {'<' if way == 'fall' else '>'} 0"

    def _growth(self, word: Phrase, figures: list[tuple[str, str]]) -> list[tuple[str, str]]:
        frame, b, first = self._frame, self.b, figures[0][0]
        whens, unit = frame.peek("when"), f", {writing.text(word.meaning)}" if word.meaning else ""
        periods = [period for when in whens for period in when.parts]
        # "The highest revenue, with its growth" ranks the revenue.
        if any(p.kind in ORDERING and JOINERS.isdisjoint(frame.words[p.end : word.start]) for p in frame.phrases):
            self.move = word
        in_percent = frame.says("%", "percent", "percentage", "growth", "fastest")
        if (
            len(periods) == 2
            and periods[0].meaning == periods[1].meaning != ""
            and (not self.time_key or whens[0].meaning in ("versus", "and"))
        ):
            both = Phrase(
                "when", meaning="or", table="", parts=tuple(periods), field=whens[0].field, formula=whens[0].formula
            )
            frame.use(*whens)
            others = [key for key in self.keys if key != self.time_key]
            frame.phrases = [*frame.phrases, both]
            if not others and not frame.peek("label", "ranking"):
                self.take_keys([Phrase("grain", meaning=self._grain_of(both))])
                self.lead = "growth"
                return figures
            self.keys, self.time_key = others, ""
            texts = [b.dates.text_of(period, b.dates.column()) for period in periods]
            tests = b.dates.tests(both)[:: 1 if any(map(is_relative, texts)) or texts[0] <= texts[1] else -1]
            before, after = (f"{first} FILTER (WHERE {test})" for test in tests)
            change, growth = f"({after}) - ({before})", f"100 * (({after}) - ({before})) / abs({before})"
            moves = [(growth, f'{growth} AS "growth"'), (change, f'{change} AS "change"')]
            return [
                *(moves if in_percent else moves[::-1]),
                (before, before),
                (after, after),
            ]
        if not whens and not self.time_key:
            self.take_keys([Phrase("grain", meaning=word.meaning or self._grain())])
        if not self.time_key and not frame.says("yoy") and len(periods) != 1:
            raise Misfit
        moves = [(f"{name}({first}{unit})",) * 2 for name in ("growth", "change")]
        if self.move:
            return [*(moves if in_percent or word.meaning else moves[::-1]), *figures]
        return [*figures, *moves] if self.time_key else [*moves, *figures]


def _is_verb(word: str) -> bool:
    return word in (
        "is",
        "are",
        "was",
        "were",
        "has",
        "have",
        "had",
        "do",
        "does",
        "did",
        "that",
        "which",
        "who",
    ) or "verb" in kinds_of(word)
