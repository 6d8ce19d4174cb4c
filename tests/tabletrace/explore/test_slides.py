import re

import pytest

from tabletrace import Conversation
from tabletrace.agent import Reading
from tabletrace.dialogue import finished
from tabletrace.explore.diagram import diagram
from tabletrace.explore.draft import Draft
from tabletrace.explore.readings import changed_reading, reading_of
from tabletrace.explore.slides import slides_of
from tabletrace.query import Query

from ...conftest import sales_chat
from ..test_storage import unpacked

BY_REGION = Query(table="sales", show="sum(revenue)", by="region", where="units_sold > 3")


@pytest.fixture
def chat():
    with sales_chat() as opened:
        yield opened


def lit(turn):
    pictures = [diagram(turn.asked.mode, slide) for slide in slides_of(turn)]
    found = [re.findall(r'<g class="node lit">(.*?)</g>', picture) for picture in pictures]
    return [re.sub("<.*?>", "", node).strip() for (node,) in found]


def test_one_agent_goes_round_its_loop(chat):
    turn = chat.query(BY_REGION)
    assert lit(turn) == ["Question", *["Thought", "Action", "Observation"] * 3, "Answer"]
    slides = slides_of(turn)
    assert slides[2].code.startswith('filter(\n  source="sales"')
    assert (slides[-1].text, slides[-1].chart) == (turn.answer, turn.charts[0])


def test_a_supervisor_hands_off_and_hears_back(chat):
    turn = chat.query(BY_REGION, where="", mode="supervisor")
    assert lit(turn)[:6] == ["Question", "Supervisor", "Thought", "Action", "Observation", "Segment analyst"]
    assert [slide.agent for slide in slides_of(turn)[1:7]] == [*["segment_analyst"] * 5, "chart_designer"]


def test_a_plan_shows_each_step_and_its_finding(chat):
    turn = chat.ask("analyse the sales", "plan")
    headings = [slide.heading for slide in slides_of(turn)]
    count = len(turn.plan.steps)
    assert [text for text in headings if text.startswith("Step")] == [
        f"Step {at + 1} of {count}" for at in range(count)
    ]
    assert lit(turn)[:3] == ["Question", "Plan", "Plan"]


def test_a_warning_is_on_the_last_slide(chat):
    turn = finished(*chat.dialogue.start_reading(Reading(BY_REGION, warnings=("Doubt.",)), "words", "single"))
    assert slides_of(turn)[-1].warnings == ["Doubt."]


def test_a_built_question_is_never_read_from_its_words(chat):
    turn = finished(*chat.dialogue.start_reading(Reading(BY_REGION), "define x as units sold", "plan"))
    assert (turn.query, turn.asked.mode, chat._workspace.definitions) == (BY_REGION, "single", [])
    broken = Reading(BY_REGION.but(show="sum(CAST(region AS INT))"))
    failed = finished(*chat.dialogue.start_reading(broken, "words", "single"))
    assert failed.status != "answered"
    assert reading_of(failed) == broken


def test_a_charts_kind_lasts_while_its_groups_do(chat):
    pie = reading_of(chat.rerun(chat.query(BY_REGION), 3, kind="pie"))
    assert changed_reading(pie, BY_REGION.but(where="")).arguments == {"kind": "pie"}
    assert changed_reading(pie, BY_REGION.but(by="date")).tool == ""


@pytest.mark.parametrize("archive", ["format_1.tar.xz", "format_1_questions.tar.xz"])
def test_turns_that_the_last_release_saved_are_presented_and_open_in_the_form(tmp_path, archive):
    with Conversation.open(unpacked(archive, tmp_path / "home")["id"], "builtin") as old:
        assert {(path[0], path[-1]) for path in map(lit, old.turns)} == {("Question", "Answer")}
        readings = [reading for turn in old.turns if (reading := reading_of(turn))]
        assert [Draft.of(old._workspace, reading.query).checked() for reading in readings]
