import io
import time
from types import SimpleNamespace

import pytest

from tabletrace import TabletraceError
from tabletrace.agent import ModelChoice
from tabletrace.hosting import Person, Registry
from tabletrace.settings import Settings
from tabletrace.storage.history import saved_in
from tabletrace.ui import visit

from ..model_server import HANG

ANN, BOB, GUEST = Person("member", "ann"), Person("member", "../bob"), Person("guest", "cookie")


@pytest.fixture
def registry():
    shared = Registry(Settings(person_disk_mb=1, person_runs=1, person_workspaces=2, server_workspaces=4))
    yield shared
    for person in (ANN, BOB, GUEST):
        for session in shared.of(person):
            shared.close(session)


def loaded(session, text="Item,Amount\nbolt,1\nnut,2\n"):
    file = io.BytesIO(text.encode())
    file.name = "t.csv"
    session.load_files([file])
    while session.task:
        time.sleep(0.01)
    return session


def test_an_id_opens_nothing_for_anyone_else(registry):
    for owner in (ANN, GUEST):
        session = loaded(registry.create(owner))
        assert registry.open(owner, session.id) is session
        for other in (BOB, Person("guest", "another"), Person("owner"), Person("guest", "ann")):
            with pytest.raises(TabletraceError, match=r"no saved conversation|not open"):
                registry.open(other, session.id)
        with pytest.raises(TabletraceError):
            registry.delete(BOB, session.id)
    assert [len(saved_in(person.home(registry.settings))) for person in (ANN, BOB, GUEST)] == [1, 0, 0]


def test_idle_work_is_closed_and_only_a_guests_is_deleted(registry):
    kept, temporary = loaded(registry.create(ANN)), loaded(registry.create(GUEST))
    registry.close_idle()
    assert registry.of(ANN) == [kept]
    kept.last_used = temporary.last_used = time.monotonic() - 31 * 60
    registry.close_idle()
    assert (registry.of(ANN), temporary.workspace.folder.exists()) == ([], False)
    assert registry.open(ANN, kept.id).chat.tables == ["t"]


def test_open_workspaces_are_bounded(registry):
    sessions = [registry.create(ANN) for _ in range(3)]
    assert registry.of(ANN) == sessions[1:]
    guests = [registry.create(Person("guest", str(at))) for at in range(4)]
    with pytest.raises(TabletraceError, match="as many conversations open"):
        registry.create(GUEST)
    for guest in guests:
        registry.close(guest)


def test_disk_is_bounded(registry):
    session = loaded(registry.create(ANN), "Item,Amount\n" + "bolt,1\n" * 200_000)
    assert (session.chat.tables, "your limit of 1 MB" in session.problems[0]) == ([], True)


def test_runs_are_bounded_for_each_person(registry, server):
    first, second, other = (loaded(registry.create(person)) for person in (ANN, ANN, BOB))
    first.model = ModelChoice("openai", "big", f"{server.url}/v1", protocol="native")
    server.replies.append(HANG)
    for session in (first, second, other):
        session.start("total amount")
    assert ([len(session.chat.turns) for session in (first, second, other)], len(second.problems)) == ([1, 0, 1], 1)


@pytest.mark.parametrize(
    ("user", "expected"),
    [({"is_logged_in": False}, None), ({"is_logged_in": True, "iss": "idp", "sub": "7"}, Person("member", "idp 7"))],
)
def test_streamlits_login_names_the_person(monkeypatch, user, expected):
    monkeypatch.setattr(visit.st, "user", SimpleNamespace(to_dict=lambda: user))
    assert visit.visitor() == expected


def test_only_an_idle_guests_key_is_forgotten(registry):
    for person in (ANN, GUEST):
        held = registry.preferences(person)
        held.keys["address"], held.last_used = person.identity, time.monotonic() - 31 * 60
    registry.close_idle()
    assert [registry.preferences(person).keys for person in (ANN, BOB, GUEST)] == [{"address": "ann"}, {}, {}]
