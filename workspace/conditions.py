"""A test on one column, as tools take it and definitions store it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Operator = Literal[
    "=", "!=", ">", ">=", "<", "<=", "between", "contains", "not_contains", "starts_with", "ends_with", "blank",
    "not_blank", "weekday",
]  # fmt: skip
ALIASES = {"==": "=", "in": "=", "equals": "=", "<>": "!=", "not_in": "!=", "not in": "!=", "like": "contains"}


def _as_texts(value: Any) -> Any:
    """Models often send one value where a list is wanted, or numbers where text is."""
    items = [] if value in (None, "") else value if isinstance(value, list | tuple) else [value]
    return [str(item).lower() if isinstance(item, bool) else str(item) for item in items]


Texts = Annotated[list[str], BeforeValidator(_as_texts)]


class Condition(BaseModel):
    model_config = ConfigDict(extra="forbid")

    column: str
    operator: Annotated[Operator, BeforeValidator(lambda name: ALIASES.get(str(name), name))] = "="
    values: Texts = Field(
        [],
        description="One value; several for = and != (any of them); two for between; none for blank. "
        "A date may be a whole period: 2024, 2024-Q3, 2024-H1, 2024-03 or 2024-03-15. "
        "weekday takes names such as Monday.",
    )
