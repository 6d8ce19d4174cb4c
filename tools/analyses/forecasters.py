"""Exponential smoothing and two naive methods, and the backtest that chooses among them."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from .study import Numbers

SMOOTHING, NAIVE, SEASONAL = "Exponential smoothing", "Naive", "Seasonal naive"
LONGEST_SMOOTHED_SEASON = 12
MOST_TRIALS = 12
COVERAGE = 0.95
Form = dict[str, Any]
Method = Callable[[Numbers, int], Numbers]
"""From a history and a number of steps, to an estimate for each."""


@dataclass(frozen=True)
class Forecast:
    method: str
    estimates: Numbers
    margins: Numbers
    """Half the width of each interval."""
    errors: dict[str, float]
    """Each method's mean absolute error in the backtest."""
    trials: int


def _repeating(season: int) -> Method:
    return lambda history, steps: np.resize(history[-season:], steps)


def _forms(periods: int, season: int) -> list[Form]:
    seasonal = 1 < season <= LONGEST_SMOOTHED_SEASON and periods >= 2 * season
    seasons: list[Form] = [{}, *([{"seasonal": "add", "seasonal_periods": season}] if seasonal else [])]
    # Left free, the damping fitted to a short history flattens a plain trend.
    trends: list[Form] = [{}, {"trend": "add", "damped_trend": True, "bounds": {"damping_trend": (0.97, 0.98)}}]
    return [cycle | trend for cycle in seasons for trend in trends]


class _Smoother:
    """One form of statsmodels' ETS, fitted to a history. `method` keeps its parameters for longer histories."""

    def __init__(self, history: Numbers, form: Form) -> None:
        # The optimiser does badly on numbers in the millions.
        self._scale, self.form = float(np.abs(history).mean()) or 1, form
        self._fit = self._model(history, form).fit(disp=False, maxiter=200)

    def merit(self, history: Numbers, start: int) -> float:
        """Its misses one step ahead from `start` on. A trend or a season has to earn its place."""
        misses = np.asarray(self._model(history, self.form).smooth(self._fit.params).resid)[start:]
        parts = len(self.form.keys() & {"trend", "seasonal"})
        return float(np.nan_to_num(np.abs(misses).mean(), nan=np.inf)) * 1.1**parts

    def _model(self, history: Numbers, form: Form) -> Any:
        # It writes into the bounds that it is given.
        return ETSModel(pd.Series(history / self._scale), error="add", **deepcopy(form))

    def method(self, history: Numbers, steps: int) -> Numbers:
        return np.asarray(self._scale * self._model(history, self.form).smooth(self._fit.params).forecast(steps))

    def predict(self, steps: int) -> tuple[Numbers, Numbers]:
        """The library's interval takes the fitted parameters as known, so it is widened for a short history."""
        known = int(self._fit.nobs)
        prediction = self._fit.get_prediction(known, known + steps - 1)
        freedom = max(known - len(self._fit.params), 3)
        spread = np.sqrt(np.asarray(prediction.forecast_variance) * known / freedom)
        margins = stats.t.isf((1 - COVERAGE) / 2, freedom) * spread
        return self._scale * np.asarray(prediction.predicted_mean), self._scale * margins


def forecast_of(history: Numbers, steps: int, season: int) -> Forecast:
    """Each method forecasts the last few periods from those before them, and the closest is used."""
    trials = min(max(3, len(history) // 3), MOST_TRIALS)
    if 1 < season <= LONGEST_SMOOTHED_SEASON and len(history) - 2 * season >= 3:
        trials = min(trials, max(3, (len(history) - 2 * season) * 2 // 3))
    start, reach = len(history) - trials, min(steps, trials)
    methods: dict[str, Method] = {NAIVE: _repeating(1)}
    if 1 < season <= start:
        methods[SEASONAL] = _repeating(season)
    with warnings.catch_warnings():
        # A fit that does not converge shows in its backtest.
        warnings.simplefilter("ignore")
        smoothers = [_Smoother(history[:start], form) for form in _forms(start, season) if np.ptp(history[:start])]
        if smoother := min(smoothers, key=lambda smoother: smoother.merit(history, start), default=None):
            methods[SMOOTHING] = smoother.method
        errors = {name: _error(method, history, start, reach) for name, method in methods.items()}
        # Smoothing that only imitates the naive method is no better than it.
        best = min(errors, key=lambda name: errors[name] * (1.001 if name == SMOOTHING else 1))
        if smoother and best == SMOOTHING:
            return Forecast(best, *_Smoother(history, smoother.form).predict(steps), errors, trials)
    lag = season if best == SEASONAL else 1
    misses = history[lag:] - history[:-lag]
    spread = np.sqrt(np.mean(misses**2) * (np.arange(steps) // lag + 1))
    return Forecast(
        best, methods[best](history, steps), stats.t.isf((1 - COVERAGE) / 2, len(misses)) * spread, errors, trials
    )


def _error(method: Method, history: Numbers, start: int, reach: int) -> float:
    misses = [
        np.abs(method(history[:origin], len(actual := history[origin : origin + reach])) - actual)
        for origin in range(start, len(history))
    ]
    return float(np.nan_to_num(np.concatenate(misses).mean(), nan=np.inf))
