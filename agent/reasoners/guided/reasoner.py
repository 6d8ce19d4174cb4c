"""Where the reader is not sure, the model thinks, writes SQL, sees what came of it, and may correct itself."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from langchain.messages import AIMessage, AnyMessage
from sqlglot import exp

from tabletrace.query import Query, query_of
from tabletrace.tools import parse_sql
from tabletrace.workspace import QueryError, Result, render

from ...answers.checks import misfits
from ...answers.narration import narrate
from ...events import Revision, Thought
from ...models.model import Model
from ...reader import MAX_OFFERS, mentions_in, sentence_for
from ...reading import Offer, Reading, Unanswerable
from ...run import SINGLE_AGENT, Call, Delegate, Delegation, Finish, Run
from ..builtin import answer_if_sure, refused
from ..program import answer_readings
from ..stepwise import Steps, StepwiseReasoner
from .evidence import evidence_for
from .prompt import observation, opening
from .repair import repaired
from .replies import Reply, read_reply, runs_on, up_to_query
from .routing import routed

MAX_TRIES = 3
TYPED_STEPS = 3
"""Kept free for the typed tools, once a query is accepted."""
CHART_REQUEST = re.compile(r"(?i)\b(?:(bar|line|area|pie) ?)?(?:chart|plot|graph)")
SURE = "Every word has a sure match in the data, so the model is not asked."
NOT_A_QUERY = "The reply was not one complete SQL query."


@dataclass(frozen=True)
class Attempt:
    reply: Reply
    result: Result | None = None
    fault: str = ""


class GuidedReasoner(StepwiseReasoner):
    def __init__(self, run: Run, model: Model) -> None:
        super().__init__(run)
        self._model = model

    def solve(self) -> Steps[Finish]:
        try:
            try:
                return (yield from _as_program(answer_if_sure(self.run, SURE)))
            except Unanswerable as doubt:
                return refused(self.run, doubt) if doubt.is_final else (yield from self._with_model(doubt))
        except QueryError as error:
            return refused(self.run, Unanswerable(f"I cannot answer that. {error}"))

    async def route(self, trail: list[Delegation | Revision]) -> Delegate | Finish:
        usual, call = await super().route(trail), await self._upcoming()
        if isinstance(usual, Finish) or isinstance(call, Finish):
            return usual
        return await routed(self.run, self._model, call, usual)

    def _with_model(self, doubt: Unanswerable) -> Steps[Finish]:
        run, mentions = self.run, mentions_in(self.run.workspace, self.run.question)
        attempt = yield from self._loop(opening(run, mentions))
        reply, result = attempt.reply, attempt.result
        if reply.refusal:
            self._say(f"Model: {reply.thought or reply.refusal}")
            # Its refusal does not take away what the reader can offer.
            return refused(run, doubt if doubt.offers or not reply.asks else Unanswerable(reply.refusal, ask=True))
        if not result or attempt.fault:
            self._say("Program: the model wrote no query that fits the question.")
            return refused(run, doubt)
        evidence = evidence_for(run.workspace, reply, result, run.question, mentions, doubt.offers)
        reading = self._reading(result)
        if not evidence:
            return self._offered(reading, reply, doubt)
        preface = f"I accept the model's query, since {evidence}."
        if reading.tool != "sql" and len(run.steps) + TYPED_STEPS <= run.max_steps:
            return (yield from _as_program(answer_readings(run.workspace, [reading], preface)))
        self._say(f"Program: {preface}")
        prose = narrate(run.workspace, result)
        return Finish(prose.text, results=[result.name], figures=prose.figures, composed=True)

    def _loop(self, messages: list[AnyMessage]) -> Steps[Attempt]:
        written: list[str] = []
        while True:
            message: AIMessage = yield partial(self._model.complete, list(messages), self.run.emit, is_enough=runs_on)
            reply, said = read_reply(message), up_to_query(message.text)
            attempt = Attempt(reply) if reply.refusal else (yield from self._act(reply))
            is_stuck = reply.sql in written
            written.append(reply.sql)
            if not attempt.fault or is_stuck or len(written) >= min(MAX_TRIES, self.run.max_steps):
                return attempt
            if attempt.result or not reply.sql:
                # An error is in the trace already, as the action's observation.
                self.run.emit(Revision(agent=SINGLE_AGENT, draft=said.strip(), faults=[attempt.fault]))
            messages += [AIMessage(said), observation(self.run, attempt.fault, not attempt.result)]

    def _act(self, reply: Reply) -> Steps[Attempt]:
        if not reply.sql:
            return Attempt(reply, fault=NOT_A_QUERY)
        tree, thoughts = repaired(self.run.workspace, reply.sql), [f"Model: {reply.thought or 'It gave no thought.'}"]
        if tree and _names_in(tree) != _names_in(parse_sql(reply.sql)):
            thoughts.append(f"Program: I mended a name, join or grouping in its query, which was: {reply.sql}")
        try:
            seen = yield Call("sql", {"query": render(tree) if tree else reply.sql}, "\n".join(thoughts))
        except QueryError as error:
            return Attempt(reply, fault=str(error))
        result: Result = seen.result
        if all(cell is None for row in result.preview for cell in row):
            return Attempt(reply, result, "The query found no rows. Check its conditions.")
        doubts = [doubt.text for doubt in misfits(self.run, [result.name])]
        return Attempt(reply, result, " ".join([*result.warnings, *result.breaches, *doubts]))

    def _reading(self, result: Result) -> Reading:
        if not (query := query_of(result)):
            table = next(iter(result.versions), next(iter(self.run.workspace.tables)))
            return Reading(Query(table=table, show=("*",)), "sql", {"query": result.sql})
        chart = CHART_REQUEST.search(self.run.question)
        return Reading(query, "chart", {"kind": (chart[1] or "").lower()}) if chart else Reading(query)

    def _offered(self, reading: Reading, reply: Reply, doubt: Unanswerable) -> Finish:
        self._say("Program: nothing shows that this query means what was asked, so I only offer it.")
        if reading.tool == "sql":
            text = f"The model's own query: {reply.thought.rstrip('.?')}" if reply.thought else "The model's own query"
        else:
            text = sentence_for(self.run.workspace, replace(reading, tool=""))
        offers = [Offer(text=text, readings=[reading]), *(offer for offer in doubt.offers if offer.text != text)]
        ask = "The model's reading comes first, but I could not confirm it. Do you mean one of these?"
        if not doubt.offers:
            # What the reader found missing is the user's best reason to doubt the model.
            ask = f"{doubt.text} The model has a reading, which I could not confirm. Do you mean this?"
        return refused(self.run, Unanswerable(ask, offers=offers[:MAX_OFFERS]))

    def _say(self, text: str) -> None:
        self.run.emit(Thought(agent=SINGLE_AGENT, text=text))


def _names_in(tree: exp.Expr | None) -> list[str]:
    nodes = tree.find_all(exp.Column, exp.Table, exp.Literal) if tree else []
    return sorted(node.name.lower() for node in nodes)


def _as_program(steps: Steps[Finish]) -> Steps[Finish]:
    """The same steps, with each thought marked as the program's."""
    try:
        item = next(steps)
        while True:
            if isinstance(item, Call):
                item = replace(item, thought="\n".join(f"Program: {line}" for line in item.thought.splitlines()))
            try:
                seen: Any = yield item
            except QueryError as error:
                item = steps.throw(error)
            else:
                item = steps.send(seen)
    except StopIteration as stop:
        finish: Finish = stop.value
        return finish
