"""Calendar periods, as formulas name them. Relative ones count from the end of the data, not from today."""

import calendar
import datetime as dt
import re
from dataclasses import dataclass

from tabletrace.workspace import NO_END, QueryError, format_period

GRAINS = ("day", "week", "month", "quarter", "year")
MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12}
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NUMBERS = {
    name.lower(): at for names in (calendar.month_name, calendar.month_abbr) for at, name in enumerate(names) if at
} | {"sept": 9}
_GRAIN = f"(?P<grain>{'|'.join(GRAINS)})"
RELATIVE = re.compile(
    rf"(?P<which>this|last|previous) (?:(?P<count>[1-9]\d{{0,2}}) )?{_GRAIN}s?|(?P<so_far>week|month|quarter|year) to"
    r" date"
)
OTHER_WORDS = {
    "today": "this day",
    "yesterday": "previous day",
    "ytd": "year to date",
    "qtd": "quarter to date",
    "mtd": "month to date",
}
HOW_TO_WRITE = "Write 2024, 2024-Q3, 2024-H1, 2024-03, 2024-03-15, this month, last year or last 3 months."


def add_months(day: dt.date, months: int) -> dt.date:
    """The first day of the month that many months on."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return dt.date(year, month + 1, 1) if year <= dt.MAXYEAR else dt.date.max


def as_day(moment: dt.date) -> dt.date:
    return moment.date() if isinstance(moment, dt.datetime) else moment


@dataclass(frozen=True)
class Period:
    start: dt.date
    end: dt.date
    """The first moment after the period."""
    grain: str
    count: int = 1

    @classmethod
    def around(cls, day: dt.date, grain: str) -> "Period":
        day = as_day(day)
        if grain in MONTHS_IN:
            start = add_months(day, -((day.month - 1) % MONTHS_IN[grain]))
            return cls(start, add_months(start, MONTHS_IN[grain]), grain)
        start = day - dt.timedelta(day.weekday()) if grain == "week" else day
        length = dt.timedelta(7 if grain == "week" else 1)
        return cls(start, min(start, dt.date.max - length) + length, grain)

    @classmethod
    def parse(cls, text: str) -> "Period":
        text = text.strip()
        if match := re.fullmatch(r"(\w+?)\.? (\d{4})", text):
            text = f"{match[2]}-{MONTH_NUMBERS.get(match[1].lower(), match[1])}"
        try:
            if match := re.fullmatch(r"(?i)(\d{4})(?:[- ]?([QH])([1-4])|-(\d\d?))?", text):
                year, letter, number, month = match.groups()
                grain = {"q": "quarter", "h": "half"}[letter.lower()] if letter else "month" if month else "year"
                first_month = (int(number) - 1) * MONTHS_IN[grain] + 1 if letter else int(month or 1)
                return cls.around(dt.date(int(year), first_month, 1), grain)
            moment = dt.datetime.fromisoformat(text)
            if ":" not in text:
                return cls.around(moment, "day")
            moment = moment.astimezone(dt.UTC).replace(tzinfo=None) if moment.tzinfo else moment
            return cls(moment, moment + dt.timedelta(seconds=1), "second")
        except (ValueError, OverflowError) as error:
            raise QueryError(f"{text!r} is not a date. {HOW_TO_WRITE}") from error

    def back(self, steps: int) -> "Period":
        if self.grain in MONTHS_IN:
            return Period.around(add_months(self.start, -MONTHS_IN[self.grain] * steps), self.grain)
        return Period.around(self.start - (self.end - self.start) * steps, self.grain)

    def through(self, last: "Period") -> "Period":
        first, last = sorted((self, last), key=lambda period: str(period.start))
        grain = first.grain if first.grain == last.grain else "day"
        if grain in MONTHS_IN:
            months = 12 * (last.end.year - first.start.year) + last.end.month - first.start.month
            return Period(first.start, last.end, grain, months // MONTHS_IN[grain])
        days = (as_day(last.end) - as_day(first.start)).days
        return Period(first.start, last.end, grain, max(1, days // 7 if grain == "week" else days))

    @property
    def days(self) -> int:
        return (self.end - self.start).days

    @property
    def code(self) -> str:
        """The text that `parse` reads. A week has none of its own, so it gives its first day."""
        year, index = self.start.year, (self.start.month - 1) // MONTHS_IN.get(self.grain, 1) + 1
        codes = {"year": f"{year}", "half": f"{year}-H{index}", "quarter": f"{year}-Q{index}"}
        return {**codes, "month": f"{year}-{index:02}"}.get(self.grain, str(self.start))

    def __str__(self) -> str:
        if self.count > 1:
            grain = self.grain if self.grain in MONTHS_IN else "day"
            return f"{Period.around(self.start, grain)} to {Period.around(self.end - dt.timedelta(1), grain)}"
        if self.grain == "half":
            return f"the {'first' if self.start.month == 1 else 'second'} half of {self.start.year}"
        return (
            f"the {format_period(self.start, 'week')}"
            if self.grain == "week"
            else format_period(self.start, self.grain)
        )


def is_relative(text: str) -> bool:
    text = " ".join(text.lower().split())
    return bool(RELATIVE.fullmatch(OTHER_WORDS.get(text, text)))


def period_named(text: str, low: dt.date, high: dt.date) -> Period:
    """The period that `text` names, in dates that run from `low` to `high`.

    "This" is the one that the data ends in, "previous" the one before that, and "last" the latest that is complete.
    """
    words, low, high = " ".join(text.lower().split()), as_day(low), as_day(high)
    if match := RELATIVE.fullmatch(OTHER_WORDS.get(words, words)):
        last, count = Period.around(high, match["grain"] or match["so_far"]), int(match["count"] or 1)
        if match["so_far"]:
            return Period.around(last.start, "day").through(Period.around(high, "day"))
        unfinished = (last.end - high).days - 1 > (last.end - last.start).days / 10
        if match["which"] == "previous":
            last = last.back(count)
        elif match["which"] == "last" and count == 1 and unfinished:
            last = last.back(1)
        return last.back(count - 1).through(last)
    if words in MONTH_NUMBERS or re.fullmatch(r"q[1-4]|h[12]", words):
        choices = [Period.parse(f"{words} {year}") for year in range(low.year, high.year + 1)]
        covered = [period for period in choices if period.start <= high and period.end > low] or choices[-1:]
        if len(covered) > 1:
            raise QueryError(f"The data has {text} in {len(covered)} years. Name one, as in '{covered[-1].code}'.")
        return covered[0]
    return Period.parse(text)


def partial_period_notes(low: dt.date, high: dt.date, distinct: int, periods: list[Period], label: str) -> list[str]:
    """Say where the dates start or stop well inside a period, allowing for how far apart they usually are."""
    low, high = as_day(low), as_day(high)
    spacing = (high - low).days / max(distinct - 1, 1)
    notes = []
    for period in periods:
        start, end = as_day(period.start), as_day(period.end)
        name = str(period).removeprefix("the ")
        slack = max((end - start).days / 10, 1.5 * spacing)
        if distinct > 2 and start < NO_END and start <= low < end and (low - start).days > slack:
            notes.append(f"The period {name} is incomplete: {label} starts on {low}.")
        if distinct > 2 and start <= high < end and (end - high).days - 1 > slack:
            notes.append(f"The period {name} is incomplete: {label} ends on {high}.")
    return list(dict.fromkeys(notes))
