"""Choose, pull and test a model."""

from dataclasses import replace
from typing import get_args

import streamlit as st

from tabletrace.agent import ModelChoice, ModelError, Protocol, check_connection, installed_models, pull_model
from tabletrace.background import wait_for
from tabletrace.settings import load_settings
from tabletrace.ui.frame import enter_page
from tabletrace.ui.model_choice import chosen_model, is_local, remember_model, with_configured_key
from tabletrace.ui.text import literal

PROVIDERS = {"builtin": "Built-in", "ollama": "Ollama", "openai": "OpenAI or compatible"}
PROTOCOLS = {
    "auto": "Probe the model",
    "native": "Native: the model calls the tools",
    "guided": "Guided: the model writes SQL, best for small models",
}


def address_field(choice: ModelChoice) -> str:
    """A visitor from elsewhere must not point the server at another address."""
    if not is_local():
        st.caption("The model's address is set by whoever runs this server.")
        return choice.base_url
    return st.text_input("Server address", choice.base_url, key=f"address-{choice.provider}").strip()


def pull_form(address: str, suggested: str) -> None:
    with st.form("pull"), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Download a model", suggested).strip()
        wanted = st.form_submit_button("Pull", icon=":material/download:")
    if wanted and name:
        bar = st.progress(0.0)
        for fraction, status in pull_model(address, name):
            bar.progress(fraction, literal(status))
        st.session_state.model_news = f"{name} is installed."
        st.rerun()


def ollama_form(choice: ModelChoice) -> ModelChoice | None:
    address = address_field(choice)
    try:
        names = installed_models(address)
    except ModelError as error:
        st.warning(literal(str(error)), icon=":material/cloud_off:")
        st.button("Look again", icon=":material/refresh:")
        return None
    current = next((at for at, name in enumerate(names) if name in (choice.name, f"{choice.name}:latest")), 0)
    name = st.selectbox("Installed models", names, current, placeholder="None yet: download one below")
    if is_local():
        pull_form(address, choice.name)
    return replace(choice, base_url=address, name=name) if name else None


def openai_form(choice: ModelChoice) -> ModelChoice:
    address, name = address_field(choice), st.text_input("Model", choice.name).strip()
    kept = choice.api_key if address == choice.base_url else ""
    hint = "Leave empty to keep the present key" if kept else "Not needed by most local servers"
    key = st.text_input("API key", type="password", placeholder=hint, help="Held in memory only, and never saved.")
    st.caption(
        "The model is sent column names, category values, questions and previews. Limit that under Data, Privacy."
    )
    return with_configured_key(replace(choice, base_url=address, name=name, api_key=key.strip() or kept))


def use(choice: ModelChoice | None) -> None:
    news = "The built-in reasoner is in use."
    if choice:
        with st.spinner("Testing the connection"):
            news = f"{choice} answered, and is in use with the {wait_for(check_connection(choice))} protocol."
    remember_model(choice)
    st.session_state.model_news = news
    st.rerun()


enter_page("models")
st.title("Models", anchor=False)
active = chosen_model()
with st.container(width=720):
    if news := st.session_state.pop("model_news", None):
        st.success(literal(news), icon=":material/check_circle:")
    provider = st.segmented_control(
        "Provider",
        list(PROVIDERS),
        default=active.provider if active else "builtin",
        required=True,
        format_func=PROVIDERS.__getitem__,
        key="provider",
    )
    start = active if active and active.provider == provider else load_settings().choice(provider)
    if start is None:
        st.write(
            "A grammar, not an AI model. It needs no set-up, sends nothing anywhere, and says what it cannot read."
        )
        if st.button("Use the built-in reasoner", type="primary", disabled=active is None):
            use(None)
    elif picked := (ollama_form if provider == "ollama" else openai_form)(start):
        protocols = list(get_args(Protocol))
        protocol = st.selectbox("Protocol", protocols, protocols.index(picked.protocol), PROTOCOLS.__getitem__)
        if st.button("Test and use", type="primary", icon=":material/check:"):
            use(replace(picked, protocol=protocol))
