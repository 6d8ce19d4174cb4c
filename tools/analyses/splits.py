"""Take a change apart by each dimension, and tell the members that stand out from those that moved with the rest."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from tabletrace.workspace import QueryError

from .defaults import Dimension, dimensions_of, names_a_time
from .measure import Measure
from .study import Grid, Numbers, Study
from .timeline import Timeline, Window

MOST_DIMENSIONS = 12
FALSE_ALARMS = 0.05
"""The chance that any member of any dimension stands out where there is only noise."""
OUT_OF_STEP = 0.25
"""Of the excess that a member would have if the whole change were its own."""
SHUFFLES = 400
ENOUGH_DATES, ENOUGH_PERIODS, PERIODS_LOOKED_AT = 20, 8, 26


@dataclass(frozen=True)
class Parts:
    """Each array is by member, after any leading axes."""

    change: Numbers
    """These add up to the change of the whole."""
    mix: Numbers
    """For a ratio, what is due to the member's weight, and not to its own figure."""
    size: Numbers
    """The member's share of the whole."""

    @property
    def excess(self) -> Numbers:
        """What the member adds beyond its share of the change."""
        return np.asarray(self.change - self.size * self.change.sum(-1, keepdims=True))


def sums_of(values: Numbers) -> Numbers:
    """From a figure and any weight on the first axis, to amounts that add up: a total, or a ratio's two parts."""
    values = np.nan_to_num(values)
    return values if len(values) == 1 else np.stack([values[0] * values[1], values[1]])


def _shares(amounts: Numbers) -> Numbers:
    whole = amounts.sum(-1, keepdims=True)
    return np.asarray(np.divide(amounts, whole, out=np.zeros_like(amounts), where=whole != 0))


def parts_of(before: Numbers, after: Numbers) -> Parts:
    """Both are as `sums_of` gives them."""
    if len(before) == 1:
        return Parts(after[0] - before[0], np.zeros_like(after[0]), _shares(np.abs(before[0])))
    with np.errstate(all="ignore"):
        was, now = before[0] / before[1], after[0] / after[1]
    # A member that is new, or gone, changed only the mix.
    was, now = np.where(before[1] != 0, was, now), np.where(after[1] != 0, now, was)
    was, now = (np.where(np.isfinite(ratio), ratio, 0) for ratio in (was, now))
    old, new = _shares(before[1]), _shares(after[1])
    middle = ((old * was).sum(-1, keepdims=True) + (new * now).sum(-1, keepdims=True)) / 2
    mix = (new - old) * ((was + now) / 2 - middle)
    return Parts((old + new) / 2 * (now - was) + mix, mix, (old + new) / 2)


def _departure(before: Numbers, after: Numbers) -> Numbers:
    """The excess on a scale that does not grow with the whole."""
    excess = parts_of(before, after).excess
    whole = np.abs(after[0]).sum(-1, keepdims=True)
    return np.divide(excess, whole, out=np.zeros_like(excess), where=whole > 0) if len(before) == 1 else excess


def _change_per_row(before: Numbers, after: Numbers) -> Numbers:
    """From totals and counts of rows: how much more each member's mean row grew than the usual member's."""
    with np.errstate(all="ignore"):
        growth = np.log(after[0] / after[1]) - np.log(before[0] / before[1])
    weights = np.where(np.isfinite(growth), before[1] + after[1], 0)
    growth = np.where(np.isfinite(growth), growth, 0)
    return np.where(weights > 0, growth - (growth * _shares(weights)).sum(-1, keepdims=True), 0)


def _chances(
    departure: Callable[[Numbers, Numbers], Numbers], units: Numbers, is_after: NDArray[np.bool_], split: "Split"
) -> Numbers:
    """`units` are sums by day and member. A departure against the direction of the change counts for nothing."""
    dealt = np.random.default_rng(0).permuted(np.tile(is_after, (SHUFFLES, 1)), axis=1).astype(float)
    spread = np.sqrt((departure((1 - dealt) @ units, dealt @ units) ** 2).mean(0))
    found = departure(units[:, ~is_after].sum(1), units[:, is_after].sum(1)) * (-1 if split.total < 0 else 1)
    # The shuffles hold the departure itself, which this takes out again, as Student's t does.
    freedom, score = len(is_after) - 2, found / np.maximum(spread, 1e-12)
    own = np.minimum(score**2 / (freedom + 1), 0.99)
    return np.asarray(2 * stats.t.sf(np.sign(score) * np.sqrt(freedom * own / (1 - own)), freedom))


@dataclass
class Split:
    dimension: Dimension
    members: list[Any]
    values: Numbers
    """By figure and weight, by before and after, and by member."""
    grid: Grid
    standouts: list[int] = field(default_factory=list)
    is_tested: bool = False
    """Whether there were dates or periods enough to tell chance from a real departure."""

    def __post_init__(self) -> None:
        self.sums = sums_of(self.values)
        self.parts = parts_of(self.sums[:, 0], self.sums[:, 1])
        self.total = float(self.parts.change.sum())
        self.along = self.parts.change * (-1 if self.total < 0 else 1)
        self.order = [int(at) for at in np.argsort(-self.along, kind="stable")]

    def out_of_step(self, by: float = OUT_OF_STEP) -> list[int]:
        excess, whole = self.parts.excess * (-1 if self.total < 0 else 1), abs(self.total)
        enough = (excess > by * (1 - self.parts.size) * whole) & (excess > 0.05 * whole) & (self.along > 0.1 * whole)
        return [at for at in self.order if enough[at]]

    @property
    def leaders(self) -> list[int]:
        """Those that stand out, or else the one that moved furthest."""
        return self.standouts[:3] or self.order[:1]

    def rank(self) -> tuple[float, ...]:
        """Lowest for the split in which few members account for most of the change."""
        if self.standouts and self.is_tested:
            return 0, -abs(self.parts.excess[self.standouts].sum()) * 0.9 ** len(self.standouts)
        moves = np.cumsum(np.maximum(self.along[self.order], 0))
        needed = int(np.searchsorted(moves, moves[-1] / 2)) + 1
        if self.standouts:
            return 1, needed, -abs(self.parts.excess[self.standouts[0]])
        return 2, self.members[self.order[0]] is None, needed > 3, needed / len(self.members)

    def figure_of(self, members: list[int]) -> tuple[float, float]:
        """Before and after, for these members together."""
        sums = self.sums[:, :, members].sum(-1)
        with np.errstate(all="ignore"):
            before, after = sums[0] if len(sums) == 1 else sums[0] / sums[1]
        return float(before), float(after)


def dimensions_for(study: Study, measure: Measure) -> list[Dimension]:
    if study.arguments.by:
        return list(map(study.dimension, study.arguments.by))
    used = {column.origin for column in measure.inputs}
    found = dimensions_of(study.workspace, study.rows)
    found = [d for d in found if d.column.origin not in used and not names_a_time(study.workspace, d.column)]
    if found[MOST_DIMENSIONS:]:
        study.note(f"Only {MOST_DIMENSIONS} of the {len(found)} labels were tried. Name another to split by it.")
    return found[:MOST_DIMENSIONS]


def is_whole_of(sums: Numbers, wholes: list[float]) -> bool:
    """Whether the members' figures make up the whole's, as those of a distinct count or a median need not."""
    totals = sums.sum(-1)
    with np.errstate(all="ignore"):
        return bool(np.allclose(totals[0] if len(totals) == 1 else totals[0] / totals[1], wholes, rtol=1e-9, atol=1e-9))


class Splitter:
    def __init__(self, study: Study, timeline: Timeline, measure: Measure, before: Window, after: Window) -> None:
        self._study, self._timeline, self._measure = study, timeline, measure
        self._before, self._after = before, after
        self._both, self._is_after = timeline.during(before, after), timeline.during(after)

    def splits(self, wholes: list[float]) -> list[Split]:
        """The most telling first. `wholes` are the figure before and after."""
        found = [split for d in dimensions_for(self._study, self._measure) if (split := self.split(d, wholes))]

        for split in found:
            self._judge(split, FALSE_ALARMS / len(found) / len(split.members))
        return sorted(found, key=Split.rank)

    def split(self, dimension: Dimension, wholes: list[float]) -> Split | None:
        title = f"{self._measure.name} in both periods, by {dimension.name}"
        try:
            grid = self._study.scan(title, self._measure.parts, [self._is_after, dimension.formula], [self._both])
        except QueryError:
            if self._study.arguments.by:
                raise
            return None
        split = Split(dimension, grid.members[1], grid.along(0, [False, True]), grid)
        figures = split.values[0]
        in_both = np.isfinite(figures).all(0).any()
        # A status splits the rate of one of its own labels into all or nothing.
        restates = self._measure.column.unit == "%" and np.isin(figures[np.isfinite(figures)], (0, 100)).all()
        is_telling = bool(self._study.arguments.by) or (in_both and not (restates and np.nanstd(figures, 0).max() == 0))
        return split if len(split.members) > 1 and is_telling and is_whole_of(split.sums, wholes) else None

    def _judge(self, split: Split, chance: float) -> None:
        timeline, before, after = self._timeline, self._before, self._after
        dates = min(before.days, after.days) / timeline.spacing
        by_days = self._measure.adds_over_time and 2 * dates >= ENOUGH_DATES
        periods = timeline.complete(after.period.grain) if after.is_one_period and not by_days else []
        split.is_tested = by_days or len(periods) >= ENOUGH_PERIODS
        if not split.is_tested:
            split.standouts = split.out_of_step(2 * OUT_OF_STEP)
        elif candidates := split.out_of_step():
            chances = self._by_shuffling(split) if by_days else self._by_history(split)
            split.standouts = [at for at in candidates if chances[at] < chance]

    def _by_shuffling(self, split: Split) -> Numbers:
        """The chance of each member's departure, were the days of the two periods dealt out at random."""
        unit, measure = "week" if self._after.days > 200 else "day", self._measure
        keys = [self._is_after, self._timeline.key(unit), split.dimension.formula]
        title = f"{measure.name} by {unit} and {split.dimension.name}"
        counted = [] if measure.weight or not measure.inputs else ["count(*)"]
        grid = self._study.scan(title, [*measure.parts, *counted], keys, [self._both])
        values = np.nan_to_num(Grid(grid.members, grid.along(0, [False, True]), grid.compiled).along(2, split.members))
        has_rows = np.abs(values).sum((0, 3)) > 0
        units, is_after = values[:, has_rows], np.nonzero(has_rows)[0] > 0
        if not counted:
            return _chances(_departure, sums_of(units), is_after, split)
        # Fewer rows, or less in each, shows far sooner by itself than in a total that both make noisy.
        views = [(_departure, units[:1]), (_departure, units[1:]), (_change_per_row, units)]
        return np.asarray(len(views) * np.min([_chances(*view, is_after, split) for view in views], axis=0))

    def _by_history(self, split: Split) -> Numbers:
        """The chance of each member's departure, going by those from one period to the next at other times."""
        timeline, period = self._timeline, self._after.period
        periods = timeline.complete(period.grain)
        periods = periods[: max(periods.index(period) + 1, PERIODS_LOOKED_AT)][-PERIODS_LOOKED_AT:]
        title = f"{self._measure.name} by {period.grain} and {split.dimension.name}"
        keys = [timeline.key(period.grain), split.dimension.formula]
        grid = self._study.scan(title, self._measure.parts, keys, [timeline.spanning(periods)])
        values = Grid(grid.members, grid.along(0, timeline.starts(periods)), grid.compiled).along(1, split.members)
        sums = sums_of(values)
        others = [at for at in range(len(periods) - 1) if period not in periods[at : at + 2]]
        spread = np.sqrt((_departure(sums[:, :-1], sums[:, 1:])[others] ** 2).mean(0))
        # A member that seldom has rows has shown too little of how it varies.
        is_rare = np.isfinite(values[0]).mean(0) < 0.5
        spread = np.maximum(np.where(is_rare, spread.max(), spread), 1e-12)
        scores = np.abs(_departure(split.sums[:, 0], split.sums[:, 1])) / spread
        return np.asarray(2 * stats.t.sf(scores, len(others) / 1.5))
