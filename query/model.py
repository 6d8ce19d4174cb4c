"""The query: what a question means, kept as formulas so that it can be changed and compiled again."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, NonNegativeInt, ValidationError

from tabletrace.workspace import QueryError, Result

EVERY_COLUMN = "*"


def _several(value: Any) -> Any:
    """One formula may stand where a list is wanted."""
    return () if value in (None, "") else (value,) if isinstance(value, str) else value


def _one_condition(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return " AND ".join(f"({part})" for part in value) if len(value) != 1 else value[0]
    return value or ""


Formulas = Annotated[tuple[str, ...], BeforeValidator(_several)]
Condition = Annotated[str, BeforeValidator(_one_condition)]


class Query(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    table: "Annotated[str | Query, BeforeValidator(lambda value: value or '')]" = ""
    """A loaded table, or an inner query. Left out, it is the table that the formulas point to."""
    show: Formulas = ()
    by: Formulas = ()
    where: Condition = ""
    having: Condition = ""
    order: Formulas = ()
    """Each may end in "desc"."""
    limit: Annotated[NonNegativeInt, BeforeValidator(lambda value: value or 0)] = 0
    within: Formulas = ()
    """The limit holds for each value of these."""

    @classmethod
    def checked(cls, **parts: Any) -> Self:
        try:
            return cls(**parts)
        except ValidationError as error:
            fault = error.errors()[0]
            raise QueryError(f"The query's {fault['loc'][0]} is not valid: {fault['msg']}.") from error

    def but(self, **parts: Any) -> Self:
        return self.checked(**{**dict(self), **parts})

    @property
    def only_filters(self) -> bool:
        return self == Query(table=self.table, show=(EVERY_COLUMN,), where=self.where)

    @property
    def innermost(self) -> "Query":
        return self.table.innermost if isinstance(self.table, Query) else self


def query_of(result: Result) -> Query | None:
    """The query that makes this result from the loaded tables, where there is one."""
    return Query.model_validate(result.query) if result.query else None
