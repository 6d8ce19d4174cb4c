"""Numbers, periods, times of day and weekdays, which mean the same whatever the data."""

import re
from collections.abc import Iterator
from decimal import Decimal

from tabletrace.query import WEEKDAYS
from tabletrace.workspace import singular

from ..phrase import Phrase
from .periods import periods_at
from .words import SCALES, read_number

CLOCK = re.compile(r"noon|(1[0-2]|[1-9])([ap]m)")
DAYS = {name.lower(): (name,) for name in WEEKDAYS} | {"weekend": WEEKDAYS[5:], "weekday": WEEKDAYS[:5]}


def literals_at(words: list[str], start: int, as_written: str) -> Iterator[Phrase]:
    """`as_written` is the first word with its case, which tells May from may."""
    text, following = words[start], "".join(words[start + 1 : start + 2])
    if number := read_number(text):
        yield Phrase("numeral", end=start + 1, number=number[0], meaning=number[1])
        if following in SCALES and len(following) > 2:
            yield Phrase("numeral", end=start + 2, number=number[0] * 10 ** SCALES[following], meaning=number[1])
    if place := re.fullmatch(r"p(\d\d)|(\d\d?)(?:st|nd|rd|th)", text):
        yield Phrase(
            "function" if place[1] else "nth",
            end=start + 1,
            meaning="percentile",
            number=Decimal(place[1] or place[2]),
        )
    for period in periods_at(words[start:]):
        is_modal = words[start] == "may" and period.length == 1 and as_written != "May"
        yield Phrase(
            "period",
            end=start + period.length,
            values=(period.text,),
            meaning=period.grain,
            cost=0.3 if is_modal else 0,
        )
    if clock := CLOCK.fullmatch(text if following not in ("am", "pm") else text + following):
        hour = 12 if text == "noon" else int(clock[1]) % 12 + (12 if clock[2] == "pm" else 0)
        yield Phrase("clock", end=start + 1 + (following in ("am", "pm")), number=Decimal(hour))
    if days := DAYS.get(singular(text)):
        yield Phrase("recurring", end=start + 1, values=tuple(days), cost=0.2)
