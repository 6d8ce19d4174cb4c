"""What an answer says must be true of its result."""

from ..conftest import chat_over

OPEN_ENDED = "team,salary,end_date\nRed,10,9999-12-31\nBlue,20,2025-02-01\nRed,30,9999-12-31\nBlue,5,2025-01-01\n"


def test_a_chart_cuts_its_picture_but_never_the_result_or_the_words():
    names = [f"Firm {chr(65 + at // 26)}{chr(97 + at % 26)}x" for at in range(200)]
    rows = "".join(f"{name},{10 * at + 0.5}\n" for at, name in enumerate(names))
    with chat_over("builtin", firms=f"customer,revenue\n{rows}") as chat:
        turn = chat.ask("bar chart of revenue by customer")
        assert (len(turn.table), len(turn.charts[0].rows)) == (200, 60)
        assert "Firm Aax" in turn.answer
        assert [figure.text for figure in turn.ending.figures] == ["1,990.5", "0.5", "200"]


def test_a_date_that_means_no_end_is_not_the_end_of_the_data():
    with chat_over("builtin", staff=OPEN_ENDED) as chat:
        turn = chat.ask("total salary by month of end_date")
        assert turn.table.iloc[:, 1].tolist() == [5, 20, 40]
        assert "no end" in turn.answer
        assert "9999" not in " ".join([turn.answer, *turn.notes])
        assert [len(chart.rows) for chart in turn.charts] == [2]
        assert chat.ask("total salary this month").table.iloc[0, 0] == 20


def test_rows_that_have_no_values_are_not_called_absent():
    with chat_over("builtin", t="Team,Score\nRed,\nBlue,\nRed,4\nBlue,7\n") as chat:
        turn = chat.query("sum(score)", by="team", where="score is null", order="sum(score) desc", limit=1)
    assert turn.answer == "There are no values where Score is blank."


def test_growth_between_two_periods_is_told_as_a_rise():
    with chat_over("builtin", t="Day,Amount\n2025-04-30,10\n2025-05-31,80\n2025-06-30,100\n") as chat:
        turn = chat.ask("amount growth this month")
    assert turn.answer.startswith("Total Amount rose 25% on the month before, by 20, to 100 in June 2025")
