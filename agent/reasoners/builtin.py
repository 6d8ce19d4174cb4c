"""The reasoner that needs no model: the reader makes a query of the question, and the same tools answer it."""

from itertools import takewhile

from tabletrace.workspace import QueryError, Workspace

from ..reader import cleaning_call, read_in_turn
from ..reading import Offer, Unanswerable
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


def answer_if_sure(run: Run, preface: str = "") -> Steps[Finish]:
    """Raises Unanswerable before any step where the reader is not sure."""
    if offer := chosen_offer(run.question, run.history):
        return (yield from answer_offer(run.workspace, offer))
    if cleaning := cleaning_call(run):
        return Finish((yield cleaning).summary, composed=True)
    earlier = next((past.reading for past in reversed(run.history) if past.status == "answered"), None)
    unanswered = takewhile(lambda past: past.status != "answered", reversed(run.history))
    readings = read_in_turn(run.workspace, run.question, earlier, [past.question for past in unanswered][::-1])
    return (yield from answer_readings(run.workspace, readings, preface))


def refused(run: Run, refusal: Unanswerable, advice: str = "") -> Finish:
    options = refusal.options or suggest(run.workspace, 3, run.question)
    if refusal.ask:
        return Finish(refusal.text, "needs_clarification", options=options, offers=refusal.offers)
    return Finish(f"{refusal.text} {advice}".strip(), "declined", options=options)


class BuiltinReasoner(StepwiseReasoner):
    def solve(self) -> Steps[Finish]:
        try:
            return (yield from answer_if_sure(self.run))
        except Unanswerable as refusal:
            return refused(self.run, refusal, "" if refusal.is_final else OTHER_WAYS)
        except QueryError as error:
            return refused(self.run, Unanswerable(f"I cannot answer that. {error}"))
