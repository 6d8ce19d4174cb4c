"""The kinds of question: a list of rows, a summary, or a ranking."""

from ..defaults import purchase_id
from ..frame import ASKED, Candidate, Misfit
from ..phrase import Field, Phrase
from ..rules.bounds import bounded
from .building import Builder, names_rows
from .grouping import summary_of
from .listings import SUMMING, listing_of, lists_rows
from .rankings import Ranking


def question_of(b: Builder) -> Candidate:
    frame = b.frame
    _about_all_rows_of_each(b)
    if frame.peek("ranking"):
        return Ranking(b).candidate()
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
    return listing_of(b) if lists_rows(b) else summary_of(b)


def _about_all_rows_of_each(b: Builder) -> None:
    """In one table, "sites with no sales in March" and "with both A and B" are conditions on each site's rows."""
    frame = b.frame
    for first in frame.take("first_in"):
        # "Customers whose first order was in 2022".
        date = str(Field.of(b.dates.column()))
        test = b.dates.test(first.parts[0]).replace(date, f"min({date})")
        earliest = Phrase("figure", formula=f"min({date})")
        tables = frozenset([date.partition(".")[0]])
        frame.phrases = [*frame.phrases, first.but(kind="group_test", formula=test, parts=(earliest,), tables=tables)]
    counted = [part for figure in frame.peek("figure") if figure.values == ("count",) for part in figure.parts]
    subjects = [noun for noun in (*frame.peek("label"), *counted) if noun.kind == "label" and noun.field]
    own_rows = [
        rows for rows in frame.peek("rows") if rows.table == b.table and subjects and rows.start < subjects[0].start
    ]
    if not subjects or own_rows or names_rows(b, b.context.column(subjects[0])):
        return
    for phrase in frame.peek("absent", "test", "when", "bound"):
        if phrase.kind == "bound":
            if phrase.table != "times":
                continue
            key = purchase_id(b.tables[b.table])
            counts = [bounded(b.context, f"count(DISTINCT {Field.of(key)})" if key else "count(*)", phrase)]
        elif phrase.kind == "absent" and phrase.table in (b.table, "*"):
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
