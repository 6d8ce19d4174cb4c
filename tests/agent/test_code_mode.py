import threading

import pytest
from langchain.messages import AIMessage

from tabletrace.agent.graphs import code as coding
from tabletrace.tools.sandbox.monty import MontyPython

from ..conftest import chat_over, observations, skip_unless_ci
from ..scripted import TextModel
from .test_plan import GOOD_REVIEW, POOR_REVIEW

TABLE = "Team,Score\nRed,10\nRed,\nBlue,4\nBlue,7\n"
MEANS = "name = result('Means', sql('SELECT team, AVG(score) AS mean FROM t GROUP BY 1'))"


def code(text):
    return f"Next step.\n```python\n{text}\n```"


@pytest.fixture
def monty(monkeypatch):
    monkeypatch.setattr(coding, "best_sandbox", lambda: MontyPython)


def test_without_a_model_it_says_so():
    with chat_over("builtin", t=TABLE) as chat:
        turn = chat.ask("fit a curve", "code")
    assert (turn.status, "needs an AI model" in turn.answer) == ("declined", True)


def test_errors_output_drops_a_chart_and_a_review():
    if coding.best_sandbox() is MontyPython:
        skip_unless_ci("This machine cannot confine CPython.")
    model = TextModel(
        replies=[
            code("print(len(df))\ndf['nope']") + "\nThe output is:\n```\nMean score 9\n```",
            code("full = df.dropna()\nname = result('Means', full.groupby('team').score.mean())"),
            "Red averages 10.",
            code("chart('bar', name, x='team', y='score')"),
            "Red averages 10.",
            POOR_REVIEW,
            "Red leads with 10, against 5.5 for Blue.",
        ]
    )
    with chat_over(model, t=TABLE) as chat:
        turn = chat.ask("compare the teams", "code")
    assert model.prompts[1][-1].text.startswith("4\nError: Line 2: df['nope']\nKeyError")
    assert (turn.answer, turn.warnings) == ("Red leads with 10, against 5.5 for Blue.", [])
    assert turn.notes == ["In the code, dropna left 3 of 4 rows.", coding.UNREAD]
    assert (turn.table.values.tolist(), turn.charts[0].kind) == ([["Blue", 5.5], ["Red", 10]], "bar")


def test_the_fallback_says_that_pandas_is_absent(monty):
    model = TextModel(
        replies=[
            code(f"{MEANS}\ndropped(1, 'no score')\nchart('bar', name, 'team', 'mean')"),
            "Blue has 5.5.",
            GOOD_REVIEW,
        ]
    )
    with chat_over(model, t=TABLE) as chat:
        turn = chat.ask("compare the teams", "code")
    assert "no pandas" in model.prompts[0][0].text
    assert (turn.warnings, turn.notes) == (
        [],
        ["In the code, 1 row dropped: no score.", coding.NO_PANDAS, coding.UNREAD],
    )


def test_a_model_that_only_repeats_its_code_gets_its_result_told(monty):
    with chat_over(TextModel(replies=[code(MEANS)] * 2), t=TABLE) as chat:
        turn = chat.ask("compare the teams", "code")
    assert "10 for Red and 5.5 for Blue" in turn.answer
    assert (turn.warnings, len(turn.charts)) == ([coding.UNFINISHED], 1)


def test_a_report_on_empty_results_is_flagged(monty):
    nothing = code("result('Green', sql(\"FROM t WHERE team = 'Green'\"))")
    with chat_over(TextModel(replies=[nothing, "No team scored.", GOOD_REVIEW]), t=TABLE) as chat:
        assert chat.ask("who scored", "code").warnings == [coding.NO_ROWS]


def test_figures_typed_into_code_are_no_evidence(monty):
    typed = code("rows = sql('FROM t')\nprint(87.5)\nresult('Mean', {'mean': 87.5})")
    with chat_over(TextModel(replies=[typed, "The mean is 87.5.", GOOD_REVIEW, "The mean is 87.5."]), t=TABLE) as chat:
        assert chat.ask("mean score", "code").warnings == ["87.5 is not in any result, and does not follow from one."]


@pytest.mark.parametrize(
    ("replies", "status", "runs"),
    [
        ([code(f"x = {n}") for n in range(16)], "step_limit", 15),
        ([code("1 / 0")] * 4, "failed", 4),
        (["It is 5."] * 2, "failed", 0),
        ([AIMessage("```python\nx = [1, 1,", response_metadata={"done_reason": "length"})] * 4, "failed", 2),
    ],
)
def test_a_model_that_gets_nowhere_ends_cleanly(monty, replies, status, runs):
    with chat_over(TextModel(replies=list(replies)), t=TABLE) as chat:
        turn = chat.ask("mean score", "code")
    assert (turn.status, len(observations(turn))) == (status, runs)


def test_stop_ends_running_code():
    with chat_over(TextModel(replies=[code("while True:\n    pass")]), t=TABLE) as chat:
        for event in chat.stream("loop", "code"):
            if event.type == "action":
                threading.Timer(0.5, chat.stop).start()
        assert chat.turns[-1].status == "stopped"


def test_the_model_is_told_the_name_in_code_of_each_header_in_the_question(monty):
    model = TextModel(replies=[code("raise KeyError('Top Speed')")] * 4)
    with chat_over(model, t="SibSp,Top Speed\n1,2\n3,4\n") as chat:
        turn = chat.ask("mean of SibSp", "code")
    assert model.prompts[0][-1].text == "mean of SibSp\nIn code, write 'sib_sp' for SibSp."
    assert observations(turn)[0].summary.endswith("In code, write 'top_speed' for Top Speed.")
