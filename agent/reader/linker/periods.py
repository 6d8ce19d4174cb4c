"""Periods in a question. Relative ones count from the end of the data, not from today."""

import calendar
import datetime as dt
import re
from dataclasses import dataclass

from tabletrace.query import Period, add_months, as_day
from tabletrace.workspace import QueryError

from .words import read_number

MONTHS = {
    name.lower(): at for names in (calendar.month_name, calendar.month_abbr) for at, name in enumerate(names) if at
}
MONTHS["sept"] = 9
PLACES = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
_MONTH, _PLACE, _DAY = "|".join(MONTHS), "|".join(PLACES), r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?:(?: of| in| ,)? (?P<year>(?:19|20)\d\d))?"
_GRAIN = r"(?P<grain>day|week|month|quarter|year)"
PATTERNS = [
    re.compile(pattern + r"(?= |$)")
    for pattern in (
        r"(?P<iso>\d{4}-\d\d(?:-\d\d)?)",
        r"(?P<year>(?:19|20)\d\d) (?P<letter>[qh])(?P<index>[1-4])",
        rf"(?P<letter>[qh])(?P<index>[1-4]){_YEAR}",
        rf"(?P<place>{_PLACE}) (?P<letter>quarter|half)(?: of the year)?{_YEAR}",
        r"(?P<place>last|final) (?P<letter>quarter|half) (?:of|in) (?P<year>(?:19|20)\d\d)",
        rf"{_DAY}(?: of)? (?P<month>{_MONTH}){_YEAR}",
        rf"(?P<month>{_MONTH}) {_DAY}{_YEAR}",
        rf"(?P<month>{_MONTH}){_YEAR}",
        rf"(?P<relative>last|past|previous|latest|most recent) (?P<count>\w+) {_GRAIN}s",
        rf"(?P<relative>last|past|previous|prior|latest|most recent|this|current) {_GRAIN}",
        r"(?P<relative>ytd|year to date|today|yesterday)",
        r"(?:the year |year |calendar )?(?P<year>(?:19|20)\d\d)",
    )
]


@dataclass(frozen=True)
class NamedPeriod:
    grain: str
    year: int | None = None
    month: int = 1
    day: int = 1
    relative: str = ""
    """this: the period that the data ends in. last: the latest complete one. before: the one before this."""
    count: int = 1

    def spans(self, low: dt.date, high: dt.date) -> list[tuple[Period, Period]]:
        """The first and last period of each reading. Without a year, there is one for each year that has it."""
        low, high = as_day(low), as_day(high)
        if self.relative:
            last = Period.around(high, self.grain)
            unfinished = (last.end - high).days - 1 > (last.end - last.start).days / 10
            if self.relative == "before" or (self.relative == "last" and self.count == 1 and unfinished):
                last = self._back(last, 1)
            return [(self._back(last, self.count - 1), last)]
        found = []
        for year in [self.year] if self.year else range(low.year, high.year + 1):
            if self.day <= calendar.monthrange(year, self.month)[1]:
                found.append(Period.around(dt.date(year, self.month, self.day), self.grain))
        if not found:
            raise QueryError(f"{calendar.month_name[self.month]} has no day {self.day}.")
        covered = [period for period in found if period.start <= high and period.end > low]
        return [(period, period) for period in covered or found[-1:]]

    def _back(self, period: Period, steps: int) -> Period:
        if self.grain in ("day", "week"):
            return Period.around(period.start - (period.end - period.start) * steps, self.grain)
        months = {"month": 1, "quarter": 3, "year": 12}[self.grain]
        return Period.around(add_months(period.start, -months * steps), self.grain)


def period_at(words: list[str]) -> tuple[NamedPeriod, int] | None:
    """The period that these words start with, and how many words it takes."""
    text = " ".join(words[:7])
    for pattern in PATTERNS:
        if (match := pattern.match(text)) and (period := _named(match.groupdict())):
            return period, len(match[0].split())
    return None


def _named(parts: dict[str, str | None]) -> NamedPeriod | None:
    year = int(parts.get("year") or 0) or None
    if iso := parts.get("iso"):
        numbers = [int(number) for number in iso.split("-")]
        valid = 1 <= numbers[1] <= 12 and min(numbers) > 0
        return NamedPeriod("day" if len(numbers) == 3 else "month", *numbers[:3]) if valid else None  # type: ignore[arg-type]
    if letter := parts.get("letter"):
        grain, months = ("quarter", 3) if letter[0] == "q" else ("half", 6)
        index = int(parts.get("index") or PLACES.get(parts.get("place") or "", 12 // months))
        return NamedPeriod(grain, year, (index - 1) * months + 1) if index * months <= 12 else None
    if month := parts.get("month"):
        day = int(parts.get("day") or 0)
        return NamedPeriod("day" if day else "month", year, MONTHS[month], day or 1)
    if relative := parts.get("relative"):
        count = read_number(parts.get("count") or "1")
        grain = parts.get("grain") or ("day" if relative.endswith("day") else "year")
        ongoing = relative in ("this", "current", "latest", "most recent", "ytd", "year to date", "today")
        which = "before" if relative == "yesterday" else "this" if ongoing else "last"
        return NamedPeriod(grain, relative=which, count=int(count[0])) if count and 0 < count[0] < 1000 else None
    return NamedPeriod("year", year)
