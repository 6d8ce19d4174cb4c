"""The dates of a study: how far they reach, which periods are complete, and a figure's course over them."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
from sqlglot import exp

from tabletrace.query import GRAINS, MONTHS_IN, Period, add_months, as_day, is_relative, parse, period_named
from tabletrace.workspace import NO_END, Column, QueryError

from .defaults import date_of, formula_of
from .measure import Measure, function_of
from .study import Grid, Numbers, Study
from .wording import capital, plain

DAY = dt.timedelta(1)
DAYS_IN = {"day": 1, "week": 7, "month": 28, "quarter": 89, "year": 365}
SEASONS = {"day": 7, "week": 52, "month": 12, "quarter": 4, "year": 1}
MOST_PERIODS = 4000
END_OF_WORK = dt.time(16)


@dataclass(frozen=True)
class Window:
    """A period, or those of its days that are compared."""

    period: Period
    first: dt.date
    last: dt.date

    @classmethod
    def of(cls, period: Period) -> "Window":
        return cls(period, as_day(period.start), as_day(period.end) - DAY)

    @property
    def is_whole(self) -> bool:
        return self == Window.of(self.period)

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def is_one_period(self) -> bool:
        return self.is_whole and self.period.count == 1 and self.period.grain in GRAINS

    def __str__(self) -> str:
        first, last = self.first, self.last
        if first == last:
            return f"{first.day} {first:%B %Y}"
        if self.is_whole and self.period.grain in MONTHS_IN:
            return str(self.period)
        if self.is_one_period:
            return f"the week of {first.day} {first:%B %Y}"
        start = f"{first:%B %Y}" if first.year != last.year else f"{first:%B}" if first.month != last.month else ""
        return f"{first.day} {start}".strip() + f" to {last.day} {last:%B %Y}"

    @property
    def label(self) -> str:
        return capital(str(self).removeprefix("the "))

    @property
    def inside(self) -> str:
        """With its preposition."""
        is_named = self.is_whole and (self.period.grain in MONTHS_IN or self.is_one_period)
        return f"{'on' if self.days == 1 else 'in' if is_named else 'over'} {self}"


@dataclass(frozen=True)
class Series:
    periods: list[Period]
    values: Numbers
    filled: Numbers
    """Whether each period has rows."""
    grid: Grid


class Timeline:
    def __init__(self, study: Study, takes_period: bool = True) -> None:
        """With `takes_period`, a period in the conditions is the one asked about, and the others stay in sight."""
        self._study, given = study, study.arguments.date
        usual = None if given else date_of(study.workspace, study.rows)
        if not (given or usual):
            raise QueryError("This needs a column of dates, and the table has none.")
        compiled = study.compiled([given or formula_of(usual or study.rows.columns[0])])
        self.formula, self.column = compiled.query.show[0], compiled.columns[0]
        if not (self.column.temporal or self.column.role == "time"):
            raise QueryError(f"{self.column.label} holds no dates.")
        self.name = plain(self.column.label)
        own = [test for test in study.conditions if self._is_on_dates(test)]
        self._written = [study.arguments.period] if study.arguments.period else []
        for test in own if takes_period else []:
            if function_of(tree := parse(test)[0]) == "during":
                self._written = self._written or [value.name for value in tree.expressions[1:]]
                study.conditions.remove(test)
        self.low, self.high, self.spacing = self._extent([test for test in own if test in study.conditions])
        self.finest = self.column.period or next(g for g in reversed(GRAINS) if DAYS_IN[g] <= 1.02 * self.spacing)

    def _is_on_dates(self, test: str) -> bool:
        others, self._study.conditions = self._study.conditions, []
        compiled = self._study.compiled(["count(*)"], where=[test])
        self._study.conditions = others
        used = [node for tree in compiled.asked for node in tree.find_all(exp.Column) if not node.is_star]
        return {compiled.scope.column(node).label for node in used} == {self.column.label}

    def _extent(self, tests: list[str]) -> tuple[dt.date, dt.date, float]:
        """Of all rows, not only those of a segment, which may simply have had none lately."""
        study, profile = self._study, self._study.workspace.profile(self.column)
        if profile and not tests and self.column.kind != "timestamp":
            low, high, dates = profile.low, profile.high, profile.distinct
        else:
            day = self.key("day")
            ended = [f"{self.formula} < '{NO_END}'"] if profile and profile.open_ended else []
            others, study.conditions = study.conditions, [*tests, *ended]
            show = [f"min({self.formula})", f"max({self.formula})", f"count(DISTINCT {day})"]
            found = study.read(f"the range of {self.name}", study.compiled(show).visible)
            low, high, dates = (column[0].as_py() for column in found.columns)
            study.conditions = others
        if low is None:
            raise QueryError(f"{self.column.label} has no dates.")
        if not self.column.temporal:
            if low < 1000:
                raise QueryError(f"{self.column.label} holds no years of four digits.")
            return dt.date(int(low), 1, 1), dt.date(int(high), 12, 31), 365
        is_busy = profile is not None and profile.distinct > 20 * dates
        stops_early = isinstance(high, dt.datetime) and is_busy and high.time() < END_OF_WORK and dates > 2
        starts_late = isinstance(low, dt.datetime) and is_busy and low.time() > END_OF_WORK and dates > 3
        low, high = as_day(low + DAY if starts_late else low), as_day(high - DAY if stops_early else high)
        spacing = max((high - low).days / max(dates - 1, 1), 1)
        if self.column.period:
            high = Period.around(high, self.column.period).end - DAY
        return low, high, spacing

    def key(self, grain: str) -> str:
        return f"period({self.formula}, '{grain}')" if self.column.temporal else self.formula

    def starts(self, periods: list[Period]) -> list[dt.date | int]:
        """The values that `key` has for them."""
        return [period.start if self.column.temporal else period.start.year for period in periods]

    def period_column(self, grain: str) -> Column:
        return Column(name="", label=capital(grain), role="time", period=grain, sources=self.column.sources)

    def during(self, *windows: Window) -> str:
        tests = []
        for window in windows:
            is_named = window.is_one_period and window.period.grain != "week"
            ends = f"'{window.period.code}'" if is_named else f"'{window.first}', '{window.last}'"
            tests.append(f"during({self.formula}, {ends})")
        return f"({' OR '.join(tests)})"

    def spanning(self, periods: list[Period]) -> str:
        return self.during(Window.of(periods[0].through(periods[-1])))

    def named(self, text: str) -> Period:
        period = period_named(text, self.low, self.high)
        if is_relative(text):
            self._study.note(f"“{text}” was read as {Window.of(period)}, since the data ends on {self.last_day}.")
        return period

    @property
    def years(self) -> float:
        return (self.high - self.low).days / 365

    @property
    def last_day(self) -> str:
        return f"{self.high.day} {self.high:%B %Y}"

    def asked(self) -> Period | None:
        periods = list(map(self.named, self._written))
        return periods[0].through(periods[-1]) if periods[1:] else next(iter(periods), None)

    def grain(self, at_least: int, finest: str = "day", coarsest: str = "month") -> str:
        """The one asked for, or else the coarsest that gives so many complete periods."""
        usable = GRAINS[GRAINS.index(self.finest) :]
        if (asked := self._study.arguments.grain) != "auto":
            if asked not in usable and (self.column.period or self.spacing > 3 * DAYS_IN[asked]):
                raise QueryError(f"The dates are about a {self.finest} apart, so there is no figure for a {asked}.")
            return asked
        wanted = [grain for grain in usable if DAYS_IN[finest] <= DAYS_IN[grain] <= DAYS_IN[coarsest]] or [usable[0]]
        return next((grain for grain in reversed(wanted) if len(self.complete(grain)) >= at_least), wanted[0])

    def _is_gap(self, days: int) -> bool:
        """Whether more days are missing than usually lie between two dates, as a weekend does."""
        return days > min(6 * (self.spacing - 1), self.spacing + 1) + 0.5

    def covered(self, period: Period) -> Window:
        """The period, less any days at either end that the data does not reach."""
        whole = Window.of(period)
        if whole.last < self.low or whole.first > self.high:
            first_day = f"{self.low.day} {self.low:%B %Y}"
            raise QueryError(f"There is no data for {whole}. The dates run from {first_day} to {self.last_day}.")
        first = self.low if self._is_gap((self.low - whole.first).days) else whole.first
        return Window(period, first, self.high if self._is_gap((whole.last - self.high).days) else whole.last)

    def complete(self, grain: str) -> list[Period]:
        periods = [Period.around(self.high, grain)]
        while periods[-1].start > self.low and len(periods) < MOST_PERIODS:
            periods.append(periods[-1].back(1))
        ends = [period for period in (periods[0], periods[-1]) if not self.covered(period).is_whole]
        return [period for period in reversed(periods) if period not in ends]

    def series(self, measure: Measure, periods: list[Period]) -> Series:
        """From the first of the periods that has rows."""
        grain = periods[0].grain
        grid = self._study.scan(
            f"{measure.name} by {grain}", [measure.formula], [self.key(grain)], [self.spanning(periods)]
        )
        values = grid.along(0, self.starts(periods))[0]
        start = int(np.isfinite(values).argmax())
        filled = np.isfinite(values[start:]).astype(float)
        return Series(
            periods[start:], np.nan_to_num(values[start:]) if measure.is_total else values[start:], filled, grid
        )


def shifted(day: dt.date, origin: Period, target: Period) -> dt.date:
    """The day that lies in `target` as `day` does in `origin`. A month's last day goes to a month's last day."""
    if origin.start.day != 1 or target.start.day != 1 or origin.grain == "week":
        return day + (target.start - origin.start)
    months = 12 * (target.start.year - origin.start.year) + target.start.month - origin.start.month
    last = add_months(day, months + 1) - DAY
    return last if (day + DAY).day == 1 else last.replace(day=min(day.day, last.day))


def year_before(period: Period) -> Period:
    if period.grain == "week" or (period.grain == "day" and period.count == 1):
        # 52 weeks back is the same weekday.
        return Period(period.start - 364 * DAY, period.end - 364 * DAY, period.grain, period.count)
    start, end = (min(add_months(d, -12) + (d.day - 1) * DAY, add_months(d, -11)) for d in (period.start, period.end))
    return Period(start, end, period.grain, period.count)


def period_before(period: Period) -> Period:
    if period.grain in MONTHS_IN:
        start = add_months(period.start, -MONTHS_IN[period.grain] * period.count)
        return Period(start, period.start, period.grain, period.count)
    return Period(period.start - (period.end - period.start), period.start, period.grain, period.count)


def like_for_like(timeline: Timeline, periods: list[Period]) -> list[Window]:
    """The same days of each period, where the data covers only part of one."""
    covered = list(map(timeline.covered, periods))
    windows = []
    for own in covered:
        firsts = [shifted(w.first, w.period, own.period) for w in covered if w.first != w.period.start]
        lasts = [shifted(w.last, w.period, own.period) for w in covered if w.last + DAY != w.period.end]
        windows.append(Window(own.period, max([own.first, *firsts]), min([own.last, *lasts])))
    if any(window.days < 1 for window in windows):
        raise QueryError(f"The data has no days in common for {Window.of(periods[0])} and {Window.of(periods[1])}.")
    return windows
