"""Why a model call failed, what to do about it, and whether another try could help."""

import re

from .choice import ModelChoice
from .destination import OLLAMA_CLOUD
from .model import FILTERED, ModelError, ToolsUnsupported

NO_CREDIT = r"insufficient[ _](quota|balance|credits)|credit balance"
BAD_KEY = r"api[ _]key (is )?(not valid|invalid|expired)|valid api key|api_key_invalid"
NO_MODEL = r"invalid model|model not exist|not a valid model|model_not_found|model_decommissioned"
TOO_LONG = r"context[ _](length|size|window)|too many tokens|prompt is too long|maximum number of tokens"
BROKE_OFF = r"BrokeOff|RemoteProtocolError|ReadError"


class ErrorInReply(Exception):
    """An error that came inside a reply whose status was 200."""

    def __init__(self, error: object) -> None:
        super().__init__(str(error))
        codes = [error.get("status_code"), error.get("code")] if isinstance(error, dict) else []
        self.status_code = next((code for code in codes if isinstance(code, int)), 500)


def detail_of(error: object) -> str:
    return (" ".join(str(error).split())[:300] or type(error).__name__).rstrip(".") + "."


def explain(error: Exception, choice: ModelChoice) -> ModelError:
    is_ollama, address = choice.provider == "ollama", re.sub(r"//[^/@]*@", "//", choice.base_url)
    server = f"{'Ollama' if is_ollama else 'The model server'} at {address}"
    kinds = " ".join(kind.__name__ for cause in (error, error.__cause__) for kind in type(cause).__mro__)
    if "Timeout" in kinds:
        return ModelError(f"{server} did not finish within {choice.timeout:g} s. Try again, or raise MODEL_TIMEOUT.")
    if re.search(BROKE_OFF, kinds):
        return ModelError(f"{server} broke off its reply. Try again, or check the server's log and memory.", True)
    if re.search("Connect|Transport|InvalidURL", kinds):
        remedy = "Start it with `ollama serve`, or correct OLLAMA" if is_ollama else "Start it, or correct OPENAI"
        return ModelError(f"{server} cannot be reached. {remedy}_BASE_URL.")
    # Servers echo a bad key, and this text is saved with the conversation.
    said = str(error).replace(choice.api_key, "…") if choice.api_key else str(error)
    return _refusal(server, getattr(error, "status_code", 0), said or type(error).__name__, choice)


def _refusal(server: str, status: int, said: str, choice: ModelChoice) -> ModelError:
    """The words come before the status, which providers use for other things than it means."""
    text, detail, is_ollama = said.lower(), detail_of(said), choice.provider == "ollama"
    if re.search("tool_use_failed|error parsing tool call", text):
        remedy = "Try again, choose a larger model, or set MODEL_PROTOCOL to guided."
        return ToolsUnsupported(f"{choice.name} kept writing malformed tool calls. {remedy}", True)
    if status in (401, 403) and is_ollama:
        return ModelError(f"{server} wants a login. Run `ollama signin`, or for {OLLAMA_CLOUD} set OLLAMA_API_KEY.")
    if status == 401 or re.search(BAD_KEY, text):
        return ModelError(f"{server} refused the key. Check OPENAI_API_KEY, or enter another on the Models page.")
    # Gemini calls its limit for each minute a quota too, and then says when to retry.
    if status == 402 or re.search(NO_CREDIT, text) or (status == 429 and "quota" in text and "retry" not in text):
        return ModelError(f"{server} says that the account's credit or quota is used up. Check its billing.")
    if status == 429:
        return ModelError(f"{server} hit a rate limit. Wait a minute, then try again.", True)
    if re.search("content_filter|content management policy|flagged", text):
        return ModelError(FILTERED)
    if status == 403:
        return ModelError(f"{server} denied access: {detail} Check what the key may use, or enter another.")
    if status == 413 or re.search(TOO_LONG, text):
        return ModelError(
            "The prompt does not fit the model's context. Start a new conversation, or choose a larger model."
        )
    is_about_tools = re.search("tool|function", text) and re.search("support|requires|allow", text)
    if is_about_tools and status in (400, 404, 422, 500, 501):
        return ToolsUnsupported(
            f"{choice.name} cannot call tools on this server. Set MODEL_PROTOCOL to guided or auto."
        )
    if status == 404 and "data policy" in text:
        return ModelError(
            f"{server} has no host for {choice.name} that the account's data policy allows."
            " Change its privacy settings, or choose another model."
        )
    if status == 404 or re.search(NO_MODEL, text):
        remedy = (
            f"Pull it on the Models page, or run `ollama pull {choice.name}`"
            if is_ollama
            else "List its models on the Models page, or check OPENAI_MODEL and OPENAI_BASE_URL"
        )
        return ModelError(f"{server} has no model {choice.name}. {remedy}.")
    if status in (503, 529):
        return ModelError(f"{server} is overloaded or starting up: {detail} Try again shortly.", True)
    return ModelError(
        f"{server} failed: {detail} Try again, or check the server's log.", status in (408, 500, 502, 504)
    )
