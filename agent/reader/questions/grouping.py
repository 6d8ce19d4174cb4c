"""Questions that ask for figures, overall or by group."""

from tabletrace.query import Query
from tabletrace.workspace import quoted

from ..frame import Candidate, Misfit
from ..matches.lexicon import way_of
from ..phrase import Phrase
from ..rules.figures import adds_up, figure_of
from ..rules.groups import is_few_numbers
from .building import Builder, checked
from .listings import order_of
from .summary import Summary

OUTER_WORDS = {"avg": "Average", "max": "Highest", "min": "Lowest", "stddev": "Standard deviation of"}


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
            if noun.start > before and not joined and not frame.says("breakdown", "split", "pivot", "distribution"):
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
        if averaged and b.chooser.pick([True, False] if plain.kind == "number" and len(b.tables) > 1 else [True]):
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


def summary_of(b: Builder) -> Candidate:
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
            frame.use(*[noun for noun in frame.peek("rows") if noun.table != b.table or len(b.tables) > 1][:1])
        )
    elif having:
        summary.keys += [
            name
            for noun in frame.peek("rows")[:1]
            if noun.table != b.table and not summary.keys
            for name in identity_of(b, noun.table)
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
    if summary.move and way_of(*frame.words[summary.move.start : summary.move.end]) == "fall":
        # Sorted by their drop, the groups may start at either end.
        b.chooser.guess(b.context.said(summary.move))
    usual = figures[0][0] if figures else summary.keys[0]
    order = order_of(
        b, summary.keys[0] if summary.keys and frame.says("alphabetical", "alphabetically") else usual, down=True
    )
    query = rows.but(
        show=[shown for _, shown in figures],
        by=summary.keys,
        having=" AND ".join(filter(None, [*(t.formula for t in having), summary.moved])),
        order=order,
    )
    query = b.other_tables(query)
    if counts_groups:
        return b.done(Query(table=query, show=("count(*)",)), noun=counts_groups)
    if summary.outer:
        return b.done(_over_groups(query, summary, usual), lead=summary.lead)
    return b.done(query, noun=summary.noun, lead="list" if having or summary.moved else summary.lead)


def identity_of(b: Builder, table: str) -> list[str]:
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
    columns = checked(summary.b, inner).columns
    each, value = columns[-2], columns[-1]
    what = value.label.removeprefix("Total ")
    what = what[0].lower() + what[1:] if what != value.label or what.startswith("Number") else what
    label = f"{OUTER_WORDS.get(summary.outer, summary.outer.title())} {what} per {each.period or each.label}"
    over = figure_of(summary.b.context, Phrase("number", formula=value.name), summary.outer)
    show = f"{over} AS {quoted(label)}"
    return Query(table=inner, show=(show,), by=tuple(column.name for column in columns[: len(outer)]))
