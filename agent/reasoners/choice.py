"""Which reasoner does the thinking."""

from ..models.model import Model
from ..reader import is_cleaning_command
from ..run import Reasoner, Run
from .builtin import BuiltinReasoner


def calls_tools(run: Run, model: Model | None) -> bool:
    """A model that calls tools reads their results, so one that may see no values writes SQL instead."""
    return model is not None and model.protocol == "native" and run.workspace.privacy.send_values


def is_left_to_builtin(question: str) -> bool:
    """Cleaning reads the whole table, which a model must not where some of it is withheld."""
    return is_cleaning_command(question)


def reasoner_for(run: Run, model: Model | None) -> Reasoner:
    if model is None:
        return BuiltinReasoner(run)
    from .guided import GuidedReasoner
    from .native import NativeReasoner

    return NativeReasoner(run, model) if calls_tools(run, model) else GuidedReasoner(run, model)
