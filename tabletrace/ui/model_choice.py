"""Which model this tab uses. A pick is remembered for next time, but never its key."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import streamlit as st
from pydantic import TypeAdapter, ValidationError

from tabletrace.agent import ModelChoice

from ..hosting import OWNER
from ..settings import load_settings
from .visit import visitor

CHOICE: TypeAdapter[ModelChoice | None] = TypeAdapter(ModelChoice | None)


def is_local() -> bool:
    """Only the machine's own user may choose the model's address, or have a pick remembered."""
    return visitor() == OWNER


def _file() -> Path:
    return load_settings().tabletrace_home.expanduser() / "model.json"


def with_configured_key(choice: ModelChoice) -> ModelChoice:
    """The environment's key goes only to the address that was configured with it."""
    settings = load_settings()
    same_server = choice.provider == "openai" and choice.base_url.rstrip("/") == settings.openai_base_url.rstrip("/")
    return (
        replace(choice, api_key=settings.openai_api_key.get_secret_value())
        if same_server and not choice.api_key
        else choice
    )


def chosen_model() -> ModelChoice | None:
    if "model" not in st.session_state:
        settings = load_settings()
        st.session_state.model = configured = settings.choice(None)
        with suppress(OSError, ValidationError, KeyError, ValueError):
            saved = json.loads(_file().read_text(encoding="utf-8"))
            # A pick gives way once the settings name another model than they did then.
            if is_local() and saved["instead_of"] == str(configured):
                picked = CHOICE.validate_python(saved["choice"])
                limits = {"timeout": settings.model_timeout, "context_tokens": settings.ollama_context_tokens}
                st.session_state.model = picked and with_configured_key(replace(picked, **limits))  # type: ignore[arg-type]
    choice: ModelChoice | None = st.session_state.model
    return choice


def remember_model(choice: ModelChoice | None) -> None:
    st.session_state.model = choice
    if is_local():
        saved = {
            "choice": CHOICE.dump_python(choice and replace(choice, api_key="")),
            "instead_of": str(load_settings().choice(None)),
        }
        with suppress(OSError):
            _file().parent.mkdir(parents=True, exist_ok=True)
            _file().write_text(json.dumps(saved), encoding="utf-8")
