"""Exponential smoothing and two naive methods, and the backtest that chooses among them."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from .study import Numbers

SMOOTHING, NAIVE, SEASONAL = "Exponential smoothing", "Naive", "Seasonal naive"
LONGEST_SMOOTHED_SEASON = 12
MOST_TRIALS = 12
COVERAGE = 0.95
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


class _Smoother:
    """statsmodels' ETS in the form that fits a history best. `method` keeps its parameters for longer histories."""

    def __init__(self, history: Numbers, season: int, form: dict[str, Any] | None = None) -> None:
        # The optimiser does badly on numbers in the millions.
        self._scale = float(np.abs(history).mean()) or 1
        seasonal = 1 < season <= LONGEST_SMOOTHED_SEASON and len(history) >= 2 * season
        seasons: list[dict[str, Any]] = [{}, *([{"seasonal": "add", "seasonal_periods": season}] if seasonal else [])]
        trends: list[dict[str, Any]] = [{}, *([{"trend": "add", "damped_trend": True}] if len(history) >= 10 else [])]
        forms = [form] if form is not None else [cycle | trend for cycle in seasons for trend in trends]
        fits = [(self._model(history, form).fit(disp=False), form) for form in forms]
        self._fit, self.form = min(fits, key=lambda fit: np.nan_to_num(fit[0].aicc, nan=np.inf))

    def _model(self, history: Numbers, form: dict[str, Any]) -> Any:
        import pandas as pd
        from statsmodels.tsa.exponential_smoothing.ets import ETSModel

        return ETSModel(pd.Series(history / self._scale), error="add", **form)

    def method(self, history: Numbers, steps: int) -> Numbers:
        return self._scale * np.asarray(self._model(history, self.form).smooth(self._fit.params).forecast(steps))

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
        trials = min(trials, len(history) - 2 * season)
    start, reach = len(history) - trials, min(steps, trials)
    methods: dict[str, Method] = {NAIVE: _repeating(1)}
    if 1 < season <= start:
        methods[SEASONAL] = _repeating(season)
    with warnings.catch_warnings():
        # A fit that does not converge shows in its backtest.
        warnings.simplefilter("ignore")
        if np.ptp(history[:start]):
            methods[SMOOTHING] = _Smoother(history[:start], season).method
        errors = {name: _error(method, history, start, reach) for name, method in methods.items()}
        # Smoothing that only imitates the naive method is no better than it.
        best = min(errors, key=lambda name: errors[name] * (1.001 if name == SMOOTHING else 1))
        if best == SMOOTHING:
            return Forecast(best, *_Smoother(history, season).predict(steps), errors, trials)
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
