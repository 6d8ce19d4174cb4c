"""What is wrong with the queries behind a model's answer, even where every figure is traced."""

from dataclasses import dataclass

from tabletrace.tools import parse_sql
from tabletrace.workspace import Result, Workspace

from ...events import Answer
from ...run import Run
from .breaches import Audit
from .conditions import Said, unasked, unused_flags, unused_labels
from .counts import noun_of
from .definitions import ignored, named_in, values_of
from .evidence import lineage
from .filters import filters_of
from .passages import Traced
from .periods import period_faults

EARLIER_QUESTIONS = 8


@dataclass(frozen=True)
class Doubt:
    text: str
    result: str = ""
    """With none, it is about the whole answer."""
    column: str = ""

    def concerns(self, workspace: Workspace, item: Traced) -> bool:
        if self.column:
            return any((datum.result.name, datum.column.name) == (self.result, self.column) for datum in item.data)
        cited = [datum.result.name for datum in item.data] + [item.fact_of or ""]
        return any(self.result in ("", result.name) for result in lineage(workspace, cited))


def questions_of(run: Run) -> list[str]:
    """This one, then those before it."""
    return [run.question, *(exchange.question for exchange in reversed(run.history[-EARLIER_QUESTIONS:]))]


def query_faults(run: Run, answer: Answer, traced: list[Traced]) -> list[Doubt]:
    used = lineage(run.workspace, answer.results)
    doubts = _breaches(run, answer, traced, used, _freehand(run))
    # The join's own warning is on the result already, and here only finds its figures.
    doubts += [Doubt(warning, result.name) for result in used for warning in result.warnings]
    return doubts + misfits(run, answer.results, answer.text)


def _breaches(run: Run, answer: Answer, traced: list[Traced], used: list[Result], freehand: set[str]) -> list[Doubt]:
    """Only in the columns that the answer quotes, if it quotes any."""
    audit = Audit(run.workspace, run.question, answer.text)
    doubts = [Doubt(breach, r.name) for r in used if r.name not in freehand for breach in r.breaches]
    for result in [result for result in used if result.name in answer.results]:
        quoted = [
            (d.column.name, item)
            for item in traced
            for d in item.data[: None if item.working else 1]
            if d.result.name == result.name
        ]
        for column in result.measures:
            items = [item for name, item in quoted if name == column.name]
            if items or not quoted or column.name == result.ranked_by:
                found = audit.breaches(result, column, result.name in freehand)
                noun = next(filter(None, map(noun_of, items)), set[str]())
                found += audit.repeated_count(result, column, noun) if result.name in freehand else []
                doubts += [Doubt(breach, result.name, column.name) for breach in found]
    return doubts


def _freehand(run: Run) -> set[str]:
    return {s.observation.result.name for s in run.steps if s.call.tool == "sql" and s.observation.result}


def misfits(run: Run, names: list[str], text: str = "") -> list[Doubt]:
    """Where these results take other rows than the question asks for. `text` is what a model said of them."""
    workspace, questions, freehand = run.workspace, questions_of(run), _freehand(run)
    used = lineage(workspace, names)
    is_cleaning = any(step.call.tool.startswith("clean") for step in run.steps)
    if not (run.checks_fit and used and all(result.sql for result in used)) or is_cleaning:
        return []
    used = [result for result in used if result.name not in run.copies.values()] or used
    others = [step.observation.result for step in run.steps if step.observation.result]
    others += [result for exchange in run.history[-2:] for result in exchange.results]
    # A filter may use what an earlier summary found, such as the top product or the mean.
    found = [r for r in others if r.name != used[-1].name and (r.ranked_by or r.rows == 1)]
    known = {str(cell).lower() for result in found for row in result.preview for cell in row}
    known |= values_of(workspace, named_in(workspace, " | ".join([*questions, text])))
    said = Said([*questions, text], known)
    filters = [found for result in used for found in filters_of(workspace, result, result.name in freehand)]
    shown = [workspace.results[name] for name in names if name in workspace.results]
    measured = {header for result in shown for column in result.columns for header in column.sources}
    trees = [tree for result in used if (tree := parse_sql(result.sql))]
    faults = ignored(workspace, named_in(workspace, run.question), used, trees)
    # An earlier turn's result, quoted again, was made for another question.
    own = {step.observation.result.name for step in run.steps if step.observation.result}
    if all(result.name in own for result in used):
        faults += unused_labels(workspace, run.question, used, filters)
        faults += unused_flags(workspace, run.question, used)
        faults += period_faults(workspace, run.question, used, filters)
    extra = [Doubt(fault, result.name) for result, fault in unasked(workspace, filters, said, measured)]
    return [*map(Doubt, faults), *extra]
