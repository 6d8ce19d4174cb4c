"""Rules that make groups, bands, rankings and orders."""

from decimal import Decimal

from tabletrace.query import writing
from tabletrace.workspace import is_additive, singular

from ..defaults import words_of
from ..matches.headers import MONEY
from ..matches.lexicon import CLASSES, canonical
from ..matches.words import is_past
from ..parsing import Built, Context, Rule
from ..phrase import GUESS, Guess, Phrase, on_column, same
from .figures import NOUNS, counted

MAX_NUMBER_GROUPS = 60


def _period_of(context: Context, first: Phrase, second: Phrase) -> Built:
    date, grain = (first, second) if first.kind == "date" else (second, first)
    column = context.column(date)
    if not column or not column.temporal:
        return None
    return Phrase(
        "key",
        cost=-0.05,
        formula=f"period({date.formula}, {writing.text(grain.meaning)})",
        field=date.field,
        meaning=grain.meaning,
    )


def _edges(_: Context, first: Phrase, *rest: Phrase) -> Built:
    """The numbers at which bands start, from "30, 40, 50" or "0-12, 13-24, 25+"."""
    own = first.values or (str(first.number),)
    more = (
        (rest[-1].values or (str(rest[-1].number),)) if rest and rest[-1].kind in ("edges", "edge", "numeral") else ()
    )
    return (
        Phrase("edges", values=(*own, *more), meaning=first.meaning if first.kind == "edge" else "") if more else None
    )


def _banded(context: Context, number: Phrase, _: Phrase, edges: Phrase | None = None) -> Built:
    column = context.column(number)
    if not column or not number.field:
        return None
    profile = context.workspace.tables[number.field.table].profiles[column.name]
    if edges and edges.kind == "edges":
        cuts = sorted(map(Decimal, set(edges.values)))[1 if edges.meaning == "range" else 0 :]
        return Phrase("key", formula=f"band({number.formula}, {', '.join(map(str, cuts))})", field=number.field)
    if profile.low is None or profile.high == profile.low:
        return None
    rough = Decimal(str(profile.high - profile.low)) / 6
    width = (
        edges.number
        if edges and edges.number
        else next(
            s * Decimal(10) ** rough.adjusted()
            for s in (1, 2, 5, 10)
            if s * Decimal(10) ** rough.adjusted() >= rough * Decimal("0.7")
        )
    )
    steps = range(int(Decimal(str(profile.low)) // width) + 1, int(Decimal(str(profile.high)) // width) + 1)
    if not 0 < len(steps) < 39:
        return None
    guesses = () if edges else (Guess(context.said(number)),)
    return Phrase(
        "key",
        cost=0 if edges else GUESS,
        formula=f"band({number.formula}, {', '.join(f'{step * width:f}' for step in steps)})",
        field=number.field,
        guesses=guesses,
    )


def _ranges(_: Context, first: Phrase, __: Phrase, rest: Phrase) -> Built:
    return Phrase("ranges", parts=(first, *(rest.parts if rest.kind == "ranges" else (rest,))))


def _in_ranges(context: Context, number: Phrase, *rest: Phrase) -> Built:
    """ "Age under 30, 30-44, 45+". Each range but the lowest opens a band."""
    ranges, column = rest[-1].parts, context.column(number)
    if not column or not all(one.meaning in ("between", ">", ">=") for one in ranges[1:]):
        return None
    if ranges[0].meaning not in ("<", "<=", "between") or (len(ranges) < 3 and rest[0].kind != "band"):
        return None
    step = Decimal(10) ** -(column.places or 0) if column.kind != "integer" else 1
    cuts = [Decimal(one.values[0]) + (step if one.meaning == ">" else 0) for one in ranges[1:]]
    profile = context.workspace.profile(column)
    if ranges[0].meaning == "between" and profile and profile.low < Decimal(ranges[0].values[0]):
        cuts.insert(0, Decimal(ranges[0].values[0]))
    if ranges[-1].meaning == "between" and profile and profile.high > Decimal(ranges[-1].values[1]):
        cuts.append(Decimal(ranges[-1].values[1]) + step)
    if cuts != sorted(set(cuts)):
        return None
    key = Phrase("key", formula=f"band({number.formula}, {', '.join(map(str, cuts))})", field=number.field)
    return [key.but(cost=-0.1), Phrase("group", parts=(key,), meaning="by")]


def _by(context: Context, word: Phrase, noun: Phrase) -> Built:
    said = context.said(word)
    if (
        noun.kind in ("number", "figure", "record")
        and said.split()[-1] not in ("by", "on", "to", "of")
        and not is_few_numbers(context, noun)
    ):
        return None
    before = "".join(other.text for other in context.matcher.words[word.start - 1 : word.start])
    # "Held by customers" says who did it, and "per unit" is sooner a ratio.
    is_agent = (
        said == "by"
        and is_past(before)
        and canonical(before) not in CLASSES["arranging"]
        and singular(context.said(noun)) != context.said(noun)
    )
    is_divisor = (
        said == "per" and noun.kind in ("number", "label") and (column := context.column(noun)) and is_additive(column)
    )
    return Phrase("group", cost=0.9 if is_agent else 0.2 if is_divisor else -0.1, parts=(noun,), meaning=said)


def is_few_numbers(context: Context, noun: Phrase) -> bool:
    """Whether a number column can serve as labels, as cylinders can."""
    column = context.column(noun) if noun.kind == "number" else None
    profile = context.workspace.profile(column) if column else None
    return bool(
        column and profile and (profile.distinct <= 12 or (profile.distinct <= MAX_NUMBER_GROUPS and not column.places))
    )


def _by_more(_: Context, group: Phrase, __: Phrase, noun: Phrase) -> Built:
    return Phrase("group", cost=-0.1, parts=(*group.parts, noun), meaning=group.meaning)


def _ranked_by(context: Context, end: Phrase, noun: Phrase) -> Built:
    counts = end.meaning in ("most", "fewest")
    if noun.kind in ("rows", "record", "label", "date") and counts:
        is_event = any(test.kind == "event" for test in noun.tests)
        said = noun.meaning if is_event else context.said(noun)
        figure = (
            counted(context, end, noun)
            if singular(said) != said or noun.meaning == "people" or "number" in context.said(end)
            else None
        )
        # "The most sales" may be the most rows, or the most money.
        cost = 0.35 if canonical(noun.meaning or "-") in MONEY and "number" not in context.said(end) else 0
        return (
            same(end, kind="ranking", parts=(figure,), cost=cost - 0.5 * is_event)
            if isinstance(figure, Phrase) and not end.parts
            else None
        )
    if noun.kind not in ("number", "figure", "flag", "date") or end.parts or end.values:
        return None
    return same(end, kind="ranking", parts=(noun,), cost=-0.1)


def _superlative(context: Context, word: Phrase) -> Built:
    end, notion = word.meaning.split()
    if notion in ("count", "date"):
        return Phrase(
            "ranking",
            meaning=end,
            values=(notion,),
            cost=0.3 if context.said(word) in ("oldest", "last", "first") else 0,
        )
    found = [on_column("number", column) for column in context.columns_about(notion)]
    births = [
        on_column("date", c)
        for t in context.matcher.tables.values()
        for c in t.columns
        if c.role == "time" and "birth" in words_of(c)
    ]
    other = "low" if end == "high" else "high"
    rankings = [
        Phrase("ranking", meaning=end, parts=(noun,), tables=noun.tables, values=("implied",)) for noun in found
    ]
    return (
        rankings
        or [Phrase("ranking", meaning=other, parts=(date,), tables=date.tables) for date in births if notion == "age"]
        or (Phrase("ranking", meaning=end, cost=0.1) if notion == "sold" else None)
    )


def _how_many(_: Context, first: Phrase, second: Phrase) -> Built:
    """ "Top 3", "3 largest", "3 products"."""
    numeral, other = (first, second) if first.kind == "numeral" else (second, first)
    if not numeral.number or numeral.meaning or numeral.number % 1 or not 0 < numeral.number < 1001 or other.number:
        return None
    return same(other, number=numeral.number, cost=0 if other.kind == "ranking" else 0.1)


def _two_rankings(context: Context, first: Phrase, second: Phrase) -> Built:
    """ "The top 3 highest paid" is one ranking."""
    if context.said(first).split()[0] not in ("top", "first") or first.parts:
        return None
    return same(second, number=second.number or first.number)


def _both_ends(context: Context, first: Phrase, __: Phrase, second: Phrase) -> Built:
    if first.meaning == second.meaning or (first.parts and first.parts != second.parts):
        return None
    return same(
        second,
        kind="ranking",
        formula=first.meaning,
        number=second.number or first.number,
        cost=0.3 if context.said(first).startswith(("min", "max")) else 0,
    )


RULES = [
    Rule("grain date", _period_of),
    Rule("date !grain", _period_of),
    Rule("numeral !to !numeral", lambda _, low, __, high: Phrase("edge", values=(str(low.number),), meaning="range")),
    Rule("numeral !or_beyond", lambda _, low, __: Phrase("edge", values=(str(low.number),), meaning="range")),
    Rule("edge|numeral !and !edge|edges|numeral", _edges),
    Rule("bound !and !bound|ranges", _ranges),
    Rule("number ranges", _in_ranges),
    Rule("number band ranges", _in_ranges),
    Rule("number !band", _banded),
    Rule("number band edges|numeral", _banded),
    Rule(f"by rows|record|grain|key|figure|{NOUNS}", _by),
    Rule(f"by distinct {NOUNS}", lambda c, word, _, noun: _by(c, word, noun)),
    Rule(f"group !and|cross rows|grain|key|{NOUNS}", _by_more),
    Rule(
        "label|flag !cross label|flag",
        lambda _, first, __, second: Phrase("group", cost=0.1, parts=(first, second), meaning="by"),
    ),
    Rule("extreme", lambda _, word: Phrase("ranking", meaning=word.meaning)),
    Rule("superlative", _superlative),
    Rule(f"ranking rows|record|figure|{NOUNS}", _ranked_by),
    Rule("ranking !numeral", _how_many),
    Rule("numeral !ranking|rows|record|label|grain", _how_many),
    Rule("ranking !ranking", _two_rankings),
    Rule("ranking !and ranking", _both_ends),
    Rule(
        f"sort {NOUNS}|figure",
        lambda c, word, noun: Phrase("sorting", cost=0.1 if c.said(word).endswith("of") else 0.4, parts=(noun,)),
    ),
    Rule(
        "sort group",
        lambda _, __, group: Phrase("sorting", cost=-0.1, parts=group.parts[:1]) if len(group.parts) == 1 else None,
    ),
    Rule(
        f"direction {NOUNS}|figure",
        lambda _, direction, noun: Phrase("sorting", cost=-0.1, parts=(noun,), meaning=direction.meaning),
    ),
]
