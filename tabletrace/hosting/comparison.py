"""One question asked several ways, each on its own copy of the conversation."""

from tabletrace.agent import Mode, ModelChoice
from tabletrace.workspace import Workspace, copy_workspace

from ..conversation import Conversation
from ..dialogue import Dialogue, finished
from ..settings import BUILTIN
from ..storage.store import Store
from ..turn import Turn


class Side:
    """A copy of a conversation, deleted when it is closed."""

    def __init__(self, original: Dialogue) -> None:
        store = Store.create(None)
        try:
            copy_workspace(original.workspace, store.folder)
        except BaseException:
            store.discard()
            raise
        self.chat = Conversation(BUILTIN, _settings=original.settings, _store=store)
        self.workspace = self.chat.dialogue.workspace
        self.chat.turns.extend(Turn(self.workspace, turn.events) for turn in original.turns)
        self.copied = _state_of(self.workspace)

    def close(self) -> None:
        # Closing would otherwise read the last results, which nobody will ask for.
        self.chat.turns.clear()
        self.chat.close()


def _state_of(workspace: Workspace) -> object:
    return [table.version for table in workspace.tables.values()], workspace.knowledge


class Comparison:
    def __init__(self, original: Dialogue) -> None:
        self._original = original
        self.turns: list[Turn] = []
        self._sides: dict[str, Side] = {}
        """By the id of the compared turn."""

    def run(self, question: str, ways: list[tuple[Mode, ModelChoice | None]]) -> None:
        """One after the other, so that neither slows the other."""
        for mode, model in ways:
            side = Side(self._original)
            turn, running = side.chat.dialogue.start(question, mode, model)
            self._sides[turn.id] = side
            self.turns.append(turn)
            if finished(turn, running).status == "stopped":
                break

    def workspace_of(self, turn: Turn) -> Workspace:
        return self._sides.get(turn.id, self._original).workspace

    @property
    def out_of_date(self) -> bool:
        return any(side.copied != _state_of(self._original.workspace) for side in list(self._sides.values()))

    def stop(self) -> None:
        for side in list(self._sides.values()):
            side.chat.stop()

    def clear(self) -> None:
        sides, self.turns, self._sides = self._sides, [], {}
        for side in sides.values():
            side.close()
