"""Rules that make nouns, figures, groups and rankings."""

from decimal import Decimal

from tabletrace.workspace import Learned, is_additive, quoted, singular, traits_of

from ..defaults import words_of, yes_and_no
from ..matches.headers import GENERIC
from ..matches.lexicon import canonical
from ..matches.words import is_past
from ..parsing import SKIPPED, Built, Context, Rule
from ..phrase import GUESS, Guess, Phrase, same

NOUNS = "number|label|date|flag"


def adds_up(context: Context, number: Phrase) -> bool:
    column = context.column(number)
    return is_additive(column) if column else number.meaning != "elapsed"


def figure_of(context: Context, phrase: Phrase, function: str = "", fraction: Decimal | None = None) -> str:
    """A noun as a figure: under `function`, or else under its usual one."""
    if phrase.kind == "figure":
        return phrase.formula
    if phrase.kind in ("rows", "record"):
        return f"count({phrase.table}.*)" if phrase.table else "count(*)"
    if phrase.kind == "flag":
        return f"count_if({phrase.values[0]})" if function == "sum" else f"rate({phrase.values[0]})"
    if phrase.kind == "label" and not function:
        return f"count(DISTINCT {phrase.formula})"
    if not function and phrase.parts and phrase.meaning in ("+", "-"):
        # Added up apart, a blank in one column does not hide the other's value.
        return f"({figure_of(context, phrase.parts[0])} {phrase.meaning} {figure_of(context, phrase.parts[1])})"
    column, name = context.column(phrase), phrase.formula
    traits = traits_of(context.workspace, context.workspace.tables[phrase.field.table]) if phrase.field else None
    if (
        column
        and traits
        and function in ("sum", "avg")
        and (traits.ratio(column) or (function == "sum" and traits.level(column)))
    ):
        function = ""
    if (
        not function
        and column
        and traits
        and not (traits.ratio(column) or traits.level(column))
        and is_additive(column)
    ):
        function = "sum"
    if function == "sum" and phrase.parts and phrase.meaning in ("+", "-"):
        return figure_of(context, phrase)
    templates = {
        "": "overall({0})",
        "range": "(max({0}) - min({0}))",
        "percentile": f"quantile_cont({{0}}, {(fraction or 0) / 100})",
    }
    return templates.get(function, f"{function}({{0}})").format(name)


def alias_of(phrase: Phrase) -> str:
    return phrase.meaning if phrase.meaning.startswith('"') and phrase.kind in ("figure", "number") else ""


def _applied(context: Context, function: Phrase, noun: Phrase) -> Phrase | None:
    figures = []
    for one in function.parts or (function,):
        for part in noun.parts if noun.kind == "numbers" else (noun,):
            column = context.column(part)
            # A column that was kept as text has no total, and is never counted in place of one.
            if part.kind in ("date", "label") and (
                one.meaning not in ("min", "max", "mode") or (column and column.role == "measure")
            ):
                return None
            alias = alias_of(part) if one.meaning == "sum" else ""
            figures.append(
                Phrase(
                    "figure",
                    formula=figure_of(context, part, one.meaning, one.number),
                    meaning=alias,
                    parts=(part,),
                    values=(one.meaning,),
                )
            )
    return (
        figures[0]
        if len(figures) == 1
        else Phrase("figures", parts=tuple(figures), cost=-0.25 if noun.kind == "numbers" else 0)
    )


def _listed(kind: str) -> "Rule":
    def joined(_: Context, first: Phrase, __: Phrase, rest: Phrase) -> Phrase:
        return Phrase(f"{kind}s", parts=(first, *(rest.parts if rest.kind == f"{kind}s" else (rest,))))

    return Rule(f"{kind} !and {kind}|{kind}s", joined)


def counted(context: Context, count: Phrase, noun: Phrase) -> Built:
    column = context.column(noun)
    if noun.kind in ("rows", "record"):
        return Phrase("figure", formula=figure_of(context, noun), parts=(noun,), values=("count",))
    if noun.kind == "number" and column and column.kind == "integer":
        # "How many units" adds them up, and "average number of units" takes them as they are.
        return same(noun, cost=0.05, values=("counted",))
    if noun.kind in ("label", "key", "grain") and not (column and column.role == "measure"):
        # Counting Customer Type does not count customers.
        kind_unsaid = (
            column
            and words_of(column)[1:]
            and words_of(column)[-1] in {*GENERIC} - set(map(canonical, context.said(noun).split()))
        )
        return Phrase(
            "figure",
            guesses=(Guess(context.said(noun)),) if kind_unsaid and column and column.role == "category" else (),
            cost=0.1,
            formula=f"count(DISTINCT {noun.formula or '@' + noun.meaning})",
            parts=(noun,),
            values=("count",),
        )
    return same(noun, cost=0.2, values=("counted",)) if noun.kind == "number" else None


def _counted_after(context: Context, noun: Phrase, count: Phrase) -> Built:
    return counted(context, count, noun) if context.said(count) in ("count", "counts", "tally", "frequency") else None


def _volume(context: Context, rows: Phrase, word: Phrase) -> Built:
    """ "Ticket volume" is their number, unless the data has quantities."""
    if context.said(word) != "volume" or context.columns_about("sold") or context.columns_about("volume"):
        return None
    return counted(context, word, rows)


def _distinct(context: Context, *parts: Phrase) -> Phrase:
    noun = parts[-1]
    formula = figure_of(context, noun) if noun.kind == "rows" else f"count(DISTINCT {noun.formula})"
    # "Different degrees" are hardly the rows of degree_programs.
    guesses = (Guess(context.said(noun)),) if noun.kind == "rows" and noun.cost > 0.5 else ()
    return Phrase("figure", formula=formula, parts=(noun,), values=("count",), guesses=guesses)


def _described(context: Context, noun: Phrase, word: Phrase) -> Built:
    """ "Discount amount", "category name": the last word only says what kind of thing the column is."""
    return same(noun, cost=0.1) if word.meaning == noun.kind else None


def _owned(context: Context, first: Phrase, second: Phrase) -> Built:
    """ "Customer country", "the name of the singer": the table says which column is meant."""
    rows, noun = (first, second) if first.kind == "rows" else (second, first)
    if not noun.field or noun.field.table != rows.table or noun.table or rows.number:
        return None
    is_done = noun.kind == "date" and is_past(context.said(noun))
    is_compound = rows is first and singular(rows.meaning) == rows.meaning and not is_done
    return same(noun, cost=-0.1 - 0.2 * (noun.cost > 0.3), table=rows.table) if is_compound else None


def _arithmetic(context: Context, left: Phrase, operator: Phrase, right: Phrase) -> Built:
    sign = operator.meaning
    if right.kind == "numeral":
        return (
            Phrase(left.kind, formula=f"({left.formula} {sign} {right.number})")
            if context.said(operator) != "over"
            else None
        )
    if left.kind == right.kind == "number" and sign != "/":
        return Phrase("number", formula=f"({left.formula} {sign} {right.formula})", meaning=sign, parts=(left, right))
    if sign == "/":
        return _ratio(context, left, right)
    return Phrase("figure", cost=0.02, formula=f"({figure_of(context, left)} {sign} {figure_of(context, right)})")


def _with_own_tests(context: Context, phrase: Phrase, other: Phrase) -> str:
    figure = figure_of(context, phrase, "sum" if phrase.kind == "number" and adds_up(context, phrase) else "")
    own = [test.formula for test in phrase.tests if test.kind == "test"] if other.tests else []
    return f"{figure} FILTER (WHERE {' AND '.join(own)})" if own else figure


def _ratio(context: Context, above: Phrase, below: Phrase, scale: str = "") -> Built:
    if (above.tests and below.tests) or any(test.kind == "event" for test in (*above.tests, *below.tests)):
        return None
    return Phrase(
        "figure",
        formula=f"{scale}{_with_own_tests(context, above, below)} / {_with_own_tests(context, below, above)}",
        values=("ratio",),
    )


def _per(context: Context, above: Phrase, word: Phrase, below: Phrase) -> Built:
    if below.kind == "rows":
        return Phrase("per_each", parts=(above, below))
    if context.said(word) in ("a", "an"):
        return None
    # "Average fare per mile" is a ratio of totals too, not the average of each row's ratio.
    plain = above.parts[0] if above.kind == "figure" and above.values in (("avg",), ("sum",)) and above.parts else above
    ratio = _ratio(context, plain, below)
    return (
        ratio.but(cost=0 if below.kind == "figure" or adds_up(context, below) else 0.5)
        if isinstance(ratio, Phrase)
        else None
    )


def _rate(context: Context, first: Phrase, second: Phrase) -> Built:
    subject = first if second.kind == "rate" else second
    if subject.kind == "number":
        column = context.column(subject)
        return same(subject, cost=0.1) if column and column.unit == "%" else None
    test = subject.values[0] if subject.kind == "flag" else subject.formula
    return Phrase(
        "figure",
        cost=-0.1 if subject.kind == "flag" else 0.3,
        formula=f"rate({test})",
        meaning=quoted(context.said(first, second)),
        values=("rate",),
    )


def _net(context: Context, _: Phrase, number: Phrase) -> Built:
    column = context.column(number)
    signed = (
        column
        and number.field
        and traits_of(context.workspace, context.workspace.tables[number.field.table]).direction(column)
    )
    return Phrase("number", formula=f"net({number.formula})") if signed else None


def _closing(context: Context, _: Phrase, number: Phrase) -> Built:
    column = context.column(number)
    is_level = (
        column
        and number.field
        and traits_of(context.workspace, context.workspace.tables[number.field.table]).level(column)
    )
    return same(number, cost=-0.1) if is_level else None


def _glossed(_: Context, term: Phrase, __: Phrase, meaning: Phrase, *___: Phrase) -> Built:
    """ "Spread (high - low)": the user's own word, and what they mean by it."""
    is_formula = meaning.kind == "test" or not meaning.field
    if term.kind != "coined" and (term.field or not is_formula):
        return None
    if meaning.kind == "test" and term.meaning == "rate":
        return Phrase("figure", formula=f"rate({meaning.formula})", values=("rate",))
    return same(meaning, cost=-term.cost) if is_formula else None


def _coined(_: Context, *parts: Phrase) -> Built:
    return Phrase("coined", cost=-sum(part.cost for part in parts), meaning=parts[-1].meaning or parts[-1].kind)


def _passed_over(context: Context, word: Phrase, noun: Phrase) -> Built:
    """An unknown word before a noun need not part the noun from what goes before."""
    return same(noun, cost=SKIPPED - 0.1, guesses=(Guess(word.values[0], skipped=True),))


def _unknown_rate(context: Context, word: Phrase, _: Phrase) -> Built:
    """Any yes-or-no column might be meant. An outcome mostly comes last."""
    said, found = context.said(word), list[Phrase]()
    for table in context.matcher.tables.values():
        for column in reversed(table.columns):
            if flag := yes_and_no(table, column):
                lesson = Learned(words=said, table=table.name, meaning=column.label, column=column.name)
                rate = Phrase("figure", formula=f"rate({flag[0]})", values=("rate",), tables=frozenset([table.name]))
                found.append(rate.but(cost=GUESS + 0.3 + 0.01 * len(found), guesses=(Guess(said, lesson),)))
    return found[:3]


def _weighted(context: Context, *parts: Phrase) -> Built:
    """ "Average price weighted by volume", "volume weighted average price"."""
    figure, weight = (next(part for part in parts if part.kind == kind) for kind in ("figure", "number"))
    if figure.values != ("avg",) or not figure.parts:
        return None
    value = figure.parts[0].formula
    weights = f"sum({weight.formula}) FILTER (WHERE {value} IS NOT NULL)"
    return Phrase(
        "figure",
        formula=f"sum({value} * {weight.formula}) / {weights}",
        meaning=quoted(context.said(parts[0], parts[-1])),
    )


def _headcount(context: Context, _: Phrase) -> Built:
    return Phrase("figure", cost=0.3, formula="count(*)", values=("count",))


RULES = [
    Rule(f"{NOUNS} !descriptor", _described),
    Rule(f"rows !{NOUNS}", _owned),
    Rule("descriptor rows", lambda c, word, rows: same(rows, cost=0.5) if c.said(word) in ("name", "names") else None),
    Rule(
        "which !label",
        lambda c, _, label: same(label, cost=-0.35 if (column := c.column(label)) and column.role == "measure" else 0),
    ),
    Rule("net !number", _net),
    Rule("closing !number", _closing),
    Rule("nth !percentile", lambda _, nth, __: Phrase("function", meaning="percentile", number=nth.number)),
    Rule("quartile", lambda _, word: Phrase("function", meaning="percentile", number=100 * Decimal(word.meaning))),
    _listed("function"),
    _listed("number"),
    Rule("function|functions number|numbers|date|flag|label", _applied),
    Rule(
        "number !function",
        lambda c, noun, function: found.but(cost=0.1) if (found := _applied(c, function, noun)) else None,
    ),
    Rule(
        "function figure",
        lambda _, function, figure: (
            same(figure, cost=0.1)
            if function.meaning == "sum" or (function.meaning == "avg" and figure.values in (("ratio",), ("rate",), ()))
            else None
        ),
    ),
    Rule("count rows|record|label|number|key|grain", counted),
    Rule("rows|record|label !count", _counted_after),
    Rule("rows !descriptor", _volume),
    Rule("descriptor rows", lambda c, word, rows: _volume(c, rows, word)),
    Rule(f"count distinct rows|key|{NOUNS}", _distinct),
    Rule(
        "count distinct label !and label",
        lambda c, *parts: Phrase("figures", cost=-0.3, parts=tuple(_distinct(c, noun) for noun in parts[2::2])),
    ),
    Rule("unknown", _coined),
    Rule("unknown !coined|function|rate|number|descriptor", _coined),
    Rule("coined|figure|number !open number|figure|test !close", _glossed),
    Rule("coined|figure|number !gloss number|figure|test", _glossed),
    Rule("unknown !rows|label|number|flag|grain", _passed_over),
    Rule("unknown !rate", _unknown_rate),
    Rule("figure !weighted number", _weighted),
    Rule("number weighted !figure", _weighted),
    Rule("headcount", _headcount),
    Rule("number|figure !operator number|figure|numeral", _arithmetic),
    Rule("number|figure|rows per number|figure|rows", _per),
    Rule("number|figure percent_of number|figure", lambda c, above, _, below: _ratio(c, above, below, "100 * ")),
    Rule("ratio number|figure|rows to number|figure|rows", lambda c, _, above, __, below: _ratio(c, above, below)),
    Rule("number !to number !ratio", lambda c, above, _, below, __: _ratio(c, above, below)),
    Rule("flag|test|number !rate", _rate),
    Rule("rate flag|test", lambda c, word, test: _rate(c, word, test) if c.said(word).startswith("rate") else None),
    Rule("place !ranking", lambda _, place, ranking: same(ranking, number=Decimal(place.meaning), table="place")),
    Rule(
        "numeral grain|span !moving",
        lambda c, size, unit, _: Phrase("moving", number=size.number, meaning=unit.meaning.removesuffix("s")),
    ),
]
