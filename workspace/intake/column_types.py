"""Decide each column's type from the shapes of all its cells."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import TypeVar

import duckdb
import pyarrow as pa

from ..catalog.profile import named_like_id
from ..formatting import counted, listed
from ..names import text_literal
from ..receipt import ColumnType, DecimalMark, ReadOptions
from ..schema import Row
from .cells import is_missing, is_year
from .conversion import Conversion, Habits, TextColumn
from .date_columns import COUNTED, compact_dates, counted_dates, date_conversion
from .dates import DateShape, date_shape
from .durations import elapsed_conversion, is_elapsed
from .numbers import (
    SAME_CURRENCY,
    NumberShape,
    number_shape,
    number_sql,
    number_type,
    possible_marks,
    shown_unit,
    unit_in_header,
)
from .shapes import shape_of, shape_sql
from .sheet import Sheet

MOSTLY = 0.7
T = TypeVar("T")


def decide_types(columns: list[TextColumn], options: ReadOptions, sheet: Sheet) -> list[Conversion]:
    """Columns that cannot tell on their own follow the habits that the others prove."""
    habits = _habits(options, sheet.separator, sheet.is_written)
    conversions = [_convert(column, habits, options.types.get(column.label)) for column in columns]
    if not any(conversion.guessed for conversion in conversions):
        return conversions
    proven = [conversion for conversion in conversions if not conversion.guessed]
    marks = {conversion.decimal_mark for conversion in proven if conversion.decimal_mark}
    orders = {conversion.date_order for conversion in proven if conversion.date_order}
    habits = replace(
        habits,
        decimal_mark=habits.decimal_mark or _only(marks),
        date_order=habits.date_order or _only(orders),
        continental=habits.continental
        or "," in marks
        or any(conversion.unit in ("€", "£") for conversion in conversions),
    )
    return [
        _convert(column, habits, options.types.get(column.label)) if conversion.guessed else conversion
        for column, conversion in zip(columns, conversions, strict=True)
    ]


def _habits(options: ReadOptions, separator: str | None, is_written: bool) -> Habits:
    mark = options.decimal_mark or (None if is_written else ".")
    return Habits(mark, options.date_order, separator == ";", options.negative, options.elapsed)


def habits_of(chosen: ReadOptions, used: ReadOptions, units: Collection[str]) -> Habits:
    """A loaded file's habits, from the user's choices and its receipt."""
    habits = _habits(chosen, used.separator, bool(used.encoding) and used.header_row is not None)
    return Habits(
        habits.decimal_mark or used.decimal_mark,
        habits.date_order or used.date_order,
        habits.continental or used.decimal_mark == "," or not {"€", "£"}.isdisjoint(units),
    )


def _only(found: set[T]) -> T | None:
    return next(iter(found)) if len(found) == 1 else None


def conversion_for(values: list[str], wanted: ColumnType, label: str, habits: Habits) -> Conversion:
    """The conversion of these values to a type that the user chose. What does not fit becomes blank."""

    def query(sql: str) -> list[Row]:
        with duckdb.connect() as connection:
            connection.execute("SET TimeZone = 'UTC'")
            connection.register(
                "cells", pa.table({"value": pa.array(values, pa.string()), "copies": [1] * len(values)})
            )
            return [list(row) for row in connection.execute(sql).fetchall()]

    return _convert(TextColumn(label, Counter(map(shape_of, values)), query), habits, wanted)


def _convert(column: TextColumn, habits: Habits, wanted: ColumnType | None) -> Conversion:
    conversion = Conversion() if wanted == "text" else _typed(column, habits, wanted)
    # NA may be Namibia and Null a surname, but only a database writes these two.
    marks = [mark for mark in ("NULL", "\\N") if mark in (column.shapes or ())]
    if wanted or conversion.type != "text" or not marks:
        return conversion
    notice = f"{marks[0]} in {column.label} was read as blank. To keep it, set the column's type to text."
    return Conversion(sql=lambda cell: f"nullif(nullif({cell}, 'NULL'), '\\N')", notices=[*conversion.notices, notice])


def _typed(column: TextColumn, habits: Habits, wanted: ColumnType | None) -> Conversion:
    if column.shapes is None:
        return Conversion(notices=[f"{column.label} is free text, so it cannot be a {wanted}."] if wanted else [])
    shapes = Counter({shape: count for shape, count in column.shapes.items() if not is_missing(shape)})
    if wanted == "boolean" or (not wanted and shapes and {shape.lower() for shape in shapes} <= {"true", "false"}):
        return _guarded(Conversion("boolean", lambda cell: f"TRY_CAST({cell} AS BOOLEAN)"), column, shapes)
    if set(shapes) == {"99999999"} and wanted != "number" and (compact := compact_dates(column, bool(wanted))):
        return _guarded(compact, column, shapes)
    numbers = {shape: found for shape in shapes if (found := number_shape(shape))}
    dates = {shape: date for shape in shapes if (date := date_shape(shape))}
    if special := _times(column, shapes, dates, habits, wanted):
        return special
    if not _may_be_flagged(column.label, numbers.values()) and not wanted:
        numbers = {shape: number for shape, number in numbers.items() if not number.flag}
    is_dates = wanted == "date" or (not wanted and _count(shapes, dates) > _count(shapes, numbers))
    mark, guessed = _decimal_mark(numbers.values(), shapes, habits)
    numbers = {shape: number for shape, number in numbers.items() if mark in number.sizes}
    fitting = dates if is_dates else numbers
    if not fitting:
        return Conversion(notices=[f"{column.label} holds no {wanted}, so it stays text."] if wanted else [])
    if not wanted:
        if not is_dates and _are_codes(numbers.values()):
            return Conversion()
        if misfits := [shape for shape in shapes if shape not in fitting]:
            mostly = _count(shapes, fitting) >= MOSTLY * shapes.total()
            kind = "date" if is_dates else "number"
            return Conversion(notices=[_misfit_notice(column, misfits, kind)] if mostly else [])
    if is_dates:
        conversion = date_conversion(column, list(dates.values()), habits, bool(wanted))
    else:
        conversion = _number_conversion(column, numbers, mark, guessed, habits, bool(wanted))
    return conversion if conversion.type == "text" else _guarded(conversion, column, fitting)


def _times(
    column: TextColumn, shapes: Counter[str], dates: dict[str, DateShape], habits: Habits, wanted: ColumnType | None
) -> Conversion | None:
    """Elapsed times, and dates that are written as a count of days or seconds."""
    elapsed = [shape for shape in shapes if is_elapsed(shape)]
    if elapsed and wanted != "date" and _count(shapes, elapsed) >= MOSTLY * shapes.total():
        conversion = elapsed_conversion(column, elapsed, habits, bool(wanted))
        misfits = [shape for shape in shapes if shape not in elapsed and shape != "0"]
        if conversion and misfits and not wanted:
            return Conversion(notices=[_misfit_notice(column, misfits, "number")])
        return _guarded(conversion, column, shapes.keys() - misfits) if conversion else None
    counts = [shape for shape in shapes if COUNTED.fullmatch(shape)]
    if counts and wanted != "number" and (wanted or len(counts) + len(dates) == len(shapes)):
        conversion = counted_dates(column, counts, list(dates.values()), habits, bool(wanted))
        return _guarded(conversion, column, [*counts, *dates]) if conversion else None
    return None


def _may_be_flagged(label: str, numbers: Collection[NumberShape]) -> bool:
    """Where every figure has the same letter, as in 30 s, it is more likely a unit."""
    flags = {number.flag for number in numbers}
    return not named_like_id(label) and ("" in flags or is_year(label[:4]) or not flags.isdisjoint({"e", "r", "*"}))


def _count(shapes: Counter[str], among: Collection[str]) -> int:
    return sum(shapes[shape] for shape in among)


def _among(cell: str, shapes: Collection[str]) -> str:
    return f"{shape_sql(cell)} IN ({', '.join(text_literal(shape.replace('0', '9')) for shape in shapes)})"


def _examples(column: TextColumn, shapes: Collection[str]) -> str:
    rows = column.query(f"SELECT value FROM cells WHERE {_among('value', shapes)} ORDER BY copies DESC, 1 LIMIT 3")
    return listed([repr(value[:40]) for (value,) in rows])


def _misfit_notice(column: TextColumn, misfits: list[str], kind: str) -> str:
    assert column.shapes is not None
    return (
        f"{column.label} was kept as text: {counted(_count(column.shapes, misfits), 'cell')} cannot be read as a"
        f" {kind}, such as {_examples(column, misfits)}. Set its type to {kind} to leave those blank."
    )


def _guarded(conversion: Conversion, column: TextColumn, fitting: Collection[str]) -> Conversion:
    """Blank the cells that do not fit, which a lenient cast could otherwise turn into something."""
    assert column.shapes is not None
    conversion.expected = _count(column.shapes, fitting)
    others = [shape for shape in column.shapes if shape not in fitting]
    if not others:
        return conversion
    what = counted(_count(column.shapes, others), "cell")
    notice = f"{column.label}: {what} marked {_examples(column, others)} read as blank."
    convert: Callable[[str], str] = conversion.sql
    return replace(
        conversion,
        sql=lambda cell: f"CASE WHEN NOT {_among(cell, others)} THEN {convert(cell)} END",
        notices=[*conversion.notices, notice],
    )


def _are_codes(numbers: Collection[NumberShape]) -> bool:
    """12E3 is a part number, unless other cells show that the column is scientific."""
    exponents = [number for number in numbers if number.exponent]
    scientific = any(set(number.shape) & set(".,+-") for number in numbers)
    return any(number.is_code for number in numbers) or (bool(exponents) and not scientific)


def _decimal_mark(numbers: Collection[NumberShape], shapes: Counter[str], habits: Habits) -> tuple[DecimalMark, bool]:
    """The mark, and whether it is a guess: 1.234 and 1,234 are numbers under either."""
    possible = possible_marks(numbers)
    if len(possible) == 1:
        return possible.pop(), False
    if not possible:
        commas, points = (sum(shapes[n.shape] for n in numbers if mark in n.sizes) for mark in (",", "."))
        return habits.decimal_mark or ("," if commas > points else "."), False
    if habits.decimal_mark or all(number.sizes["."] == number.sizes[","] for number in numbers):
        return habits.decimal_mark or ".", False
    units = {number.unit for number in numbers}
    if units & {"$", "£", "¥", "円", "₹"}:
        return ".", False
    # Money does not have three decimals.
    if "R$" in units:
        return "," if any("." in number.shape for number in numbers) else ".", True
    euro_thousands = "€" in units and any("." in number.shape for number in numbers)
    return "," if euro_thousands or (habits.continental and "€" not in units) else ".", True


def _number_conversion(
    column: TextColumn, numbers: dict[str, NumberShape], mark: DecimalMark, guessed: bool, habits: Habits, forced: bool
) -> Conversion:
    found = list(numbers.values())
    units = sorted({shown_unit(number.unit) for number in found} - {""})
    units = units[:1] if len({SAME_CURRENCY.get(unit, unit) for unit in units}) == 1 else units
    if len({unit.rstrip("s.") for unit in units}) > 1 and not forced:
        notice = f"{column.label} was kept as text: it mixes {listed(units)}, which cannot be added together."
        return Conversion(notices=[notice])
    sql_type, places = number_type(found, mark)
    sides = {number.side for number in found if not number.dash and number.shape != "0"}
    # A card statement marks only its credits, which go against the plain charges.
    negative = habits.negative or ("CR" if sides == {"CR", ""} else "DR")
    conversion = Conversion(
        "number",
        partial(number_sql, numbers=found, mark=mark, sql_type=sql_type, negative=negative),
        unit=units[0] if len(units) == 1 else "" if units else unit_in_header(column.label),
        places=places,
        decimal_mark=mark if guessed or len(possible_marks(found)) == 1 else None,
        guessed=guessed,
    )
    if sides - {""}:
        conversion.negative = negative
        conversion.notices.append(f"{column.label}: amounts marked {negative} were read as negative, and the rest not.")
    if flagged := [shape for shape, number in numbers.items() if number.flag]:
        examples = _examples(column, flagged)
        conversion.notices.append(f"{column.label}: status marks after figures, as in {examples}, were left off.")
    if len({unit.rstrip("s.") for unit in units}) > 1:
        conversion.notices.append(f"{column.label} mixes {listed(units)}, so a total of it means nothing.")
    unclear = [shape for shape, number in numbers.items() if len(set(number.sizes.values())) > 1]
    # A point with three digits after it, in a file with no sign of decimal commas, is an ordinary decimal.
    if guessed and (mark == "," or any("," in shape for shape in unclear)):
        conversion.notices.append(
            f"{column.label}: in numbers such as {_examples(column, unclear)}, the decimal mark was taken to be"
            f" {'a comma' if mark == ',' else 'a point'}. Switch it if that is wrong."
        )
    if units == ["%"] and (bare := [shape for shape, number in numbers.items() if not number.unit and shape != "0"]):
        conversion.notices.append(
            f"{column.label} mixes percentages with plain numbers such as {_examples(column, bare)}."
            " Those were not multiplied by 100."
        )
    return conversion
