"""Run every check on a finished draft, and give it its warnings, notes and reading."""

import asyncio
from collections.abc import Sequence

from tabletrace.tools import parse_sql
from tabletrace.workspace import Result, Workspace, counted, listed

from ...events import Answer, Figure, Revision
from ...reader.hints import hints_for
from ...run import Finish, Run
from .claims import check_claims
from .definitions import ignored, values_of
from .evidence import gather, lineage
from .figures import trace_figures
from .fit import fit_faults
from .numerals import Numeral, numerals_in

EARLIER_QUESTIONS = 8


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
    made = [step.observation.result for step in run.steps if step.observation.result]
    earlier = (
        []
        if finish.composed
        else [r for exchange in run.history[-2:] for r in exchange.results if workspace.is_current(r)]
    )
    pool = list({result.name: result for result in run.known + earlier + made}.values())
    claims: list[str] = []
    if finish.figures is None:
        answer.figures, claims = _traced(run, finish.text, pool)
    else:
        answer.figures = finish.figures
    cited = [cell.result for figure in answer.figures for cell in figure.cells if cell.result in workspace.results]
    answer.results = finish.results or _final_results(run, cited)
    used = lineage(workspace, answer.results)
    faults = [figure.fault for figure in answer.figures if figure.fault] + claims
    faults += (
        [warning for result in used for warning in result.warnings] + finish.warnings + _guessed_keys(workspace, used)
    )
    breaches = [breach for result in used for breach in result.breaches]
    if not finish.composed:
        faults += breaches + (_misfits(run, used) if run.checks_fit else [])
    answer.warnings = list(dict.fromkeys(faults))
    answer.notes = list(
        dict.fromkeys(
            [
                *finish.notes,
                *(note for result in used for note in result.notes),
                *(b for b in breaches if b not in faults),
                *_cleaning(workspace, used),
            ]
        )
    )
    answer.reading = " ".join(_reading(workspace, workspace.results[name]) for name in dict.fromkeys(answer.results))
    return answer


def _traced(run: Run, text: str, pool: list[Result]) -> tuple[list[Figure], list[str]]:
    evidence = gather(run.workspace, pool)
    asked = numerals_in(
        " ; ".join([run.question, *(exchange.question for exchange in run.history[-EARLIER_QUESTIONS:])])
    )
    traced = trace_figures(text, evidence, _facts(run, pool), asked)
    claims = check_claims(text, traced, evidence)
    return [item.figure() for item in traced], claims


def _final_results(run: Run, cited: list[str]) -> list[str]:
    """Those that figures lead to; with none, the last one that was made."""
    steps = [step for step in run.steps if step.observation.result]
    last = [step for step in steps if step.call.tool != "lookup"][-1:] or steps[-1:]
    names = cited or [step.observation.result.name for step in last if step.observation.result]
    return sorted(set(names), key=lambda name: int(name[1:]))


def _facts(run: Run, pool: list[Result]) -> dict[str, list[Numeral]]:
    """Row counts, and what the tools themselves said, such as a filter's totals."""
    said = {r.name: [f"{r.rows} ; {r.rows_used}", *r.notes, *r.scope] for r in reversed(pool) if r.is_evidence}
    for step in run.steps:
        result = step.observation.result
        if not step.observation.failed and (result is None or result.is_evidence):
            said.setdefault(result.name if result else "", []).append(step.observation.summary)
    tables = {name for result in pool for name in result.versions}
    for table in (run.workspace.tables[name] for name in tables if name in run.workspace.tables):
        said[table.name] = [f"{table.rows} ; {len(table.columns)}"]
    return {name: numerals_in(" ; ".join(texts)) for name, texts in said.items()}


def _misfits(run: Run, used: list[Result]) -> list[str]:
    cleaned = any(step.call.tool.startswith("clean") for step in run.steps)
    if not used or cleaned or not all(result.sql for result in used):
        return []
    used = [result for result in used if result.name not in run.copies.values()] or used
    workspace, table = run.workspace, next(iter(used[0].versions), "")
    trees = [tree for result in used if (tree := parse_sql(result.sql))]
    hints = hints_for(workspace, run.question, near=table)
    others = [step.observation.result for step in run.steps if step.observation.result]
    others += [result for exchange in run.history[-2:] for result in exchange.results]
    # A filter may use what an earlier summary found, such as the top product or the mean.
    found = [r for r in others if r is not used[-1] and (r.ranked_by or (r.rows == 1 and r.columns[0].function))]
    derived = {str(cell).lower() for result in found for row in result.preview for cell in row}
    named = [token.definition for token in hints.linked.tokens if token.definition]
    hints.conditions.tests[:] = [t for t in hints.conditions.tests if t.column.label not in [d.name for d in named]]
    unused = ignored(workspace, named, used, trees)
    if not fit_faults(trees, hints, [], derived | values_of(workspace, named)):
        return unused
    earlier = [hints_for(workspace, exchange.question, near=table) for exchange in run.history[-EARLIER_QUESTIONS:]]
    named += [token.definition for asked in earlier for token in asked.linked.tokens if token.definition]
    return unused + fit_faults(trees, hints, earlier, derived | values_of(workspace, named))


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
