"""Which model this tab uses. A pick is remembered for next time, and its key only in memory."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import streamlit as st
from pydantic import TypeAdapter, ValidationError

from tabletrace.agent import ModelChoice
from tabletrace.workspace import listed

from ..hosting import OWNER
from ..settings import load_settings
from .text import literal
from .visit import person, registry, visitor

CHOICE: TypeAdapter[ModelChoice | None] = TypeAdapter(ModelChoice | None)


def is_local() -> bool:
    """Only the machine's own user may choose the model's address, or have a pick remembered."""
    return visitor() == OWNER


def _file() -> Path:
    return load_settings().tabletrace_home.expanduser() / "model.json"


def typed_keys() -> dict[str, str]:
    """This person's keys, by address with no final slash."""
    return registry().preferences(person()).keys


def with_key(choice: ModelChoice) -> ModelChoice:
    """A key goes only to the address that it was typed for, or configured with."""
    if choice.provider != "openai":
        return choice
    settings = load_settings()
    keys = {settings.openai_base_url.rstrip("/"): settings.openai_api_key.get_secret_value()} | typed_keys()
    return replace(choice, api_key=keys.get(choice.base_url.rstrip("/"), ""))


def _last_pick() -> ModelChoice | None:
    """Failing that, the model that the settings name."""
    settings = load_settings()
    configured = settings.choice(None)
    if not is_local():
        held = registry().preferences(person())
        return held.model if held.has_picked else configured
    with suppress(OSError, ValidationError, KeyError, ValueError):
        saved = json.loads(_file().read_text(encoding="utf-8"))
        # A pick gives way once the settings name another model than they did then.
        if saved["instead_of"] == str(configured):
            picked = CHOICE.validate_python(saved["choice"])
            return picked and replace(
                picked, timeout=settings.model_timeout, context_tokens=settings.ollama_context_tokens
            )
    return configured


def chosen_model() -> ModelChoice | None:
    if "model" not in st.session_state:
        st.session_state.model = _last_pick()
    choice: ModelChoice | None = st.session_state.model
    st.session_state.model = choice = choice and with_key(choice)
    return choice


def remember_model(choice: ModelChoice | None) -> None:
    st.session_state.model = choice
    keyless = choice and replace(choice, api_key="")
    if is_local():
        saved = {"choice": CHOICE.dump_python(keyless), "instead_of": str(load_settings().choice(None))}
        with suppress(OSError):
            _file().parent.mkdir(parents=True, exist_ok=True)
            _file().write_text(json.dumps(saved), encoding="utf-8")
    else:
        held = registry().preferences(person())
        held.model, held.has_picked = keyless, True


def where_questions_go(choice: ModelChoice | None) -> str:
    here = "this machine" if is_local() else "this server"
    if choice is None:
        return f"Questions stay on {here}: the built-in reasoner answers."
    if hosts := choice.remote_hosts:
        return f"Questions, column names and some values are sent to {listed(hosts)}, for {choice}."
    if choice.provider == "ollama":
        return f"Questions stay on {here}: {choice} answers."
    # A compatible server may be a gateway, so where they end up is not known.
    return f"Questions go to {choice}, at an address on {here}."


def say_where_questions_go() -> None:
    """One caption, and one click to the model that a key or an address makes available."""
    choice = chosen_model()
    st.caption(literal(where_questions_go(choice)), width="content")
    if choice is None and (offer := load_settings().offer):
        label = f"Use {offer}, sending to {listed(offer.remote_hosts)}" if offer.remote_hosts else f"Use {offer}"
        st.button(literal(label), key="use-offer", on_click=remember_model, args=(offer,), wrap=True)
