"""What trend and season lead one to expect of each period, and how far from that is still ordinary."""

import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import stats
from statsmodels.nonparametric.smoothers_lowess import lowess

from .study import Numbers

FALSE_ALARMS = 0.01
"""The chance that any period counts as unusual where there is only noise."""
POWERS = (1, 1 / 2, 1 / 3)
"""Totals of a few large rows are skewed, and look far less so under a root."""
LEAST_DEPARTURE = 0.02
Fit = tuple[Numbers, Numbers, bool]
"""The expected values, the trend alone, and whether a season was worth having."""


@dataclass(frozen=True)
class Baseline:
    expected: Numbers
    low: Numbers
    high: Numbers
    scores: Numbers
    """How far each period lies out, where 1 is the edge of the ordinary."""
    is_seasonal: bool


def baseline_of(values: Numbers, season: int, span: int) -> Baseline:
    """`span` is how many periods the trend is smoothed over. NaN stands for a period that is not judged."""
    known, powers = np.isfinite(values), POWERS if np.nanmin(values) >= 0 else POWERS[:1]
    with warnings.catch_warnings():
        # A place in the season that has no values has no median.
        warnings.simplefilter("ignore", RuntimeWarning)
        fit = cache(lambda power: _fit(values**power, season, span))
        power = next((p for p in powers if _skew((values**p - fit(p)[0])[known]) < 0.05), powers[-1])
        # A strong root would make every quiet day look like an outage.
        above, below = (_on_scale(values, p, fit(p), season, span) for p in (power, max(power, POWERS[1])))
    scores = np.where(above.scores > 0, above.scores, np.minimum(below.scores, 0))
    scores[np.abs(np.nan_to_num(values - above.expected)) < LEAST_DEPARTURE * np.abs(above.expected)] = 0
    return Baseline(above.expected, below.low, above.high, scores, above.is_seasonal)


def _on_scale(values: Numbers, power: float, fit: Fit, season: int, span: int) -> Baseline:
    (expected, trend, is_seasonal), known = fit, np.isfinite(values)
    misses, count = np.nan_to_num(values**power - expected), int(known.sum())
    # The trend was fitted to these same periods, so they miss it by less than a new one would.
    spread = max(_spread(misses[known]) * (1 + 1.5 / span), 1e-6 * np.nanmean(np.abs(values**power)), 1e-12)
    reach = spread * stats.t.isf(FALSE_ALARMS / 2 / count, max(count / 2, 6))
    scores = misses / reach
    # With few cycles, one odd period makes its place in the other cycles look odd the other way.
    for place in range(season) if is_seasonal and len(values) < 4 * season else []:
        own = np.arange(place, len(values), season)
        sizes = np.abs(misses[own] if len(own) > 2 else np.nan_to_num(values**power - trend)[own])
        scores[np.delete(own, sizes.argmax())] = 0
    floor = 0 if np.nanmin(values) >= 0 else -np.inf
    middle, low, high = (
        np.maximum(edge, floor) ** (1 / power) for edge in (expected, expected - reach, expected + reach)
    )
    return Baseline(middle, low, high, scores, is_seasonal)


def _fit(values: Numbers, season: int, span: int) -> Fit:
    trend = _trend(values, span)
    if season < 2 or np.isfinite(values).sum() < 2 * season:
        return trend, trend, False
    # Whole cycles give a first trend with no season in it. Each is then refined without the other.
    cycles = values[: len(values) // season * season].reshape(-1, season)
    levels = np.nanmedian(cycles - np.nanmedian(cycles, axis=0), axis=1)
    middles, known_levels = np.arange(len(cycles)) * season + (season - 1) / 2, np.isfinite(levels)
    under = np.interp(np.arange(len(values)), middles[known_levels], levels[known_levels])
    for _ in range(2):
        usual = np.array([np.nanmedian((values - under)[place::season]) for place in range(season)])
        shape = np.resize(np.nan_to_num(usual - np.nanmean(usual)), len(values))
        under = _trend(values - shape, max(span, 2 * season + 1))
    cycle = _season(values - under, season)
    known = np.isfinite(values)
    is_better = _spread((values - under - cycle)[known]) < 0.97 * _spread((values - trend)[known])
    return (under + cycle, under, True) if is_better else (trend, trend, False)


def _trend(values: Numbers, span: int) -> Numbers:
    places, known = np.arange(len(values), dtype=float), np.isfinite(values)
    # lowess breaks down where most misses are exactly zero.
    nudge = 1e-9 * (np.nanmean(np.abs(values)) or 1) * np.random.default_rng(0).standard_normal(known.sum())
    share = min(1, span / known.sum())
    smooth = lowess(values[known] + nudge, places[known], share, it=2, delta=span // 10, is_sorted=True)
    return np.asarray(np.interp(places, smooth[:, 0], smooth[:, 1]))


def _season(detrended: Numbers, season: int) -> Numbers:
    """For each period, the median of the nearest other periods at its place in the cycle."""
    padded = np.pad(detrended, 13 * season, constant_values=np.nan)
    others = [padded[cycle * season :][: len(detrended)] for cycle in range(27) if cycle != 13]
    return np.nan_to_num(np.nanmedian(others, axis=0))


def _spread(misses: Numbers) -> float:
    """As a standard deviation, which a few outliers do not move and heavy tails do."""
    shares = [0.5, 0.8, *([0.95] if len(misses) >= 100 else [])]
    return float(max(np.quantile(np.abs(misses), share) / stats.norm.ppf((1 + share) / 2) for share in shares))


def _skew(misses: Numbers) -> float:
    low, middle, high = np.quantile(misses, [0.1, 0.5, 0.9])
    return float((high + low - 2 * middle) / (high - low)) if high > low else 0
