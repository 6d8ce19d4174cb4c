"""Drivers: the overall rate or mean, then the factors that go with it, ranked by strength."""

from tabletrace.workspace import QueryError, Row, listed

from ..base import Outcome
from .factors import FALSE_ALARMS, Examiner, Factor, outcome_of
from .measure import Measure
from .study import Sheet, Study, label_column, number_column
from .timeline import Timeline, Window
from .wording import capital, plural
from .writeup import Insight

TITLE = "Drivers"
FACTORS_RANKED, FACTORS_TOLD, FACTORS_CHECKED, GROUPS_SHOWN = 8, 3, 6, 10
ASSOCIATION = "These are associations, which do not show cause."


def keep_to_period(study: Study) -> None:
    if study.arguments.period:
        timeline = Timeline(study, takes_period=False)
        study.conditions.append(timeline.during(Window.of(timeline.named(study.arguments.period))))


def run(study: Study) -> Outcome:
    keep_to_period(study)
    outcome = outcome_of(study)
    measure, things = outcome.measure, plural(study.noun)
    study.overall(measure)
    examiner = Examiner(study, outcome)
    factors = examiner.factors()
    overall, headline = _headline(study, measure, outcome.above, outcome.is_flag)
    left_out = ""
    if examiner.restatements:
        verb = "it only restates" if len(examiner.restatements) == 1 else "they only restate"
        left_out = f" Left out, since {verb} the outcome: {listed(examiner.restatements)}."
    if not factors:
        lead = [headline, f"No other column puts the {things} into groups large enough to compare.{left_out}"]
        insight = study.insight(f"There are too few {things} to find drivers", " ".join(lead), overall)
        return study.outcome(overall, None, lead, title=TITLE, insights=[insight])
    clear = [factor for factor in factors if factor.chance < FALSE_ALARMS / len(factors) and factor.is_material]
    method = (
        f"Each of {listed([factor.dimension.name for factor in factors])} was tested by itself; numbers were cut into"
        " bands. Strength is the share of the outcome's variation that lies between a factor's groups. A factor counts"
        " only if it passes a test that allows for the number tried."
    )
    if not clear:
        return _no_driver(study, measure, factors[0], headline, left_out, method)
    told, echoes = _distinct(examiner, clear)
    details = [_Groups(study, measure, factor) for factor in told]
    ranking = _ranking(study, measure, clear[:FACTORS_RANKED])
    table = _all_groups(study, measure, clear[:FACTORS_RANKED])
    names = [factor.dimension.name for factor in told]
    strongest = f"It goes most strongly with {names[0]}" + (f", then {listed(names[1:])}" if names[1:] else "")
    text = f"{headline} {strongest}. {ASSOCIATION}{echoes}{left_out}"
    heading = f"{measure.subject} goes most strongly with {names[0]}"
    opening = study.insight(heading, text, ranking, ranking.chart("bar", 0, 1))
    first, others = details[0], [factor.dimension.name for factor in told[1:]]
    also = f"It also varies with {listed(others)}; these are" if others else "This is an"
    caveat = f"{also} association{'s' if others else ''}, not proof of cause."
    lead = [headline, f"It differs most by {names[0]}: {first.extremes()}.", caveat]
    return study.outcome(
        table,
        first.chart,
        lead,
        title=TITLE,
        insights=[opening, *(groups.insight(groups is first) for groups in details)],
        method=method,
        segment=told[0].dimension.condition(told[0].members[told[0].highest]),
        segment_name=first.group(told[0].highest),
    )


def _headline(study: Study, measure: Measure, value: str, is_flag: bool) -> tuple[Sheet, str]:
    things, counts = plural(study.noun), [f"count({value})"]
    counts += [f"count_if({value})"] if is_flag and measure.formula.startswith("rate") else []
    grid = study.scan(f"{measure.name} overall", [measure.formula, *counts])
    columns = [measure.headed(), number_column(things), number_column("of which yes")][: len(grid.values)]
    sheet = study.sheet(f"{measure.name} overall", columns, [list(grid.values)], grid, ["true"])
    if sheet.rows[0][0] is None:
        raise QueryError(f"There are no values for {measure.subject}{study.setting}.")
    among = f": {sheet.cite(0, 2)} of" if counts[1:] else ", over"

    return sheet, f"{capital(measure.subject)}{study.aside} is {sheet.cite(0, 0)}{among} {sheet.cite(0, 1)} {things}."


def _distinct(examiner: Examiner, clear: list[Factor]) -> tuple[list[Factor], str]:
    """The strongest that are not just a stronger one over again, and a sentence on those that are."""
    told, echoes = clear[:1], dict[str, list[str]]()
    for factor in clear[1:FACTORS_CHECKED]:
        if len(told) == FACTORS_TOLD:
            break
        if same := next((other for other in told if not examiner.holds_within(factor, other)), None):
            echoes.setdefault(same.dimension.name, []).append(factor.dimension.name)
        else:
            told.append(factor)
    said = [f" Once {known} is known, little is added by {listed(others, 'or')}." for known, others in echoes.items()]
    return told, "".join(said)


def _shown(factor: Factor) -> list[int]:
    """Bands keep their order. Of many labels, those at either end."""
    if factor.is_banded or factor.grid.compiled.columns[0].order or factor.dimension.column.numeric:
        return factor.large[: 2 * GROUPS_SHOWN] if len(factor.large) <= 2 * GROUPS_SHOWN else _ends(factor)
    return _ends(factor)


def _ends(factor: Factor) -> list[int]:
    order = sorted(factor.large, key=lambda at: -factor.figures[at])
    return order if len(order) <= GROUPS_SHOWN else order[: GROUPS_SHOWN // 2] + order[-GROUPS_SHOWN // 2 :]


class _Groups:
    """One factor's groups, with each one's figure and size."""

    def __init__(self, study: Study, measure: Measure, factor: Factor) -> None:
        self._study, self._measure, self._factor, self._shown = study, measure, factor, _shown(factor)
        dimension = factor.dimension
        columns = [label_column(dimension.name, dimension), measure.headed(), number_column(plural(study.noun))]
        rows = [[dimension.label(factor.members[at]), factor.figures[at], factor.rows[at]] for at in self._shown]
        behind = [dimension.condition(factor.members[at]) for at in self._shown]
        self.sheet = study.sheet(f"{measure.name} by {dimension.name}", columns, rows, factor.grid, behind)
        hidden = len(factor.members) - len(self._shown)
        self.chart = self.sheet.chart("bar", 0, 1, note="Small and middling groups are not drawn." if hidden else "")

    def group(self, at: int) -> str:
        return f"{plural(self._study.noun)} {self._where(at)}"

    def _where(self, at: int) -> str:
        dimension, member = self._factor.dimension, self._factor.members[at]
        if member is None:
            return f"with no {dimension.name}"
        label = dimension.label(member)
        return (
            f"where {dimension.name} is {label if self._factor.is_banded or dimension.column.numeric else f'“{label}”'}"
        )

    def _figure(self, at: int, sized: bool) -> str:
        row, factor = self._shown.index(at), self._factor
        size = f" ({self.sheet.cite(row, 2)} {plural(self._study.noun)})" if sized else ""
        label = "those with none" if factor.members[at] is None else f"“{self.sheet.rows[row][0]}”"
        return f"{self.sheet.cite(row, 1)} for {label}{size}"

    def extremes(self, sized: bool = False) -> str:
        return f"{self._figure(self._factor.highest, sized)} against {self._figure(self._factor.lowest, sized)}"

    def insight(self, is_first: bool) -> Insight:
        factor, subject = self._factor, self._measure.subject
        where = self._where(factor.highest)
        text = f"By {factor.dimension.name}, {subject} is {self.extremes(sized=True)}."
        advice = f"{'Start with' if is_first else 'Then look at'} {self.group(factor.highest)}."
        if is_first:
            advice += (
                f" Try any change on some of them first, and see whether {subject} moves: the link may not be causal."
            )
        return self._study.insight(f"{subject} is highest {where}", text, self.sheet, self.chart, advice)


def _ranking(study: Study, measure: Measure, factors: list[Factor]) -> Sheet:
    rows: list[Row] = []
    for factor in factors:
        label, top = factor.dimension.label, factor.highest
        rows.append(
            [capital(factor.dimension.name), _strength(factor), label(factor.members[top]), factor.figures[top]]
        )
    columns = [label_column("factor"), number_column("strength", "%"), label_column("highest group"), measure.headed()]
    behind = [factor.dimension.condition(factor.members[factor.highest]) for factor in factors]
    return study.sheet("Share of the variation that goes with each factor", columns, rows, factors[0].grid, behind)


def _strength(factor: Factor) -> float:
    return round(100 * factor.strength, 1 if factor.strength >= 0.001 else 3)


def _all_groups(study: Study, measure: Measure, factors: list[Factor]) -> Sheet:
    groups = [(factor, at) for factor in factors for at in _shown(factor)]
    rows = [
        [capital(f.dimension.name), f.dimension.label(f.members[at]), f.figures[at], f.rows[at], _strength(f)]
        for f, at in groups
    ]
    columns = [label_column("factor"), label_column("group"), measure.headed(), number_column(plural(study.noun))]
    behind = [factor.dimension.condition(factor.members[at]) for factor, at in groups]
    title = f"{measure.name} by each clear factor, strongest first"
    return study.sheet(title, [*columns, number_column("strength", "%")], rows, factors[0].grid, behind)


def _no_driver(study: Study, measure: Measure, nearest: Factor, headline: str, left_out: str, method: str) -> Outcome:
    groups = _Groups(study, measure, nearest)
    verdict = "There is no clear driver: allowing for the number of factors tested, none makes more than a slight"
    verdict += " difference or one that chance could explain."
    text = f"{headline} {verdict} The nearest is {nearest.dimension.name}, with {groups.extremes()}.{left_out}"
    advice = "Do not target any one group on this evidence. If something drives it, these columns do not show it."
    insight = study.insight(f"{measure.subject} has no clear driver", text, groups.sheet, groups.chart, advice)
    lead = [headline, verdict]
    return study.outcome(groups.sheet, groups.chart, lead, title=TITLE, insights=[insight], method=method)
