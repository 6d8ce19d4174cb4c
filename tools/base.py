"""What a tool is: typed arguments in, a named result out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from tabletrace.workspace import QueryError, Result, Workspace, counted

from .analyses.writeup import Writeup
from .charts.spec import Chart

Source = Annotated[str, Field(description="Table or result")]


def _as_texts(value: Any) -> Any:
    """Models often send one value where a list is wanted, or numbers where text is."""
    items = [] if value in (None, "") else value if isinstance(value, list | tuple) else [value]
    return [str(item) for item in items]


Texts = Annotated[list[str], BeforeValidator(_as_texts)]


class Arguments(BaseModel):
    """Flat and never Optional, because Ollama strips anything else from a schema."""

    model_config = ConfigDict(extra="forbid")


A = TypeVar("A", bound=BaseModel)


@dataclass(frozen=True)
class Outcome:
    summary: str
    result: Result | None = None
    chart: Chart | None = None
    output: str = ""
    """What code printed."""
    failed: bool = False
    writeup: Writeup | None = None
    handed_back: "tuple[tuple[str, dict[str, Any], Outcome], ...]" = ()
    """Each table or chart that code made, as a tool's name, its arguments and its outcome."""


def summarise(result: Result) -> Outcome:
    return Outcome(f"{result.title}: {counted(result.rows, 'row')}.", result)


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    run: Callable[[Workspace, A], Outcome]
    owner: str = ""
    """The specialist who has a user's own tool."""

    def parse(self, arguments: dict[str, Any]) -> A:
        try:
            return self.arguments.model_validate({key: value for key, value in arguments.items() if value is not None})
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:4])
            known = ", ".join(self.arguments.model_fields)
            raise QueryError(f"Bad arguments for {self.name}. {faults}. It takes: {known}.") from error

    def call(self, workspace: Workspace, arguments: dict[str, Any]) -> Outcome:
        """Raises QueryError, worded so that the caller can correct the call."""
        return self.run(workspace, self.parse(arguments))
