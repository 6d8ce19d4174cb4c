"""What the earlier turns mean for the next one: its history, a reply to "which?", and a plan's finished part."""

from tabletrace.agent import Event, Exchange, Plan, Question, completed_part
from tabletrace.workspace import TabletraceError, Workspace, name_words

from .turn import Turn

PLACES = ("first", "second", "third")
REMEMBERED_TURNS = 10


def history_for(asked: Question, turns: list[Turn]) -> list[Exchange]:
    earlier = [turn for turn in turns[-REMEMBERED_TURNS:] if turn.status not in ("failed", "stopped") and not turn.plan]
    # A model with something withheld hears only of turns that it answered under the same choices.
    if asked.edition is not None:
        earlier = [turn for turn in earlier if turn.asked.edition == asked.edition and turn.usage.calls]
    return [turn.exchange() for turn in earlier]


def whole_question(reply: str, turns: list[Turn]) -> str:
    """After "Which Sam?", the reply "Ortiz" or "the second" stands for that whole question."""
    if not turns or turns[-1].status != "needs_clarification":
        return reply
    options, words = turns[-1].options, set(name_words(reply)) - {"the", "one", "i", "mean", "meant", "please"}
    matching = [option for option in options if words and words <= set(name_words(option))]
    matching = matching or [option for place, option in zip(PLACES, options, strict=False) if words == {place}]
    return matching[0] if len(matching) == 1 else reply


def resumed(workspace: Workspace, turn: Turn, plan: Plan, asked: Question) -> tuple[Plan, list[Event]]:
    """The plan with its steps marked as they now stand, and the events of `turn` that it keeps."""
    done = completed_part(turn.events)
    findings = {event.step: event.answer for event in done if event.type == "finding"}
    results = [workspace.results.get(name) for answer in findings.values() for name in answer.results]
    # Findings on other data, or from before something was hidden, must not go into the rest.
    if asked.edition != turn.asked.edition or not all(r and workspace.is_current(r) for r in results):
        if asked.edition not in (None, turn.asked.edition):
            raise TabletraceError("This plan was made before the privacy choices changed. Ask again.")
        done, findings = [], {}
    for step in plan.steps:
        answer = findings.get(step.id)
        plan = plan.mark(step.id, "pending" if not answer else "done" if answer.status == "answered" else "failed")
    return plan, done
