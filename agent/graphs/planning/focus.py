"""What a goal is about: its table, figures, labels and dates, from its own words and otherwise from the catalog."""

import re
from contextlib import suppress
from dataclasses import dataclass

from tabletrace.query import changes
from tabletrace.tools import (
    CUSTOMERS,
    AnalysisArguments,
    Dimension,
    Measure,
    Study,
    Timeline,
    amounts_of,
    dimensions_of,
    member_key,
    plain,
    quantity_of,
    yes_condition,
)
from tabletrace.workspace import Column, QueryError, Table, Workspace, listed, name_words, singular, traits_of

from ...events import Answer
from ...plan import Plan
from ...reader import Mentions, mentions_in, names_of_rows, read
from ...reading import Reading, Unanswerable
from .themes import is_about_analysis, themes_in

TELLING_LABELS = "category segment department product country region channel type plan".split()
READABLE_MEMBERS = range(3, 31)


@dataclass(frozen=True)
class Amount:
    formula: str
    """As a question would have it, so that a definition is worked out anew."""
    measure: Measure


@dataclass(frozen=True)
class Focus:
    table: str
    where: str
    amounts: list[Amount]
    """The first is the main one. A count of rows where there is nothing to add up."""
    labels: list[Dimension]
    """What to split by, the likeliest first."""
    names_labels: bool
    timeline: Timeline | None
    customer: Dimension | None
    themes: list[str]
    analysis: Reading | None
    """Where the whole goal reads as one."""
    mentions: Mentions
    headers: list[str]

    @property
    def main(self) -> Measure:
        return self.amounts[0].measure

    @property
    def is_about_a_rate(self) -> bool:
        return self.main.formula.lower().startswith("rate(")

    @property
    def unplaced(self) -> list[str]:
        words = [] if self.analysis else dict.fromkeys(self.mentions.unplaced)
        return [word for word in words if not is_about_analysis(word)]


def name_of(column: Column) -> str:
    return ".".join(column.origin or (column.name,))


def focus_of(workspace: Workspace, goal: str) -> Focus:
    found, themes, analysis = mentions_in(workspace, goal), themes_in(goal), _as_analysis(workspace, goal)
    if not (analysis or found.columns or found.formulas or found.tables or found.where):
        found = _with_takings(workspace, found)
    table, where, formulas = found.table, found.where, _formulas(workspace, found)
    if analysis:
        table, where = str(analysis.query.table), analysis.query.where
        formulas = list(analysis.arguments.get("show", [])) or (formulas if table == found.table else [])
    elif not formulas and (outcome := _outcome_in(where)) and ("drivers" in themes or re.search(r"ed'$", outcome)):
        # "Reduce returns" is about who returns, not only about the returned rows.
        where = " AND ".join(test for test in changes.conditions_of(where) if test != outcome)
        formulas = [f"rate({outcome})"]
    study = Study(workspace, AnalysisArguments(source=table, analysis="review", where=where))
    amounts, timeline = _amounts(study, formulas, with_quantity="leaders" in themes and "sell" in goal.lower()), None
    dates = [name_of(column) for column in found.columns if column.role == "time"][:1]
    with suppress(QueryError):
        given = AnalysisArguments(source=table, analysis="review", where=where, date="".join(dates))
        timeline = Timeline(Study(workspace, given), takes_period=False)
    named, usual = _labels(study, found, amounts[0].measure)
    has_dates = timeline is not None and timeline.low < timeline.high
    customer = member_key(workspace, study.rows, CUSTOMERS)
    return Focus(
        table,
        where,
        amounts,
        named or usual,
        bool(named),
        timeline if has_dates else None,
        customer,
        themes,
        analysis,
        found,
        [column.label for loaded in workspace.tables.values() for column in loaded.columns],
    )


def fit_to_correlate(workspace: Workspace, table: Table) -> list[Column]:
    traits = traits_of(workspace, table)
    return [c for c in table.measures if table.profiles[c.name].distinct > 2 and not traits.currency(c)]


def check_against_goal(report: Answer, plan: Plan, focus: Focus) -> None:
    """Add how the goal was read, and what in it was not."""
    notes = [*(focus.analysis.notes if focus.analysis else focus.mentions.notes), *report.notes]
    for header in [header for header in focus.headers if plain(header).lower() != header.lower()]:
        notes = [plain(header).join(re.split(rf"\b{re.escape(header)}\b", note)) for note in notes]
    report.notes = list(dict.fromkeys(notes))
    if not any(step.routine for step in plan.steps):
        return
    if focus.unplaced:
        words = listed([f"“{word}”" for word in focus.unplaced[:4]])
        report.warnings.append(f"Nothing in the data matches {words}, so this general report may miss the goal.")
    if "beyond_data" in focus.mentions.kinds and not focus.analysis:
        report.warnings.append("The data records what happened, not people's reasons, so this may miss the goal.")


def _as_analysis(workspace: Workspace, goal: str) -> Reading | None:
    with suppress(Unanswerable, QueryError):
        first, *others = read(workspace, goal)
        if first.tool == "analyse" and not others and isinstance(first.query.table, str):
            return first
    return None


def _with_takings(workspace: Workspace, found: Mentions) -> Mentions:
    """A goal that names nothing is about sales, where the tables have those or their makings."""
    sales = mentions_in(workspace, "sales")
    if not sales.formulas or sales.unplaced:
        return found
    sales.unplaced, sales.grain = found.unplaced, found.grain
    return sales


def _formulas(workspace: Workspace, found: Mentions) -> list[str]:
    return found.formulas + [name_of(c) for c in found.columns if c.role == "measure" or yes_condition(workspace, c)]


def _outcome_in(where: str) -> str:
    tests = [test for test in changes.conditions_of(where) if not test.startswith("during(")]
    return tests[0] if len(tests) == 1 else ""


def _amounts(study: Study, formulas: list[str], with_quantity: bool) -> list[Amount]:
    workspace, rows = study.workspace, study.rows
    flags = [column for column in rows.columns if yes_condition(workspace, column)]
    usual = amounts_of(workspace, rows) or [column for column in rows.measures if column not in flags]
    quantity = quantity_of(workspace, rows) if with_quantity else None
    wanted = formulas or [name_of(column) for column in usual[:1]]
    if quantity:
        # What sells best has two answers: by money, and by number.
        wanted = [*([f for f in wanted if f != name_of(quantity)] or [name_of(usual[0])]), name_of(quantity)]
    amounts: dict[str, Amount] = {}
    for formula in wanted:
        with suppress(QueryError):
            measure = study.measure(formula)
            amounts.setdefault(measure.formula, Amount(formula, measure))
    return list(amounts.values())[:2] or [Amount("count(*)", study.measure("count(*)"))]


def _labels(study: Study, found: Mentions, main: Measure) -> tuple[list[Dimension], list[Dimension]]:
    """Those that the goal names, and those that a reader would expect."""
    workspace = study.workspace
    columns = [c for c in found.columns if c.role in ("category", "text", "id") and not yes_condition(workspace, c)]
    columns += [c for name in found.tables if name != found.table for c in names_of_rows(workspace.tables[name])[:1]]
    fixed = {column.origin for column in main.inputs}
    named = []
    for column in columns:
        with suppress(QueryError):
            named.append(study.dimension(name_of(column)))
    usual = [d for d in dimensions_of(workspace, study.rows) if d.column.origin not in fixed]
    settled = [test.removeprefix("NOT ").partition(" = ")[0] for test in study.conditions]
    usual = [d for d in usual if not {d.formula, d.column.name} & set(settled)]

    def rank(dimension: Dimension) -> tuple[bool, bool, int]:
        profile, words = workspace.profile(dimension.column), set(map(singular, name_words(dimension.name)))
        place = next((at for at, word in enumerate(TELLING_LABELS) if word in words), len(TELLING_LABELS))
        is_cryptic = dimension.column.kind != "text" or bool(profile and {"Yes", "yes"} & set(profile.values))
        return is_cryptic, not profile or profile.distinct not in READABLE_MEMBERS, place

    own_names = [study.dimension(name_of(column)) for column in names_of_rows(workspace.tables[study.rows.name])[:1]]
    return named[:2], sorted(usual, key=rank)[:2] or own_names
