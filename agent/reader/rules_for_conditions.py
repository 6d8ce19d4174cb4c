"""Rules that make conditions: on rows, on periods, and on groups."""

from decimal import Decimal

from tabletrace.query import GRAINS, writing
from tabletrace.workspace import traits_of

from .defaults import is_of_class, words_of
from .matching import columns_about, labelled
from .parsing import Built, Context, Rule
from .phrase import GUESS, Guess, Phrase, on_column
from .rules_for_figures import NOUNS, SECONDS, adds_up, elapsed, figure_of, same, time_unit_of
from .words import SCALES

OPPOSITES = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "=": "<>"}


def _test(formula: str, about: Phrase | None = None, **more: object) -> Phrase:
    return Phrase("test", formula=formula, field=about.field if about else None).but(**more)


def _named_value(context: Context, first: Phrase, *rest: Phrase) -> Built:
    """ "Status open", "the North region": the column's name settles a value, and the value settles a loose name."""
    value, label = (first, rest[-1]) if first.kind.endswith("value") else (rest[-1], first)
    if label.field != value.field or value.table or label.tests:
        return None
    return same(value, kind="value", cost=-label.cost - 0.2, table="named", meaning=value.meaning)


def _more_values(context: Context, first: Phrase, word: Phrase, rest: Phrase) -> Built:
    if first.field != rest.field or set(first.values) & set(rest.values):
        return None
    joined = rest.meaning or ("versus" if word.kind == "versus" else "or" if word.kind == "or" else "and")
    kind = "value" if "value" in (first.kind, rest.kind) else "bare_value"
    return same(
        first, kind=kind, values=first.values + rest.values, meaning=joined, cost=-0.05, table=first.table or rest.table
    )


def _value_test(_: Context, value: Phrase) -> Built:
    return _test(labelled(value), value, values=value.values, meaning=value.meaning or "=")


def _range_of_values(context: Context, *parts: Phrase) -> Built:
    """ "From February to April", in a column of month names."""
    first, last = (part for part in parts if part.kind == "value")
    column = context.column(first)
    if first.field != last.field or not first.field or not column:
        return None
    ordered = traits_of(context.workspace, context.workspace.tables[first.field.table]).order(column)
    return (
        _test(writing.condition(first.formula, "between", first.values + last.values), first, cost=0.1)
        if ordered
        else None
    )


def _directed(context: Context, word: Phrase, value: Phrase) -> Built:
    """ "From Manhattan to Queens" tells the two columns apart."""
    column = context.column(value)
    if (
        context.said(word) in ("from", "to")
        and column
        and is_of_class(column, "start" if word.kind == "from" else "end")
    ):
        return same(value, cost=-0.3, table="named")
    return None


def _negated(context: Context, word: Phrase, *rest: Phrase) -> Built:
    test = rest[-1]
    if word.kind == "none" and context.said(word) in ("zero", "lacking"):
        return None
    if test.kind == "when":
        return same(test, number=Decimal(-1))
    no = test.parts[0].values[1] if test.meaning == "flag" else f"NOT ({test.formula})"
    # "Never visited Leeds" is about all of someone's rows, where "not in Leeds" is about each row.
    ever = ("ever",) if context.said(word) == "never" or rest[0].kind == "act" else ()
    return _test(no, test, meaning="not", parts=(test,), values=ever)


def _joined(context: Context, first: Phrase, word: Phrase, second: Phrase) -> Built:
    if word.kind == "or":
        return _test(f"({first.formula} OR {second.formula})", cost=0.02) if context.said(word) != "/" else None
    # Only to stand inside an "or", or inside brackets: at the top, two tests are both met anyway.
    return (
        Phrase("both_tests", formula=f"({first.formula} AND {second.formula})") if first.field != second.field else None
    )


def _bound(context: Context, *parts: Phrase) -> Phrase:
    """ "Over 100", with what it is about still open."""
    numerals = [part for part in parts if part.kind in ("numeral", "times")]
    numbers = [Decimal(part.meaning) if part.number is None else part.number for part in numerals]
    operator = next(
        (part.meaning for part in parts if part.kind in ("compare_to", "or_beyond")),
        "between" if len(numbers) > 1 else "=",
    )
    unit = "times" if numerals[0].kind == "times" else next((part.meaning for part in numerals if part.meaning), "")
    return Phrase("bound", meaning=operator, values=tuple(map(str, sorted(numbers))), table=unit)


def bounded(context: Context, formula: str, bound: Phrase, subject: Phrase | None = None) -> str:
    column = context.column(subject) if subject else None
    profile = context.workspace.profile(column) if column else None
    # 20% of a column that holds fractions is 0.2.
    fractions = bound.table == "%" and column and column.unit != "%" and profile and (profile.high or 0) <= 1
    scale = Decimal(100 if fractions else 1)
    if column and (own := time_unit_of(column)) and bound.table in SECONDS:
        scale = Decimal(SECONDS[own]) / SECONDS[bound.table]
    # In a column of millions, 20 million is 20.
    powers = [10 ** SCALES[word] for word in ("thousand", "million", "billion") if column and word in words_of(column)]
    if powers and all(abs(Decimal(value)) >= powers[0] / 10 or not Decimal(value) for value in bound.values):
        scale = Decimal(powers[0])
    values = [f"{round(Decimal(value) / scale, 10).normalize():f}" for value in bound.values]
    return (
        f"{formula} BETWEEN {values[0]} AND {values[1]}"
        if bound.meaning == "between"
        else f"{formula} {bound.meaning} {values[0]}"
    )


def _held_against(context: Context, first: Phrase, *rest: Phrase) -> Built:
    bound, subject = (first, rest[-1]) if first.kind == "bound" else (rest[-1], first)
    column = context.column(subject)
    if subject.kind == "figure" or (subject.kind in ("rows", "label", "record") and bound is first):
        if subject.kind == "label" and column and column.numeric and (column.role != "id" or subject.cost > 0.45):
            return None
        figure = figure_of(context, subject)
        # "How many customers have 8 or more" is no bound on the number of customers.
        if context.said(subject).startswith("how many"):
            return None
        return Phrase(
            "group_test",
            cost=-0.05,
            formula=bounded(context, figure, bound),
            parts=(
                Phrase(
                    "figure",
                    formula=figure,
                    parts=subject.parts or (subject,),
                    meaning=subject.meaning if subject.kind == "figure" else "",
                ),
            ),
            meaning=bound.meaning,
        )
    if subject.kind not in ("number", "label", "date") or (column and not column.numeric):
        return None
    between = [word.text for word in context.matcher.words[subject.end : bound.start]]
    is_named = context.said(subject).endswith(("id", "ids", "number", "no", "#"))
    if column and column.role == "id" and not (is_named and set(between) <= {"is", "are", "of"}):
        return None
    if bound.table in SECONDS and subject.meaning == "elapsed":
        subject = elapsed(*subject.parts, unit=bound.table)
    elif bound.table in SECONDS and not (column and (time_unit_of(column) or {"age", "tenur"} & set(words_of(column)))):
        return None
    found = [_test(bounded(context, subject.formula, bound, subject), subject, meaning=bound.meaning, parts=(subject,))]
    if subject.kind == "number" and adds_up(context, subject):
        figure = Phrase("figure", formula=figure_of(context, subject), parts=(subject,))
        found.append(
            Phrase(
                "group_test",
                formula=bounded(context, figure.formula, bound),
                parts=(figure,),
                meaning=bound.meaning,
                values=("bare",),
            )
        )
    return found


def _one_unit(context: Context, word: Phrase, unit: Phrase) -> Built:
    """ "More than an hour"."""
    is_one = context.said(word, unit).split()[-2] in ("a", "an")
    return Phrase("bound", meaning=word.meaning, values=("1",), table=unit.meaning) if is_one else None


def _added_up_against(context: Context, number: Phrase, function: Phrase, bound: Phrase) -> Built:
    """ "Fees that add up to more than 100"."""
    figure = Phrase("figure", formula=figure_of(context, number, function.meaning, function.number), parts=(number,))
    return _held_against(context, figure, bound)


def _against_a_row(context: Context, number: Phrase, word: Phrase, value: Phrase) -> Built:
    """ "Usage higher than Alder", where one row is Alder's."""
    column = context.column(value)
    if not value.field or not column or not context.workspace.tables[value.field.table].is_unique(column):
        return None
    theirs = f"per(max({number.formula}) FILTER (WHERE {labelled(value)}))"
    return _test(f"{number.formula} {word.meaning} {theirs}", number) if len(value.values) == 1 else None


def _equal_to(context: Context, first: Phrase, second: Phrase) -> Built:
    """ "Store 5", "zero clicks", "aged 30"."""
    numeral, noun = (first, second) if first.kind == "numeral" else (second, first)
    column = context.column(noun)
    if not column or not column.numeric or (noun.kind != "number" and numeral is first):
        return None
    bound = Phrase("bound", meaning="=", values=(str(numeral.number),), table=numeral.meaning)
    return _test(bounded(context, noun.formula, bound, noun), noun, cost=0.15, meaning="=", values=bound.values)


def _comparative(context: Context, word: Phrase, limit: Phrase) -> Built:
    operator, notion = word.meaning.split()
    nouns = [on_column("number", column) for column in columns_about(context.workspace, notion)]
    edges = [str(limit.number) if limit.kind == "numeral" else f"per(avg({noun.formula}))" for noun in nouns]
    if limit.kind == "function" and limit.meaning != "avg":
        return None
    return [
        _test(f"{noun.formula} {operator} {edge}", noun, tables=noun.tables)
        for noun, edge in zip(nouns, edges, strict=True)
    ]


def _signed(context: Context, *parts: Phrase) -> Built:
    """ "Negative profit", "losing money"."""
    word, said = parts[0], context.said(parts[0])
    nouns = list(parts[1:]) or (
        [on_column("number", c) for c in columns_about(context.workspace, "profit")]
        if said not in ("negative", "positive")
        else []
    )
    bound = Phrase("bound", meaning=word.meaning, values=("0",))
    built = [(noun, _held_against(context, noun, bound)) for noun in nouns]
    # A segment loses money on the whole, not in one of its rows.
    return [
        p.but(
            tables=noun.tables,
            values=() if not parts[1:] else p.values,
            cost=0.5 if p.kind == "test" and not parts[1:] else 0,
        )
        for noun, found in built
        if isinstance(found, list)
        for p in found
    ]


def _against_average(context: Context, *parts: Phrase) -> Built:
    operator = next(part.meaning for part in parts if part.kind == "compare_to")
    function = next((part.meaning for part in parts if part.kind == "function"), "") or parts[-1].values[0]
    subjects = [
        part.parts[0] if part.kind == "figure" and part is parts[-1] else part
        for part in parts
        if part.kind in ("number", "figure")
    ]
    if function not in ("avg", "median") or len({subject.formula for subject in subjects}) != 1:
        return None
    subject = subjects[0]
    figure = Phrase("figure", formula=figure_of(context, subject), parts=(subject,))
    of_groups = Phrase(
        "group_test",
        formula=f"{figure.formula} {operator} {function}({figure.formula})",
        parts=(figure,),
        values=("bare",) if subject.kind == "number" else (),
    )
    if subject.kind == "figure":
        return of_groups
    on_rows = _test(
        f"{subject.formula} {operator} per({function}({subject.formula}))",
        subject,
        meaning="average",
        parts=(subject,),
        values=(operator, function),
    )
    return [on_rows, of_groups] if adds_up(context, subject) else on_rows


def _against_own_group(context: Context, subject: Phrase, word: Phrase, *rest: Phrase) -> Built:
    """ "Salary above their department's average"."""
    function, label = (next(part for part in rest if part.kind == kind) for kind in ("function", "label"))
    if function.meaning not in ("avg", "median"):
        return None
    return _test(
        f"{subject.formula} {word.meaning} per({function.meaning}({subject.formula}), {label.formula})",
        subject,
        cost=-0.2,
    )


def _two_columns(context: Context, first: Phrase, word: Phrase, second: Phrase) -> Built:
    if first.field == second.field or first.kind != second.kind or context.said(word) in ("from", "within", "up to"):
        return None
    if first.kind == "figure":
        return Phrase("group_test", formula=f"{first.formula} {word.meaning} {second.formula}", parts=(first, second))
    return _test(
        f"{first.formula} {word.meaning} {second.formula}",
        parts=(first, second),
        cost=0.3 if context.said(word) == "over" else 0,
    )


def _blank(context: Context, first: Phrase, second: Phrase) -> Built:
    word, noun = (first, second) if first.kind in ("blank", "none") else (second, first)
    if word.kind == "none" and noun.kind == "number":
        return _test(f"coalesce({noun.formula}, 0) = 0", noun) if context.said(word) != "zero" else None
    if word.kind == "none" and (noun.kind == "flag" or context.said(word) == "zero"):
        return None
    return _test(f"{noun.formula} IS NULL", noun, cost=0.1 if word.kind == "none" else 0)


def _filled(context: Context, word: Phrase, noun: Phrase) -> Built:
    """ "Had any discount", "used a promo code"."""
    column = context.column(noun)
    profile = context.workspace.profile(column) if column else None
    if not column or not profile:
        return None
    cost = 0.1 if context.said(word) in ("any", "some", "at least one") else 0.35
    if noun.kind == "number" and (profile.blanks or profile.low == 0):
        return _test(
            f"{noun.formula} <> 0 AND {noun.formula} IS NOT NULL" if profile.low < 0 else f"{noun.formula} > 0",
            noun,
            cost=cost,
        )
    return (
        _test(f"{noun.formula} IS NOT NULL", noun, cost=cost)
        if noun.kind in ("label", "date") and profile.blanks
        else None
    )


def _text_test(context: Context, label: Phrase, word: Phrase, text: Phrase) -> Built:
    wanted = text.values[0] if text.kind != "value" else context.said(text)
    test = _test(writing.condition(label.formula, word.meaning, [wanted]), label, cost=-text.cost)
    if text.kind == "unknown" and wanted.islower():
        return test.but(cost=GUESS, guesses=(Guess(wanted),))
    return test if text.kind != "value" or text.field == label.field else None


def _absent_label(context: Context, label: Phrase, text: Phrase) -> Built:
    """A quoted label that the column lacks, so that the error can name the nearest that it has."""
    return _test(writing.condition(label.formula, "=", text.values), label, cost=GUESS - 0.2)


def _when(_: Context, period: Phrase) -> Built:
    return Phrase("when", meaning="=", parts=(period,))


def _span(_: Context, *parts: Phrase) -> Built:
    return Phrase("when", cost=-0.1, meaning="between", parts=tuple(part for part in parts if part.kind == "period"))


def _several_periods(_: Context, first: Phrase, word: Phrase, rest: Phrase) -> Built:
    if rest.meaning not in ("=", "or", "and", "versus") or rest.field:
        return None
    return Phrase(
        "when", cost=-0.05, meaning=word.kind if rest.meaning == "=" else rest.meaning, parts=(first, *rest.parts)
    )


def _dated(context: Context, date: Phrase, when: Phrase) -> Built:
    column = context.column(date)
    holds_years = column and "year" in words_of(column) and all(p.values and p.values[0].isdigit() for p in when.parts)
    fits = not when.field and (date.kind == "date" or holds_years)
    return same(when, field=date.field, formula=date.formula, cost=-0.1) if fits else None


def _before_noun(context: Context, test: Phrase, noun: Phrase) -> Built:
    """ "Urgent tickets", "2024 sales"."""
    if (
        noun.number
        or (test.meaning in ("not", "average") and noun.kind not in ("rows", "record"))
        or (test.field and test.field == noun.field)
    ):
        return None
    return same(noun, tests=(test.but(cost=0, guesses=(), tests=()),), cost=0.03)


def _lacking(context: Context, word: Phrase, *rest: Phrase) -> Built:
    rows = rest[-1]
    if rest[0].kind == "rows" and len(rest) > 1 and (rest[0].tests or rest[0].table == rows.table):
        return None
    table = rows.table or ("*" if rows.kind == "record" else "")
    return Phrase("absent", cost=-0.1, table=table, parts=rows.tests)


def _shift(context: Context, first: Phrase, second: Phrase) -> Built:
    """ "The month before", counted from the period of the last question."""
    steps = 1 if first.kind == "next" else {">": 1, "<": -1}.get(second.meaning)
    grain = first.meaning or second.meaning
    return Phrase("shift", meaning=grain, number=Decimal(steps)) if steps and grain in GRAINS else None


RULES = [
    Rule("label|flag value|bare_value", _named_value, confirms="label"),
    Rule("label|flag equals value|bare_value", _named_value),
    Rule("label verb value", _named_value),
    Rule("value|bare_value !label|flag", _named_value, confirms="label"),
    Rule("value|bare_value !and|or|versus value|bare_value", _more_values),
    Rule("either value|when|test", lambda _, __, phrase: same(phrase)),
    Rule("both value|when", lambda _, __, phrase: same(phrase, meaning="both") if phrase.meaning == "and" else None),
    Rule("value", _value_test),
    Rule("from value to value", _range_of_values),
    Rule("between value and value", _range_of_values),
    Rule("from|to value", _directed),
    Rule("flag", lambda _, flag: _test(flag.values[0], flag, cost=0.1, meaning="flag", parts=(flag,))),
    Rule("not|none test|when", _negated),
    Rule("not|none verb|act test|when", _negated),
    Rule("not|none from test", _negated),
    # "Including returns" may keep only those, or merely say that they are not left out.
    Rule("including test", lambda _, __, test: [same(test), Phrase("filler", cost=0.2)]),
    Rule("join rows and|to rows", lambda *_: Phrase("filler")),
    Rule("join rows rows", lambda *_: Phrase("filler")),
    Rule(
        "label not value",
        lambda c, label, word, value: (
            _test(
                f"NOT ({labelled(value)})",
                value,
                cost=-0.2,
                meaning="not",
                parts=(_test(labelled(value), value, tables=value.tables),),
            )
            if label.field == value.field
            else None
        ),
    ),
    Rule("test|both_tests !or test|both_tests", _joined),
    Rule("test !and test", _joined),
    Rule(
        "open test|both_tests close",
        lambda _, __, test, ___: _test(f"({test.formula})", cost=-0.3) if test.field is None else None,
    ),
    Rule("compare_to numeral|times", _bound),
    Rule("equals numeral", _bound),
    Rule("compare_to span", _one_unit),
    Rule("number !by bound", lambda c, number, _, bound: _held_against(c, number, bound)),
    Rule("number function bound", _added_up_against),
    Rule("number compare_to value", _against_a_row),
    Rule("numeral !or_beyond", _bound),
    Rule("between numeral and numeral", _bound),
    Rule("from numeral to numeral", _bound),
    Rule("numeral !to !numeral", _bound),
    Rule("bound !money", lambda _, bound, __: same(bound, table="$")),
    Rule("bound !span", lambda _, bound, unit: same(bound, table=unit.meaning)),
    Rule("bound !operator", lambda c, bound, word: same(bound, table="times") if c.said(word) == "times" else None),
    Rule(
        "not bound",
        lambda _, __, bound: same(bound, meaning=OPPOSITES[bound.meaning]) if bound.meaning in OPPOSITES else None,
    ),
    Rule("number|figure|label|date bound", _held_against),
    Rule("bound number|figure|rows|record|label", _held_against),
    Rule("bound distinct label", lambda c, bound, _, label: _held_against(c, bound, label)),
    Rule(
        "compare_to number !numeral",
        lambda c, word, number, numeral: _held_against(c, number, _bound(c, word, numeral)),
    ),
    Rule("number|label|date numeral", _equal_to),
    Rule("numeral !number", _equal_to),
    Rule("comparative numeral|function", _comparative),
    Rule("sign !number", _signed),
    Rule("sign", _signed),
    Rule("number|figure compare_to function", _against_average),
    Rule(
        "number compare_to figure",
        lambda c, *parts: _against_average(c, *parts) if parts[-1].values and parts[-1].parts else None,
    ),
    Rule(
        "compare_to !figure",
        lambda c, *parts: _against_average(c, *parts) if parts[-1].values and parts[-1].parts else None,
    ),
    Rule("number compare_to label function", _against_own_group),
    Rule("number compare_to function label", _against_own_group),
    Rule("number|figure compare_to number|figure", _two_columns),
    Rule("date relative_to date", _two_columns),
    Rule(f"blank|none {NOUNS}", _blank),
    Rule(f"{NOUNS} blank", _blank),
    Rule("some|verb number|label|date", _filled),
    Rule("label text quotation|unknown|value", _text_test),
    Rule("label quotation", _absent_label),
    Rule("period", _when),
    Rule("from period to period", _span),
    Rule("between period and period", _span),
    Rule("period !to period", _span),
    Rule(
        "relative_to period",
        lambda c, word, period: Phrase(
            "when", cost=0.3 if c.said(word) == "from" else 0, meaning=word.meaning, parts=(period,)
        ),
    ),
    Rule(
        "date compare_to period",
        lambda _, date, word, period: Phrase(
            "when", meaning=word.meaning, parts=(period,), field=date.field, formula=date.formula
        ),
    ),
    Rule("period !or_beyond", lambda _, period, word: Phrase("when", meaning=word.meaning, parts=(period,))),
    Rule("as_of period", lambda _, __, period: Phrase("when", meaning="as of", parts=(period,))),
    Rule("period !and|or|versus when", _several_periods),
    Rule(
        "when !or when",
        lambda _, first, __, second: (
            Phrase("when", meaning="either", parts=(first, second))
            if "=" not in (first.meaning, second.meaning)
            else None
        ),
    ),
    Rule("date|number when", _dated),
    Rule("versus when|test", lambda _, __, other: same(other, table="versus") if other.meaning == "=" else None),
    Rule("flag versus not", lambda _, flag, *__: Phrase("group", parts=(flag,), meaning="by")),
    Rule(
        "grain when",
        lambda _, grain, when: same(when) if all(part.meaning == grain.meaning for part in when.parts) else None,
    ),
    Rule("weekdays !and|or weekdays", lambda _, first, __, rest: Phrase("weekdays", values=first.values + rest.values)),
    Rule("not weekdays", lambda _, __, days: same(days, meaning="not")),
    Rule("test|when !rows|record|number|label", _before_noun),
    Rule("none rows|act", _lacking, takes_tests=True),
    Rule("none verb|act|rows rows", _lacking, takes_tests=True),
    Rule("none verb|act|rows by rows", _lacking, takes_tests=True),
    Rule("not pointer|rows !some rows", _lacking, takes_tests=True),
    Rule("none record", _lacking, takes_tests=True),
    Rule("grain !relative_to", _shift),
    Rule("next !grain", _shift),
]
