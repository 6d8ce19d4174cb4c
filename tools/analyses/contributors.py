"""One split of a change as a table, a waterfall and sentences."""

from dataclasses import dataclass

import numpy as np

from tabletrace.workspace import Row, listed

from ..charts.spec import Chart
from .splits import Split
from .study import Sheet, Study, label_column, number_column
from .timeline import Timeline, Window
from .two_periods import Step
from .wording import capital, percentage, plural

MEMBERS_SHOWN = 6
BEFORE, AFTER, CHANGE, SHARE = 1, 2, 3, 4


@dataclass(frozen=True)
class Comparison:
    """A figure in two periods."""

    study: Study
    timeline: Timeline
    before: Window
    after: Window
    step: Step

    @property
    def both(self) -> str:
        return self.timeline.during(self.before, self.after)

    def waterfall(
        self, title: str, steps: list[Row], split: Split | None = None, behind: list[str] | None = None
    ) -> Chart:
        """`steps` are each a label and an amount."""
        (was, now), during = self.step.values, self.timeline.during
        rows = [[self.before.label, was], *steps, [self.after.label, now]]
        tests = [during(self.before), *(behind or [self.both for _ in steps]), during(self.after)]
        label = label_column(split.dimension.name, split.dimension) if split else label_column("step")
        fed_by = split.grid if split else self.study.compiled([self.step.measure.formula], where=[self.both])
        sheet = self.study.sheet(title, [label, self.step.measure.headed()], rows, fed_by, tests)
        return sheet.chart("waterfall", 0, 1, has_ends=True)

    def share_of(self, amount: float) -> float | None:
        return round(100 * amount / self.step.change, 1) if self.step.change else None


class Contributors:
    """The members that moved most, and the rest as one, so that the rows add up to the change."""

    def __init__(self, comparison: Comparison, split: Split) -> None:
        self._comparison, self.split, self._step = comparison, split, comparison.step
        study, dimension, measure = comparison.study, split.dimension, comparison.step.measure
        by_size = [int(at) for at in np.argsort(-np.abs(split.parts.change), kind="stable")]
        room = MEMBERS_SHOWN + 1 if len(by_size) == MEMBERS_SHOWN + 1 else MEMBERS_SHOWN
        kept = list(dict.fromkeys([*split.leaders, split.order[-1], *by_size]))[:room]
        self._shown = [at for at in split.order if at in kept]
        rest = [at for at in split.order if at not in kept]
        labels = [dimension.label(split.members[at]) for at in self._shown] + (["All others"] if rest else [])
        groups = [[at] for at in self._shown] + ([rest] if rest else [])
        tests = [dimension.condition(split.members[at]) for at in self._shown]
        tests += [f"NOT {dimension.condition(*(split.members[at] for at in self._shown))}"] if rest else []
        behind = [f"{comparison.both} AND {test}" for test in tests]
        amounts = [float(split.parts.change[group].sum()) for group in groups]
        title = f"Change in {measure.name} by {dimension.name}"
        self.chart = comparison.waterfall(title, [*map(list, zip(labels, amounts, strict=True))], split, behind)
        columns = [
            label_column(dimension.name, dimension),
            measure.headed(comparison.before.label),
            measure.headed(comparison.after.label),
            measure.difference("Effect on the whole" if measure.weight else "Change"),
            number_column("share of the change", "%"),
        ]
        rows = [
            [label, *split.figure_of(group), amount, comparison.share_of(amount)]
            for label, group, amount in zip(labels, groups, amounts, strict=True)
        ]
        self.sheet: Sheet = study.sheet(title, columns, rows, split.grid, behind)

    def row_of(self, member: int) -> int:
        return self._shown.index(member)

    def amount(self, member: int) -> str:
        row, measure = self.row_of(member), self._step.measure
        change = self.sheet.rows[row][CHANGE]
        size = self.sheet.cite(row, CHANGE, measure.size_of(change))
        if measure.weight:
            return f"which {'took off' if change < 0 else 'added'} {size}"
        return f"{'down' if change < 0 else 'up'} {size}"

    def _share(self, member: int) -> str:
        row, noun = self.row_of(member), self._step.noun
        share = self.sheet.rows[row][SHARE]
        if share is None or share <= 0:
            return ""
        return f", more than the whole {noun}" if share > 100 else f", or {self.sheet.cite(row, SHARE)} of the {noun}"

    @property
    def names(self) -> str:
        split = self.split
        if len(split.leaders) == 1:
            return split.dimension.called(split.members[split.leaders[0]])
        labels = [split.dimension.label(split.members[at]) for at in split.leaders]
        return f"the {plural(split.dimension.name)} {listed(labels)}"

    @property
    def is_most(self) -> bool:
        return bool(self.split.along[self.split.leaders].sum() > abs(self.split.total) / 2)

    def largest(self) -> str:
        split, first = self.split, self.split.leaders[0]
        called = split.dimension.called(split.members[first])
        return f"The largest contributor is {called}, {self.amount(first)}{self._share(first)}."

    def following(self) -> str:
        split = self.split
        others = [f"{split.dimension.label(split.members[at])}, {self.amount(at)}" for at in split.leaders[1:]]
        return f" Then {'; then '.join(others)}." if others else ""

    def against_the_rest(self) -> str:
        """How the leading member moved beside the others, and whether that is more than chance."""
        split, measure, pen = self.split, self._step.measure, self.sheet.pen
        first, row = split.leaders[0], self.row_of(split.leaders[0])
        rest = [at for at in split.order if at not in split.leaders]
        was, now = split.figure_of(rest)
        if None in self.sheet.rows[row][BEFORE : AFTER + 1] or not np.isfinite(was + now):
            return self.verdict()
        own = Step(self.sheet, measure, (row, BEFORE), (row, AFTER))
        size = (
            percentage(abs(100 * (now - was) / was)) if own.has_percentage and was > 0 else measure.size_of(now - was)
        )
        cells = [self.sheet.cell(at, c) for c in (AFTER, BEFORE) for at in range(len(self.sheet.rows)) if at != row]
        moved = pen.figure(size, *cells, working=f"The others together: {now:,.2f} against {was:,.2f}")
        others = f"{'fell' if now < was else 'rose'} {moved}" if round(now - was, 8) else "did not change"
        label = split.dimension.label(split.members[first])
        subject = f"Its own {measure.name}" if measure.weight else label if split.leaders[1:] else "It"
        return f"{subject} {own.moved()} while the rest {others}. {self.verdict()}"

    def verdict(self) -> str:
        split = self.split
        if split.standouts and split.is_tested:
            return f"{capital(self.names)} moved out of step with the rest, by more than chance would explain."
        first = split.leaders[0]
        if first not in split.out_of_step():
            if split.along[first] < 1.25 * split.parts.size[first] * abs(split.total):
                return "It leads because of its size: it only moved in step with the rest, or less."
            return "That gap is only a small part of the whole change."
        if split.is_tested:
            return "A gap like that can arise by chance, so the data does not point to it as a cause."
        return "There is too little history to tell whether that gap is more than chance."
