"""Ask for SQL, mend it, check it against the question, and try once more if it fails."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from langchain.messages import AIMessage, AnyMessage, HumanMessage
from sqlglot import exp

from tabletrace.query import query_from_sql
from tabletrace.tools import obvious_chart
from tabletrace.workspace import QueryError, listed, render

from ...answers.checks import fit_faults, shape_faults
from ...answers.narration import narrate
from ...events import Revision, Status
from ...models.model import Model, was_cut_off
from ...reader.adapter import reading_of
from ...reader.grammar.cleaning_requests import cleaning_call
from ...reader.grammar.suggestions import suggest
from ...reader.grammar.understanding import may_follow, refuse_empty, understand
from ...reader.hints import Hints, hints_for
from ...reader.parsed import Query
from ...reading import Reading, Unanswerable
from ...run import SINGLE_AGENT, Call, Finish, Run
from ..program import answer_readings
from ..stepwise import Steps, StepwiseReasoner
from .charts import chart_kind, with_chart
from .draft import draft_sql
from .prompt import drafted, prefix, with_hints, without_values
from .repair import repaired, sql_in


class GuidedReasoner(StepwiseReasoner):
    def __init__(self, run: Run, model: Model) -> None:
        super().__init__(run)
        self._model = model

    def solve(self) -> Steps[Finish]:
        workspace, question = self.run.workspace, self.run.question
        try:
            if cleaning := cleaning_call(self.run):
                return Finish((yield cleaning).summary, composed=True)
            text, hints = self._in_context()
            readings = self._readings(hints)
            if readings and readings[0].describe:
                return (yield from answer_readings(workspace, [reading_of(workspace, found) for found in readings]))
            if hints.unknown and not (readings or hints.columns or hints.has("count") or hints.has("table")):
                raise _absent(hints.unknown)
            finishes = []
            parts: Sequence[Query | None] = readings if readings else (None,)
            for reading in parts:
                finishes.append((yield from self._answer(text, hints, reading, alone=len(readings) < 2)))
        except Unanswerable as refusal:
            status: Status = "needs_clarification" if refusal.ask else "declined"
            return Finish(refusal.text, status, options=refusal.options or suggest(workspace, 3, question))
        except QueryError as error:
            return Finish(f"I cannot answer that. {error}", "declined")
        return Finish(
            " ".join(dict.fromkeys(finish.text for finish in finishes)),
            next((finish.status for finish in finishes if finish.status != "answered"), "answered"),
            results=[name for finish in finishes for name in finish.results],
            notes=[note for finish in finishes for note in finish.notes],
            warnings=[warning for finish in finishes for warning in finish.warnings],
            composed=True,
        )

    def _in_context(self) -> tuple[str, Hints]:
        """The question and its hints. A follow-up brings the question before, and its conditions."""
        workspace, question = self.run.workspace, self.run.question
        hints = hints_for(workspace, question)
        if self.run.history and may_follow(workspace, question, hints.linked.table):
            before = self.run.history[-1].question
            earlier = hints_for(workspace, before)
            question, hints = f"{before} Follow-up: {question}", hints_for(workspace, question, earlier).after(earlier)
        else:
            refuse_empty(hints.linked.tokens)
        if hints.doubt:
            raise hints.doubt
        if hints.has("why") and not hints.has("chart"):
            raise Unanswerable(
                "The data cannot answer that: it records what happened, not the reasons or what comes next."
            )
        return question, hints

    def _readings(self, hints: Hints) -> list[Query]:
        """The grammar's reading of each part. A choice between real options is the user's, not the model's."""
        history = [exchange.question for exchange in self.run.history]
        try:
            return understand(self.run.workspace, self.run.question, history, lenient=True).queries
        except Unanswerable as refusal:
            if refusal.ask and refusal.options and not hints.unknown:
                raise
            return []

    def _answer(self, question: str, hints: Hints, reading: Query | None, alone: bool) -> Steps[Finish]:
        workspace, faults = self.run.workspace, list[str]()
        draft = draft_sql(workspace, reading) if reading else ""
        asked = question if alone else f"one part of: {question}"
        request = drafted(asked, draft) if draft else with_hints(workspace, question, hints)
        for last_try in (False, True):
            messages = self._messages(asked, request, hints, faults)
            reply: AIMessage = yield partial(self._model.complete, messages, self.run.emit)
            if refusal := re.match(r"(?s)\W*(DECLINE|ASK)\b\W*(.*)", reply.text):
                raise Unanswerable(refusal[2].strip() or "The data cannot answer that.", ask=refusal[1] == "ASK")
            tree = None if was_cut_off(reply) else repaired(workspace, sql_in(reply.text))
            if tree and reading and self._is_same(tree, draft):
                finish = yield from answer_readings(
                    workspace, [reading_of(workspace, reading)], f"The model agreed with the drafted query: {draft}"
                )
                return replace(finish, warnings=finish.warnings + _guesses(hints.unknown))
            faults = self._faults(tree, hints, alone, trusted=bool(draft) and not hints.unknown)
            if tree and (last_try or not faults):
                try:
                    finish = yield from self._execute(tree, hints)
                    flawed = [
                        warning
                        for name in finish.results
                        for warning in (*workspace.results[name].warnings, *workspace.results[name].breaches)
                    ]
                    if last_try or not flawed:
                        return replace(
                            finish, warnings=faults + flawed + _guesses(hints.unknown), notes=hints.conditions.notes
                        )
                    faults = flawed
                except QueryError as error:
                    faults = [str(error)]
            if not last_try:
                self.run.emit(Revision(agent=SINGLE_AGENT, draft=reply.text.strip(), faults=faults))
        if hints.unknown:
            raise _absent(hints.unknown)
        return Finish(f"The model did not write a working query in two tries. {faults[0]} Try other words.", "failed")

    def _messages(self, question: str, request: str, hints: Hints, faults: list[str]) -> list[AnyMessage]:
        """A small model follows its examples better than a correction, so a second try is a fresh request."""
        if self.run.shown is not self.run.workspace:
            # Drafts, hints and faults all quote cells.
            return without_values(self.run.shown, question + " (The last query failed: write another.)" * bool(faults))
        caution = f"Careful: {' '.join(faults)[:300]}\n" if faults else ""
        return [*prefix(self.run.workspace, hints.linked), HumanMessage(caution + request)]

    def _is_same(self, tree: exp.Expr, draft: str) -> bool:
        workspace, expected = self.run.workspace, repaired(self.run.workspace, draft)
        if expected is None:
            return False
        bare = tree.transform(lambda node: node.this if isinstance(node, exp.Alias) else node)
        typed = query_from_sql(workspace, tree)
        return bare.sql(normalize=True) == expected.sql(normalize=True) or (
            typed is not None and typed == query_from_sql(workspace, expected)
        )

    @staticmethod
    def _faults(tree: exp.Expr | None, hints: Hints, alone: bool, trusted: bool) -> list[str]:
        if tree is None:
            return ["The reply was not one complete SQL query."]
        faults = fit_faults([tree], hints, [], set()) + shape_faults(tree, hints) if alone else []
        return faults or ["The query differs from the draft, which placed every word of the question."] * trusted

    def _execute(self, tree: exp.Expr, hints: Hints) -> Steps[Finish]:
        workspace = self.run.workspace
        workspace.database.check(render(tree), workspace.names)
        if query := query_from_sql(workspace, tree):
            reading = Reading(
                query, lead="difference" if hints.has("difference") else "growth" if hints.has("growth") else ""
            )
            return (
                yield from answer_readings(
                    workspace, [with_chart(reading, hints)], f"The model's query: {tree.sql('duckdb')}"
                )
            )
        arguments = {"query": render(tree)}
        result = (yield Call("sql", arguments, "The model's query fits no typed tool, so it runs as SQL.")).result
        if (kind := chart_kind(hints)) and (picture := obvious_chart("sql", arguments, result)):
            with suppress(QueryError):
                yield Call("chart", picture | {"kind": kind}, f"I will draw a {kind} chart.")
        return Finish(narrate(workspace, result).text, results=[result.name])


def _quoted(words: list[str]) -> str:
    return listed([f"“{word}”" for word in words[:4]])


def _absent(unknown: list[str]) -> Unanswerable:
    return Unanswerable(f"I found nothing in the data for {_quoted(unknown)}, so I cannot answer that.")


def _guesses(unknown: list[str]) -> list[str]:
    """A small model rarely declines. It writes some query, whether or not the data has what was asked."""
    return [f"Nothing in the data matches {_quoted(unknown)}. Check that the reading below is what you meant."] * bool(
        unknown
    )
