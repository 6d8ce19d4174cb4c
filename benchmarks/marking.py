"""Mark an answer against a question's label. "right" and "wrong" mean without a warning."""

import calendar
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import pandas as pd

from tabletrace.tools import Chart


@dataclass
class Reply:
    status: str
    answer: str
    table: pd.DataFrame | None = None
    charts: list[Chart] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    calls: int = 0


NUMERAL = re.compile(r"(?<![\w.])-?[$€£]?\d[\d,]*(?:\.\d+)?")
LEAD = 300  # a single expected value must stand this early in the answer


def states_number(text: str, wanted: float) -> bool:
    """Whether `text` states `wanted`, to at least three significant digits (two below 1)."""
    wanted_places = max(0, -int(Decimal(str(wanted)).as_tuple().exponent))
    for numeral in NUMERAL.findall(text.replace("−", "-")):
        digits = re.sub(r"[$€£,]", "", numeral)
        stated = float(digits)
        if stated == wanted:
            return True
        places = len(digits.partition(".")[2])
        precise = len(re.sub(r"\D", "", digits).lstrip("0")) >= (2 if abs(wanted) < 1 else 3)
        slack = 0.5 * 10 ** -min(places, wanted_places) + 1e-9
        if precise and wanted_places and abs(stated - wanted) <= slack:
            return True
    return wanted == 0 and bool(re.search(r"(?i)\b(no|none)\b", text))


def states_text(text: str, wanted: str) -> bool:
    spellings = [wanted]
    if month := re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])", wanted):
        year, index = month[1], int(month[2])
        spellings += [f"{calendar.month_name[index]} {year}", f"{calendar.month_abbr[index]} {year}"]
    return any(re.search(rf"(?i)(?<!\w){re.escape(s)}(?!\w)", text) for s in spellings)


def names_others_first(turn: Reply, values: list[Any]) -> bool:
    """A table of every group holds the expected label too, but does not answer with it."""
    if turn.table is None or not all(isinstance(value, str) for value in values):
        return False
    wanted = {value.casefold() for value in values}
    for _, cells in turn.table.items():
        labels = {cell for cell in cells.head(1000) if isinstance(cell, str)}
        if wanted <= {label.casefold() for label in labels}:
            found = [(re.search(rf"(?<!\w){re.escape(label)}(?!\w)", turn.answer), label) for label in labels]
            order = sorted((match.start(), -len(label), label.casefold()) for match, label in found if match)
            return not {label for *_, label in order[: len(wanted)]} <= wanted
    return False


def states_values(turn: Reply, values: list[Any]) -> bool:
    """The prose counts; the result table counts only for a list no longer than the one expected."""
    if names_others_first(turn, values):
        return False
    text = turn.answer.replace("\\", "")
    if len(values) == 1:
        text = text[:LEAD]
    elif turn.table is not None and len(turn.table) <= len(values):
        text += "\n" + turn.table.to_csv(index=False, header=False, sep="\t")
    return all(states_text(text, v) if isinstance(v, str) else states_number(text, v) for v in values)


def is_right(turn: Reply, expect: dict[str, Any]) -> bool:
    if "decline" in expect:
        return turn.status == "declined"
    if "clarify" in expect:
        return turn.status == "needs_clarification"
    if turn.status != "answered":
        return False
    if "chart" in expect:
        kind, columns = expect["chart"]["type"], {c.casefold() for c in expect["chart"]["columns"]}
        return any(
            chart.kind == kind and columns <= {c.casefold() for c in chart.source_columns} for chart in turn.charts
        )
    return states_values(turn, expect["values"])


def outcome(turn: Reply, expect: dict[str, Any]) -> str:
    if is_right(turn, expect):
        return "right but flagged" if turn.warnings else "right"
    if turn.status != "answered":
        return "unanswered"
    return "wrong but flagged" if turn.warnings else "wrong"
