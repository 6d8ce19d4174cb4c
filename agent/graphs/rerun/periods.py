"""A file of one month that follows a file of another: "in March" then stands for the file's own month."""

from typing import Any

from tabletrace.tools import Period, as_day
from tabletrace.workspace import Table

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
    """A filter's arguments with its periods moved, and a note for each."""
    conditions, notes = [], []
    for condition in arguments.get("conditions") or []:
        values = condition.get("values") if condition.get("operator") == "=" else None
        code = str(values[0]) if isinstance(values, list) and len(values) == 1 else ""
        if period := moved.get((condition.get("column"), code)):
            notes.append(f"This is for {period}, the period of the new file, in place of {Period.parse(code)}.")
        conditions.append(condition | {"values": [period.code]} if period else condition)
    return (arguments | {"conditions": conditions} if notes else arguments), notes
