"""Rules that hold a number or a figure against a limit."""

from decimal import Decimal

from ..defaults import words_of
from ..matches.matcher import labelled
from ..matches.words import SCALES
from ..parsing import Built, Context, Rule
from ..phrase import GUESS, Guess, Phrase, on_column, same
from .conditions import new_test
from .durations import SECONDS, elapsed, time_unit_of
from .figures import adds_up, figure_of

OPPOSITES = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "=": "<>"}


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
    if context.said(subject).startswith("how many") or (bound.table == "$" and subject.values == ("count",)):
        # "How many customers have 8 or more" is no bound on the number of customers.
        return None
    if subject.kind == "figure" or (subject.kind in ("rows", "label", "record") and bound is first):
        if subject.kind == "label" and column and column.numeric and (column.role != "id" or subject.cost > 0.45):
            return None
        formula = figure_of(context, subject)

        return Phrase(
            "group_test",
            cost=-0.05,
            formula=bounded(context, formula, bound),
            parts=(
                Phrase(
                    "figure",
                    formula=formula,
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
    guesses: tuple[Guess, ...] = ()
    if bound.table in SECONDS and subject.meaning == "elapsed":
        subject = elapsed(subject.parts[0], subject.parts[1], bound.table)
    elif bound.table in SECONDS and not (column and (time_unit_of(column) or {"age", "tenur"} & set(words_of(column)))):
        if adds_up(context, subject):
            return None
        # The column does not say what its unit is.
        guesses = (Guess(context.said(bound)),)
    found = [
        new_test(
            bounded(context, subject.formula, bound, subject),
            subject,
            meaning=bound.meaning,
            parts=(subject,),
            guesses=guesses,
            cost=GUESS * len(guesses),
        )
    ]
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


def _against_a_multiple(context: Context, number: Phrase, word: Phrase, *rest: Phrase) -> Built:
    """ "Charges over 5 times the payments"."""
    factor, times, other = rest
    formula = f"{number.formula} {word.meaning} {factor.number} * {other.formula}"
    return new_test(formula, parts=(number, other), cost=-0.2) if times.meaning == "*" else None


def _against_a_row(context: Context, number: Phrase, word: Phrase, value: Phrase) -> Built:
    """ "Usage higher than Alder", where one row is Alder's."""
    column = context.column(value)
    if not value.field or not column or not context.workspace.tables[value.field.table].is_unique(column):
        return None
    theirs = f"per(max({number.formula}) FILTER (WHERE {labelled(value)}))"
    return new_test(f"{number.formula} {word.meaning} {theirs}", number) if len(value.values) == 1 else None


def _equal_to(context: Context, first: Phrase, second: Phrase) -> Built:
    """ "Store 5", "zero clicks", "aged 30"."""
    numeral, noun = (first, second) if first.kind == "numeral" else (second, first)
    column = context.column(noun)
    between = {word.text for word in context.matcher.words[first.end : second.start]}
    if not column or not column.numeric or (noun.kind != "number" and numeral is first):
        return None
    # "Revenue in 2025", "2025 revenue" and "price for 2025" name a year.
    number, profile = numeral.number or 0, context.workspace.profile(column)
    if noun.kind == "number" and 1900 <= number < 2100 and between.isdisjoint({"is", "was"}):
        is_in_range = profile and profile.low is not None and profile.low <= number <= profile.high
        if adds_up(context, noun) or not (is_in_range or column.role == "time"):
            return None
    bound = Phrase("bound", meaning="=", values=(str(numeral.number),), table=numeral.meaning)
    return new_test(bounded(context, noun.formula, bound, noun), noun, cost=0.15, meaning="=", values=bound.values)


def _comparative(context: Context, word: Phrase, limit: Phrase) -> Built:
    operator, notion = word.meaning.split()
    nouns = [on_column("number", column) for column in context.columns_about(notion)]
    edges = [str(limit.number) if limit.kind == "numeral" else f"per(avg({noun.formula}))" for noun in nouns]
    if limit.kind == "function" and limit.meaning != "avg":
        return None
    return [
        new_test(f"{noun.formula} {operator} {edge}", noun, tables=noun.tables)
        for noun, edge in zip(nouns, edges, strict=True)
    ]


def _signed(context: Context, *parts: Phrase) -> Built:
    """ "Negative profit", "losing money"."""
    word, said = parts[0], context.said(parts[0])
    nouns = list(parts[1:]) or (
        [on_column("number", c) for c in context.columns_about("profit")]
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
    on_rows = new_test(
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
    return new_test(
        f"{subject.formula} {word.meaning} per({function.meaning}({subject.formula}), {label.formula})",
        subject,
        cost=-0.2,
    )


def _two_columns(context: Context, first: Phrase, word: Phrase, second: Phrase) -> Built:
    if first.field == second.field or first.kind != second.kind or context.said(word) in ("from", "within", "up to"):
        return None
    if first.kind == "figure":
        return Phrase("group_test", formula=f"{first.formula} {word.meaning} {second.formula}", parts=(first, second))
    return new_test(
        f"{first.formula} {word.meaning} {second.formula}",
        parts=(first, second),
        cost=0.3 if context.said(word) == "over" else 0,
    )


RULES = [
    Rule("compare_to numeral|times", _bound),
    Rule("equals numeral", _bound),
    Rule("compare_to span", _one_unit),
    Rule("number compare_to numeral !operator number", _against_a_multiple),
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
]
