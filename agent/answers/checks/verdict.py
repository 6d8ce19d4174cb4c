"""Run every check on a finished draft, and give it its warnings, notes and reading."""

import asyncio
from collections.abc import Sequence

from tabletrace.workspace import Result, Workspace, counted, listed

from ...events import Answer, Revision
from ...run import Finish, Run
from ..markup import read_markdown
from .evidence import Evidence, gather, lineage
from .figures import Tracer
from .labels import check_labels
from .numerals import Numeral, numerals_in
from .passages import Traced, passages_of
from .queries import query_faults, questions_of
from .rankings import Rankings, without_claims_in_headers


async def revision_for(run: Run, agent: str, decision: object, trail: Sequence[object]) -> Revision | None:
    """A model's failing draft goes back once."""
    if not isinstance(decision, Finish) or decision.composed or any(isinstance(item, Revision) for item in trail):
        return None
    answer = await asyncio.to_thread(verdict, run, decision)
    if not answer.warnings:
        return None
    revision = Revision(agent=agent, draft=decision.text, faults=answer.warnings)
    run.emit(revision)
    return revision


def verdict(run: Run, finish: Finish) -> Answer:
    answer = Answer(
        status=finish.status, text=finish.text, options=finish.options, offers=finish.offers, noun=finish.noun
    )
    if finish.status != "answered":
        return answer
    workspace = run.workspace
    traced, claims = _trace(run, finish, answer) if finish.figures is None else ([], [])
    answer.figures = [item.figure() for item in traced] if finish.figures is None else finish.figures
    cited = [cell.result for figure in answer.figures for cell in figure.cells if cell.result in workspace.results]
    answer.results = finish.results or _final_results(run, cited)
    used = lineage(workspace, answer.results)
    doubts = [] if finish.composed else query_faults(run, answer, traced)
    for item, figure in zip(traced, answer.figures, strict=False):
        figure.doubt = next((doubt.text for doubt in doubts if doubt.concerns(workspace, item)), "")
    faults = [figure.fault for figure in answer.figures if figure.fault] + claims
    faults += [warning for result in used for warning in result.warnings] + finish.warnings
    answer.warnings = list(dict.fromkeys(faults + _guessed_keys(workspace, used) + [doubt.text for doubt in doubts]))
    notes = [*finish.notes, *(note for result in used for note in result.notes)]
    notes += [breach for result in used for breach in result.breaches if breach not in answer.warnings]
    answer.notes = list(dict.fromkeys(notes + _cleaning(workspace, used)))
    answer.reading = " ".join(_reading(workspace, workspace.results[name]) for name in dict.fromkeys(answer.results))
    return answer


def _trace(run: Run, finish: Finish, answer: Answer) -> tuple[list[Traced], list[str]]:
    """The figures, and the faults that belong to none of them. A model's Markdown becomes the answer's markup."""
    workspace = run.workspace
    made = [step.observation.result for step in run.steps if step.observation.result]
    earlier = [r for exchange in run.history[-2:] for r in exchange.results if workspace.is_current(r)]
    pool = list({result.name: result for result in run.known + ([] if finish.composed else earlier) + made}.values())
    evidence = gather(workspace, pool)
    if not finish.composed:
        marked = read_markdown(finish.text, evidence.phrases)
        answer.text, answer.markup = marked.text, marked.markup
    passages = passages_of(answer.text, answer.markup, evidence)
    traced = Tracer(workspace, evidence, _facts(run, evidence), questions_of(run)).trace(answer.text, passages)
    text, claims = without_claims_in_headers(answer.text, evidence), []
    for at, passage in enumerate(passages):
        check_labels(passage, text, evidence.series)
        claims += Rankings(passage, passages[at + 1 :], text, evidence).faults()
    return traced, claims


def _final_results(run: Run, cited: list[str]) -> list[str]:
    """Those that figures lead to; with none, the last one that was made."""
    steps = [step for step in run.steps if step.observation.result]
    last = [step for step in steps if step.call.tool != "lookup"][-1:] or steps[-1:]
    names = cited or [step.observation.result.name for step in last if step.observation.result]
    return sorted(set(names), key=lambda name: int(name[1:]))


def _facts(run: Run, evidence: Evidence) -> dict[str, list[Numeral]]:
    """Row counts, and what the tools themselves said, such as a filter's totals."""
    said = {r.name: [f"{r.rows} ; {r.rows_used}", *r.notes] for r in reversed(evidence.results)}
    for step in run.steps:
        result = step.observation.result
        if not step.observation.failed and (result is None or result.is_evidence):
            summary = step.observation.summary.replace(result.title, "") if result else step.observation.summary
            said.setdefault(result.name if result else "", []).append(summary)
    return {name: numerals_in(" ; ".join(texts)) for name, texts in said.items()}


def _guessed_keys(workspace: Workspace, used: list[Result]) -> list[str]:
    return [
        f"The key {link} is a guess from its values. Confirm or remove it on the Data page."
        for link in workspace.relationships
        if link.guessed and any({link.table, link.parent} <= result.versions.keys() for result in used)
    ]


def _cleaning(workspace: Workspace, used: list[Result]) -> list[str]:
    tables = [
        workspace.tables[name]
        for name in dict.fromkeys(n for r in used for n in r.versions)
        if name in workspace.tables
    ]
    notes = [
        f"Cleaning in force on {t.name}: {'; '.join(step.description for step in t.steps)}." for t in tables if t.steps
    ]
    notes += [f"In {t.receipt.file}, {new} was read as {old}." for t in tables for new, old in t.options.rename.items()]
    lost = [table for table in tables if table.receipt.rejected_lines]
    return notes + [
        f"{t.receipt.file} has {counted(t.receipt.rejected_lines, 'unreadable line')}, not counted here." for t in lost
    ]


def _reading(workspace: Workspace, result: Result) -> str:
    rows = [step.rows_used for step in lineage(workspace, [result.name]) if step.rows_used is not None]
    where = f", where {listed(result.scope)}" if result.scope and not result.title.startswith("Rows where") else ""
    source = listed(list(result.versions)) or "no table"
    return f"{result.title}{where}, from {counted(rows[-1], 'row') + ' of ' if rows else ''}{source}."
