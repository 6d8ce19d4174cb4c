"""Rules for the time between two dates, and for units of time."""

from tabletrace.workspace import Column

from ..defaults import is_of_class, words_of
from ..matches.lexicon import canonical
from ..parsing import Built, Context, Rule
from ..phrase import Phrase, on_column, same

SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800, "years": 31_557_600}


SHORT_UNITS = {"(s)": "seconds", "_s": "seconds", "(min)": "minutes", "_min": "minutes", "(h)": "hours", "_h": "hours"}


def elapsed(first: Phrase, last: Phrase, unit: str = "") -> Phrase:
    between = f"({first.formula}, {last.formula})"
    formula = {"days": f"days{between}", "hours": f"hours{between}", "minutes": f"minutes{between}"}.get(unit or "days")
    formula = formula or f"(days{between} / {SECONDS[unit] / SECONDS['days']})"
    return Phrase("number", formula=formula, meaning="elapsed", parts=(first, last))


def _time_between(context: Context, unit: Phrase, *rest: Phrase) -> Built:
    first, last = (part for part in rest if part.kind == "date")
    if first.field == last.field or not all(
        (column := context.column(date)) and column.temporal for date in (first, last)
    ):
        return None
    return elapsed(first, last, unit.meaning if unit.kind == "span" else _fitting_unit(context, first, last))


def _fitting_unit(context: Context, first: Phrase, last: Phrase) -> str:
    tables, columns = context.workspace.tables, [context.column(first), context.column(last)]
    if not all(column and column.kind == "timestamp" for column in columns) or not (first.field and last.field):
        return "days"
    lows = [tables[field.table].profiles[field.name].low for field in (first.field, last.field)]
    seconds = abs((lows[1] - lows[0]).total_seconds()) if all(lows) else SECONDS["days"]
    return "minutes" if seconds < 2 * SECONDS["hours"] else "hours" if seconds < SECONDS["days"] else "days"


def _duration(context: Context, word: Phrase) -> Built:
    """ "Trip duration", where a table has one start and one end."""
    found = []
    for table in context.matcher.tables.values() if context.said(word) in ("duration", "how long", "length") else ():
        starts, ends = (
            [on_column("date", c) for c in table.columns if c.temporal and is_of_class(c, side)]
            for side in ("start", "end")
        )
        if len(starts) == len(ends) == 1 and starts != ends:
            found.append(
                elapsed(starts[0], ends[0], _fitting_unit(context, starts[0], ends[0])).but(
                    cost=0.5, tables=starts[0].tables
                )
            )
    return found


def time_unit_of(column: Column) -> str:
    words = {*words_of(column), canonical(column.unit or "-")}
    words |= {canonical(full) for short, full in SHORT_UNITS.items() if column.label.lower().endswith(short)}
    return next((name for name in SECONDS if canonical(name) in words), "")


def _in_unit(context: Context, number: Phrase, unit: Phrase) -> Built:
    if number.meaning == "elapsed":
        return elapsed(number.parts[0], number.parts[1], unit.meaning) if unit.kind == "span" else None
    column = context.column(number)
    if unit.kind == "money":
        return same(number) if column and not column.unit.islower() and column.unit != "%" else None
    if not column or not (own := time_unit_of(column)):
        return None
    factor = SECONDS[own] / SECONDS[unit.meaning]
    return (
        same(number)
        if factor == 1
        else Phrase("number", formula=f"({number.formula} * {factor})", meaning="elapsed_in_other_unit")
    )


def _taking(context: Context, word: Phrase, number: Phrase) -> Built:
    """ "How long does shipping take", of a column that holds a length of time."""
    column = context.column(number)
    return same(number) if context.said(word) == "how long" and column and time_unit_of(column) else None


RULES = [
    Rule("elapsed number", _taking),
    Rule("number span|money", _in_unit),
    Rule("span|elapsed between date and date", _time_between),
    Rule("span|elapsed from date to date", _time_between),
    Rule("elapsed", _duration),
]
