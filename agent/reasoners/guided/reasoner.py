"""Ask a small model for SQL, mend it, run it, and try once more if it fails."""

import re
from dataclasses import replace
from functools import partial

from langchain.messages import AIMessage, AnyMessage, HumanMessage
from sqlglot import exp

from tabletrace.query import query_from_sql
from tabletrace.workspace import QueryError, listed, render

from ...answers.checks import misfits
from ...answers.narration import narrate
from ...events import Revision, Status
from ...models.model import Model, was_cut_off
from ...reader import cleaning_call, mentions_in
from ...reading import Reading, Unanswerable
from ...run import SINGLE_AGENT, Call, Finish, Run
from ..program import answer_readings
from ..stepwise import Steps, StepwiseReasoner
from ..suggestions import suggest
from .prompt import prefix
from .repair import repaired, sql_in

CHART_KINDS = re.compile(r"(?i)\b(bar|line|area|pie)\b")


class GuidedReasoner(StepwiseReasoner):
    def __init__(self, run: Run, model: Model) -> None:
        super().__init__(run)
        self._model = model

    def solve(self) -> Steps[Finish]:
        workspace, question = self.run.workspace, self.run.question
        try:
            if cleaning := cleaning_call(self.run):
                return Finish((yield cleaning).summary, composed=True)
            return (yield from self._answer())
        except Unanswerable as refusal:
            status: Status = "needs_clarification" if refusal.ask else "declined"
            return Finish(refusal.text, status, options=refusal.options or suggest(workspace, 3, question))
        except QueryError as error:
            return Finish(f"I cannot answer that. {error}", "declined")

    def _answer(self) -> Steps[Finish]:
        workspace, faults = self.run.workspace, list[str]()
        for last_try in (False, True):
            reply: AIMessage = yield partial(self._model.complete, self._messages(faults), self.run.emit)
            if refusal := re.match(r"(?s)\W*(DECLINE|ASK)\b\W*(.*)", reply.text):
                raise Unanswerable(refusal[2].strip() or "The data cannot answer that.", ask=refusal[1] == "ASK")
            faults = ["The reply was not one complete SQL query."]
            if tree := None if was_cut_off(reply) else repaired(workspace, sql_in(reply.text)):
                try:
                    finish = yield from self._execute(tree)
                    results = [workspace.results[name] for name in finish.results]
                    faults = [fault for result in results for fault in (*result.warnings, *result.breaches)]
                    faults += [doubt.text for doubt in misfits(self.run, finish.results)]
                    if last_try or not faults:
                        return replace(finish, warnings=faults + self._unmatched())
                except QueryError as error:
                    faults = [str(error)]
            if not last_try:
                self.run.emit(Revision(agent=SINGLE_AGENT, draft=reply.text.strip(), faults=faults))
        return Finish(f"The model did not write a working query in two tries. {faults[0]} Try other words.", "failed")

    def _messages(self, faults: list[str]) -> list[AnyMessage]:
        """A small model follows its examples better than a correction, so a second try is a fresh request."""
        run = self.run
        messages, may_quote = prefix(run.shown, run.question), run.shown is run.workspace
        for past in run.history[-1:] if may_quote else []:
            if (
                past.reading
                and past.results
                and not past.reading.tool
                and past.results[-1].inputs[0] in run.workspace.tables
            ):
                messages += [HumanMessage(past.question), AIMessage(" ".join(past.results[-1].sql.split())[:400] + ";")]
        # An error can quote cells.
        caution = f"Careful: {' '.join(faults)[:300]}\n" if may_quote else "The last query failed: write another.\n"
        return [*messages, HumanMessage((caution if faults else "") + run.question)]

    def _execute(self, tree: exp.Expr) -> Steps[Finish]:
        workspace = self.run.workspace
        # The SQL tool rewrites a pivot before it guards it.
        if not (is_pivot := tree.find(exp.Pivot)):
            workspace.database.check(render(tree), workspace.names)
        if not is_pivot and (query := query_from_sql(workspace, tree)):
            kind = (
                CHART_KINDS.search(self.run.question) if re.search("(?i)chart|plot|graph", self.run.question) else None
            )
            reading = Reading(query, "chart", {"kind": kind[1].lower()}) if kind else Reading(query)
            return (yield from answer_readings(workspace, [reading], f"The model's query: {tree.sql('duckdb')}"))
        result = (
            yield Call("sql", {"query": render(tree)}, "The model's query fits no typed tool, so it runs as SQL.")
        ).result
        prose = narrate(workspace, result)
        return Finish(prose.text, results=[result.name], figures=prose.figures, composed=True)

    def _unmatched(self) -> list[str]:
        """A small model rarely declines. It writes some query, whether or not the data has what was asked."""
        unplaced = mentions_in(self.run.workspace, self.run.question).unplaced
        words = listed([f"“{word}”" for word in unplaced[:4]])
        return (
            [f"Nothing in the data matches {words}. Check that the reading below is what you meant."] if words else []
        )
