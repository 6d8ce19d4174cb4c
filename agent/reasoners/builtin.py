"""The reasoner that needs no model: a grammar reads the question, and the same tools answer it."""

from tabletrace.workspace import QueryError, listed

from ..reader.adapter import reading_of
from ..reader.grammar.cleaning_requests import cleaning_call
from ..reader.grammar.suggestions import suggest
from ..reader.grammar.understanding import understand
from ..reading import Unanswerable
from ..run import Finish
from .program import answer_readings
from .stepwise import Steps, StepwiseReasoner

OTHER_WAYS = "Try one of the questions offered, or connect an AI model for freer wording."


class BuiltinReasoner(StepwiseReasoner):
    def solve(self) -> Steps[Finish]:
        workspace, question = self.run.workspace, self.run.question
        try:
            if cleaning := cleaning_call(self.run):
                return Finish((yield cleaning).summary, composed=True)
            understanding = understand(workspace, question, [exchange.question for exchange in self.run.history])
            matched = f"I matched the question's words to the data: {listed(understanding.matches)}."
            return (
                yield from answer_readings(
                    workspace,
                    [reading_of(workspace, query) for query in understanding.queries],
                    matched if understanding.matches else "",
                )
            )
        except Unanswerable as refusal:
            if refusal.ask:
                return Finish(
                    refusal.text, "needs_clarification", options=refusal.options or suggest(workspace, 3, question)
                )
            return Finish(f"{refusal.text} {OTHER_WAYS}", "declined", options=suggest(workspace, 3, question))
        except QueryError as error:
            return Finish(f"I cannot answer that. {error}", "declined", options=suggest(workspace, 3, question))
