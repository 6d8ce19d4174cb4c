"""Turn a finished draft into an answer: check it, and add the chart that it obviously calls for."""

import time

from tabletrace.tools import TOOLS, obvious_chart
from tabletrace.workspace import QueryError

from ..events import Action, Answer, Thought
from ..graphs.react import observed
from ..run import SINGLE_AGENT, Finish, Run
from .checks import verdict

UNASKED_CHART = "This result has an obvious picture."


def conclude(run: Run, finish: Finish, charted_by: str = SINGLE_AGENT) -> Answer:
    answer = verdict(run, finish)
    if not any(step.observation.chart for step in run.steps):
        # A program's answer is about its last result as a whole. A model's says first what matters.
        subjects = [] if finish.composed else _subjects(answer)
        _add_obvious_chart(run, [*subjects, *((name, "") for name in reversed(answer.results))], charted_by)
    return answer


def _subjects(answer: Answer) -> list[tuple[str, str]]:
    """The result and column of each figure that comes from one column, in the order of the text."""
    columns = [{(cell.result, cell.column) for cell in figure.cells} for figure in answer.figures if not figure.fault]
    return list(dict.fromkeys(min(found) for found in columns if len(found) == 1 and min(found)[1]))


def _add_obvious_chart(run: Run, subjects: list[tuple[str, str]], agent: str) -> None:
    made = {step.observation.result.name: step for step in run.steps if step.observation.result}
    for name, column in [subject for subject in subjects if subject[0] in made]:
        call, result = made[name].call, made[name].observation.result
        if result and (arguments := obvious_chart(call.tool, call.arguments, result, column)):
            started = time.perf_counter()
            try:
                outcome = TOOLS["chart"].call(run.workspace, arguments)
            except QueryError:
                # Nobody asked for it, so a chart that cannot be drawn is no failure.
                return
            run.emit(Thought(agent=agent, text=UNASKED_CHART))
            run.emit(Action(agent=agent, tool="chart", arguments=arguments))
            run.emit(observed(agent, outcome, time.perf_counter() - started))
            return
