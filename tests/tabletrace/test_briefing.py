"""A model is told what the catalog knows of each column, within the privacy choices."""

import pytest

from tabletrace.agent.models.briefing import FORMULAS
from tabletrace.workspace import editing

from ..conftest import chat_over
from ..scripted import TextModel, ToolModel

COUNTRIES = ["Peru", "Chad", "Fiji", "Mali", "Oman", "Togo", "Laos", "Cuba", "Iran"]
ROWS = [(country, 3 * at, 200 + at) for at, country in enumerate(COUNTRIES, 1)]
ROWS.append(("World", *(sum(row[at] for row in ROWS) for at in (1, 2))))
ADS = "country,hits,views,hit_rate,price\n" + "".join(f"{c},{a},{b},{a / b:.4f},2.5\n" for c, a, b in ROWS)


def told(kind, prepare=lambda chat: None):
    model = kind(replies=["SELECT count(*) FROM ads"] * 6, prompts=[])
    with chat_over(model, ads=ADS) as chat:
        prepare(chat)
        assert chat.ask("anything zany?").status != "failed"
    return "\n".join(message.text for prompt in model.prompts for message in prompt)


@pytest.mark.parametrize("kind", [ToolModel, TextModel])
def test_every_model_hears_the_traits_and_only_one_with_tools_hears_of_formulas(kind):
    prompt = told(kind)
    assert "country TEXT, -- category; 'World' is the sum of the others\n" in prompt
    assert "-- measure; a rate: total hits over total views\n" in prompt
    assert (FORMULAS in prompt) == (kind is ToolModel)


@pytest.mark.parametrize("kind", [ToolModel, TextModel])
def test_a_hidden_column_is_in_no_other_columns_remark(kind):
    prompt = told(kind, lambda chat: chat.withhold([("ads", "views"), ("ads", "country")]))
    assert "hit_rate" in prompt
    assert [word for word in ("views", "country", "World") if word in prompt] == []


@pytest.mark.parametrize("kind", [ToolModel, TextModel])
def test_with_no_cell_values_a_correction_is_told_and_no_member_is_named(kind):
    def prepare(chat):
        editing.correct(chat._workspace, "ads", "price", "rate")
        # The whole workspace has found the member by now, and must not pass it on.
        assert "World" in chat.query("sum(hits)").notes[0]
        chat.withhold(values=True)

    prompt = told(kind, prepare)
    assert "-- measure; never added up\n" in prompt.partition("price")[2]
    assert [word for word in ("World", *COUNTRIES) if word in prompt] == []
