"""Typed settings, from the environment or a .env file."""

from pathlib import Path
from typing import Any, Literal

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from tabletrace.agent import OPENAI_URL, ModelChoice
from tabletrace.workspace import Limits, TabletraceError, detect_encoding

BUILTIN = "builtin"
ACCESS = {"openai": ("openai_api_key", "openai_base_url"), "ollama": ("ollama_base_url",)}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_file=".env", env_ignore_empty=True, extra="ignore", protected_namespaces=())

    ollama_model: str = "llama3.2"
    ollama_base_url: str = "http://127.0.0.1:11434"
    ollama_context_tokens: int = Field(8192, ge=1024)
    openai_api_key: SecretStr = SecretStr("")
    openai_base_url: str = OPENAI_URL
    openai_model: str = "gpt-5-mini"
    model_protocol: Literal["auto", "native", "guided"] = "auto"
    model_timeout: PositiveFloat = 180
    max_agent_steps: int = Field(6, ge=1, le=100)
    data_path: Path | None = None
    query_seconds: PositiveFloat = 30
    query_memory_mb: PositiveInt = 1000
    single_user: bool = False
    idle_minutes: PositiveFloat = 30
    person_disk_mb: PositiveInt = 2000
    person_runs: PositiveInt = 2
    person_workspaces: PositiveInt = 3
    server_workspaces: PositiveInt = 50
    tabletrace_home: Path = Field(default_factory=lambda: user_data_path("tabletrace", appauthor=False))

    @property
    def limits(self) -> Limits:
        return Limits(self.query_seconds, self.query_memory_mb)

    def choice(self, model: str | None) -> ModelChoice | None:
        """The model that a name such as "ollama:llama3.2" stands for; None is the built-in reasoner."""
        provider, _, name = (model or self._named()).partition(":")
        common: dict[str, Any] = {"protocol": self.model_protocol, "timeout": self.model_timeout}
        if provider == "ollama":
            context = self.ollama_context_tokens
            return ModelChoice(
                "ollama", name or self.ollama_model, self.ollama_base_url, context_tokens=context, **common
            )
        if provider == "openai":
            key = self.openai_api_key.get_secret_value()
            return ModelChoice("openai", name or self.openai_model, self.openai_base_url, key, **common)
        if model not in (None, "", BUILTIN):
            raise TabletraceError(f"{model!r} is not a model. Use builtin, ollama:NAME or openai:NAME.")
        return None

    @property
    def offer(self) -> ModelChoice | None:
        """The model that a key or an address makes available, while no setting names one."""
        if self._named() != BUILTIN:
            return None
        return next((self.choice(provider) for provider in ACCESS if self._access_to(provider)), None)

    @property
    def hint(self) -> str:
        """One line that says why a key or an address is not in use, or nothing."""
        if not (offer := self.offer):
            return ""
        return (
            f"{self._access_to(offer.provider).upper()} is set but no model is named, so the built-in reasoner answers."
            f" To use one, set {offer.provider.upper()}_MODEL or pass --model {offer}."
        )

    def _access_to(self, provider: str) -> str:
        return next((name for name in ACCESS[provider] if name in self.model_fields_set), "")

    def _named(self) -> str:
        """Only a name chooses a model: a key or an address may be there for another program."""
        order = ("openai", "ollama") if self._access_to("openai") else ("ollama", "openai")
        return next((provider for provider in order if f"{provider}_model" in self.model_fields_set), BUILTIN)


def _encoding_of(file: Path) -> str | None:
    """PowerShell writes UTF-16, or UTF-8 with a byte-order mark, or the system's code page."""
    return detect_encoding(file)[0] if file.is_file() and file.stat().st_size else None


def load_settings() -> Settings:
    try:
        return Settings(_env_file_encoding=_encoding_of(Path(".env")))
    except ValidationError as error:
        faults = "; ".join(f"{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise TabletraceError(f"A setting is not valid. {faults}.") from error
