"""Decide whether a column holds dates, and in which order, from all of its values."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from ..catalog.profile import named_like_id
from ..formatting import counted
from ..names import name_words, text_literal
from ..receipt import DateOrder
from ..schema import Row
from .conversion import Conversion, Habits, TextColumn
from .dates import DateShape, date_sql

ORDERS: tuple[DateOrder, DateOrder] = ("day_first", "month_first")
COMPACT = DateShape({"day_first": "%Y%m%d", "month_first": "%Y%m%d"})
DATE_WORDS = {"date", "day", "dt", "datum", "fecha", "data", "ymd", "yyyymmdd", "datekey"}
COUNTED = re.compile(r"9{5}(?:[.,]9+)?|9{10}|9{12,13}")
"""A spreadsheet's day number, or seconds or milliseconds since 1970."""
DATE_HEADER = re.compile(
    r"(?<!to )(?<!per )\b(date|datetime|timestamp|dob|fecha)\b|datum$|(ed|due) (at|on)$|^(day|month|modified|created)$"
)
# What databases write for "no date".
REAL_DATE = "regexp_matches(value, '^[^:]*[1-9].*') AND NOT starts_with(value, '0000')"


def compact_dates(column: TextColumn, forced: bool) -> Conversion | None:
    """Eight digits are dates when all of them are plausible ones, and too many for chance or named so."""
    named = forced or not DATE_WORDS.isdisjoint(name_words(column.label))
    if named_like_id(column.label) and not named:
        return None
    sql = partial(date_sql, dates=[COMPACT], order="day_first")
    count, plausible = column.query(
        f"SELECT count(*), count(*) FILTER (year({sql('value')}) BETWEEN 1900 AND 2100) FROM cells WHERE {REAL_DATE}"
    )[0]
    return Conversion("date", sql) if (count == plausible and (named or count >= 5)) or forced else None


def counted_dates(
    column: TextColumn, counts: list[str], dates: Collection[DateShape], habits: Habits, forced: bool
) -> Conversion | None:
    """Such numbers are dates under a header that says so, or among other dates, if all are plausible ones."""
    named = bool(DATE_HEADER.search(" ".join(name_words(column.label)))) and not named_like_id(column.label)
    # pandas writes an index of dates under no name.
    is_index = column.label == "index" and all(len(shape) > 11 for shape in counts)
    if not (named or forced or dates or is_index):
        return None

    def moment(cell: str) -> str:
        number = f"TRY_CAST(replace({cell}, ',', '.') AS DOUBLE)"
        since_1970 = f"WHEN {number} < 1e11 THEN {number} ELSE {number} / 1000"
        seconds = f"CASE WHEN {number} < 1e5 THEN round(({number} - 25569) * 86400) {since_1970} END"
        return f"CASE WHEN {is_count(cell)} THEN make_timestamp(round(1e6 * {seconds})::BIGINT) END"

    def is_count(cell: str) -> str:
        return f"regexp_full_match({cell}, {text_literal(COUNTED.pattern.replace('9', '[0-9]'))})"

    plausible, whole_days, example = column.query(
        f"SELECT bool_and(year(at_) BETWEEN 1930 AND 2079), bool_and(at_ = at_::DATE), arg_min(value, at_)"
        f" FROM (SELECT value, {moment('value')} AS at_ FROM cells) WHERE at_ IS NOT NULL"
    )[0]
    if not (plausible or forced):
        return None

    def written(sql: str) -> list[Row]:
        return column.query(sql.replace("FROM cells", f"FROM (FROM cells WHERE NOT {is_count('value')})"))

    others = date_conversion(replace(column, query=written), dates, habits, forced) if dates else Conversion("date")
    if others.type != "date":
        return others
    kind = "DATE" if whole_days and not any(date.timed for date in dates) else "TIMESTAMP"
    what = "a spreadsheet's day numbers" if len(example.split(".")[0].split(",")[0]) == 5 else "times since 1970"
    notice = f"{column.label}: numbers such as {example} were read as {what}. Set its type to number to keep them."
    return replace(
        others,
        sql=lambda cell: f"coalesce({moment(cell)}, {others.sql(cell) if dates else 'NULL'})::{kind}",
        period="",
        notices=[*others.notices, notice],
    )


def date_conversion(column: TextColumn, dates: Collection[DateShape], habits: Habits, forced: bool) -> Conversion:
    ambiguous = any(date.ambiguous for date in dates)
    day, month = (date_sql("value", dates, order) for order in ORDERS)
    facts = ", ".join(
        f"coalesce(sum(copies) FILTER ({name} IS NULL), 0), min(value) FILTER ({name} IS NULL),"
        f" bool_and(day({name}) = 1), epoch(max({name})) - epoch(min({name}))"
        for name in ORDERS
    )
    total, example, *cells = column.query(
        f"SELECT coalesce(sum(copies), 0), min(value) FILTER (day_first <> month_first), {facts} FROM (SELECT *,"
        f" {day} AS day_first, {month if ambiguous else 'day_first'} AS month_first FROM cells WHERE {REAL_DATE})"
    )[0]
    failures, misfits, monthly, spans = (dict(zip(ORDERS, cells[index::4], strict=True)) for index in range(4))

    conversion = Conversion("date", period="month" if all(date.month_only for date in dates) else "")
    order = min(ORDERS, key=lambda order: (failures[order], order != habits.date_order))
    if ambiguous and failures["day_first"] == failures["month_first"] and example and not habits.date_order:
        order = _likelier_order(dates, monthly, spans, habits)
        conversion.guessed = True
        conversion.notices.append(
            f"{column.label}: dates such as {example} could be day first or month first."
            f" They were read {order.replace('_', ' ')}; switch the date order if that is wrong."
        )
    if failures[order] and not forced:
        what = f"{counted(failures[order], 'value')} such as {misfits[order]!r}"
        notice = f"{column.label} was kept as text: {what} cannot be read as dates the way the rest are."
        return Conversion(notices=[notice] if failures[order] <= total / 2 else [])
    conversion.date_order = order if ambiguous and (example or any(failures.values())) else None
    conversion.sql = partial(date_sql, dates=dates, order=order, keep_offset=_to_utc(column, dates, conversion))
    return conversion


def _likelier_order(
    dates: Collection[DateShape], monthly: dict[DateOrder, bool], spans: dict[DateOrder, float], habits: Habits
) -> DateOrder:
    for order in ORDERS:
        if monthly[order]:
            return order
    formats = " ".join(date.formats["day_first"] for date in dates)
    if "%d.%m" in formats:
        return "day_first"
    # A run of days is likelier than the same day of each month.
    close = min(ORDERS, key=lambda order: spans[order])
    if spans[close] * 4 < max(spans.values()):
        return close
    return "day_first" if habits.continental and "%p" not in formats else "month_first"


def _to_utc(column: TextColumn, dates: Collection[DateShape], conversion: Conversion) -> bool:
    """Times in one zone stay as written, so that days fall as the file shows them. Several zones need UTC."""
    if not any(date.offset for date in dates):
        return True
    found = column.query(f"SELECT DISTINCT regexp_extract(value, ':.*([+-][0-9:]+)$', 1) FROM cells WHERE {REAL_DATE}")
    offsets = {offset.replace(":", "").ljust(5, "0") if offset.strip("+-0:") else "" for (offset,) in found}
    if len(offsets) > 1:
        conversion.notices.append(f"{column.label} has times in several zones. All were converted to UTC.")
    elif offsets != {""}:
        conversion.notices.append(f"{column.label}: times were kept as written, in the zone UTC{min(offsets)}.")
    return len(offsets) > 1 or offsets == {""}
