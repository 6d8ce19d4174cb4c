"""Calendar periods, as conditions name them and as grains cut them."""

import datetime as dt
import re
from dataclasses import dataclass
from typing import Literal

from tabletrace.workspace import QueryError, format_period

Grain = Literal["none", "day", "week", "month", "quarter", "year", "weekday", "hour"]
MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12}


WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def add_months(day: dt.date, months: int) -> dt.date:
    """The first day of the month that many months on."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return dt.date(year, month + 1, 1)


@dataclass(frozen=True)
class Period:
    start: dt.date
    end: dt.date
    """The first moment after the period."""
    grain: str

    @classmethod
    def around(cls, day: dt.date, grain: str) -> "Period":
        day = dt.date(day.year, day.month, day.day)
        if grain in MONTHS_IN:
            start = add_months(day, -((day.month - 1) % MONTHS_IN[grain]))
            return cls(start, add_months(start, MONTHS_IN[grain]), grain)
        start = day - dt.timedelta(day.weekday()) if grain == "week" else day
        return cls(start, start + dt.timedelta(7 if grain == "week" else 1), grain)

    @classmethod
    def parse(cls, text: str) -> "Period":
        try:
            if match := re.fullmatch(r"(?i)(\d{4})(?:[- ]?([QH])([1-4])|-(\d\d?))?", text.strip()):
                year, letter, number, month = match.groups()
                grain = {"q": "quarter", "h": "half"}[letter.lower()] if letter else "month" if month else "year"
                first_month = (int(number) - 1) * MONTHS_IN[grain] + 1 if letter else int(month or 1)
                return cls.around(dt.date(int(year), first_month, 1), grain)
            moment = dt.datetime.fromisoformat(text.strip())
            if ":" not in text:
                return cls.around(moment, "day")
            moment = moment.astimezone(dt.UTC).replace(tzinfo=None) if moment.tzinfo else moment
            return cls(moment, moment + dt.timedelta(seconds=1), "second")
        except (ValueError, OverflowError) as error:
            raise QueryError(f"{text!r} is not a date. Write 2024, 2024-Q3, 2024-H1, 2024-03 or 2024-03-15.") from error

    @property
    def code(self) -> str:
        """The text that `parse` reads. A week has none of its own, so it gives its first day."""
        year, index = self.start.year, (self.start.month - 1) // MONTHS_IN.get(self.grain, 1) + 1
        codes = {"year": f"{year}", "half": f"{year}-H{index}", "quarter": f"{year}-Q{index}"}
        return {**codes, "month": f"{year}-{index:02}"}.get(self.grain, str(self.start))

    def __str__(self) -> str:
        if self.grain == "span":
            return f"{self.start} to {self.end - dt.timedelta(1)}"
        if self.grain == "half":
            return f"the {'first' if self.start.month == 1 else 'second'} half of {self.start.year}"
        return format_period(self.start, self.grain)


def as_day(moment: dt.date) -> dt.date:
    return moment.date() if isinstance(moment, dt.datetime) else moment


def partial_period_notes(low: dt.date, high: dt.date, distinct: int, periods: list[Period], label: str) -> list[str]:
    """Say where the dates start or stop well inside a period, allowing for how far apart they usually are."""
    low, high = as_day(low), as_day(high)
    spacing = (high - low).days / max(distinct - 1, 1)
    notes = []
    for period in periods:
        start, end = as_day(period.start), as_day(period.end)
        slack = max((end - start).days / 10, 1.5 * spacing)
        if distinct > 2 and start <= low < end and (low - start).days > slack:
            notes.append(f"The period {period} is incomplete: {label} starts on {low}.")
        if distinct > 2 and start <= high < end and (end - high).days - 1 > slack:
            notes.append(f"The period {period} is incomplete: {label} ends on {high}.")
    return list(dict.fromkeys(notes))
