"""Ollama and OpenAI-compatible servers. Their packages are imported only on use."""

import re
import ssl
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote

from .choice import OPENAI_URL, SERVICES, ModelChoice, Protocol
from .destination import OLLAMA_CLOUD, host_of, is_cloud_model, is_loopback
from .failures import detail_of, explain
from .model import REPLY_TOKENS, Model, ModelError
from .probe import PROBE_TOOL, calls_tools_reliably

if TYPE_CHECKING:
    from langchain.chat_models import BaseChatModel

SQL_TOKENS = 256
THINKING_TOKENS = 8192
LISTING_SECONDS = 15
FIXED_TEMPERATURE = re.compile(r"(?i)(^|/)(o\d|gpt-([5-9]|\d\d(?!-turbo)))|reasoner")
"""Reasoning models that are known to refuse it. Any other says so on its first call."""
_connected: dict[ModelChoice, Model] = {}


async def connect(choice: ModelChoice, again: bool = False) -> Model:
    """The model with its protocol settled. The probe runs once, unless `again`."""
    if again or choice not in _connected:
        protocol, thinks, size = choice.protocol, False, None
        if choice.provider == "ollama":
            capable, thinks, size = await _ollama_abilities(choice)
            protocol = "guided" if protocol == "auto" and not capable else protocol
        model = replace(_model(choice, "guided" if protocol == "guided" else "native", thinks), parameters=size)
        if protocol == "auto" and not await calls_tools_reliably(model):
            model = replace(_model(choice, "guided", thinks), parameters=size)
        _connected[choice] = model
    return _connected[choice]


async def check_connection(choice: ModelChoice) -> str:
    """Probe the model anew, make sure that it really answers, and give its protocol."""
    from langchain.messages import HumanMessage

    model = await connect(choice, again=True)
    await model.complete([HumanMessage("Reply with the word OK.")], lambda _: None)
    return model.protocol


def wrap(chat: "BaseChatModel", protocol: Protocol) -> Model:
    """A LangChain model of the user's own. It calls tools natively if it can bind them."""
    if protocol == "auto":
        try:
            chat.bind_tools([PROBE_TOOL])
            protocol = "native"
        except NotImplementedError:
            protocol = "guided"
    return Model(chat, protocol, lambda error: ModelError(f"The model call failed: {detail_of(error)}"))


def _route_to(address: str) -> dict[str, Any]:
    """HTTP client options. The client would send even a loopback request through the environment's proxy."""
    return {"trust_env": False, "verify": ssl.create_default_context()} if is_loopback(address) else {}


def _ollama_options(address: str, timeout: float) -> dict[str, Any]:
    headers = {}
    if login := re.search(r"//([^/]+)@", address):
        # The client drops a login from the address.
        headers["authorization"] = f"Basic {b64encode(unquote(login[1]).encode()).decode()}"
    elif not (address.startswith("https://") and host_of(address) == OLLAMA_CLOUD):
        # With no header given, the client would send OLLAMA_API_KEY to any address.
        headers["authorization"] = "Bearer none"
    return {"timeout": timeout, "headers": headers, **_route_to(address)}


def _openai_options(choice: ModelChoice) -> dict[str, Any]:
    import openai

    # With no key given, the client would send the one in the environment to any address.
    options: dict[str, Any] = {"api_key": choice.api_key or "none", "timeout": choice.timeout, "max_retries": 0}
    if choice.base_url.rstrip("/") != OPENAI_URL:
        # Chat completions are not stored unless asked, and some compatible servers refuse `store`.
        options["use_responses_api"] = False
    elif choice.api_key:
        options["store"] = False
    else:
        raise ModelError("OpenAI needs a key. Set OPENAI_API_KEY, or enter one on the Models page.")
    if route := _route_to(choice.base_url):
        options["openai_proxy"] = None
        options["http_client"] = openai.DefaultHttpxClient(**route)
        options["http_async_client"] = openai.DefaultAsyncHttpxClient(**route)
    return options


def _model(choice: ModelChoice, protocol: Literal["native", "guided"], thinks: bool) -> Model:
    model = partial(Model, protocol=protocol, explain=partial(explain, choice=choice), timeout=choice.timeout)
    guided = protocol == "guided"
    if choice.provider == "openai":
        return model(_compatible_chat(choice, guided), streams=True, constrained=_as_response_format)
    model = partial(model, constrained=lambda form: {"format": form})
    chat = partial(_ollama_chat, choice, reasoning=not guided if thinks else None, logprobs=guided or None)
    if thinks and not guided:
        return model(chat(THINKING_TOKENS), context_tokens=choice.context_tokens, streams=True)
    # Some models think although they are told not to, or although Ollama does not know that they can.
    brief, roomier = chat(SQL_TOKENS if guided else 4 * REPLY_TOKENS), chat(THINKING_TOKENS)
    return model(brief, context_tokens=choice.context_tokens, streams=True, roomier=roomier)


def _as_response_format(form: dict[str, Any]) -> dict[str, Any]:
    return {
        "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": form, "strict": True}}
    }


def _compatible_chat(choice: ModelChoice, guided: bool) -> "BaseChatModel":
    """With no cap on the reply, which a reasoning model would spend on thinking. The timeout bounds it."""
    from .compatible import CompatibleChat

    options = _openai_options(choice)
    if guided and not FIXED_TEMPERATURE.search(choice.name):
        options["temperature"] = 0
    return CompatibleChat(model=choice.name, base_url=choice.base_url, stream_chunk_timeout=None, **options)


def _ollama_chat(
    choice: ModelChoice, reply_tokens: int, reasoning: bool | None, logprobs: bool | None
) -> "BaseChatModel":
    from langchain.chat_models import init_chat_model

    # ChatOllama would drop a bare host name, and use OLLAMA_HOST instead.
    address = choice.base_url if ":" in choice.base_url else f"{choice.base_url}:11434"
    return init_chat_model(
        choice.name,
        model_provider="ollama",
        base_url=address,
        client_kwargs=_ollama_options(address, choice.timeout),
        num_ctx=choice.context_tokens,
        num_predict=reply_tokens,
        temperature=0,
        reasoning=reasoning,
        logprobs=logprobs,
    )


async def _ollama_abilities(choice: ModelChoice) -> tuple[bool, bool, float | None]:
    """Whether the model takes tools, whether it thinks aloud, and its number of parameters."""
    import ollama

    # The client's own reply leaves out where the model runs.
    responses: list[Any] = []

    async def keep(response: object) -> None:
        responses.append(response)

    try:
        options = _ollama_options(choice.base_url, choice.timeout)
        about = await ollama.AsyncClient(choice.base_url, event_hooks={"response": [keep]}, **options).show(choice.name)
    except Exception as error:
        raise explain(error, choice) from error
    remote = host_of(responses[-1].json().get("remote_host") or "")
    if remote and not is_cloud_model(choice.name):
        raise ModelError(
            f"{choice.name} runs on {remote}, although its name does not say so. Nothing was sent."
            " To use it, choose the cloud model that it was made from."
        )
    size = (about.modelinfo or {}).get("general.parameter_count")
    abilities = about.capabilities or ["tools"]
    return "tools" in abilities, "thinking" in abilities, size


def installed_models(base_url: str) -> list[str]:
    import ollama

    try:
        models = ollama.Client(base_url, **_ollama_options(base_url, 3)).list().models
        return sorted(model.model for model in models if model.model)
    except Exception as error:
        raise explain(error, ModelChoice("ollama", "", base_url, timeout=3)) from error


def served_models(choice: ModelChoice) -> list[str]:
    """The models that a compatible server offers."""
    import openai

    options, headers = _openai_options(choice), {}
    if choice.base_url.rstrip("/") == SERVICES["Anthropic"]:
        # Its list is no part of its compatible interface.
        headers = {"x-api-key": choice.api_key, "anthropic-version": "2023-06-01"}
    given = {name: options[name] for name in ("api_key", "max_retries", "http_client") if name in options}
    try:
        with openai.OpenAI(base_url=choice.base_url, timeout=LISTING_SECONDS, **given) as client:
            models = client.models.list(extra_headers=headers).data
        return sorted({model.id.removeprefix("models/") for model in models})
    except openai.APIError as error:
        if not isinstance(error, openai.NotFoundError):
            raise explain(error, replace(choice, timeout=LISTING_SECONDS)) from error
    except (AttributeError, TypeError, ValueError):
        pass
    raise ModelError("That server gives no list of models. Check the address, or type the model's name.")


def pull_model(base_url: str, name: str) -> Iterator[tuple[float, str]]:
    """Download a model into Ollama, yielding the fraction done and the server's status."""
    import ollama

    try:
        for step in ollama.Client(base_url, **_ollama_options(base_url, 120)).pull(name, stream=True):
            yield min(1.0, (step.completed or 0) / step.total) if step.total else 0.0, step.status or ""
    except ollama.ResponseError as error:
        raise ModelError(f"Ollama could not pull {name}: {detail_of(error)} Check the name and the network.") from error
    except Exception as error:
        raise explain(error, ModelChoice("ollama", name, base_url, timeout=120)) from error
