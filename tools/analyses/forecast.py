"""Forecast: an estimate with its interval, from whichever method did best on the periods already known."""

import numpy as np

from tabletrace.query import GRAINS, Period, is_relative, period_named
from tabletrace.workspace import QueryError, Row, counted, listed

from ..base import Outcome
from .forecasters import NAIVE, SEASONAL, SMOOTHING, Forecast, forecast_of
from .measure import Measure
from .study import Numbers, Sheet, Study, label_column, number_column
from .timeline import SEASONS, Series, Timeline, Window
from .wording import capital, significant

TITLE = "Forecast"
LEAST_HISTORY = {"day": 21, "week": 10, "month": 8, "quarter": 8, "year": 8}
MOST_HISTORY = {"day": 182, "week": 156, "month": 120, "quarter": 60, "year": 60}
PERIODS_DRAWN = {"day": 60, "week": 52, "month": 36, "quarter": 20, "year": 30}
DIGITS = 4
MEANINGS = {SMOOTHING: "exponential smoothing", NAIVE: "repeating the last {grain}", SEASONAL: "repeating {season}"}


def run(study: Study) -> Outcome:
    timeline, measure = Timeline(study, takes_period=False), study.measure()
    targets = _targets(study, timeline)
    grain = _grain_to_model(timeline, measure, targets[0].grain)
    series = _history(study, timeline, measure, grain)
    ahead = [series.periods[-1].back(-1)]
    while ahead[-1].end < targets[-1].end and len(ahead) <= len(series.periods):
        ahead.append(ahead[-1].back(-1))
    if len(ahead) > max(2, len(series.periods) // 2):
        length = counted(len(series.periods), f"complete {grain}")
        raise QueryError(f"With {length} of history, {Window.of(targets[-1])} is too far ahead to forecast.")
    known = np.isfinite(series.values)
    history = np.interp(np.arange(len(known)), np.nonzero(known)[0], series.values[known])
    found = forecast_of(history, len(ahead), SEASONS[grain])
    bounds = _bounded(found, history, measure)
    course = _course(study, timeline, measure, series, ahead, bounds)
    trial = _backtest(study, measure, series, found)
    table = _estimates(study, measure, series, ahead, bounds, targets)
    chart = course.chart("line", 0, 1, also=[course.name(2)], band=[course.name(3), course.name(4)])
    headline, last = _headline(study, measure, table, targets), Window.of(series.periods[-1])
    if known[-1]:
        headline += f" {capital(last.inside)} it was {course.cite(-len(ahead) - 1, 1)}."
    tested = _tested(trial, found, grain)
    is_vague = table.rows[0][3] - table.rows[0][2] > abs(table.rows[0][1])
    advice = "Plan for the range, not for the single figure" + (": the range is wide." if is_vague else ".")
    heading = _heading(measure, table, series, targets, grain)
    method = (
        f"The forecast rests on {counted(len(history), f'complete {grain}')}, by {timeline.name}, and assumes that"
        " their pattern holds."
    )
    insight = study.insight(heading, f"{headline} {tested}", table, chart, advice)
    return study.outcome(table, chart, [headline, tested], title=TITLE, insights=[insight], method=method)


def _targets(study: Study, timeline: Timeline) -> list[Period]:
    """Counted on from the period that the data ends in."""
    text = study.arguments.period
    if text:
        period = period_named(text, timeline.low, timeline.high)
        if period.grain not in GRAINS or period.count > 1:
            raise QueryError("Name one day, month, quarter or year to forecast, or give grain and n.")
        if period.end <= timeline.high or (period.start <= timeline.high and timeline.covered(period).is_whole):
            hint = "Ask for the next one." if is_relative(text) else "Name a later period."
            raise QueryError(f"The data already covers {Window.of(period)}. {hint}")
        return [period]
    grain = timeline.grain(LEAST_HISTORY["month"])
    if study.arguments.n > MOST_HISTORY[grain]:
        raise QueryError(f"{counted(study.arguments.n, grain)} is too far ahead to forecast.")
    return [Period.around(timeline.high, grain).back(-ahead) for ahead in range(1, (study.arguments.n or 1) + 1)]


def _grain_to_model(timeline: Timeline, measure: Measure, grain: str) -> str:
    """A total for a quarter or a year can be put together from months."""
    by_months = grain in ("quarter", "year") and timeline.finest in GRAINS[:3]
    is_short = len(timeline.complete(grain)) < 2 * LEAST_HISTORY[grain]
    return "month" if by_months and is_short and measure.is_total and measure.adds_over_time else grain


def _history(study: Study, timeline: Timeline, measure: Measure, grain: str) -> Series:
    periods = timeline.complete(grain)[-MOST_HISTORY[grain] :]
    series = timeline.series(measure, periods) if periods else None
    filled = int(series.filled.sum()) if series else 0
    if not series or filled < LEAST_HISTORY[grain]:
        raise QueryError(
            f"There is too little history to forecast: {counted(filled, f'complete {grain}')} with data, where it takes"
            f" {LEAST_HISTORY[grain]}."
        )
    if filled < len(series.periods) / 2:
        raise QueryError(f"Most {grain}s have no rows, so there is no pattern to carry on. Try a longer period.")
    study.overall(measure, timeline.spanning(series.periods))
    if (current := Period.around(timeline.high, grain)) != periods[-1]:
        study.note(f"{Window.of(current).label} is incomplete, so it is estimated too, and its rows are not used.")
    if empty := len(series.periods) - filled:
        fate = "count as zero" if measure.is_total else "are filled in from their neighbours"
        study.note(f"{capital(grain)}s with no rows {fate}: {empty:,} of {len(series.periods):,}.")
    return series


def _bounded(found: Forecast, history: Numbers, measure: Measure) -> Numbers:
    """By estimate, low and high. What has never been negative, or over 100%, is not forecast to be."""
    bounds = np.stack([found.estimates, found.estimates - found.margins, found.estimates + found.margins])
    most = 100 if measure.column.unit == "%" and history.max() <= 100 else np.inf
    return np.asarray(np.clip(bounds, 0 if history.min() >= 0 else -np.inf, most))


def _rounded(values: Numbers) -> list[float]:
    return [significant(float(value), DIGITS) for value in values]


def _course(
    study: Study, timeline: Timeline, measure: Measure, series: Series, ahead: list[Period], bounds: Numbers
) -> Sheet:
    grain = ahead[0].grain
    known = list(zip(series.periods, series.values, strict=True))[-PERIODS_DRAWN[grain] :]
    rows: list[Row] = [[period.start, value, None, None, None] for period, value in known]
    # The line and the band set out from the last known point.
    rows[-1][2:] = [rows[-1][1]] * 3
    rows += [[period.start, None, *_rounded(bounds[:, at])] for at, period in enumerate(ahead)]
    columns = [timeline.period_column(grain), *map(measure.headed, ("", "Forecast", "95% low", "95% high"))]
    behind = [timeline.during(Window.of(period)) for period, _ in known]
    return study.sheet(f"{measure.name} by {grain}, with the forecast", columns, rows, series.grid, behind)


def _estimates(
    study: Study, measure: Measure, series: Series, ahead: list[Period], bounds: Numbers, targets: list[Period]
) -> Sheet:
    periods = [*series.periods, *ahead]
    values = np.concatenate([np.tile(np.nan_to_num(series.values), (3, 1)), bounds], axis=1)
    spans = (
        [*targets, targets[0].through(targets[-1])]
        if targets[1:] and measure.is_total and measure.adds_over_time
        else targets
    )
    rows: list[Row] = []
    for span in spans:
        inside = [span.start <= period.start < span.end for period in periods]
        rows.append([Window.of(span).label, *_rounded(values[:, inside].sum(1))])
        if sum(inside) > 1:
            study.note(f"The range for several {ahead[0].grain}s adds up theirs, so it errs on the wide side.")
    columns = [label_column("period"), *map(measure.headed, ("Forecast", "95% low", "95% high"))]
    return study.sheet(f"Forecast of {measure.name}", columns, rows, series.grid)


def _headline(study: Study, measure: Measure, table: Sheet, targets: list[Period]) -> str:
    def estimate(row: int) -> str:
        return f"{table.cite(row, 1)}, with a 95% range of {table.cite(row, 2)} to {table.cite(row, 3)}"

    opening = f"The forecast of {measure.subject}{study.setting}"
    first = f"{opening} for {Window.of(targets[0])} is {estimate(0)}."
    if len(table.rows) > len(targets):
        whole = f"for {Window.of(targets[0].through(targets[-1]))} is {estimate(-1)}"
        return f"{opening} {whole}. For {Window.of(targets[0])} it is {estimate(0)}."
    return f"{first} For {Window.of(targets[-1])} it is {estimate(-1)}." if targets[1:] else first


def _heading(measure: Measure, table: Sheet, series: Series, targets: list[Period], grain: str) -> str:
    (_, _, low, high), last, when = table.rows[0], series.values[-1], Window.of(targets[0]).inside
    if targets[0].grain != grain or not np.isfinite(last):
        return f"The outlook for {measure.subject} {when}"
    if low <= last <= high:
        return f"No clear rise or fall in {measure.subject} is expected {when}"
    return f"A {'rise' if last < low else 'fall'} in {measure.subject} is expected {when}"


def _backtest(study: Study, measure: Measure, series: Series, found: Forecast) -> Sheet:
    errors = sorted(found.errors.items(), key=lambda error: (error[0] != found.method, error[1]))
    rows: list[Row] = [[name, significant(error, DIGITS), found.trials] for name, error in errors if np.isfinite(error)]
    columns = [label_column("method"), measure.difference("Average miss"), number_column("periods tested")]
    return study.sheet("Each method's error in the backtest", columns, rows, series.grid)


def _tested(trial: Sheet, found: Forecast, grain: str) -> str:
    season = "the same weekday" if grain == "day" else "the year before"
    names = [MEANINGS[row[0]].format(grain=grain, season=season) for row in trial.rows]
    others = listed([f"{trial.cite(at, 1)} for {names[at]}" for at in range(1, len(names))])
    text = f"It comes from {names[0]}, which missed by {trial.cite(0, 1)} on average in a backtest on the last"
    text += f" {trial.cite(0, 2)} {grain}s" + (f", against {others}." if others else ".")
    is_blind = SEASONS[grain] > 1 and SEASONAL not in found.errors
    return f"{text} The history is too short to show a season." if is_blind else text
