import re

import pytest

from tabletrace import Conversation, TabletraceError
from tabletrace.agent import events_by_step
from tabletrace.samples import SAMPLES

from ..conftest import actions, chat_over, sales_chat
from ..scripted import TextModel, ToolModel, use

PRODUCTS = """Date,Product Name,Sales Quantity,Sales Amount,Profit Margin
2024-01-01,Product A,200,5000,10%
2024-01-01,Product B,80,4800,30%
2024-01-01,Product C,100,9000,20%
2024-01-02,Product A,100,2500,10%
2024-01-02,Product B,120,6400,30%
2024-01-02,Product C,100,9000,30%
"""
GOAL = "analyse sales trends and find the best-selling products"
UNTIDY = (
    "id,Team,Amount\n"
    + "".join(f"{n},{'Red' if n % 2 else 'Blue'},10\n" for n in range(1, 21))
    + "1,Red,10\n21,RED,5\n"
)
GOOD_REVIEW = "Answers the question: 5\nCites specific numbers: 4\nClear conclusion: 4\nComment: Fine."
POOR_REVIEW = "Answers the question: 3\nCites specific numbers: 2\nClear conclusion: 3\nComment: Be direct."


def plan_of(*objectives):
    return use("create_plan", title="A plan", steps=[{"title": text, "objective": text} for text in objectives])


def total(column, **more):
    return use("aggregate", show=[f"sum({column})"], **more)


@pytest.mark.parametrize("name", ["sales", "export"])
def test_the_built_in_report(name):
    with chat_over("builtin", **{name: PRODUCTS}) as chat:
        turn = chat.ask(GOAL, "plan")
        assert turn.answer.startswith(
            "Product C leads by total Sales Amount, with 18,000. Product A leads by total Sales Quantity, with 300."
        )
        assert "from 18,800 on 2024-01-01 to 17,900 on 2024-01-02" in turn.answer
        assert "Product A moved furthest: its total Sales Amount went from 5,000 to 2,500" in turn.answer
        assert re.search(r"(?s)Key findings.*Recommendations.*What was cleaned.*Steps.*Finished \d{4}", turn.answer)
        assert {chart.kind for chart in turn.charts} == {"line", "bar"}
        assert (turn.status, turn.warnings, turn.review, turn.plan.progress) == (
            "answered",
            [],
            None,
            "5/5 steps, 100%",
        )
        assert all(turn.answer.startswith(figure.text, figure.start) and figure.cells for figure in turn.ending.figures)


@pytest.mark.parametrize(
    "text", ["Word\na\nb\nb\n", "X,Y\n1.5,2\n2.5,9\n4.5,1\n", "Year,Town,People\n2020,A,5\n2021,A,7\n2021,B,1\n"]
)
def test_any_table_gets_a_report(text):
    with chat_over("builtin", t=text) as chat:
        turn = chat.ask("analyse this data", "plan")
    assert (turn.status, turn.warnings) == ("answered", [])
    assert 3 <= len(turn.plan.steps) <= 7
    assert {step.status for step in turn.plan.steps} == {"done"}


@pytest.mark.parametrize("sample", SAMPLES)
def test_each_sample_gets_a_report_that_passes_the_checks(sample):
    with Conversation("builtin") as chat:
        for file in sample.files:
            chat.load(file)
        turn = chat.ask("give me an overview", "plan")
    assert (turn.warnings, {step.status for step in turn.plan.steps}) == ([], {"done"})


def test_a_goal_keeps_its_conditions_and_owns_up_to_words_it_cannot_place(sales):
    with sales_chat() as chat:
        turn = chat.ask("analyse revenue and churn in the north", "plan")
    best = sales[sales.region == "North"].groupby("product_category").revenue.sum().max()
    assert f"Furniture leads by total revenue in the North, with {best:,.2f}" in turn.answer
    assert turn.warnings == ["Nothing in the data matches “churn”, so this general report may miss the goal."]


def test_only_the_plans_own_copy_is_cleaned():
    with chat_over("builtin", t=UNTIDY) as chat:
        turn = chat.ask("find the leaders", "plan")
        assert turn.answer.startswith("Red leads by total Amount, with 105.")
        assert "Only the plan's own copy was cleaned" in turn.answer
        assert "Total Amount: 215 to 205" in turn.answer
        assert chat.ask("total amount").answer == "Total Amount is 215."


def test_a_draft_is_edited_and_a_failed_step_stays_marked():
    with chat_over("builtin", t=PRODUCTS) as chat:
        draft = chat.draft_plan(GOAL)
        assert actions(draft) == []
        plan = draft.plan.drop(1).add("average profit margin").edit(3, "count the unicorns").move(6, 1)
        turn = chat.run_plan(draft, plan)
        assert chat.turns == [turn]
        assert [(step.id, step.status) for step in turn.plan.steps] == [
            (6, "done"),
            (2, "done"),
            (3, "failed"),
            (4, "done"),
            (5, "done"),
        ]
        assert "Average Profit Margin is 21.67%" in turn.answer
        assert "3. count the unicorns: failed." in turn.answer
        with pytest.raises(TabletraceError, match="no step with the id 9"):
            plan.drop(9)


def test_a_models_plan_is_revised_once_and_a_phrase_completes_nothing():
    model = ToolModel(
        replies=[
            plan_of("one", "two"),
            plan_of("Total the amount", "Think hard", "Never run"),
            total("sales_amount"),
            "The total is 36,700.",
            "Step complete. FINAL ANSWER: done.",
            use(
                "update_plan",
                steps=[{"title": "Rank", "objective": "Rank products"}, {"title": "Muse", "objective": "Muse on it"}],
            ),
            total("sales_amount", by=["product_name"]),
            "Product C made 18,000 of the 36,700.",
            "All done.",
            "Product C made 99,000.",
            "Product C made 18,000.\nRecommendations:\n- Stock more of Product C.",
            POOR_REVIEW,
            "Product C leads, with 18,000 of 36,700.\nRecommendations:\n- Keep it in stock.",
        ]
    )
    with chat_over(model, t=PRODUCTS) as chat:
        turn = chat.ask("who sells best?", "plan")
    assert [step.status for step in turn.plan.steps] == ["done", "failed", "done", "failed"]
    assert turn.answer.startswith("Product C leads, with 18,000 of 36,700.")
    assert "(suggestions, not findings)\nKeep it in stock." in turn.answer
    assert "The total is 36,700." in model.prompts[6][-1].text
    assert (model.replies, turn.warnings, round(turn.review.overall, 1)) == ([], [], 2.7)


def test_a_good_review_does_not_excuse_an_invented_figure():
    steps = [
        total("sales_amount"),
        "It is 5,555.",
        "It is 5,555.",
        total("sales_quantity"),
        "700 in all.",
        "As found, 700.",
    ]
    with chat_over(
        ToolModel(replies=[plan_of("aaa", "bbb", "ccc"), *steps, "700 were sold.", GOOD_REVIEW]), t=PRODUCTS
    ) as chat:
        turn = chat.ask("summarise", "plan")
    assert turn.review.overall > 4
    assert turn.warnings == ["5,555 is not in any result, and does not follow from one."]


def test_a_step_has_ten_rounds():
    looking = [use("lookup", search=f"x{n}") for n in range(12)]
    rest = ["KEEP", total("sales_amount"), "36,700.", "Again 36,700.", "The total is 36,700.", GOOD_REVIEW]
    with chat_over(ToolModel(replies=[plan_of("aaa", "bbb", "ccc"), *looking, *rest]), t=PRODUCTS) as chat:
        turn = chat.ask("summarise", "plan")
    assert [step.status for step in turn.plan.steps] == ["failed", "done", "done"]
    assert sum(event.type == "action" for event in events_by_step(turn.events)[1]) == 10


def test_a_plan_that_broke_off_resumes_after_reopening_with_its_cleaned_copy(tmp_path):
    (tmp_path / "t.csv").write_text(UNTIDY)
    model = ToolModel(
        replies=[plan_of("Clean", "Total", "Repeat"), use("clean_copy", operation="remove_duplicates"), "Cleaned."]
    )
    with Conversation(model, save=True) as chat:
        chat.load("t.csv")
        assert chat.ask("summarise", "plan").status == "failed"
    model.replies += [
        use("sql", query="SELECT SUM(amount) FROM t"),
        "It is 205.",
        "Still 205.",
        "The total is 205.",
        GOOD_REVIEW,
    ]
    with Conversation.open(chat.id, model) as chat:
        assert chat.turns[0].plan.progress == "1/3 steps, 33%"
        turn = chat.run_plan(chat.turns[0])
    assert (turn.answer[:17], turn.warnings, [action.tool for action in actions(turn)]) == (
        "The total is 205.",
        [],
        ["clean_copy", "sql"],
    )
    with Conversation.open(chat.id) as chat:
        assert [again.answer for again in chat.turns] == [turn.answer]


def test_a_small_model_adds_questions_and_cannot_spoil_the_report():
    questions = "1. What is the average sales quantity?\n2. Which warehouse is slowest?"
    model = TextModel(replies=[questions, "SELECT AVG(sales_quantity) FROM t", POOR_REVIEW, "Sales were 1,234."])
    with chat_over(model, t=PRODUCTS) as chat:
        turn = chat.ask(GOAL, "plan")
    assert [step.objective for step in turn.plan.steps if not step.routine] == ["What is the average sales quantity?"]
    assert turn.answer.startswith("Product C leads")
    assert ("116.67" in turn.answer, turn.warnings, model.replies) == (True, [], [])


def test_a_report_is_refreshed_after_cleaning_and_keeps_its_words_through_a_chart_change():
    with chat_over("builtin", t=PRODUCTS + "2024-01-02,Product C,100,9000,30%\n") as chat:
        turn = chat.ask(GOAL, "plan")
        step = [action.tool for action in actions(turn)].index("chart") + 1
        changed = chat.rerun(turn, step, kind="pie")
        assert (changed.answer, changed.charts[0].kind) == (turn.answer, "pie")
        chat.ask("remove duplicates")
        fresh = chat.rerun(changed)
        assert ("27,000" in turn.answer, "27,000" in fresh.answer, "18,000" in fresh.answer) == (True, False, True)
        assert (fresh.out_of_date, fresh.warnings) == (False, [])


VISITS = "Country,Converted,Revenue\nDE,1,10\nDE,0,1\nDE,0,2\nDE,0,3\nFR,1,5\nFR,0,20\n"


@pytest.mark.parametrize("flags", [("1", "0"), ("true", "false")])
@pytest.mark.parametrize(
    ("goal", "opening"),
    [
        ("analyse conversion", "FR leads by rate of Converted, with 50%."),
        ("analyse the conversion rate and revenue", "FR leads by rate of Converted, with 50%."),
        ("analyse revenue of converted rows", "DE leads by total Revenue where Converted is"),
        ("analyse revenue for not converted", "FR leads by total Revenue where Converted is"),
        ("analyse the not converted", "FR leads by total Revenue where Converted is"),
    ],
)
def test_a_yes_or_no_column_is_the_goals_rate_or_else_its_condition(flags, goal, opening):
    with chat_over("builtin", t=VISITS.replace(",1,", f",{flags[0]},").replace(",0,", f",{flags[1]},")) as chat:
        turn = chat.ask(goal, "plan")
    assert turn.answer.startswith(opening)
    assert (turn.warnings, {step.status for step in turn.plan.steps}) == ([], {"done"})


def test_a_quartile_is_no_quarter():
    with chat_over("builtin", t=VISITS) as chat:
        assert chat.ask("find outliers in revenue, below Q1 by 1.5 IQR", "plan").status == "answered"


def test_the_split_that_explains_a_drop_comes_first():
    rows = [
        f"2025-01-0{day},{country},{device},{int(visit < (1 if (day, device) == (2, 'phone') else 3))}"
        for day in (1, 2)
        for country in ("DE", "FR", "ES")
        for device in ("phone", "laptop")
        for visit in range(4)
    ]
    with chat_over("builtin", t="\n".join(["Day,Country,Device,Converted", *rows])) as chat:
        turn = chat.ask("why did conversion drop?", "plan")
    opening = turn.answer.partition("\n")[0]
    assert (
        "phone moved furthest: its rate of Converted went from 75% to 25%, a change of -50 percentage points" in opening
    )
    assert (opening.endswith("much the same for every Country."), turn.warnings) == (True, [])


def test_a_question_that_opens_a_long_goal_is_answered_first():
    with chat_over("builtin", t=PRODUCTS) as chat:
        turn = chat.ask("Find the mean sales quantity.\n\nUse whatever library suits.", "plan")
    assert turn.answer.startswith("Average Sales Quantity is 116.67")
    assert "library" in turn.warnings[0]


def test_nobody_leads_by_a_figure_that_is_blank():
    with chat_over("builtin", t="Team,Score\nRed,\nBlue,\nRed,4\nBlue,7\n") as chat:
        turn = chat.ask("analyse the rows with a missing score, by score", "plan")
    assert "lead by" not in turn.answer
    assert "Find the leaders: failed. There are no values where Score is blank." in turn.answer
