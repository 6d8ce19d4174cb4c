"""What the readers of a clause share: its tokens, its phrases so far, and the choice between columns."""

from tabletrace.workspace import Column, Workspace, listed, name_words

from ...reading import Unanswerable
from ..linker import ConditionReader, Stream, Token, is_plural, rewordings
from .phrases import Phrases


def is_label(column: Column) -> bool:
    return column.role != "measure"


class ClauseBase:
    def __init__(self, workspace: Workspace, stream: Stream, table: str, earlier: Phrases | None = None) -> None:
        self._workspace, self._stream, self._earlier = workspace, stream, earlier
        self._phrases = Phrases(table)
        self._conditions = ConditionReader(workspace, stream, table, earlier.conditions.year if earlier else None)

    def _pick(self, token: Token, column: Column) -> Column:
        """Use the token as this column, unless another fits just as well."""
        rivals = [] if token.soft else token.rivals(column)
        figures = [
            choice for choice in (column, *rivals) if choice.unit != "%" and "pct" not in name_words(choice.label)
        ]
        if len(figures) == 1 and (is_plural(token) or any(t.meaning == "sum" for t in self._stream.tokens)):
            # Of Fee and Fee %, only one adds up to "fees".
            column = figures[0]
        elif rivals:
            named = [other.column() for other in self._stream.tokens if other is not token and other.tag == "column"]
            if settled := [choice for choice in (column, *rivals) if choice in named]:
                column = settled[0]
            else:
                choices = [choice.label for choice in (column, *rivals)]
                question = f"Which “{token.text}” do you mean: {listed(choices[:3], 'or')}?"
                raise Unanswerable(question, rewordings(self._stream.question, token, choices), ask=True)
        token.used = True
        return column

    def _has_measure(self) -> bool:
        return any(
            token.column(lambda c: c.role == "measure") is token.column()
            for token in self._stream.each("column")
            if not token.soft
        )
