import json
from pathlib import Path

import jsonschema
import pandas as pd
import pytest

from tabletrace import TabletraceError, run_task

from ..conftest import chat_over, observations
from ..scripted import ToolModel, use
from .test_cli import run


def schema(name):
    return json.loads((Path(__file__).parent / "task_format" / f"{name}.schema.json").read_text())


def table(name, headers, *rows):
    return {
        "name": name,
        "description": f"All {name}",
        "table": {"headers": headers, "rows": [list(row) for row in rows]},
    }


def request(task="Join sales and product tables, then calculate total sales by department"):
    sales = table(
        "sales",
        ["date", "product_id", "sale_amount"],
        ("2024-02-01", "A1", 10.125),
        ("2024-02-02", "B2", 20.5),
        ("2024-03-02", "C3", 1),
    )
    return {
        "task": task,
        "tables": [
            sales,
            table("products", ["product_id", "department"], ("A1", "Toys"), ("B2", "Toys"), ("C3", "Food")),
        ],
    }


def test_the_command_prints_only_valid_json_and_leaves_nothing(tmp_path):
    jsonschema.validate(request(), schema("request"))
    (tmp_path / "request.json").write_text(json.dumps(request()))
    result = run("task", "request.json")
    response = json.loads(result.stdout)
    jsonschema.validate(response, schema("response"))
    assert (response["success"], response["result_table"]["rows"]) == (True, [["Toys", 30.625], ["Food", 1]])
    last = response["iterations"][-1]
    assert (last["action"], response["iterations"][0]["observation"][:3]) == ({"tool": "finish", "input": "r1"}, "r1:")
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    "task",
    [
        "Total sale amount by department in February 2024",
        "Join sales with products on product_id, filter to February 2024, then sum the amount by department",
    ],
)
def test_steps_chain_through_join_filter_and_group(task):
    response = run_task(request(task), "builtin")
    assert [step["action"]["tool"] for step in response["iterations"]] == ["filter", "aggregate", "finish"]
    assert "products joins on sales.product_id = products.product_id" in response["iterations"][1]["thought"]
    assert response["result_table"]["rows"] == [["Toys", 30.625]]


def test_a_task_that_is_declined_has_no_table():
    response = run_task(request("count the unicorns"), "builtin")
    jsonschema.validate(response, schema("response"))
    assert (response["success"], response["result_table"]) == (False, {"headers": [], "rows": []})


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"task": 5}, "task"),
        ({"extra": 1}, "extra"),
        ({"tables": [table("t", ["a"], (1, 2))]}, "tables.0.table.*rows.0"),
        ({"tables": [{"name": "t", "table": {"headers": ["a"], "rows": [[1]]}}]}, "tables.0.description"),
    ],
)
def test_a_bad_request_names_its_field(change, field):
    with pytest.raises(TabletraceError, match=field):
        run_task(request() | change, "builtin")


def reorder(stock: pd.DataFrame, weeks: int = 2) -> pd.DataFrame:
    """Units to order so that each item lasts this many weeks."""
    if weeks < 0:
        raise ValueError("weeks cannot be negative")
    return stock.assign(Order=stock["Weekly use"] * weeks - stock["On hand"])[["Item", "Order"]]


def test_a_domain_tool_goes_to_its_specialist_alone():
    model = ToolModel(
        replies=[
            use("delegate", specialist="chart_designer", task="try", reason="test"),
            "I cannot.",
            use("delegate", specialist="segment_analyst", task="reorder", reason="it has the tool"),
            use("reorder", weeks="many"),
            use("reorder", weeks=-1),
            use("reorder", stock="stock", weeks=3),
            "See r1.",
            "Order 25 of bolt.",
        ]
    )
    with chat_over(model, stock="Item,Weekly use,On hand\nbolt,10,5\nnut,4,1\n") as chat:
        chat.add_tool(reorder, "segment_analyst")
        turn = chat.ask("what should we order?", "supervisor")
        with pytest.raises(TabletraceError, match="must be a named one with a type"):
            chat.add_tool(untyped)
    assert ["reorder" in offered for offered in model.offered[:4]] == [False, False, False, True]
    assert [step.failed for step in observations(turn)][:3] == [True, True, False]
    assert (turn.table.values.tolist(), turn.warnings) == ([["bolt", 25], ["nut", 11]], [])


def untyped(value):
    """No type."""
