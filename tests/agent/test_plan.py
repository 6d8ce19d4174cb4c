import re

import pytest

from tabletrace import Conversation, TabletraceError
from tabletrace.agent import charts_in, events_by_step
from tabletrace.samples import SAMPLES

from ..conftest import actions, chat_over, sales_chat
from ..scripted import TextModel, ToolModel, use
from ..tools.generated import orders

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


def steps_of(turn):
    return [step.arguments.get("analysis", step.routine) for step in turn.plan.steps]


@pytest.mark.parametrize("name", ["sales", "export"])
def test_the_built_in_report(name):
    with chat_over("builtin", **{name: PRODUCTS}) as chat:
        turn = chat.ask(GOAL, "plan")
    assert turn.answer.startswith(
        "Sales amount fell from 18,800 on 1 January 2024 to 17,900 on 2 January 2024."
        " The top product by sales amount over the whole time is Product C, with 18,000 (49.05%)."
        " The top product by sales quantity over the whole time is Product A, with 300 (42.86%).\n"
    )
    assert [section.heading for section in turn.ending.sections[2:]] == [
        "2. Product C is the top product by sales amount",
        "3. Product A is the top product by sales quantity",
        "Data quality",
        "Method",
    ]
    assert {chart.kind for chart in turn.charts} == {"line", "bar"}
    assert (turn.status, turn.warnings, turn.review, turn.plan.progress) == ("answered", [], None, "3/3 steps, 100%")
    assert all(turn.answer.startswith(figure.text, figure.start) and figure.cells for figure in turn.ending.figures)


@pytest.fixture(scope="module")
def shop_chat():
    frame = orders(2, 6000)
    lost = (frame.order_date.dt.strftime("%Y-%m") == "2024-03") & (frame.region == "East") & (frame.order_id % 8 > 0)
    with chat_over("builtin", shop_orders=frame[~lost].to_csv(index=False)) as chat:
        yield chat


@pytest.mark.parametrize(
    ("goal", "steps"),
    [
        ("why did revenue fall in March 2024?", ["change", "inside", "unusual"]),
        ("what drives returned?", ["drivers", "inside"]),
        ("review sales performance", ["trend", "review", "leaders", "leaders", "concentration"]),
        ("I need an outlook for revenue, and any anomalies", ["forecast", "unusual", "trend"]),
        ("look into customer loyalty", ["cohorts", "concentration"]),
    ],
)
def test_the_plan_follows_the_goal(shop_chat, goal, steps):
    assert steps_of(shop_chat.draft_plan(goal)) == ["quality", *steps]


def test_a_report_has_findings_with_charts_and_advice_that_cites_them_and_no_machinery(shop_chat, tmp_path):
    turn = shop_chat.ask("why did revenue fall in March 2024?", "plan")
    answer, charts = turn.ending, charts_in(turn.events)
    assert (answer.title, turn.warnings) == ("Why did revenue fall in March 2024?", [])
    assert "The largest contributor is the region East" in answer.parts()[0][1]
    finding = answer.sections[2]
    assert finding.heading == "2. The region East made up most of the fall"
    assert (charts[finding.chart].kind, finding.table) == ("waterfall", answer.results[-1])
    assert re.search(r"Recommendations\n• Ask what changed for the region East .* \(Finding 2\)", turn.answer)
    (file,) = shop_chat.export(tmp_path / "report.html", turns=[turn])
    page, _, trace = file.read_text().partition("<details>")
    words = re.sub(r"(?s)<style>.*</style>|<[^>]*>", " ", page)
    assert (page.count('class="chart"'), page.count("<table>")) == (4, 5)
    assert not re.search(r"\br\d+\b|SELECT|\w_\w", words)
    assert "SELECT" in trace


def test_a_goal_that_the_data_cannot_meet_is_said_to_be_missed():
    with chat_over("builtin", t=PRODUCTS) as chat:
        turn = chat.ask("forecast the sales amount", "plan")
    assert turn.answer.startswith("The goal could not be met. There is too little history to forecast")
    assert turn.warnings == ["The step that answers the goal failed. The findings are only background."]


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
    assert f"by revenue in the North is Furniture, with {best:,.2f}" in turn.answer
    assert turn.warnings == ["Nothing in the data matches “churn”, so this general report may miss the goal."]


def test_only_the_plans_own_copy_is_cleaned():
    with chat_over("builtin", t=UNTIDY) as chat:
        turn = chat.ask("find the leaders", "plan")
        assert turn.answer.startswith("The top team by amount is Red, with 105 ")
        assert "Only the plan's own copy was cleaned" in turn.answer
        assert "Total Amount: 215 to 205" in turn.answer
        assert chat.ask("total amount").answer == "Total Amount is 215."


def test_a_draft_is_edited_and_a_failed_step_stays_marked():
    with chat_over("builtin", t=PRODUCTS) as chat:
        draft = chat.draft_plan(GOAL)
        assert actions(draft) == []
        plan = draft.plan.drop(1).add("average profit margin").edit(3, "count the unicorns").move(4, 1)
        doubted = chat.run_plan(draft, plan)
        assert (doubted.status, actions(doubted)) == ("needs_clarification", [])
        assert re.match("Step 3 is unclear. .*“unicorns”", doubted.answer)
        assert [bool(step.doubt) for step in doubted.plan.edit(3, "total sales amount").steps] == [False] * 3
        turn = chat.run_plan(doubted)
        assert chat.turns == [turn]
        assert [(step.id, step.status) for step in turn.plan.steps] == [(4, "done"), (2, "done"), (3, "failed")]
        assert "Average Profit Margin is 21.67%" in turn.answer
        assert "Step 3 (count the unicorns) failed" in turn.answer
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
    assert "Recommendations\n• Keep it in stock. (The model's own suggestion)" in turn.answer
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
    model = TextModel(replies=[questions, POOR_REVIEW, "Sales were 1,234."])
    with chat_over(model, t=PRODUCTS) as chat:
        turn = chat.ask(GOAL, "plan")
    assert [step.objective for step in turn.plan.steps if not step.routine] == ["What is the average sales quantity?"]
    assert turn.answer.startswith("Sales amount fell")
    assert ("116.67" in turn.answer, turn.warnings, model.replies) == (True, [], [])


def test_a_report_is_refreshed_after_cleaning_and_keeps_its_words_through_a_chart_change():
    with chat_over("builtin", t=PRODUCTS + "2024-01-02,Product C,100,9000,30%\n") as chat:
        turn = chat.ask(GOAL, "plan")
        step = [action.tool for action in actions(turn)].index("chart") + 1
        changed = chat.rerun(turn, step, kind="pie")
        assert (changed.answer, changed.charts[0].kind) == (turn.answer, "pie")
        assert charts_in(changed.events)[changed.ending.sections[1].chart].kind == "pie"
        chat.ask("remove duplicates")
        fresh = chat.rerun(changed)
        assert ("27,000" in turn.answer, "27,000" in fresh.answer, "18,000" in fresh.answer) == (True, False, True)
        assert (fresh.out_of_date, fresh.warnings) == (False, [])


VISITS = "Country,Converted,Revenue\nDE,1,10\nDE,0,1\nDE,0,2\nDE,0,3\nFR,1,5\nFR,0,20\n"


@pytest.mark.parametrize("flags", [("1", "0"), ("true", "false")])
@pytest.mark.parametrize(
    ("goal", "opening"),
    [
        ("analyse conversion", "The top country by converted rate is FR, with 50%."),
        ("analyse the conversion rate and revenue", "The top country by conversion rate is FR, with 50%."),
        ("analyse revenue of converted rows", "The top country by revenue, where Converted is (1|yes), is DE"),
        ("analyse revenue for not converted", "The top country by revenue, where Converted is (0|no), is FR"),
        ("analyse the not converted", "The top country by revenue, where Converted is (0|no), is FR"),
    ],
)
def test_a_yes_or_no_column_is_the_goals_rate_or_else_its_condition(flags, goal, opening):
    with chat_over("builtin", t=VISITS.replace(",1,", f",{flags[0]},").replace(",0,", f",{flags[1]},")) as chat:
        turn = chat.ask(goal, "plan")
    assert re.match(opening, turn.answer)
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
    assert "The largest contributor is the device phone, which took off 25 percentage points, or 100%" in opening
    assert ("too little history" in opening, turn.warnings) == (True, [])


def test_a_question_that_opens_a_long_goal_is_answered_first():
    with chat_over("builtin", t=PRODUCTS) as chat:
        turn = chat.ask("Find the mean sales quantity.\n\nUse whatever library suits.", "plan")
    assert turn.answer.startswith("Average Sales Quantity is 116.67")
    assert "library" in turn.warnings[0]


def test_nobody_leads_by_a_figure_that_is_blank():
    with chat_over("builtin", t="Team,Score\nRed,\nBlue,\nRed,4\nBlue,7\n") as chat:
        turn = chat.ask("analyse the rows with a missing score, by score", "plan")
    assert "top team" not in turn.answer
    assert turn.answer.startswith("The goal could not be met. There are no values where Score is blank.")
