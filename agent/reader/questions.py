"""The kinds of question: a list of rows, a summary, or a ranking."""

from tabletrace.query import Query
from tabletrace.workspace import is_additive, name_words, singular

from .building import COLUMNS, Builder, checked, names_rows
from .defaults import better_end, is_of_class, looked_up_from, names_of_rows
from .frame import ASKED, Candidate, Misfit
from .lexicon import CLASSES, canonical
from .phrase import Field, Phrase, on_column
from .rules_for_figures import adds_up, is_few_numbers
from .summary import Summary

SUMMING = (
    "figure",
    "per_each",
    "function",
    "count",
    "much",
    "share",
    "growth",
    "running",
    "moving",
    "group",
    "every",
    "trend",
    "compare",
    "difference",
    "group_test",
    "breakdown",
    "together",
)
DOWN = {"high": True, "most": True, "low": False, "fewest": False}
LOOSE_NAME = 0.5


def question_of(b: Builder) -> Candidate:
    frame = b.frame
    _about_all_rows_of_each(b)
    if frame.peek("ranking"):
        return _Ranking(b).candidate()
    if any(phrase.number for phrase in frame.peek("rows", "record", "label", "grain")):
        raise Misfit
    if (
        frame.peek("test", "when")
        and not frame.peek(*ASKED, *SUMMING)
        and not frame.says("who", "list", "show", "which")
    ):
        # Conditions alone leave open what is wanted of their rows.
        b.chooser.guess()
        wanted = Phrase("count") if b.chooser.pick([True, False]) else Phrase("much")
        frame.phrases = [*frame.phrases, wanted]
    return _listing(b) if _lists_rows(b) else _summary(b)


def _about_all_rows_of_each(b: Builder) -> None:
    """In one table, "sites with no sales in March" and "with both A and B" are conditions on each site's rows."""
    frame = b.frame
    counted = [part for figure in frame.peek("figure") if figure.values == ("count",) for part in figure.parts]
    subjects = [noun for noun in (*frame.peek("label"), *counted) if noun.kind == "label" and noun.field]
    own_rows = [
        rows for rows in frame.peek("rows") if rows.table == b.table and subjects and rows.start < subjects[0].start
    ]
    if not subjects or own_rows or names_rows(b, b.context.column(subjects[0])):
        return
    for phrase in frame.peek("absent", "test", "when"):
        if phrase.kind == "absent" and phrase.table in (b.table, "*"):
            later = [test for test in frame.peek("test", "when") if test.start > phrase.start]
            if not (tests := [*phrase.parts, *frame.use(*later)]):
                return
            counts = [f"count_if({' AND '.join(map(b.conditions.formula, tests))}) = 0"]
        elif phrase.kind == "absent" and phrase.table and not frame.says("whose") and b.chooser.pick([True, False]):
            lacks = b.conditions.lacking(phrase)
            counts = [f"count_if(NOT ({lacks})) = 0"]
        elif not phrase.tables <= {b.table}:
            continue
        elif phrase.meaning == "not" and phrase.values == ("ever",):
            counts = [f"count_if({phrase.parts[0].formula}) = 0"]
        elif phrase.meaning == "both":
            counts = [f"count_if({test}) > 0" for test in b.conditions.each_of(phrase)]
        else:
            continue
        frame.use(phrase, *frame.peek("act"))
        frame.phrases = [
            *frame.phrases,
            phrase.but(kind="group_test", formula=" AND ".join(counts), parts=(), values=()),
        ]


def _lists_rows(b: Builder) -> bool:
    frame = b.frame
    sorted_by_group = frame.peek("sort", "direction") and len(frame.peek(*SUMMING)) == len(frame.peek("group")) == 1
    if (
        sorted_by_group
        and frame.peek("group")[0].parts[0].kind in COLUMNS
        and frame.peek("label", "rows")
        and not frame.peek("number")
    ):
        group = frame.use(frame.peek("group")[0])[0]
        frame.phrases = [*frame.phrases, Phrase("sorting", parts=group.parts[:1])]
    if frame.peek(*SUMMING) or any(sorting.parts[0].kind == "figure" for sorting in frame.peek("sorting")):
        return False
    numbers, labels = (
        frame.peek("number"),
        [p for p in frame.peek("label", "date", "grain", "key", "flag") if p.kind != "date" or not frame.peek("when")],
    )
    if not numbers:
        return not (frame.peek("flag") and not frame.peek("label", "rows")) and not any(
            p.kind in ("grain", "key") for p in labels
        )
    if labels:
        own = {number.field.table for number in numbers if number.field}
        naming = [
            label
            for label in labels
            if label.field and label.field.table in own and names_rows(b, b.context.column(label))
        ]
        return bool(naming or any(rows.table in own for rows in frame.peek("rows")) or frame.peek("record")) or (
            len(labels) > 1 and b.chooser.pick([False, True])
        )
    pinned = any(
        test.meaning == "=" and test.field and test.field.table == b.table and names_rows(b, b.context.column(test))
        for test in frame.peek("test")
    )
    if pinned or frame.peek("sorting", "direction", "distinct"):
        return True
    plural = [rows for rows in frame.peek("rows", "record") if rows.table in ("", b.table) and not rows.guesses]
    if plural and not any(number.values == ("counted",) for number in numbers):
        lists = frame.says("list", "are") or not all(adds_up(b.context, number) for number in numbers)
        return frame.says("list") or b.chooser.pick([lists, not lists])
    return False


def _order(b: Builder, usual: str = "", down: bool = False) -> list[str]:
    """What the question says to sort by, or else `usual`, if it says only which way."""
    frame = b.frame
    sortings, directions, sorts = frame.take("sorting"), frame.take("direction"), frame.take("sort")
    way = next((phrase.meaning for phrase in (*sortings, *directions) if phrase.meaning), "")
    if not (sortings or directions or sorts):
        return []
    noun = sortings[0].parts[0] if sortings else None
    key = (b.figure(noun) if noun.kind == "figure" else noun.formula) if noun else usual
    if not key or not (sortings or directions or frame.says("sort", "sorted", "rank", "ranked", "ranking")):
        raise Misfit
    ranks = frame.says("rank", "ranked", "ranking") or (down and (not noun or noun.kind in ("figure", "number")))
    return [key + (" DESC" if way == "down" or (not way and ranks) else "")]


def _listing(b: Builder) -> Candidate:
    frame, rows = b.frame, b.rows()
    asked, subject = frame.take(*COLUMNS), frame.peek("rows", "record")[:1]
    b.as_rows(subject if not frame.says("list", "which", "show") else [])
    if not frame.says("who", "list", "show", "which"):
        if not asked and not subject:
            raise Misfit
        if not asked and subject[0].cost >= LOOSE_NAME:
            b.chooser.guess(subject[0].meaning)
    show = list(
        dict.fromkeys(key for noun in asked for key in (b.key(noun) if noun.kind == "label" else [noun.formula]))
    )
    table = b.workspace.tables[b.table]
    if (
        subject
        and subject[0].table == b.table
        and subject[0].start < min((noun.start for noun in asked), default=0)
        and not frame.says("each")
    ):
        # In "customers and their cities", the rows are asked for too.
        show = list(dict.fromkeys([*(str(Field.of(c)) for c in names_of_rows(table)), *show]))
    tested = [
        str(test.field)
        for test in frame.phrases
        if test.kind == "test" and test.field and test.field.table == b.table and test.meaning != "="
    ]
    if not show:
        names = [str(Field.of(column)) for column in names_of_rows(table) if column.role != "id"]
        show = list(dict.fromkeys([*names, *tested])) if names and not frame.peek("record") else ["*"]
    numbers = [] if frame.says("alphabetical", "alphabetically") else [n.formula for n in asked if n.kind == "number"]
    order = _order(b, numbers[0] if len(numbers) == 1 else show[0] if show != ["*"] else "")
    shown = [b.context.column(noun) for noun in asked]
    labels_only = (
        bool(asked)
        and all(noun.kind != "number" for noun in asked)
        and not any(names_rows(b, c) and c and Field.of(c).table == b.table for c in shown)
    )
    distinct = bool(frame.take("distinct")) or (
        labels_only and len(show) == len(asked) and all(key.removesuffix(" DESC") in show for key in order)
    )
    query = rows.but(show=(), by=show) if distinct and show != ["*"] else rows.but(show=show)
    others = {noun.field.table for noun in asked if noun.field} - {
        near.name for near in looked_up_from(b.workspace, b.table)
    }
    query = query.but(where=[*filter(None, [query.where]), *(f"has({other})" for other in sorted(others))])
    return b.done(b.other_tables(query.but(order=order)), noun=subject[0].meaning if subject else "")


def _loose_labels(b: Builder, summary: Summary, before: int) -> None:
    """Labels that stand beside a figure with no "by" are its groups."""
    frame = b.frame
    for noun in frame.take("label", "grain", "key", "date", "flag"):
        known = list(summary.keys)
        summary.take_keys([noun])
        if summary.keys != known:
            joined = frame.words[noun.start - 1 : noun.start] in (["and"], [","]) or frame.words[
                noun.start - 2 : noun.start
            ] == ["and", "the"]
            b.chooser.cost += 0.25 if before < len(frame.words) else 0.05
            if (
                noun.start > before
                and not joined
                and not known
                and not frame.says("breakdown", "split", "pivot", "distribution")
            ):
                b.chooser.guess()
    if summary.keys:
        frame.take("distinct")


def _per_each(b: Builder, summary: Summary) -> list[tuple[str, str]]:
    """ "Revenue per order" is one ratio, and "orders per customer" a list, or its average."""
    figures = []
    for phrase in b.frame.take("per_each"):
        above, below = phrase.parts
        averaged = above.values == ("avg",) or any(word.meaning == "avg" for word in b.frame.peek("function"))
        plain = above.parts[0] if above.values in (("avg",), ("sum",)) and above.parts else above
        owner = (
            plain.table
            if plain.kind == "rows"
            else plain.parts[0].table
            if plain.parts and plain.parts[0].kind == "rows"
            else min(above.tables, default=b.table)
        )
        if owner == below.table and plain.kind == "number":
            b.frame.use(*(word for word in b.frame.peek("function") if word.meaning == "avg"))
            figures.append((b.figure(plain, "avg"),) * 2)
            continue
        summary.take_keys([below])
        figures.append((b.figure(plain), b.shown(plain)))
        if averaged and b.chooser.pick(
            [True, False] if plain.kind == "number" and len(b.workspace.tables) > 1 else [True]
        ):
            b.frame.use(*(word for word in b.frame.peek("function") if word.meaning == "avg"))
            summary.outer, summary.inner_keys = "avg", b.key(below)
        elif averaged:
            figures[-1] = (b.figure(plain, "avg"),) * 2
    return figures


def _average_of_groups(b: Builder, summary: Summary) -> None:
    """ "Average monthly revenue" and "average spend per customer" first add up, and then average."""
    frame = b.frame
    averages = [
        f
        for f in frame.peek("figure")
        if f.values in (("avg",), ("median",))
        and f.parts
        and f.parts[0].kind == "number"
        and adds_up(b.context, f.parts[0])
    ]
    loose = [word for word in frame.peek("function") if word.meaning in ("avg", "median")]
    counted = [
        p
        for p in frame.peek("figure", "number", "rows")
        if p.values == ("count",) or p.kind == "rows" or (p.kind == "number" and adds_up(b.context, p))
    ]
    if not averages and not (loose and counted):
        return
    each = [group for group in frame.peek("group") if group.meaning in ("per", "a", "an") and len(group.parts) == 1]
    each = [
        g
        for g in each
        if g.parts[0].kind == "grain"
        or not averages
        or ((c := b.context.column(g.parts[0])) and c.role in ("id", "text"))
    ]
    every = frame.peek("every")[:1]
    if not every and not each:
        return
    if not every and averages and b.chooser.pick([False, True], step=0.1 if each[0].parts[0].kind == "grain" else 0.05):
        return
    frame.use(*(every or each[:1]), *loose[:1])
    summary.outer = (averages[0].values if averages else (loose[0].meaning,))[0]
    summary.inner_keys = b.key(Phrase("grain", meaning=every[0].meaning) if every else each[0].parts[0])
    summary.keys += summary.inner_keys
    if averages:
        frame.phrases = [phrase.parts[0] if phrase is averages[0] else phrase for phrase in frame.phrases]


def _summary(b: Builder) -> Candidate:
    frame, summary = b.frame, Summary(b)
    first = min(
        (phrase.start for phrase in frame.peek("figure", "number", "count", "share", "much", "group_test", "per_each")),
        default=0,
    )
    counts_groups = _counted_groups(b, summary)
    _average_of_groups(b, summary)
    summary.take_groups()
    figures = _per_each(b, summary)
    for few in [
        number
        for number in frame.peek("number")
        if is_few_numbers(b.context, number)
        and not adds_up(b.context, number)
        and number.start < first + 1
        and frame.peek("figure")
    ]:
        summary.take_keys(frame.use(few))
    figures += summary.take_figures()
    summary.compared()
    figures = summary.along_time(summary.shares(figures))
    having = frame.take("group_test")
    rows = b.rows(summary.left)
    if having and not summary.keys and not frame.peek("label", "grain", "key"):
        summary.take_keys(
            frame.use(
                *[noun for noun in frame.peek("rows") if noun.table != b.table or len(b.workspace.tables) > 1][:1]
            )
        )
    elif having:
        summary.keys += [
            name
            for noun in frame.peek("rows")[:1]
            if noun.table != b.table and not summary.keys
            for name in _identity(b, noun.table)
        ]
    _loose_labels(b, summary, first if not having else len(frame.words))
    sorted_by = [sorting.parts[0] for sorting in frame.peek("sorting") if sorting.parts[0].kind == "figure"]
    figures = (
        figures
        or [(b.figure(part), b.shown(part)) for test in having for part in test.parts]
        or [(b.figure(f),) * 2 for f in sorted_by]
    )
    if not figures and not having:
        if not summary.keys:
            raise Misfit
        nouns = [noun for noun in frame.peek("rows", "record") if noun.table in ("", b.table)]
        if nouns and frame.says("list", "show", "name", "names") and not frame.says("per", "by"):
            raise Misfit
        figures = [(f"count({b.table}.*)",) * 2]
        summary.noun = nouns[0].meaning if nouns else ""
        b.as_rows(nouns)
        if not nouns and not frame.says("breakdown", "distribution", "split"):
            b.chooser.guess()
    if having and (
        not summary.keys
        or (
            having[0].values == ("bare",)
            and any(p.kind in ("group", "figure") and p.values != ("count",) for p in frame.phrases)
        )
    ):
        raise Misfit
    if (
        frame.says("each")
        and not summary.keys
        and frame.words[frame.words.index("each") + 1 :][:1] in ([], ["?"], ["."])
    ):
        # "How many are there of each" is about groups that another part names.
        raise Misfit
    usual = figures[0][0] if figures else summary.keys[0]
    order = _order(
        b, summary.keys[0] if summary.keys and frame.says("alphabetical", "alphabetically") else usual, down=True
    )
    query = rows.but(
        show=[shown for _, shown in figures],
        by=summary.keys,
        having=" AND ".join(t.formula for t in having),
        order=order,
    )
    query = b.other_tables(query)
    if counts_groups:
        return b.done(Query(table=query, show=("count(*)",)), noun=counts_groups)
    if summary.outer:
        return b.done(_over_groups(query, summary, usual), lead=summary.lead)
    return b.done(query, noun=summary.noun, lead="list" if having else summary.lead)


def _identity(b: Builder, table: str) -> list[str]:
    """What keeps two rows of the same name apart, where the labels that are asked for do not."""
    asked = [b.context.column(label) for label in b.frame.peek("label") if label.field and label.field.table == table]
    rows = b.workspace.tables[table]
    return [] if any(column and rows.is_unique(column) for column in asked) else b.names_of(table)


def _counted_groups(b: Builder, summary: Summary) -> str:
    """ "How many customers have over 5 orders" counts the groups that pass."""
    frame = b.frame
    counts = [figure for figure in frame.peek("figure") if figure.values == ("count",) and figure.parts]
    if (
        not (frame.peek("group_test") and counts)
        or frame.peek("group")
        or (frame.peek("label") and frame.peek("label")[0].start < counts[0].start)
    ):
        return ""
    noun = frame.use(counts[0])[0].parts[0]
    owners = {table for test in frame.peek("group_test") for table in test.tables}
    if noun.kind == "record" or (noun.kind == "rows" and owners <= {noun.table}):
        raise Misfit
    summary.take_keys([noun])
    return noun.meaning or b.context.said(noun)


def _over_groups(query: Query, summary: Summary, figure: str) -> Query:
    inner_keys = summary.inner_keys or summary.keys[-1:]
    outer = [key for key in summary.keys if key not in inner_keys]
    inner = query.but(show=(figure,), by=(*outer, *inner_keys), order=())
    names = [column.name for column in checked(summary.b, inner).columns]
    return Query(table=inner, show=(f"{summary.outer}({names[-1]})",), by=tuple(names[: len(outer)]))


def _is_one(noun: Phrase) -> bool:
    return singular(noun.meaning) == noun.meaning


class _Ranking:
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
        if len(sizes) > 1:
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
        children = [link.table for link in b.workspace.relationships if link.parent == b.table]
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
        b, frame, measure = self._b, self._frame, self._measure()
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
            if not (labels or nouns or self._size or frame.peek("number") or frame.says("when")):
                return self._extreme(measure)
            if (own_rows and not subject_first) or naming or not (labels or nouns) or measure.kind == "date":
                return self._rows(measure, own_rows[0].table if own_rows and own_rows[0].table else owner)
            judged = self._ranking.meaning in ("best", "worst")
            if not adds_up(b.context, measure) and labels and not judged and b.chooser.pick([False, True]):
                return self._rows(measure, owner)
        return self._groups(measure)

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
        return _summary(b)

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
            if noun.table not in (counted, b.table)
            or (not subjects and len(b.workspace.tables) > 1 and noun.table != counted)
        ]
        if not subjects or (
            wholes
            and all(s.field and s.field.table == wholes[0].table for s in subjects)
            and not frame.says("which", before=subjects[0].start)
        ):
            frame.phrases = [*frame.phrases, *subjects]
            named = _identity(b, wholes[0].table) if wholes else []
            frame.take("label", "grain", "key", "date", "flag")
            summary.take_keys(subjects)
            summary.keys += [name for name in named if name not in summary.keys]
        summary.take_keys(subjects)
        if not summary.keys and each.keys:
            summary.keys, each.keys = each.keys, []
        if not summary.keys or not figures:
            raise Misfit
        having = " AND ".join(test.formula for test in frame.take("group_test"))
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
        return self._finish(query, figures[0][0], figures[0][1], [*subjects, *wholes], noun)
