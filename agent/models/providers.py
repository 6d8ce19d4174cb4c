"""Ollama and OpenAI-compatible servers. The only module that imports their packages, and only on use."""

import re
import ssl
from base64 import b64encode
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote

from .destination import OLLAMA_CLOUD, host_of, is_cloud_model, is_loopback
from .model import REPLY_TOKENS, Model, ModelChoice, ModelError, Protocol, ToolsUnsupported

if TYPE_CHECKING:
    from langchain.chat_models import BaseChatModel

OPENAI_URL = "https://api.openai.com/v1"
MIN_NATIVE_PARAMETERS = 7e9
"""Smaller models accept tools, but do better writing SQL from a prepared prompt."""
PROBE_TOOL = {
    "name": "count_rows",
    "description": "Count the rows of a table.",
    "parameters": {"type": "object", "properties": {"table": {"type": "string"}}, "required": ["table"]},
}
_connected: dict[ModelChoice, Model] = {}


async def connect(choice: ModelChoice, again: bool = False) -> Model:
    """The model with its protocol settled. The probe runs once, unless `again`."""
    if again or choice not in _connected:
        explain = partial(_explain, choice=choice)
        context = choice.context_tokens if choice.provider == "ollama" else None
        protocol, thinks = choice.protocol, False
        if choice.provider == "ollama":
            capable, thinks = await _ollama_abilities(choice)
            protocol = "guided" if protocol == "auto" and not capable else protocol
        if protocol == "auto":
            protocol = await _probe(Model(_chat_model(choice, "native", thinks), "native", explain, context))
        _connected[choice] = Model(_chat_model(choice, protocol, thinks), protocol, explain, context)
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
    return Model(chat, protocol, lambda error: ModelError(f"The model call failed: {_detail(error)}"))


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
    options: dict[str, Any] = {"api_key": choice.api_key or "none", "timeout": choice.timeout, "max_retries": 1}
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


def _chat_model(choice: ModelChoice, protocol: str, thinks: bool) -> "BaseChatModel":
    from langchain.chat_models import init_chat_model

    address, guided = choice.base_url, protocol == "guided"
    options: dict[str, Any]
    if choice.provider == "ollama":
        # ChatOllama would drop a bare host name, and use OLLAMA_HOST instead.
        address = address if ":" in address else f"{address}:11434"
        options = {"num_ctx": choice.context_tokens, "client_kwargs": _ollama_options(address, choice.timeout)}
        options |= {"temperature": 0, "num_predict": 256 if guided else 4 * REPLY_TOKENS}
        options |= {"reasoning": not guided if thinks else None}
    else:
        options = _openai_options(choice) | ({"temperature": 0, "max_tokens": 1024} if guided else {})
    model: BaseChatModel = init_chat_model(choice.name, model_provider=choice.provider, base_url=address, **options)
    return model


async def _ollama_abilities(choice: ModelChoice) -> tuple[bool, bool]:
    """Whether the model is worth probing for tool calls, and whether it thinks aloud."""
    import ollama

    # The client's own reply leaves out where the model runs.
    responses: list[Any] = []

    async def keep(response: object) -> None:
        responses.append(response)

    try:
        options = _ollama_options(choice.base_url, choice.timeout)
        about = await ollama.AsyncClient(choice.base_url, event_hooks={"response": [keep]}, **options).show(choice.name)
    except Exception as error:
        raise _explain(error, choice) from error
    remote = host_of(responses[-1].json().get("remote_host") or "")
    if remote and not is_cloud_model(choice.name):
        raise ModelError(
            f"{choice.name} runs on {remote}, although its name does not say so. Nothing was sent."
            " To use it, choose the cloud model that it was made from."
        )
    size = (about.modelinfo or {}).get("general.parameter_count") or MIN_NATIVE_PARAMETERS
    abilities = about.capabilities or ["tools"]
    return "tools" in abilities and size >= MIN_NATIVE_PARAMETERS, "thinking" in abilities


async def _probe(model: Model) -> Literal["native", "guided"]:
    from langchain.messages import HumanMessage

    try:
        reply = await model.complete(
            [HumanMessage("Use the tool to count the rows of sales.")], lambda _: None, [PROBE_TOOL]
        )
    except ToolsUnsupported:
        return "guided"
    return "native" if [call["args"].get("table") for call in reply.tool_calls] == ["sales"] else "guided"


def installed_models(base_url: str) -> list[str]:
    import ollama

    try:
        models = ollama.Client(base_url, **_ollama_options(base_url, 3)).list().models
        return sorted(model.model for model in models if model.model)
    except Exception as error:
        raise _explain(error, ModelChoice("ollama", "", base_url, timeout=3)) from error


def pull_model(base_url: str, name: str) -> Iterator[tuple[float, str]]:
    """Download a model into Ollama, yielding the fraction done and the server's status."""
    import ollama

    try:
        for step in ollama.Client(base_url, **_ollama_options(base_url, 120)).pull(name, stream=True):
            yield min(1.0, (step.completed or 0) / step.total) if step.total else 0.0, step.status or ""
    except ollama.ResponseError as error:
        raise ModelError(f"Ollama could not pull {name}: {_detail(error)} Check the name and the network.") from error
    except Exception as error:
        raise _explain(error, ModelChoice("ollama", name, base_url, timeout=120)) from error


def _detail(error: Exception) -> str:
    return (" ".join(str(error).split())[:300] or type(error).__name__).rstrip(".") + "."


def _explain(error: Exception, choice: ModelChoice) -> ModelError:
    is_ollama, status = choice.provider == "ollama", getattr(error, "status_code", None)
    address = re.sub(r"//[^/@]*@", "//", choice.base_url)
    server = f"{'Ollama' if is_ollama else 'The model server'} at {address}"
    # Servers echo a bad key, and this text is saved with the conversation.
    detail = _detail(Exception(str(error).replace(choice.api_key, "…")) if choice.api_key else error)
    kinds, text = " ".join(kind.__name__ for kind in type(error).__mro__), detail.lower()
    if "Timeout" in kinds:
        return ModelError(f"{server} did not answer within {choice.timeout:g} s. Try again, or raise MODEL_TIMEOUT.")
    if re.search("Connect|Transport|InvalidURL", kinds):
        remedy = (
            "Start it with `ollama serve`, or correct OLLAMA_BASE_URL"
            if is_ollama
            else "Start it, or correct OPENAI_BASE_URL"
        )
        return ModelError(f"{server} cannot be reached. {remedy}.")
    if status in (401, 403) and is_ollama:
        return ModelError(f"{server} wants a login. Run `ollama signin`, or for {OLLAMA_CLOUD} set OLLAMA_API_KEY.")
    if status in (401, 403):
        return ModelError(f"{server} refused the key. Check OPENAI_API_KEY, or enter another on the Models page.")
    if status == 404:
        remedy = (
            f"Pull it on the Models page, or run `ollama pull {choice.name}`"
            if is_ollama
            else "Check OPENAI_MODEL and OPENAI_BASE_URL"
        )
        return ModelError(f"{server} has no model {choice.name}. {remedy}.")
    if status == 429:
        cause = (
            "says that the account's quota is used up. Check its billing"
            if "quota" in text
            else "hit a rate limit. Wait a minute, then try again"
        )
        return ModelError(f"{server} {cause}.")
    if re.search(r"context[ _](length|size|window)|too many tokens|prompt is too long", text):
        return ModelError(
            "The prompt does not fit the model's context. Start a new conversation, or choose a larger model."
        )
    if (
        status in (400, 422, 500, 501)
        and re.search(r"tool|function", text)
        and re.search(r"support|requires|allow", text)
    ):
        return ToolsUnsupported(
            f"{choice.name} cannot call tools on this server. Set MODEL_PROTOCOL to guided or auto."
        )
    return ModelError(f"{server} failed: {detail} Try again, or check the server's log.")
