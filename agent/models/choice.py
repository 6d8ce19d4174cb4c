"""Which model to use, and where."""

from dataclasses import dataclass, field
from typing import Literal

from .destination import OLLAMA_CLOUD, host_of, is_cloud_model, is_loopback

Protocol = Literal["auto", "native", "guided"]
OPENAI_URL = "https://api.openai.com/v1"
SERVICES = {
    "OpenAI": OPENAI_URL,
    "Gemini": "https://generativelanguage.googleapis.com/v1beta/openai",
    "Anthropic": "https://api.anthropic.com/v1",
    "OpenRouter": "https://openrouter.ai/api/v1",
    "Groq": "https://api.groq.com/openai/v1",
    "Mistral": "https://api.mistral.ai/v1",
    "DeepSeek": "https://api.deepseek.com/v1",
    "LM Studio": "http://127.0.0.1:1234/v1",
}


@dataclass(frozen=True)
class ModelChoice:
    provider: Literal["ollama", "openai"]
    name: str
    base_url: str
    api_key: str = field(default="", repr=False)
    protocol: Protocol = "auto"
    timeout: float = 180
    context_tokens: int = 8192
    """Asked of Ollama, which otherwise drops the start of a long prompt without a word."""

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"

    @property
    def label(self) -> str:
        return f"{self} (remote, on {OLLAMA_CLOUD})" if is_cloud_model(self.name) else str(self)

    @property
    def remote_hosts(self) -> list[str]:
        """The other machines that a question reaches."""
        hosts = [] if is_loopback(self.base_url) else [host_of(self.base_url) or "an invalid address"]
        return [*hosts, OLLAMA_CLOUD] if is_cloud_model(self.name) and OLLAMA_CLOUD not in hosts else hosts
