"""Values as people read them: separators, units and period names."""

import datetime as dt
import math
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from .schema import NO_END, Column

BLANK = "(blank)"
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def format_number(value: int | float | Decimal, unit: str = "", places: int | None = None) -> str:
    """Two decimals, or more where fewer would leave under four significant digits."""
    if not math.isfinite(value):
        return "undefined"
    size = abs(float(value))
    if 0 < size < 1e-6:
        return f"{float(value):.2e}{unit if unit == '%' else ''}"
    wanted = 2 if size >= (1 if unit == "%" else 10) or not size else 3 - math.floor(math.log10(size))
    rounded = Decimal(str(value)).quantize(Decimal(1).scaleb(-wanted), context=_ROUNDING)
    whole, _, fraction = f"{abs(rounded):,f}".partition(".")
    fraction = fraction.rstrip("0")
    if fraction and (places == 2 or unit not in ("", "%")):
        fraction = fraction.ljust(2, "0")
    digits = f"{whole}.{fraction}" if fraction else whole
    sign = "-" if rounded < 0 else ""
    if unit in ("", "%"):
        return f"{sign}{digits}{unit}"
    unit = unit.removesuffix("s") if digits == "1" and unit in ("days", "hours", "points") else unit
    return f"{sign}{digits} {unit}" if unit[-1].isalpha() else f"{sign}{unit}{digits}"


def format_period(start: dt.date, period: str) -> str:
    match period:
        case "year":
            return str(start.year)
        case "quarter":
            return f"Q{(start.month + 2) // 3} {start.year}"
        case "month":
            return f"{start:%B %Y}"
        case "week":
            return f"week of {start:%Y-%m-%d}"
    return str(start)


def format_cell(value: Any, column: Column) -> str:
    if value is None:
        return BLANK
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dt.date):
        return "no end" if value.year >= NO_END.year else format_period(value, column.period)
    if isinstance(value, int | float | Decimal) and column.role not in ("id", "time"):
        return format_number(100 * value, "%") if column.fraction else format_number(value, column.unit, column.places)
    return str(value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], last: str = "and") -> str:
    return "".join(items) if len(items) < 2 else f"{', '.join(items[:-1])} {last} {items[-1]}"


def some_of(items: Sequence[str], most: int = 6) -> str:
    return listed(items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} more"])


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def spoken(header: str) -> str:
    """A header inside a sentence."""
    return " ".join(header.replace("_", " ").split()) or header
