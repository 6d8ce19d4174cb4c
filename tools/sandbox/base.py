"""What the two sandboxes have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

OUTPUT_CHARACTERS = 4000
HOST_FUNCTIONS = ("sql", "result", "chart", "statistics", "dropped")
RESTARTED = "Variables are gone, and files are kept."


@dataclass(frozen=True)
class CodeLimits:
    seconds: float = 60
    memory_mb: int = 2048
    disk_mb: int = 100


@dataclass(frozen=True)
class Ran:
    output: str = ""
    error: str = ""
    values: Any = None
    """What the code worked out without handing it back."""


class Host(Protocol):
    tables: dict[str, str]
    """The variable that stands for each table."""

    def call(self, name: str, arguments: list[Any], options: dict[str, Any]) -> Any: ...

    def note_drop(self, what: str) -> None: ...


class Sandbox(ABC):
    """Variables and files last from one run to the next."""

    has_pandas: bool
    max_rows: int

    @abstractmethod
    def run(self, code: str, host: Host) -> Ran: ...

    @abstractmethod
    def close(self) -> None: ...
