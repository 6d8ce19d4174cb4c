"""Choose, pull and test a model."""

from dataclasses import replace
from typing import get_args

import streamlit as st

from tabletrace.agent import (
    SERVICES,
    ModelChoice,
    ModelError,
    Protocol,
    check_connection,
    installed_models,
    pull_model,
    served_models,
)
from tabletrace.background import wait_for
from tabletrace.settings import load_settings
from tabletrace.ui.frame import enter_page
from tabletrace.ui.model_choice import chosen_model, is_local, remember_model, typed_keys, where_questions_go, with_key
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
    st.session_state.setdefault(key := f"address-{choice.provider}", choice.base_url)
    if choice.provider == "openai":
        service_buttons(key)
    return st.text_input("Server address", key=key).strip() or choice.base_url


def service_buttons(address_key: str) -> None:
    def fill_in() -> None:
        st.session_state[address_key] = SERVICES.get(st.session_state.service, st.session_state[address_key])

    address = st.session_state[address_key].strip().rstrip("/")
    st.session_state.service = next((name for name, known in SERVICES.items() if known == address), None)
    st.pills("Service", list(SERVICES), key="service", on_change=fill_in)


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
    labels = {name: replace(choice, name=name).label.removeprefix("ollama:") for name in names}
    name = st.selectbox(
        "Installed models", names, current, labels.__getitem__, placeholder="None yet: download one below"
    )
    if is_local():
        pull_form(address, choice.name)
    return replace(choice, base_url=address, name=name) if name else None


def openai_form(choice: ModelChoice) -> ModelChoice:
    address = address_field(choice)
    kept = with_key(replace(choice, base_url=address))
    hint = "Leave empty to keep the present key" if kept.api_key else "Not needed by most local servers"
    about = "Held in memory for your own tabs, and never saved."
    # A field for each address, so that a key typed for one service is never sent to the next.
    key = st.text_input("API key", type="password", placeholder=hint, help=about, key=f"api-key-{address}").strip()
    if address.rstrip("/") in typed_keys():
        st.button("Forget the key", icon=":material/key_off:", on_click=forget_key, args=(address,))
    server = replace(kept, api_key=key or kept.api_key)
    is_another_service = address != choice.base_url and address in SERVICES.values()
    return replace(server, name=model_field(server, "" if is_another_service else choice.name))


def model_field(server: ModelChoice, name: str) -> str:
    """The server is asked for its list only on a click."""
    lists = st.session_state.setdefault("served-models", {})
    row = st.container(horizontal=True, vertical_alignment="bottom")
    field = row.container()
    if row.button("List models", icon=":material/list:"):
        try:
            lists[server.base_url] = served_models(server)
        except ModelError as error:
            st.warning(literal(str(error)), icon=":material/cloud_off:")
        if lists.get(server.base_url) == []:
            st.warning("The server lists no models. Load one there, or type its name.")
    if not (names := lists.get(server.base_url)):
        return field.text_input("Model", name, placeholder="Type a name, or list the server's models").strip()
    return field.selectbox("Model", names, names.index(name) if name in names else None, accept_new_options=True) or ""


def forget_key(address: str) -> None:
    typed_keys().pop(address.rstrip("/"), None)
    st.session_state[f"api-key-{address}"] = ""


def use(choice: ModelChoice | None) -> None:
    news = "The built-in reasoner is in use."
    if choice:
        with st.spinner("Testing the connection"):
            news = f"{choice.label} answered, and is in use with the {wait_for(check_connection(choice))} protocol."
        if choice != with_key(choice):
            typed_keys()[choice.base_url.rstrip("/")] = choice.api_key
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
        st.write("Rules, not an AI model. It needs no set-up, sends nothing anywhere, and says what it cannot read.")
        if st.button("Use the built-in reasoner", type="primary", disabled=active is None):
            use(None)
    elif picked := (ollama_form if provider == "ollama" else openai_form)(start):
        protocols = list(get_args(Protocol))
        protocol = st.selectbox("Protocol", protocols, protocols.index(picked.protocol), PROTOCOLS.__getitem__)
        st.caption(literal(f"{where_questions_go(picked)} Limit what a model sees under Data, Privacy."))
        if st.button("Test and use", type="primary", icon=":material/check:", disabled=not picked.name):
            use(replace(picked, protocol=protocol))
