"""A plan from the goal and the catalog, with no model."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tabletrace.tools import Dimension, capital, plain, plural
from tabletrace.workspace import QueryError, Workspace, clipped

from ...plan import Phase, Plan
from ...reader import mentions_in, read
from ...reading import Unanswerable
from .data_checks import repeated_rows, safe_cleanings
from .focus import Focus, fit_to_correlate

LEAST_STEPS, MOST_STEPS = 3, 7
ENOUGH_ROWS, ENOUGH_DAYS = 20, 60
WORTH_CLEANING = 0.01
"""Fewer repeated rows than this share are reported and kept, so that the figures match those of any question."""
SUPPORT = {
    "change": ("inside", "unusual_then"),
    "drivers": ("inside",),
    "review": ("trend", "leaders", "concentration"),
    "forecast": ("trend",),
    "cohorts": ("concentration",),
    "concentration": ("leaders",),
    "unusual": ("trend",),
    "quality": ("spread",),
}
GENERAL = ("trend", "review", "leaders", "concentration")
WITHOUT_DATES = ("leaders", "spread", "correlations")


@dataclass(frozen=True)
class Step:
    routine: str
    title: str
    objective: str
    arguments: dict[str, Any] = field(default_factory=dict)
    phase: Phase = "analyse"


def outline(workspace: Workspace, goal: str, focus: Focus, questions: list[str]) -> Plan:
    """`questions` become steps of their own. Those steps that answer the goal come before those that support them."""
    offer = _Offer(workspace, focus)
    is_small = workspace.tables[focus.table].rows < ENOUGH_ROWS
    asked = [focus.analysis.arguments["analysis"]] if focus.analysis else _themes(focus, is_small)
    steps = [*offer.checks(), *(Step("", "", question) for question in questions)]
    # A review of no period in particular is of the whole time.
    if asked in ([], ["review"]) and not (focus.analysis and focus.analysis.arguments.get("period")):
        asked = [] if questions and not asked else list(GENERAL if focus.timeline else WITHOUT_DATES)
        if "during(" in focus.where and "review" in asked:
            asked.insert(0, "review")
    led = [theme for theme in asked if offer.steps(theme)]
    for theme in [*led, *SUPPORT.get("".join(led[:1]), ())]:
        steps += [step for step in offer.steps(theme) if step not in steps]
    for theme in ("drivers", *GENERAL, *WITHOUT_DATES, "total"):
        steps += [step for step in offer.steps(theme) if step not in steps][: max(LEAST_STEPS - len(steps), 0)]
    plan = Plan(title=clipped(capital(" ".join(goal.split())), 120), goal=goal)
    for step in steps[:MOST_STEPS]:
        plan = plan.add(step.objective, step.title, step.phase, step.routine, **step.arguments)
        plan = plan.leading(plan.steps[-1].id) if any(step in offer.steps(theme) for theme in led) else plan
    return plan


def _themes(focus: Focus, is_small: bool) -> list[str]:
    themes = [theme for theme in focus.themes if theme != "clean"]
    if "change" in themes and not focus.timeline:
        themes[themes.index("change")] = "drivers"
    if focus.is_about_a_rate and themes in ([], ["review"]) and not is_small:
        return ["drivers", "trend"]
    if focus.is_about_a_rate and "cohorts" in themes and not focus.timeline:
        themes[themes.index("cohorts")] = "drivers"
    return themes


class _Offer:
    """The steps that the data allows for each theme."""

    def __init__(self, workspace: Workspace, focus: Focus) -> None:
        self._workspace, self._focus, self._table = workspace, focus, workspace.tables[focus.table]
        self._subject = focus.main.subject

    def checks(self) -> list[Step]:
        table = self._table
        steps = self._quality()
        with suppress(QueryError):
            is_asked = "clean" in self._focus.themes
            cleanings = safe_cleanings(self._workspace, table)
            drops_rows = any(cleaning.operation == "remove_duplicates" for cleaning in cleanings)
            if (is_asked and cleanings) or (
                drops_rows and repeated_rows(self._workspace, table) >= WORTH_CLEANING * table.rows
            ):
                objective = "On a copy, unify labels' case and spacing, and drop rows that repeat even their id."
                steps.append(Step("clean", "Clean a copy", objective, phase="clean"))
        return steps

    def _quality(self) -> list[Step]:
        objective = f"Count the rows, blanks and duplicates of {plain(self._table.name)}."
        return [Step("quality", "Check the data", objective, phase="load")]

    def steps(self, theme: str) -> list[Step]:
        steps: list[Step] = getattr(self, f"_{theme}")()
        return steps

    def _analysis(self, name: str, title: str, objective: str, fits: bool, **more: Any) -> list[Step]:
        """One that the goal asks for is tried even where it does not fit, so that the report can say why not."""
        focus = self._focus
        arguments: dict[str, Any] = {"source": focus.table, "analysis": name, "where": focus.where}
        if focus.analysis and focus.analysis.arguments["analysis"] == name:
            arguments |= focus.analysis.arguments
        elif fits or (name in focus.themes and name != "review" and not focus.analysis):
            arguments |= {"show": [focus.amounts[0].formula]} | more
        else:
            return []
        return [Step("analyse", title, objective, {key: value for key, value in arguments.items() if value})]

    @property
    def _dates(self) -> dict[str, str]:
        return {"date": self._focus.timeline.formula} if self._focus.timeline else {}

    def _change(self) -> list[Step]:
        objective = f"Compare {self._subject} in the two periods, and find the groups that account for the change."
        goal = " ".join(self._focus.mentions.unplaced)
        direction = "fall" if re.search(r"(?i)\b(f[ae]ll|drop|declin|dip|slump|decreas)", goal) else ""
        return self._analysis("change", "Explain the change", objective, False, direction=direction, **self._dates)

    def _drivers(self) -> list[Step]:
        objective = f"Work out {self._subject}, and rank the factors that go with it."
        return self._analysis(
            "drivers", "Find the drivers", objective, self._focus.is_about_a_rate and self._table.rows >= ENOUGH_ROWS
        )

    def _review(self) -> list[Step]:
        timeline, show = self._focus.timeline, [amount.formula for amount in self._focus.amounts]
        objective = f"Set {self._subject} against the period before and a year before, and find the biggest movers."
        fits = timeline is not None and (
            "during(" in self._focus.where or len(timeline.complete(timeline.grain(2))) > 1
        )
        return self._analysis("review", "Review the period", objective, fits, show=show, **self._dates)

    def _forecast(self) -> list[Step]:
        objective = f"Forecast {self._subject}, and test the method on the past."
        return self._analysis("forecast", "Forecast", objective, False, **self._dates)

    def _cohorts(self) -> list[Step]:
        objective = "Group them by their first period, and follow how many come back."
        return self._analysis("cohorts", "Follow the cohorts", objective, False, show=[], **self._dates)

    def _concentration(self) -> list[Step]:
        focus = self._focus
        key = focus.labels[0] if focus.names_labels and "concentration" in focus.themes else focus.customer
        profile = self._workspace.profile(key.column) if key else None
        is_total = focus.main.is_total and focus.main.adds_over_time and bool(focus.main.inputs)
        fits = is_total and profile is not None and profile.distinct >= ENOUGH_ROWS
        objective = f"Find how much of {self._subject} comes from the top {plural(key.name) if key else 'few'}."
        return self._analysis(
            "concentration", "Measure concentration", objective, fits, by=[key.formula] if key else []
        )

    def _unusual(self) -> list[Step]:
        objective = f"Look for periods in which {self._subject} departs from its trend and season."
        return self._analysis("unusual", "Look for unusual periods", objective, False, **self._dates)

    def _unusual_then(self) -> list[Step]:
        """One odd day can make a month's change."""
        focus, timeline = self._focus, self._focus.timeline
        given = focus.analysis.arguments if focus.analysis else {}
        is_daily = (
            timeline is not None and timeline.spacing < 1.6 and (timeline.high - timeline.low).days >= ENOUGH_DAYS
        )
        fits = is_daily and bool(given.get("period") or "during(" in focus.where)
        more = self._dates | {name: given[name] for name in ("period", "date") if name in given}
        objective = f"See whether a few unusual days account for the change in {self._subject}."
        return self._analysis("unusual", "Look for unusual days", objective, fits, grain="day", **more)

    def _inside(self) -> list[Step]:
        objective = "If a group stands out, repeat the analysis within it."
        return [Step("inside", "Look inside the leading group", objective, phase="interpret")]

    def _trend(self) -> list[Step]:
        if not self._focus.timeline:
            return []
        return [Step("trend", "Chart the trend", f"Chart {self._subject} over time.", phase="visualise")]

    def _leaders(self) -> list[Step]:
        return [self._ranking(label) for label in self._focus.labels]

    def _ranking(self, label: Dimension) -> Step:
        objective = f"Rank {plural(label.name)} by {' and by '.join(a.measure.name for a in self._focus.amounts)}."
        return Step("leaders", f"Rank {plural(label.name)}", objective, {"by": label.formula})

    def _spread(self) -> list[Step]:
        inputs = self._focus.main.inputs
        if len(inputs) != 1 or inputs[0].role != "measure" or self._focus.is_about_a_rate:
            return []
        return [Step("spread", "Look at the spread", f"Summarise {plain(inputs[0].label)}, with any outliers.")]

    def _correlations(self) -> list[Step]:
        table = self._table
        varied = len(fit_to_correlate(self._workspace, table))
        if varied < 2 or (table.rows < ENOUGH_ROWS and "correlations" not in self._focus.themes):
            return []
        return [Step("correlations", "Find correlations", "Find the number columns that move together.")]

    def _total(self) -> list[Step]:
        return [Step("total", "Give the overall figure", f"Work out {self._subject} over all rows.")]


def questions_in(workspace: Workspace, goal: str, has_model: bool) -> list[str]:
    """The goal, or else its opening, if it asks for particular figures. That then becomes a step of its own."""
    opening = re.split(r"\n\s*\n", goal.strip())[0]
    found = mentions_in(workspace, opening)
    asks = found.columns and found.kinds & {"figure", "function", "count", "analysis", "share"}
    plain_ones = [text for text in (goal, opening) if _is_plain_question(workspace, text)]
    return plain_ones[:1] or ([opening] if has_model and asks and "inquiry" not in found.kinds else [])


def _is_plain_question(workspace: Workspace, text: str) -> bool:
    """Whether the reader is sure that it asks for figures. An analysis leads the plan by itself."""
    try:
        readings = read(workspace, text)
    except (Unanswerable, QueryError):
        return False
    return all(r.tool not in ("lookup", "analyse") and (r.tool or not r.query.only_filters) for r in readings)


def with_doubts(workspace: Workspace, plan: Plan) -> Plan:
    """Each step in someone's own words is read as a question would be, and marked if it cannot be."""
    for step in [step for step in plan.open_steps if not step.routine and not step.doubt]:
        try:
            read(workspace, step.objective)
        except Unanswerable as refusal:
            choices = "; ".join(f"“{option}”" for option in refusal.options[:3])
            plan = plan.doubted(step.id, f"{refusal.text} {choices}".strip())
        except QueryError as error:
            plan = plan.doubted(step.id, str(error))
    return plan
