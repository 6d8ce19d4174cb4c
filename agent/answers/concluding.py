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
        _add_obvious_chart(run, answer.results, charted_by)
    return answer


def _add_obvious_chart(run: Run, results: list[str], agent: str) -> None:
    for step in reversed(run.steps):
        result = step.observation.result
        if (
            result
            and result.name in results
            and (arguments := obvious_chart(step.call.tool, step.call.arguments, result))
        ):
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
