"""Two periods side by side: which they are, their figures, and whether the step between them is a usual one."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from tabletrace.query import Period
from tabletrace.workspace import QueryError

from .measure import Measure
from .study import Numbers, Sheet, Study, label_column
from .timeline import Series, Timeline, Window, like_for_like, period_before, year_before
from .wording import capital, percentage

YEAR_BEFORE = ("year before", "a year before", "the year before", "year earlier", "a year earlier", "year ago")
ENOUGH_STEPS = 4
PERIODS_LOOKED_AT = 37
PERIODS_DRAWN = 24
USUAL = 0.01
"""Strict, since it is the largest moves that people ask about."""


def periods_to_compare(study: Study, timeline: Timeline, measure: Measure) -> tuple[Period, Period]:
    """The one to compare with, and the one asked about."""
    period, against = timeline.asked() or _latest(study, timeline, measure), study.arguments.against
    if period.grain == "second":
        raise QueryError("Give a day or a longer period, not a time of day.")
    if against.lower().strip() in YEAR_BEFORE:
        return year_before(period), period
    if against:
        other = timeline.named(against)
        if other.start < period.end and period.start < other.end:
            raise QueryError(f"{Window.of(period).label} and {Window.of(other)} overlap, so they cannot be compared.")
        return other, period
    # The year to date has its like in the year before, not in the days before it.
    so_far = study.arguments.period.lower().endswith(("to date", "td")) and period.grain == "day"
    if so_far:
        grain = {"y": "year", "q": "quarter", "m": "month", "w": "week"}[study.arguments.period.lower()[0]]
        period = Period.around(period.start, grain)
    return period_before(period), period


def _latest(study: Study, timeline: Timeline, measure: Measure) -> Period:
    grain, direction = timeline.grain(2), study.arguments.direction
    periods = timeline.complete(grain)
    if len(periods) < 2:
        latest = Period.around(timeline.high, grain)
        if latest.start <= timeline.low:
            raise QueryError(f"The data lies within one {grain}, so there is no change to look at.")
        return latest
    if direction:
        series = timeline.series(measure, periods[-PERIODS_LOOKED_AT:])
        steps = np.diff(series.values) * (-1 if direction == "fall" else 1)
        if len(moved := np.nonzero(steps > 0)[0]):
            period = series.periods[int(moved[-1]) + 1]
            study.note(f"No period was named, so this is about the latest {direction}, {Window.of(period).inside}.")
            return period
    study.note(f"No period was named, so the comparison is of the latest complete {grain}, {Window.of(periods[-1])}.")
    return periods[-1]


def windows_for(study: Study, timeline: Timeline, periods: list[Period]) -> list[Window]:
    windows = like_for_like(timeline, periods)
    for period in [period for period in periods if not timeline.covered(period).is_whole]:
        study.note(f"The data covers only part of {Window.of(period)}, so the same days of each period are compared.")
    return windows


def figures_in(study: Study, timeline: Timeline, measures: list[Measure], windows: list[Window]) -> Sheet:
    """A row for each window, and a column for each figure."""
    tests = list(map(timeline.during, windows))
    which = "CASE " + " ".join(f"WHEN {test} THEN {at}" for at, test in enumerate(tests)) + " END"
    title = f"{measures[0].name if len(measures) == 1 else 'the main figures'} in each period"
    grids = [study.scan(title, [measure.formula], [which], [timeline.during(*windows)]) for measure in measures]
    columns = [grid.along(0, range(len(windows)))[0] for grid in grids]
    columns = [np.nan_to_num(cells) if m.is_total else cells for m, cells in zip(measures, columns, strict=True)]
    rows = [[window.label, *(cells[at] for cells in columns)] for at, window in enumerate(windows)]
    return study.sheet(title, [label_column("period"), *(m.headed() for m in measures)], rows, grids[0], tests)


@dataclass(frozen=True)
class Step:
    """From one cell of a sheet to another in the same column."""

    sheet: Sheet
    measure: Measure
    start: tuple[int, int]
    end: tuple[int, int]

    @property
    def values(self) -> list[float]:
        return [float(self.sheet.rows[row][column]) for row, column in (self.start, self.end)]

    @property
    def change(self) -> float:
        return round(self.values[1] - self.values[0], 8)

    @property
    def noun(self) -> str:
        return "fall" if self.change < 0 else "rise"

    @property
    def verb(self) -> str:
        return "fell" if self.change < 0 else "rose" if self.change else "did not change"

    @property
    def has_percentage(self) -> bool:
        return self.values[0] > 0 and self.values[1] >= 0 and self.measure.column.unit != "%"

    def _derived(self, text: str, working: str) -> str:
        was, now = (self.sheet.shown(*place) for place in (self.start, self.end))
        cells = (self.sheet.cell(*place) for place in (self.end, self.start))
        return self.sheet.pen.figure(text, *cells, working=working.format(was=was, now=now))

    def amount(self) -> str:
        return self._derived(self.measure.size_of(self.change), "{now} − {was}")

    def size(self) -> str:
        """As a percentage, where that means something."""
        if not self.has_percentage:
            return self.amount()
        return self._derived(percentage(abs(100 * self.change / self.values[0])), "({now} − {was}) ÷ {was}")

    def moved(self) -> str:
        return f"{self.verb} {self.size()}" if self.change else self.verb


@dataclass(frozen=True)
class Variation:
    is_usual: bool
    sentence: str
    course: Sheet


def variation_of(study: Study, timeline: Timeline, step: Step, before: Window, after: Window) -> Variation | None:
    """Hold the step against those between other periods as far apart. None with too few of them."""
    if not (before.is_one_period and after.is_one_period and before.period.grain == after.period.grain):
        return None
    grain, periods = after.period.grain, timeline.complete(after.period.grain)
    if after.period not in periods or before.period not in periods:
        return None
    periods = periods[: max(periods.index(after.period) + 1, PERIODS_LOOKED_AT)][-PERIODS_LOOKED_AT:]
    series = timeline.series(step.measure, periods)
    if not {before.period, after.period} <= set(series.periods):
        return None
    start, end = sorted(map(series.periods.index, (before.period, after.period)))
    lag, relative = end - start, step.has_percentage and bool(np.all(series.values > 0))
    values: Numbers = np.log(series.values) if relative else series.values
    steps = values[lag:] - values[:-lag]
    # The step out of the period is the same event again, if it only undoes the step in.
    others = [at for at in range(len(steps)) if at not in (start, end) and np.isfinite(steps[at])]
    if len(others) < ENOUGH_STEPS:
        return None
    spread = float(np.sqrt(np.mean(steps[others] ** 2)))
    is_usual = abs(steps[start]) <= stats.t.isf(USUAL / 2, len(others)) * spread
    course = _course(study, timeline, step.measure, series)
    widest = max(others, key=lambda at: abs(steps[at]))
    largest = Step(course, step.measure, (widest, 1), (widest + lag, 1))
    when = Window.of(series.periods[widest + lag]).inside
    pairs = f"from one {grain} to the next" if lag == 1 else f"between {grain}s as far apart"
    sentence = (
        f"That is {'within' if is_usual else 'beyond'} the usual variation: the largest other move {pairs} was a"
        f" {largest.noun} of {largest.size()}, {when}."
    )
    if is_usual and abs(steps[start]) > abs(steps[widest]):
        sentence = f"That is the largest move {pairs}, yet within what the usual variation allows:"
        sentence += f" {when} it {largest.moved()}."
    rest = np.delete(series.values, [start, end])
    was, now = step.values
    if np.nanmin(rest) <= now <= np.nanmax(rest) and not np.nanmin(rest) <= was <= np.nanmax(rest):
        end_of_range = "highest" if was > now else "lowest"
        sentence += f" {before.label} was the {end_of_range} {grain}, while {after} is in the range of the others."
    year = [at for at in others if series.periods[at + lag] == year_before(after.period)]
    if year and grain != "year" and 0.5 < steps[year[0]] / (steps[start] or np.inf) < 1.5:
        earlier = Step(course, step.measure, (year[0], 1), (year[0] + lag, 1))
        sentence += f" It may be seasonal: at the same point a year before, it {earlier.moved()}."
    return Variation(bool(is_usual), sentence, course)


def _course(study: Study, timeline: Timeline, measure: Measure, series: Series) -> Sheet:
    grain = series.periods[0].grain
    rows = [[period.start, value] for period, value in zip(series.periods, series.values, strict=True)]
    behind = [timeline.during(Window.of(period)) for period in series.periods]
    columns = [timeline.period_column(grain), measure.headed()]
    return study.sheet(f"{capital(measure.name)} by {grain}", columns, rows, series.grid, behind)
