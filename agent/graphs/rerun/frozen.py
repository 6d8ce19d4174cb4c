"""Find what a step has as a fixed value, although it came from the data as it then was."""

import re
from decimal import Decimal
from typing import Any

from sqlglot import exp

from tabletrace.query import is_relative, parse
from tabletrace.tools import parse_sql
from tabletrace.workspace import QueryError, Result, format_cell

from ...events import Action, Observation

RELATIVE_WORDS = re.compile(
    r"(?i)\b(?:(?:this|last|past|previous|prior|latest|current|most recent) (?:\w+ )?(?:day|week|month|quarter|year)s?"
    r"|ytd|year to date|today|yesterday)\b"
)


def _fixed_values(arguments: dict[str, Any]) -> list[exp.Literal]:
    trees = [parse_sql(arguments["query"])] if isinstance(arguments.get("query"), str) else []
    for part in ("where", "having"):
        try:
            trees += parse(arguments[part]) if isinstance(arguments.get(part), str) and arguments[part] else []
        except QueryError:
            continue
    tests = (exp.Predicate, exp.Anonymous)
    return [value for tree in trees if tree for value in tree.find_all(exp.Literal) if value.find_ancestor(*tests)]


def _is_cell(value: exp.Literal, cell: Any) -> bool:
    if isinstance(cell, int | float | Decimal) and re.fullmatch(r"-?\d+(\.\d+)?", value.name):
        places = len(value.name.partition(".")[2])
        return abs(float(value.name) - float(cell)) <= 0.51 * 10**-places and abs(float(cell)) > 1
    return value.is_string and str(cell) == value.name


def frozen_values(question: str, steps: list[tuple[Action, Observation]]) -> list[str]:
    """A warning for each. Running such a step on other data would hold it against the old figure or period."""
    warnings, found = [], list[Result]()
    values_by_step = [_fixed_values(action.arguments) for action, _ in steps]
    for values, (_, observation) in zip(values_by_step, steps, strict=True):
        for value in [value for value in values if value.name.casefold() not in question.casefold()]:
            cells = [
                (cell, column)
                for result in found
                for cell, column in zip(result.preview[0], result.columns, strict=True)
            ]
            if match := next(((cell, column) for cell, column in cells if _is_cell(value, cell)), None):
                warnings.append(
                    f"A step still uses {format_cell(*match)}, which came from the earlier data. Ask the question anew."
                )
        result = observation.result
        if result and result.preview and (result.ranked_by or (result.rows == 1 and result.columns[0].function)):
            found.append(result)
    written = [value.name for values in values_by_step for value in values]
    dated = any(re.match(r"(19|20)\d\d(\b|$)", text) and text[:4] not in question for text in written)
    if dated and not any(map(is_relative, written)) and (words := RELATIVE_WORDS.search(question)):
        warnings.append(
            f"“{words[0]}” still means the period that it meant in the earlier data. Ask the question anew."
        )
    return list(dict.fromkeys(warnings))
