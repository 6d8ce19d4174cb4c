"""Code mode: the ReAct graph with one tool, Python. The code comes as a fenced block, which any model can write."""

import asyncio
import re
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from textwrap import dedent

from langchain.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from tabletrace.tools import CodeLimits, PythonSession, best_sandbox
from tabletrace.workspace import Table, listed

from ..answers.concluding import conclude
from ..answers.narration import narrate
from ..answers.review import faults_in_review
from ..events import Answer, Revision, Thought
from ..models import prompts
from ..models.briefing import definitions_for, schema_for
from ..models.model import Model, was_cut_off
from ..models.previews import CUT_ROWS, WHOLE_ROWS, observation_for_model
from ..models.replies import spoken
from ..run import SINGLE_AGENT, Brief, Call, Finish, Run, Step
from .react import run_agent

MAX_ITERATIONS = 15
FAILURES_IN_A_ROW = 4
BLOCK = re.compile(r"(?s)```[ \t]*(?P<language>\w*)[ \t]*\n(?P<code>.*?)(?P<end>```|$)")
NEXT = "\nWrite the next code, or the report if you have the answer."
CUT_OFF = "The reply was empty or cut off. Try again, more briefly."
NO_ROWS = "The code handed back only empty results. Check in the trace that it did not drop the rows that you need."
UNFINISHED = (
    "The model only repeated its code and wrote no report. This is its last result, which may not be the answer."
)
UNREAD = "The figures were checked against the code's results. Nothing checks that the code fits the question."
TOO_SMALL = (
    "This model, of {billions:.1f} billion parameters, is too small for code mode: its Python often fails, or computes"
    " the wrong thing. Use the single agent, or a model of 7 billion or more."
)
NO_PANDAS = "Pandas is not available in this machine's sandbox, so the code ran in a subset of Python."


async def run_code(run: Run, model: Model | None) -> Answer:
    if model is None:
        return Answer(
            status="declined", text="Code mode needs an AI model to write the Python. Connect one, or use another mode."
        )
    if not run.workspace.privacy.send_values:
        return Answer(
            status="declined",
            text="Code mode is off while no cell values may be sent: the model would read what its code prints.",
        )
    cautions = [TOO_SMALL.format(billions=(model.parameters or 0) / 1e9)] if model.is_small else []
    for caution in cautions:
        run.emit(Thought(agent=SINGLE_AGENT, text=caution))
    with closing((await asyncio.to_thread(best_sandbox))(CodeLimits())) as sandbox:
        session = PythonSession(run.workspace, sandbox)
        run = replace(run, tools={"python": session.tool}, max_steps=MAX_ITERATIONS, checks_fit=False)
        coder = Coder(run, model, session, sandbox.has_pandas)
        finish = await run_agent(run, coder, Brief(SINGLE_AGENT, run.question, run.tools))
    notes = [*cautions, *(f"In the code, {drop}." for drop in session.drops)]
    if not sandbox.has_pandas:
        notes.append(NO_PANDAS)
    if finish.status == "answered":
        notes.append(UNREAD)
    results = [step.observation.result for step in run.steps if step.observation.result]
    is_unbacked = finish.status == "answered" and not any(result.rows for result in results)
    warnings = [*finish.warnings, NO_ROWS] if is_unbacked else finish.warnings
    finish = replace(finish, notes=finish.notes + notes, warnings=warnings)
    return await asyncio.to_thread(conclude, run, finish)


def _environment(session: PythonSession, has_pandas: bool) -> str:
    libraries = ["pandas", "numpy", "scipy", *(["scikit-learn"] if find_spec("sklearn") else [])]
    with_pandas = prompts.WITH_PANDAS.format(tables=listed(list(session.tables)), libraries=listed(libraries))
    return with_pandas if has_pandas else prompts.WITHOUT_PANDAS


def _example(table: Table, has_pandas: bool) -> list[AnyMessage]:
    """A small model follows one worked round better than any instruction."""
    rows = table.name if has_pandas else f'sql("FROM {table.name}")'
    return [
        HumanMessage("How many rows are there?"),
        AIMessage(f'I will count them.\n```python\nresult("Row count", {{"rows": len({rows})}})\n```'),
        HumanMessage(f"The code ran.\nrows\n{table.rows:,}{NEXT}"),
        AIMessage(f"There are {table.rows:,} rows."),
    ]


class Coder:
    def __init__(self, run: Run, model: Model, session: PythonSession, has_pandas: bool) -> None:
        self._run, self._model = run, model
        instructions = prompts.CODE.format(steps=run.max_steps, environment=_environment(session, has_pandas))
        data = [schema_for(run.workspace, run.question), definitions_for(run.workspace)]
        earlier = [f"Earlier question: {e.question}\nAnswer: {e.answer[:600]}\n\n" for e in run.history[-2:]]
        self._opening: list[AnyMessage] = [SystemMessage("\n\n".join([instructions, *data]).strip())]
        self._opening += _example(next(iter(run.workspace.tables.values())), has_pandas)
        self._opening.append(
            HumanMessage(f"{''.join(earlier)}{run.question}\n{session.renamed_in(run.question)}".strip())
        )
        self._rounds: list[AnyMessage] = []
        self._seen = 0
        self._rows = CUT_ROWS if model.context_tokens else WHOLE_ROWS
        self._said: set[str] = set()

    async def decide(self, brief: Brief, trail: list[Step | Revision]) -> Call | Finish:
        failures = [item for item in trail[-FAILURES_IN_A_ROW:] if isinstance(item, Step) and item.observation.failed]
        if len(failures) == FAILURES_IN_A_ROW:
            return Finish(
                "The model's code failed several times in a row; the trace has the errors."
                " Try the single agent, or a larger model.",
                "failed",
            )
        # Each reply that runs to the limit takes minutes on a laptop, and a third fares no better.
        if [step.call.fault for step in self._run.steps[-2:]] == [CUT_OFF, CUT_OFF]:
            return Finish(
                "The model's reply was empty or cut off twice in a row. Try the single agent, or a larger model.",
                "failed",
            )
        last = trail[-1] if trail else None
        if isinstance(last, Revision):
            self._tell(prompts.REVISE.format(faults="\n".join(f"- {fault}" for fault in last.faults)))
        elif last:
            # A call past the step limit is in the trail alone.
            fresh, self._seen = self._run.steps[self._seen :] or [last], len(self._run.steps)
            seen = "\n".join(observation_for_model(self._run.workspace, step.observation, self._rows) for step in fresh)
            self._tell(seen if fresh[0].observation.failed else seen + NEXT)
        while isinstance(decision := await self._reply(), Finish):
            if not (objection := await self._objection(decision.text)):
                return (
                    decision if self._has_result() else Finish("The model produced no result to report on.", "failed")
                )
            self._run.emit(Revision(agent=SINGLE_AGENT, draft=decision.text, faults=[objection]))
            self._tell(objection)
        return self._instead_of_repeating(decision) or decision

    def _instead_of_repeating(self, call: Call) -> Finish | None:
        """A small model that has its result often writes the same code again, and never the report."""
        steps = self._run.steps
        results = [step.observation.result for step in steps if step.observation.result]
        if not results or not any(
            step.call.arguments == call.arguments and not step.observation.failed for step in steps
        ):
            return None
        return Finish(
            narrate(self._run.workspace, results[-1]).text,
            results=[results[-1].name],
            warnings=[UNFINISHED],
            composed=True,
        )

    def _has_result(self) -> bool:
        return any(step.observation.result for step in self._run.steps)

    async def _objection(self, report: str) -> str:
        """Each is raised once."""
        results = [step.observation.result for step in self._run.steps if step.observation.result]
        drawable = any(result.rows > 1 for result in results)
        if not results:
            wanted = "No result exists yet. Write a ```python block that computes the answer and calls result()."
        elif drawable and not any(step.observation.chart for step in self._run.steps):
            wanted = "There is no chart yet. Write a ```python block that calls chart()."
        else:
            wanted = ""
        if wanted and wanted not in self._said:
            self._said.add(wanted)
            return wanted
        if not results or "review" in self._said:
            return ""
        self._said.add("review")
        faults = await faults_in_review(self._run, self._model, report)
        return faults and f"{faults} Write the report again."

    def _tell(self, text: str) -> None:
        self._rounds.append(HumanMessage(text))

    async def _reply(self) -> Call | Finish:
        while len(self._rounds) > 2 and not self._model.fits([*self._opening, *self._rounds], []):
            del self._rounds[:2]
        reply = await self._model.complete([*self._opening, *self._rounds], self._run.emit)
        text = spoken(reply)
        blocks = list(BLOCK.finditer(text))
        block = next((b for wanted in ("python", "py", "") for b in blocks if b["language"].lower() == wanted), None)
        # Whatever follows the code was written before its output was known, and is often an invented output.
        self._rounds.append(AIMessage(text[: block.end()] if block else text))
        if not text or (was_cut_off(reply) and not (block and block["end"])):
            return Call("python", {"code": ""}, fault=CUT_OFF)
        if not block:
            return Finish(text)
        return Call("python", {"code": dedent(block["code"]).strip()}, text[: block.start()].strip())
