"""Ask questions of your own tables, and see every step behind the answer."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tabletrace.workspace import IntakeError, TabletraceError

    from .conversation import Conversation
    from .task import run_task
    from .turn import Turn

# In a clone, the lower folders lie beside this one. A wheel has them inside.
if ((_clone := Path(__file__).parent.parent) / "workspace" / "intake").is_dir():
    __path__.append(str(_clone))

__all__ = ["Conversation", "IntakeError", "TabletraceError", "Turn", "run_task"]
_HOMES = {
    "Conversation": "conversation",
    "Turn": "turn",
    "IntakeError": "workspace",
    "TabletraceError": "workspace",
    "run_task": "task",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `tabletrace --help` starts at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'tabletrace' has no attribute {name!r}")
    return getattr(import_module(f"tabletrace.{_HOMES[name]}"), name)
