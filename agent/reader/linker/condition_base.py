"""What the readers of conditions share: the findings, and how a negation turns one round."""

from dataclasses import dataclass, field, replace

from tabletrace.workspace import Column, Workspace

from ..parsed import Test
from .stream import GLUE, Stream
from .tokens import Token, table_of

OPPOSITES = {"=": "!=", "!=": "=", ">": "<=", ">=": "<", "<": ">=", "<=": ">", "blank": "not_blank"}

OPPOSITES |= {"not_blank": "blank", "contains": "not_contains"}

MAX_OPTIONS = 3


@dataclass
class Conditions:
    tests: list[Test] = field(default_factory=list)
    having: tuple[str, tuple[str, ...]] | None = None
    absent: str = ""
    without: tuple[Column, int] | None = None
    """In "which regions had no returns", the region, and where in the question the rows that it must lack begin."""
    any_test: bool = False
    compared: Column | None = None
    """A column of which several values or periods were named side by side."""
    grain: str = ""
    date: Column | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def year(self) -> int | None:
        named = [test.values[0] for test in self.tests if test.names_period]
        return int(named[0][:4]) if named and len(named[0]) > 3 else None

    def after(self, earlier: "Conditions") -> "Conditions":
        """These as a follow-up: they replace the earlier tests on the same columns, and the others stay."""
        renewed = {test.column.origin for test in self.tests}
        still_compared = earlier.compared if earlier.compared and earlier.compared.origin not in renewed else None
        return replace(
            earlier,
            tests=[test for test in earlier.tests if test.column.origin not in renewed] + self.tests,
            having=self.having or earlier.having,
            absent=self.absent or earlier.absent,
            without=None,
            compared=self.compared or still_compared,
            grain=self.grain or earlier.grain,
            notes=[note for note in earlier.notes if "was read as" not in note or not renewed] + self.notes,
        )


def is_number(column: Column) -> bool:
    return column.numeric and column.role != "id"


def is_time(column: Column) -> bool:
    return column.role == "time"


def rewordings(question: str, token: Token, choices: list[str]) -> list[str]:
    return [question[: token.start] + choice + question[token.end :] for choice in choices[:MAX_OPTIONS]]


class ConditionBase:
    def __init__(self, workspace: Workspace, stream: Stream, table: str, year: int | None = None) -> None:
        """`year` is the one that an earlier question was about."""
        self._workspace, self._stream, self._table, self._year = workspace, stream, table, year
        self.found = Conditions()

    def _add(self, token: Token, column: Column, operator: str, *values: str, against_mean: bool = False) -> None:
        """`token` is the condition's first. A "not" shortly before it turns the condition round."""
        negation = self._stream.before(token, "not", skipping=(*GLUE, "from", "by", "to", "used"))
        if negation and operator in OPPOSITES and not self._negates_table(negation, column):
            negation.used, operator = True, OPPOSITES[operator]
        self.found.tests.append(Test(column, operator, values, against_mean, token.start))

    def _negates_table(self, negation: Token, column: Column) -> bool:
        """In "customers who did not order in 2024", it is the order that is missing."""
        following = self._stream.after(negation, "table")
        return bool(
            following
            and following.table == table_of(column)
            and self._stream.before(negation, "table", skipping=(*GLUE, "ask", "it"))
        )
