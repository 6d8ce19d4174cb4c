import io
import json

import pytest

from tabletrace import Conversation, TabletraceError

from ..conftest import chat_over
from ..scripted import ToolModel, use
from .test_cli import run

MARCH = (
    "Day,Branch,Amount,Staff\n2025-03-20,Nord,100,1\n2025-03-20,Nord,100,1\n2025-03-21,Süd,50,2\n2025-03-22,West,10,3\n"
)
APRIL = "Day,Branch,Net sum\n2025-04-20,Nord,80\n2025-04-20,Nord,80\n2025-04-21,Süd,90\n2025-04-22,Ost,5\n"


def april():
    file = io.BytesIO(APRIL.encode())
    file.name = "april.csv"
    return file


def test_cleaning_and_queries_run_again_and_changes_are_told():
    with chat_over("builtin", march=MARCH, regions="Branch,Head\nNord,Ann\nSüd,Bo\nOst,Cy\nWest,Di\n") as chat:
        chat.define("core", "amount without Süd")
        for question in (
            "remove duplicates in march",
            "amount by branch",
            "total staff",
            "amount by head",
            "amount on 21 March 2025",
        ):
            chat.ask(question)
        chat.pin(chat.turns[1])
        (match,) = chat.match([april()])
        assert (match.table, match.rename, match.missing) == ("march", {"Net sum": "Amount"}, ["Amount", "Staff"])
        replay = chat.replay([match])
        assert "Nord 100" in chat.turns[1].answer
    with replay.conversation as fresh:
        assert {"New in Branch: Ost.", "Gone from Branch: West.", "Missing columns: Staff."} <= set(replay.changes)
        assert [turn.fits for turn in replay.turns] == [True, False, True, False]
        assert replay.turns[0].changes == [
            "Total Amount for Süd: 50 → 90 (+80%)",
            "Total Amount for Nord: 100 → 80 (-20%)",
            "New rows: Ost.",
            "Rows gone: West.",
        ]
        assert "no column 'staff'" in replay.turns[1].answer
        assert "In april.csv, Net sum was read as Amount." in fresh.pinned[0].notes
        assert "is 85" in fresh.ask("total core").answer


def test_a_models_prose_is_not_carried_over_and_it_is_not_called():
    by_branch = use("aggregate", show="sum(amount)", by="branch")
    model = ToolModel(
        replies=[
            by_branch,
            "Wonderful: Nord made 200.",
            use("top", source="r1", order="total_amount desc", n=1),
            "Nord.",
        ]
    )
    with chat_over(model, march=MARCH) as chat:
        chat.ask("how are the branches?")
        chat.ask("and the best?")
        replay = chat.replay(chat.match([april()]))
    with replay.conversation:
        assert replay.turns[0].answer == "Total Amount by Branch: Nord 160; Süd 90; Ost 5."
        assert replay.turns[1].answer == "Nord has the highest total Amount: 160."
    assert len(model.prompts) == 4


def test_an_unrelated_file_is_refused():
    with chat_over("builtin", march=MARCH) as chat, pytest.raises(TabletraceError, match="replaces none"):
        chat.match([io.BytesIO(b"a,b\nx,1\n")])


def test_the_command(tmp_path):
    (tmp_path / "march.csv").write_text(MARCH)
    (tmp_path / "april.csv").write_text(APRIL)
    identity = json.loads(run("ask", "march.csv", "-q", "total amount", "--save", "--json").stdout)["id"]
    result = run("replay", identity, "april.csv")
    assert (result.exit_code, "Total Amount: 260 → 255" in result.stdout) == (0, True)
    assert run("replay", identity, "april.csv", "--map", "Net sum=").exit_code == 1
    assert len(Conversation.saved()) == 1
    saved = json.loads(run("replay", identity, "april.csv", "--save", "--json").stdout)["id"]
    with Conversation.open(saved) as chat:
        assert chat.turns[0].answer == "Total Amount is 255."


def test_a_period_that_was_the_whole_old_file_becomes_that_of_the_new_one():
    with chat_over("builtin", march=MARCH) as chat:
        chat.ask("amount in March 2025")
        chat.ask("amount on 21 March")
        replay = chat.replay(chat.match([april()]))
    with replay.conversation as fresh:
        month, day = fresh.turns
        assert (month.answer, month.warnings) == ("Total Amount in April 2025 is 255.", [])
        assert month.notes[0] == "This is for April 2025, the period of the new file, in place of March 2025."
        assert day.status == "failed"
