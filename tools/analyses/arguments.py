"""What an analysis is asked for with."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from tabletrace.query import Condition, Formulas

from ..base import Arguments

AnalysisName = Literal["change", "drivers", "review", "cohorts", "concentration", "forecast", "unusual"]
Grain = Literal["auto", "day", "week", "month", "quarter", "year"]


class AnalysisArguments(Arguments):
    source: str = ""
    analysis: AnalysisName
    show: Formulas = Field((), description="Like: rate(churn = 'Yes')")
    by: Formulas = ()
    where: Condition = ""
    date: str = ""
    period: str = Field("", description="Like: 2024-09")
    against: str = ""
    grain: Annotated[Grain, WithJsonSchema({"type": "string"})] = "auto"
    n: int = Field(0, ge=0, description="Periods ahead")
    percent: Annotated[float, Field(gt=0, le=100), WithJsonSchema({"type": "number"})] = 20
    # A model can read these two off the result, so they cost it no tokens.
    direction: SkipJsonSchema[Literal["", "fall", "rise"]] = ""
    share: SkipJsonSchema[float] = Field(0, ge=0, le=100)
