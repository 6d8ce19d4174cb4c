"""Unusual periods: departures from trend and season, with the segment behind each."""

from dataclasses import dataclass

import numpy as np

from tabletrace.query import Period
from tabletrace.workspace import QueryError, Row, counted, listed

from ..base import Outcome
from .baseline import Baseline, baseline_of
from .measure import Measure
from .splits import Split, dimensions_for, is_whole_of, sums_of
from .study import Numbers, Sheet, Study, label_column
from .timeline import SEASONS, Series, Timeline, Window, year_before
from .wording import capital, significant

TITLE = "Unusual periods"
LEAST_HISTORY = 10
MOST_HISTORY = 1100
TREND_SPAN = {"day": 43, "week": 21, "month": 15, "quarter": 13, "year": 13}
MOST_LISTED, MOST_TOLD = 10, 3
NEIGHBOURS = 6


@dataclass(frozen=True)
class Segment:
    name: str
    amount: float
    """How far it was from its own usual figure."""


def run(study: Study) -> Outcome:
    timeline, measure = Timeline(study), study.measure()
    asked, series = timeline.asked(), _series(study, timeline, measure)
    periods, grain = series.periods, series.periods[0].grain
    values = _judged(series)
    study.overall(measure, timeline.spanning(periods))
    baseline = baseline_of(values, SEASONS[grain], TREND_SPAN[grain])
    shown = [at for at, p in enumerate(periods) if not asked or (p.start < asked.end and p.end > asked.start)]
    if asked and not shown:
        raise QueryError(f"The data has no complete {grain} in {Window.of(asked)}.")
    outside = [at for at in shown if abs(baseline.scores[at]) > 1]
    odd = [at for at in outside if not _recurs(series, baseline, at)]
    if yearly := [str(Window.of(periods[at])) for at in outside if at not in odd]:
        study.note(f"Not counted, since the same happened a year apart: {listed(yearly[:6])}.")
    odd.sort(key=lambda at: -abs(baseline.scores[at]))
    segments = _segments(study, timeline, measure, series, odd[:MOST_LISTED])
    drawn = shown if len(shown) >= LEAST_HISTORY else list(range(len(periods)))[max(shown[0] - 28, 0) : shown[-1] + 15]
    course = _course(study, timeline, measure, series, baseline, drawn)
    band = [course.name(3), course.name(4)]
    chart = course.chart("line", 0, 1, also=[course.name(2)], band=band, marked=list(map(drawn.index, odd)))
    scope = f"{measure.subject}{study.setting}{f' {Window.of(asked).inside}' if asked else ''}"
    pattern = "trend" + ((" and weekday" if grain == "day" else " and season") if baseline.is_seasonal else "")
    method = (
        f"Each complete {grain} is held against its {pattern}. It is unusual only if chance would seldom put any of the"
        f" {counted(len(periods), grain)} so far out."
    )
    furthest = [max(shown, key=lambda at: abs(baseline.scores[at]) if at not in outside and series.filled[at] else 0)]
    table = _table(study, timeline, measure, series, baseline, odd[:MOST_LISTED] or furthest, segments)
    if not odd:
        lead = f"Nothing is unusual in {scope}: no {grain} departs from the {pattern} by more than ordinary variation."
        text = f"{lead} The furthest out was {_told(table, 0, series, furthest[0], None)}"
        insight = study.insight(
            f"No {grain} was unusual{f' {Window.of(asked).inside}' if asked else ''}", text, table, chart
        )
        return study.outcome(table, chart, [lead], title=TITLE, insights=[insight], method=method)
    told = [_told(table, row, series, at, segments.get(at)) for row, at in enumerate(odd[:MOST_TOLD])]
    verb = "stands" if len(odd) == 1 else "stand"
    lead = f"In {scope}, {study.count(len(odd), table, grain)} {verb} out from the {pattern}."
    first_told = f"{'It is' if len(odd) == 1 else 'The furthest out is'} {told[0]}"
    text = " ".join([lead, first_told, *(f"Then {sentence}" for sentence in told[1:])])
    first = Window.of(periods[odd[0]])
    heading = f"{first.label} was unusually {'high' if baseline.scores[odd[0]] > 0 else 'low'}"
    where = f", starting with {segments[odd[0]].name}" if odd[0] in segments else ""
    advice = f"Check the records for {first}{where}: it is either a real event or a fault in the data."
    insight = study.insight(heading + (", and it was not alone" if odd[1:] else ""), text, table, chart, advice)
    return study.outcome(table, chart, [lead, first_told], title=TITLE, insights=[insight], method=method)


def _series(study: Study, timeline: Timeline, measure: Measure) -> Series:
    """By day, unless the dates are too far apart or too many for that."""
    days = (timeline.high - timeline.low).days
    finest = "day" if timeline.spacing < 1.6 and days <= MOST_HISTORY else "week" if timeline.spacing < 8 else "month"
    grain = timeline.grain(LEAST_HISTORY, finest, finest)
    periods = timeline.complete(grain)
    if periods[MOST_HISTORY:]:
        study.note(f"Only the last {counted(MOST_HISTORY, grain)} were looked at.")
    series = timeline.series(measure, periods[-MOST_HISTORY:]) if periods else None
    if not series or series.filled.sum() < LEAST_HISTORY:
        raise QueryError(
            f"It takes {LEAST_HISTORY} complete {grain}s with data to tell what is usual, and there are fewer."
        )
    return series


def _judged(series: Series) -> Numbers:
    """A period with no rows counts as zero only where such periods are rare, unlike weekends in an office's books."""
    values, season = series.values.copy(), 7 if series.periods[0].grain == "day" else 1
    for place in range(season):
        if series.filled[place::season].mean() < 0.9:
            values[place::season][series.filled[place::season] == 0] = np.nan
    return values


def _recurs(series: Series, baseline: Baseline, at: int) -> bool:
    """Whether the same date a year away departs the same way."""
    period, score = series.periods[at], baseline.scores[at]
    if period.grain == "year":
        return False
    near = [
        other
        for other, p in enumerate(series.periods)
        if period == year_before(p) or p == year_before(period) or (p != period and _same_date(p, period))
    ]
    return any(baseline.scores[other] * np.sign(score) > max(0.6, abs(score) / 2) for other in near)


def _same_date(one: Period, other: Period) -> bool:
    return (one.start.month, one.start.day) == (other.start.month, other.start.day)


def _segments(study: Study, timeline: Timeline, measure: Measure, series: Series, odd: list[int]) -> dict[int, Segment]:
    """Each odd period is split against the mean of its ordinary neighbours, of the same weekday."""
    periods, grain = series.periods, series.periods[0].grain
    ordinary = [at for at in range(len(periods)) if at not in odd and series.filled[at]]
    like = {at: [other for other in ordinary if grain != "day" or (other - at) % 7 == 0] for at in odd}
    usual = {
        at: sorted(others, key=lambda other: abs(other - at))[:NEIGHBOURS] for at, others in like.items() if others
    }
    needed = sorted({*usual, *(other for others in usual.values() for other in others)})
    splits: dict[int, list[Split]] = {at: [] for at in usual}
    for dimension in dimensions_for(study, measure) if usual else []:
        wanted, keys = [periods[at] for at in needed], [timeline.key(grain), dimension.formula]
        among = f"{keys[0]} IN ({', '.join(repr(str(start)) for start in timeline.starts(wanted))})"
        grid = study.scan(f"{measure.name} by {dimension.name} around those {grain}s", measure.parts, keys, [among])
        sums = sums_of(grid.along(0, timeline.starts(wanted)))
        for at, others in usual.items() if len(grid.members[1]) > 1 else []:
            pair = np.stack([sums[:, list(map(needed.index, others))].mean(1), sums[:, needed.index(at)]], axis=1)
            if series.filled[at] and is_whole_of(pair[:, 1:], [series.values[at]]):
                splits[at].append(Split(dimension, grid.members[1], _as_figures(pair), grid))
    return {at: segment for at, found in splits.items() if (segment := _behind(found))}


def _as_figures(sums: Numbers) -> Numbers:
    with np.errstate(all="ignore"):
        return sums if len(sums) == 1 else np.stack([sums[0] / sums[1], sums[1]])


def _behind(splits: list[Split]) -> Segment | None:
    """The member that makes up most of the departure, and far more of it than its size would."""
    found = [
        (abs(split.parts.excess[at]), split, at)
        for split in splits
        for at in split.out_of_step(0.6)[:1]
        if split.along[at] > abs(split.total) / 2
    ]
    if not found:
        return None
    _, split, at = max(found, key=lambda entry: entry[0])
    return Segment(split.dimension.called(split.members[at]), float(split.parts.change[at]))


def _course(
    study: Study, timeline: Timeline, measure: Measure, series: Series, baseline: Baseline, drawn: list[int]
) -> Sheet:
    grain, edges = series.periods[0].grain, (baseline.expected, baseline.low, baseline.high)
    judged = _judged(series)
    rows: list[Row] = [
        [series.periods[at].start, judged[at], *(significant(float(edge[at]), 4) for edge in edges)] for at in drawn
    ]
    columns = [timeline.period_column(grain), *map(measure.headed, ("", "Expected", "Ordinary low", "Ordinary high"))]
    behind = [timeline.during(Window.of(series.periods[at])) for at in drawn]
    return study.sheet(f"{measure.name} by {grain}, with its ordinary range", columns, rows, series.grid, behind)


def _table(
    study: Study,
    timeline: Timeline,
    measure: Measure,
    series: Series,
    baseline: Baseline,
    odd: list[int],
    segments: dict[int, Segment],
) -> Sheet:
    grain, rows = series.periods[0].grain, list[Row]()
    is_odd = abs(baseline.scores[odd[0]]) > 1
    for at in odd:
        rows.append(
            [Window.of(series.periods[at]).label, series.values[at], significant(float(baseline.expected[at]), 4)]
        )
        if segments:
            found = segments.get(at)
            rows[-1] += (
                [capital(found.name.removeprefix("the ")), significant(found.amount, 4)] if found else [None, None]
            )
    columns = [label_column(grain), measure.headed(), measure.headed("Expected")]
    columns += [label_column("segment behind it"), measure.difference("Its departure")] if segments else []
    behind = [timeline.during(Window.of(series.periods[at])) for at in odd]
    title = f"Unusual {grain}s in {measure.name}" if is_odd else f"The {grain} furthest from the expected, yet ordinary"
    return study.sheet(title, columns, rows, series.grid, behind)


def _told(table: Sheet, row: int, series: Series, at: int, segment: Segment | None) -> str:
    period, has_rows = series.periods[at], series.filled[at]
    actual = table.cite(row, 1) if has_rows else "no rows"
    text = f"{Window.of(period)}, with {actual} against an expected {table.cite(row, 2)}"
    if segment:
        size = table.cite(row, 4, table.shown(row, 4).removeprefix("-"))
        return f"{text}; {segment.name} is behind it, {size} {'below' if segment.amount < 0 else 'above'} its usual."
    return f"{text}."
