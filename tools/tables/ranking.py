"""Cut a sorted list at N without hiding a tie."""

from typing import Any

from tabletrace.workspace import Column, format_cell

MAX_TIED = 10


def rows_to_fetch(limit: int) -> int:
    return limit + MAX_TIED + 1


def cut_at(values: list[Any], limit: int, column: Column) -> tuple[int, list[str]]:
    """How many of the sorted values to keep, and a note on any tie. A few tied rows are all kept."""
    if len(values) <= limit or values[limit] != values[limit - 1]:
        return limit, []
    tied = values[limit - 1]
    extra, shown = values[limit:].count(tied), format_cell(tied, column)
    if extra > MAX_TIED:
        return limit, [f"More than {MAX_TIED} others tie at {shown} and are not shown, so the cut is arbitrary."]
    return limit + extra, [f"{values.count(tied)} tie at {shown} for place {values.index(tied) + 1}; all are shown."]
