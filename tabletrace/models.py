"""The model of a conversation: a configured one, the caller's own LangChain model, or None for the built-in."""

from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from tabletrace.agent import Mode, Model, ModelChoice, Protocol, connect, wrap

from .settings import BUILTIN

if TYPE_CHECKING:
    from langchain.chat_models import BaseChatModel

AnyModel: TypeAlias = "ModelChoice | BaseChatModel | None"


def label_of(model: AnyModel) -> str:
    if model is None or isinstance(model, ModelChoice):
        return model.label if model else BUILTIN
    return str(getattr(model, "model_name", None) or getattr(model, "model", None) or type(model).__name__)


async def connected(model: AnyModel, mode: Mode, protocol: Protocol) -> Model | None:
    if not isinstance(model, ModelChoice):
        return None if model is None else wrap(model, protocol)
    # Code needs longer replies than the guided protocol allows, and no probe.
    return await connect(replace(model, protocol="native") if mode == "code" else model)
