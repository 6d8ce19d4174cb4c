"""Rules that make conditions on dates."""

from decimal import Decimal

from tabletrace.query import GRAINS
from tabletrace.workspace import singular

from ..defaults import words_of
from ..matches.lexicon import canonical
from ..parsing import Built, Context, Rule
from ..phrase import Phrase, same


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


def _time_of_day(_: Context, word: Phrase, *rest: Phrase) -> Built:
    """ "Before noon", "between 7am and 9am". An hour belongs to the time that it opens."""
    hours = [int(part.number or 0) for part in rest if part.kind == "clock"]
    if hours[1:]:
        return Phrase("recurring", formula=f"BETWEEN {hours[0]} AND {hours[1] - 1}") if hours[0] < hours[1] else None
    return Phrase("recurring", formula=f"{'>=' if word.meaning.startswith('>') else '<'} {hours[0]}")


def _happened(context: Context, *parts: Phrase) -> Built:
    """ "Hires", "people hired": the rows that have such a date, which is the one that periods go by."""
    date, said = parts[-1], context.said(parts[-1])
    column, is_plural = context.column(date), singular(said) != said
    if (
        not (column and column.temporal and date.field)
        or date.table
        or {"dat", "tim"} & set(map(canonical, said.split()))
    ):
        return None
    table = date.field.table
    if (parts[0].table != table or parts[0].number) if parts[1:] else not is_plural:
        return None
    event = date.but(kind="event", cost=0, guesses=(), meaning="" if is_plural else "verb")
    return Phrase(
        "rows", cost=0.35 if is_plural else 0.1, table=table, meaning=parts[0].meaning or said, tests=(event,)
    )


def _dated(context: Context, date: Phrase, when: Phrase) -> Built:
    column = context.column(date)
    holds_years = column and "year" in words_of(column) and all(p.values and p.values[0].isdigit() for p in when.parts)
    fits = not when.field and (date.kind == "date" or holds_years)
    return same(when, field=date.field, formula=date.formula, cost=-0.1) if fits else None


def _shift(context: Context, first: Phrase, second: Phrase) -> Built:
    """ "The month before", counted from the period of the last question."""
    steps = 1 if first.kind == "next" else {">": 1, "<": -1}.get(second.meaning)
    grain = first.meaning or second.meaning
    return Phrase("shift", meaning=grain, number=Decimal(steps)) if steps and grain in GRAINS else None


RULES = [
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
    Rule("first_act when", lambda _, __, when: Phrase("first_in", parts=(when,))),
    Rule("relative_to clock", _time_of_day),
    Rule("between clock and clock", _time_of_day),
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
    Rule("date", _happened),
    Rule("rows date", _happened),
    Rule(
        "grain when",
        lambda _, grain, when: same(when) if all(part.meaning == grain.meaning for part in when.parts) else None,
    ),
    Rule(
        "recurring !and|or recurring",
        lambda _, first, __, rest: (
            None
            if first.meaning or rest.meaning or first.formula or rest.formula
            else Phrase("recurring", values=first.values + rest.values)
        ),
    ),
    Rule("not recurring", lambda _, __, days: None if days.formula else same(days, meaning="not")),
    Rule("grain !relative_to", _shift),
    Rule("next !grain", _shift),
]
