"""Questions about the highest or lowest rows or groups."""

from tabletrace.query import Query
from tabletrace.workspace import is_additive, name_words, singular

from ..defaults import better_end, is_of_class, looked_up_from, names_of_rows
from ..frame import Candidate, Misfit
from ..matches.lexicon import CLASSES, canonical, way_of
from ..phrase import Field, Phrase, on_column
from ..rules.figures import adds_up
from ..rules.groups import is_few_numbers
from .building import COLUMNS, Builder, names_rows
from .grouping import identity_of, summary_of
from .summary import Summary

DOWN = {"high": True, "most": True, "low": False, "fewest": False}


def _is_one(noun: Phrase) -> bool:
    return singular(noun.meaning) == noun.meaning


class Ranking:
    def __init__(self, b: Builder) -> None:
        self._b, self._frame = b, b.frame
        rankings = self._frame.take("ranking")
        plain = [r for r in rankings if not r.parts and not r.values]
        # In "the top 3 products with the highest revenue", both words are one ranking.
        if len(rankings) == 2 and len(plain) == 1 and DOWN.get(rankings[0].meaning) == DOWN.get(rankings[1].meaning):
            rankings = [
                next(r for r in rankings if r is not plain[0]).but(number=rankings[0].number or rankings[1].number)
            ]
        if len(rankings) != 1:
            raise Misfit
        self._ranking = rankings[0]
        sizes = [p.number for p in (self._ranking, *self._frame.peek("rows", "record", "label", "grain")) if p.number]
        counted = [p for p in self._frame.peek("rows", "record") if p.number and p.start >= self._ranking.end]
        # In "the worst origin, min 100 flights", the flights are not what is ranked.
        if len(sizes) > 1 or (counted and any(p.start < self._ranking.start for p in self._frame.peek("label"))):
            raise Misfit
        self._size = int(sizes[0]) if sizes else 0
        self._frame.phrases = [
            p.but(number=None) if p.kind in ("rows", "record") and p.number else p for p in self._frame.phrases
        ]

    def _measure(self) -> Phrase | None:
        """What is ranked by; None where that is a figure which the summary puts together."""
        b, frame, ranking = self._b, self._frame, self._ranking
        by = [
            g
            for g in frame.peek("group")
            if g.parts[0].kind in ("number", "figure", "record") or (g.parts[0].kind == "rows" and g.meaning == "by")
        ]
        implied = ranking.values == ("implied",) or not ranking.parts
        if by and implied and len(by[0].parts) == 1:
            noun = frame.use(by[0])[0].parts[0]
            return (
                noun
                if noun.kind in ("number", "figure")
                else Phrase("figure", formula=b.figure(noun), parts=(noun,), values=("count",))
            )
        if ranking.parts:
            after_by = [
                noun
                for p in frame.peek("group", "number", "label")
                for noun in (p.parts or (p,))
                if noun.start > ranking.end
            ]
            if (
                ranking.parts[0].kind == "number"
                and frame.says("top", "bottom")
                and frame.words[ranking.end : ranking.end + 1] == ["by"]
                and any(
                    noun.kind == "figure" or ((c := b.context.column(noun)) and c.role == "measure")
                    for noun in after_by
                )
            ):
                # In "top interest by clicks", the clicks are what is ranked by.
                raise Misfit
            return ranking.parts[0]
        if ranking.values == ("date",):
            return on_column("date", b.dates.column())
        if frame.peek("share", "growth"):
            return None
        if ranking.values == ("count",):
            counted = [
                rows
                for rows in frame.peek("rows")
                if rows.start > ranking.start and (frame.peek("label", "grain", "key") or len(frame.peek("rows")) > 1)
            ]
            return Phrase(
                "figure", formula=f"count({(counted[-1].table if counted else self._busiest())}.*)", values=("count",)
            )
        if loose := frame.peek("figure") or frame.peek("number")[-1:]:
            return frame.use(loose[0])[0]
        of_money = frame.says(
            "spend", "spends", "spent", "pay", "pays", "paid", "earn", "earns", "earned", "cost", "costs"
        )
        if ranking.meaning in ("most", "fewest") and not of_money and b.chooser.pick([False, True]):
            return Phrase("figure", formula=f"count({self._busiest()}.*)", values=("count",))
        return b.default_amount()

    def _busiest(self) -> str:
        """Whose rows are counted for "the most popular product": those that refer to it, if it is a table."""
        b = self._b
        naming = any(names_rows(b, b.context.column(label)) for label in self._frame.peek("label"))
        children = b.context.children(b.table)
        return (
            b.chooser.pick(children)
            if children and (naming or not self._frame.peek("label", "grain", "key"))
            else b.table
        )

    def _ends(self, name: str) -> list[bool]:
        """For each end that is asked for, whether it is the high one."""
        ends = []
        for meaning in filter(None, (self._ranking.formula, self._ranking.meaning)):
            if meaning in DOWN:
                ends.append(DOWN[meaning])
                continue
            if not (better := better_end(name)):
                self._b.chooser.guess()
            ends.append((better or self._b.chooser.pick(["high", "low"])) == ("high" if meaning == "best" else "low"))
        return ends

    def _people(self) -> list[Phrase]:
        b = self._b
        tables = looked_up_from(b.workspace, b.table)
        people = [
            on_column("label", c)
            for c in tables[0].columns
            if c.kind == "text" and c.role != "id" and is_of_class(c, "person")
        ]
        people += [
            Phrase("rows", table=t.name)
            for t in tables
            if (names := names_of_rows(t))
            and (
                (t.name == b.table and names[0].role != "id")
                or not set(CLASSES["person"]).isdisjoint(map(canonical, name_words(t.name)))
            )
        ]
        if not people:
            b.chooser.guess("who")
            people = [on_column("label", c) for c in tables[0].columns if c.kind == "text"]
        return [b.chooser.pick(people)]

    def candidate(self) -> Candidate:
        b, frame = self._b, self._frame
        if (
            self._size
            and (shares := frame.peek("share"))
            and frame.words[shares[0].start - 1] != "by"
            and not self._ranking.parts
        ):
            return self._joint_share()
        measure = self._measure()
        labels, nouns = frame.peek("label", "grain", "key", "date", "flag"), frame.peek("rows", "record")
        opens = [word for word, before in zip(frame.words, ["", *frame.words], strict=False) if before in ("", ",")]
        if labels and frame.says("each") and not frame.peek("group"):
            frame.use(*labels)
            frame.phrases, labels = [*frame.phrases, Phrase("group", parts=tuple(labels))], []
        if not labels and ("whose" in opens or (frame.says("who", "whom") and not nouns)):
            frame.use(*(noun for noun in nouns if noun.table in ("", b.table)))
            frame.phrases = [*frame.phrases, *self._people()]
            labels = frame.peek("label")
            nouns = [noun for noun in nouns if _is_one(noun)] or frame.peek("rows")
        if measure and measure.kind in ("number", "date") and not frame.peek("growth", "share"):
            owner = measure.field.table if measure.field else min(measure.tables, default=b.table)
            own_rows = [
                noun
                for noun in nouns
                if noun.table == "" or owner in [t.name for t in looked_up_from(b.workspace, noun.table)]
            ]
            naming = [
                label
                for label in labels
                if label.field and label.field.table == owner and names_rows(b, b.context.column(label))
            ]
            subject_first = (
                labels
                and own_rows
                and frame.says("which", before=labels[0].start + 1)
                and labels[0].start < own_rows[0].start
                and not naming
                and not (own_rows[0].start >= self._ranking.end and _is_one(own_rows[0]))
            )
            few = [
                number
                for number in frame.peek("number")
                if is_few_numbers(b.context, number) and number.start < measure.start
            ]
            if few and not nouns and not labels:
                raise Misfit
            # "The highest fare on any trip" asks for the fare, and "the trip with the highest fare" for the trip.
            beside = [
                n for n in nouns if n.start < measure.start or frame.words[n.start - 1] not in ("any", "a", "an", "all")
            ]
            if not (labels or beside or self._size or frame.peek("number") or frame.says("when")):
                return self._extreme(measure)
            if (own_rows and not subject_first) or naming or not (labels or nouns) or measure.kind == "date":
                return self._rows(measure, own_rows[0].table if own_rows and own_rows[0].table else owner)
            judged = self._ranking.meaning in ("best", "worst")
            if not adds_up(b.context, measure) and labels and not judged and b.chooser.pick([False, True]):
                return self._rows(measure, owner)
        return self._groups(measure)

    def _joint_share(self) -> Candidate:
        """ "What share of revenue comes from the top 10 customers"."""
        b, frame = self._b, self._frame
        frame.take("share")
        subjects, asked = frame.take("label") or frame.take("rows"), frame.take("number", "figure")
        asked += [noun for group in frame.take("group") for noun in group.parts]
        figures = {b.figure(noun) for noun in asked or [b.default_amount()]}
        if len(subjects) != 1 or len(figures) != 1:
            raise Misfit
        rows, figure, key = b.rows(), figures.pop(), b.key(subjects[0])
        ranked = f"{figure} FILTER (WHERE {rows.where})" if rows.where else figure
        keys = key[0] if len(key) == 1 else f"({', '.join(key)})"
        test = f"{'top' if self._ends(figure)[0] else 'bottom'}({keys}, {ranked}, {self._size})"
        show = [f"share({figure}, {test})", f"{figure} FILTER (WHERE {test})", figure]
        return b.done(b.other_tables(rows.but(show=show)))

    def _extreme(self, measure: Phrase) -> Candidate:
        """ "The highest salary" is a figure, where nothing is asked about its row."""
        b = self._b
        ends = self._ends(measure.formula)
        figures = [
            Phrase("figure", formula=b.figure(measure, "max" if high else "min"), start=self._ranking.start)
            for high in ends
        ]
        if self._ranking.table == "place" or (self._ranking.meaning in ("most", "fewest") and not self._ranking.parts):
            raise Misfit
        if self._frame.peek("group") and self._frame.says("top", "bottom"):
            b.chooser.guess()
        b.frame.phrases = [*b.frame.phrases, *figures]
        return summary_of(b)

    def _limit(self, subjects: list[Phrase]) -> int:
        said = [self._b.context.said(noun) for noun in subjects if noun.end][:1]
        several = self._frame.says("top", "bottom") and any(
            word.endswith("s") and not word.endswith(("ss", "us")) for word in said
        )
        return self._size or (5 if several else 1)

    def _finish(self, query: Query, key: str, name: str, subjects: list[Phrase], noun: str = "") -> Candidate:
        b = self._b
        self._frame.take("sort", "direction", "together")
        query = b.other_tables(query.but(limit=self._limit(subjects)))
        queries = [query.but(order=key + (" DESC" if high else "")) for high in self._ends(name)]
        return b.done(*queries, noun=noun, place=self._size if self._ranking.table == "place" else 0)

    def _rows(self, measure: Phrase, table: str) -> Candidate:
        b, frame = self._b, self._frame
        within = [key for group in frame.take("group") for noun in group.parts for key in b.key(noun)]
        rows, subjects = b.rows().but(table=table), frame.peek("rows", "record", "label")
        asked = frame.take(*COLUMNS, "key")
        show = [key for noun in asked for key in (b.key(noun) if noun.kind == "label" else [noun.formula])]
        show += [b.dates.key(grain.meaning) for grain in frame.take("grain")]
        names = [str(Field.of(column)) for column in names_of_rows(b.workspace.tables[table]) if column.role != "id"]
        if not any(noun.kind == "label" and names_rows(b, b.context.column(noun)) for noun in asked):
            show = [*show, *names] if show or names else []
        if (totals := frame.peek("function")) and all(word.meaning == "sum" for word in totals):
            frame.use(*totals)
            b.chooser.cost += 0.5
        shown = (
            list(dict.fromkeys([*within, *show, measure.formula]))
            if show
            else ["*"]
            if measure.field and measure.field.table == table
            else ["*", measure.formula]
        )
        return self._finish(rows.but(show=shown, within=within), measure.formula, measure.formula, subjects)

    def _groups(self, measure: Phrase | None) -> Candidate:
        b, frame, summary = self._b, self._frame, Summary(self._b)
        each = Summary(b)
        each.take_groups()
        if any(
            (column := b.context.column(noun)) and is_additive(column) and group.meaning == "by"
            for group in frame.phrases
            if group.kind == "group" and measure not in group.parts
            for noun in group.parts
        ):
            b.chooser.guess()
        function = next((word.meaning for word in frame.take("function")), "")
        figures = [(b.figure(measure, function), b.shown(measure, function))] if measure else []
        beside = [number for number in frame.take("number") if not measure or number.formula != measure.formula]
        extras = (
            summary.take_figures()
            if frame.peek("figure", "count", "much") and (not measure or frame.peek("figure"))
            else []
        )
        frame.take("count", "much")
        figures += [(b.figure(number), b.shown(number)) for number in beside] + [f for f in extras if f not in figures]
        figures = summary.along_time(summary.shares(figures)) if frame.peek("share", "growth") else figures
        rows = b.rows(summary.left)
        subjects = frame.take("label", "grain", "key", "date", "flag")
        counted = measure.parts[0].table if measure and measure.parts and measure.parts[0].kind == "rows" else b.table
        wholes = [
            noun
            for noun in frame.peek("rows")
            if noun.table not in (counted, b.table) or (not subjects and len(b.tables) > 1 and noun.table != counted)
        ]
        if not subjects or (
            wholes
            and all(s.field and s.field.table == wholes[0].table for s in subjects)
            and not frame.says("which", before=subjects[0].start)
        ):
            frame.phrases = [*frame.phrases, *subjects]
            named = identity_of(b, wholes[0].table) if wholes else []
            frame.take("label", "grain", "key", "date", "flag")
            summary.take_keys(subjects)
            summary.keys += [name for name in named if name not in summary.keys]
        summary.take_keys(subjects)
        if not summary.keys and each.keys:
            summary.keys, each.keys = each.keys, []
        if not summary.keys or not figures:
            raise Misfit
        having = " AND ".join(filter(None, [*(test.formula for test in frame.take("group_test")), summary.moved]))
        query = rows.but(
            show=[shown for _, shown in figures],
            by=[k for k in summary.keys if k not in each.keys],
            within=each.keys,
            having=having,
        )
        noun = (
            measure.parts[0].meaning
            if measure and measure.values == ("count",) and measure.parts and measure.parts[0].kind == "rows"
            else ""
        )
        if summary.move:
            self._follow(summary.move)
        return self._finish(query, figures[0][0], figures[0][1], [*subjects, *wholes], noun)

    def _follow(self, move: Phrase) -> None:
        """The biggest drop is the lowest change, and the biggest change may be either."""
        ranking, chooser, way = self._ranking, self._b.chooser, way_of(*self._frame.words[move.start : move.end])
        if ranking.meaning not in DOWN or ranking.formula or way in (None, "rise"):
            return
        if not DOWN[ranking.meaning]:
            # What fell the least need not be what rose the most.
            chooser.guess(self._b.context.said(move))
        if way == "fall" or chooser.pick([False, True]):
            self._ranking = ranking.but(meaning="low" if DOWN[ranking.meaning] else "high")
