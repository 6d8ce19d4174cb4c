"""The reasoner that needs no model: the reader makes a query of the question, and the same tools answer it."""

from itertools import takewhile

from tabletrace.workspace import QueryError, Workspace

from ..reader import cleaning_call, read_in_turn
from ..reading import Offer, Reading, Unanswerable
from ..run import Exchange, Finish, Run
from .program import answer_readings
from .stepwise import Steps, StepwiseReasoner
from .suggestions import suggest

OTHER_WAYS = "Try one of the questions offered, or connect an AI model for freer wording."


def chosen_offer(question: str, history: list[Exchange]) -> Offer | None:
    offers = (offer for exchange in reversed(history) for offer in exchange.offers)
    return next((offer for offer in offers if offer.text.casefold() == question.casefold().rstrip("?.")), None)


def answer_offer(workspace: Workspace, offer: Offer) -> Steps[Finish]:
    """Answer the reading that the user chose, and from now on read its words that way."""
    finish = yield from answer_readings(workspace, offer.readings, "This is the reading that you chose.")
    if offer.lessons:
        with workspace.change() as change:
            kept = [old for old in change.knowledge.learned if all(old.words != new.words for new in offer.lessons)]
            change.learn(learned=[*kept, *offer.lessons])
    return finish


def readings_of(run: Run) -> list[Reading]:
    earlier = next((past.reading for past in reversed(run.history) if past.status == "answered"), None)
    unanswered = takewhile(lambda past: past.status != "answered", reversed(run.history))
    return read_in_turn(run.workspace, run.question, earlier, [past.question for past in unanswered][::-1])


class BuiltinReasoner(StepwiseReasoner):
    def solve(self) -> Steps[Finish]:
        workspace, question, history = self.run.workspace, self.run.question, self.run.history
        try:
            if offer := chosen_offer(question, history):
                return (yield from answer_offer(workspace, offer))
            if cleaning := cleaning_call(self.run):
                return Finish((yield cleaning).summary, composed=True)
            return (yield from answer_readings(workspace, readings_of(self.run)))
        except Unanswerable as refusal:
            options = refusal.options or suggest(workspace, 3, question)
            if refusal.ask:
                return Finish(refusal.text, "needs_clarification", options=options, offers=refusal.offers)
            return Finish(f"{refusal.text} {OTHER_WAYS}", "declined", options=options)
        except QueryError as error:
            return Finish(f"I cannot answer that. {error}", "declined", options=suggest(workspace, 3, question))
