"""Small words that change an answer are read, or the question is declined."""

import pytest

from ..conftest import chat_over
from .test_builtin import states

CLIENTS = "client_id,Client Name,Town\n1,Ash,York\n2,Elm,York\n3,Oak,Bath\n4,Yew,Bath\n"
JOBS = (
    "job_id,client_id,Date,Status,billed_usd,paid_usd,wait_mins,Knots\n"
    "10,1,2023-03-01,Finished,100,50,0,9\n11,1,2024-03-01,Finished,300,100,30,4\n"
    "12,2,2023-04-01,Cancelled,40,0,10,6\n13,3,2024-05-01,Finished,200,150,0,7\n"
)


@pytest.fixture(scope="module")
def chat():
    with chat_over("builtin", clients=CLIENTS, jobs=JOBS) as opened:
        yield opened


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("what is the total amount billed", "$640"),
        ("largest amount we paid", "$150"),
        ("on finished jobs, what % of the total billed did we pay", "50%"),
        ("how many jobs were ordered by clients living in York", "There are 3 jobs"),
        ("how many cancellations", "There is 1 row for Cancelled."),
        ("standard deviaton of wait", "14.14"),
        ("which status is slowest by average wait", "Cancelled"),
        ("total billed in 2023 but not in April 2023", "$100"),
    ],
)
def test_what_is_read(chat, question, said):
    states(chat.ask(question), said)


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("how many clients had jobs in 2023 but not in 2024", "two groups of rows"),
        ("which clients have a finished job and no cancelled job", "two groups of rows"),
        ("when a job does get a wait, how many mins is it on average", "“when”"),
        ("slowest month by billed", "highest or its lowest"),
        ("fastest job by knots", "highest or its lowest"),
        ("how many jobs were cancelled and what are they made of", "beyond the part before"),
    ],
)
def test_what_is_not_guessed(chat, question, said):
    turn = chat.ask(question)
    assert turn.status in ("declined", "needs_clarification"), turn.answer
    assert said in turn.answer


def test_each_part_of_a_question_counts_the_rows_of_its_own_table():
    boats = "boat_id,Kind\n1,Punt\n2,Punt\n3,Skiff\n"
    hires = "hire_id,boat_id,Revenue\n10,1,5\n11,1,7\n12,1,8\n13,3,9\n"
    with chat_over("builtin", boats=boats, hires=hires) as chat:
        states(chat.ask("how many punts do we own and how much revenue have they made"), "There are 2 ", "is 20.")
