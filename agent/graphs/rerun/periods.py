"""A file of one month that follows a file of another: "in March" then stands for the file's own month."""

from typing import Any

from sqlglot import exp

from tabletrace.query import Period, as_day, parse, text_of
from tabletrace.workspace import QueryError, Table

MovedPeriods = dict[tuple[str, str], Period]
"""By a date column's name and the code of the period that held all its old dates, the one that holds all the new."""


def moved_periods(old: Table, new: Table) -> MovedPeriods:
    moved = {}
    for column in [column for column in old.columns if column.temporal]:
        for grain in ("day", "month", "quarter", "year"):
            before, after = (_only_period(table, column.name, grain) for table in (old, new))
            if before and after and before != after:
                moved[column.name, before.code] = after
    return moved


def _only_period(table: Table, name: str, grain: str) -> Period | None:
    column = table.find(name)
    if not column or not column.temporal or (profile := table.profiles[column.name]).low is None:
        return None
    first, last = (Period.around(as_day(day), grain) for day in (profile.low, profile.high))
    return first if first == last else None


def in_new_periods(arguments: dict[str, Any], moved: MovedPeriods) -> tuple[dict[str, Any], list[str]]:
    """A step's arguments with the periods of its condition moved, and a note for each."""
    if not moved or not isinstance(where := arguments.get("where"), str) or not where:
        return arguments, []
    try:
        tree, notes = parse(where)[0], []
    except QueryError:
        return arguments, []
    for code in tree.find_all(exp.Literal):
        test = code.parent
        names_one = isinstance(test, exp.EQ) or (isinstance(test, exp.Anonymous) and len(test.expressions) == 2)
        column = test.find(exp.Column) if test and names_one else None
        if column and (period := moved.get((column.name, code.name))):
            notes.append(f"This is for {period}, the period of the new file, in place of {Period.parse(code.name)}.")
            code.set("this", period.code)
    return (arguments | {"where": text_of(tree)} if notes else arguments), notes
