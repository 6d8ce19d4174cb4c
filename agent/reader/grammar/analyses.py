"""Questions that call for statistics: which test, and on which columns."""

from ...reading import Unanswerable
from ..linker import table_of
from .defaults import Defaults, unique

SUMMARIES = ("summary", "outliers", "skew")


class Analyses(Defaults):
    def _analysis(self) -> None:
        phrases, query = self._phrases, self._query
        numbers = unique([amount.column for amount in self._amounts if amount.column])
        labels = self._groups + self._labels
        query.analysis = phrases.analysis or next(
            (a.function for a in self._amounts if a.function in SUMMARIES), "summary"
        )
        if query.analysis == "spearman":
            query.analysis, query.method = "correlation", "spearman"
        if query.analysis in ("correlation", "regression"):
            steps = [
                column
                for column in self._labels
                if column.kind == "boolean" or (column.numeric and column.role != "id")
            ]
            numbers, labels = numbers + steps, [column for column in labels if column not in steps]
        if query.analysis in ("correlation", "t_test", "chi_square") and len(labels) == 2 and not numbers:
            query.analysis, numbers, labels = "chi_square", labels, []
        elif query.analysis in ("correlation", "t_test") and len(numbers) == len(labels) == 1:
            named = next(
                (test.values for test in query.tests if test.column is labels[0] and test.operator == "="), None
            )
            profile = self._workspace.profile(labels[0])
            query.analysis = "t_test" if len(named or range(profile.distinct if profile else 0)) == 2 else "anova"
        if len(labels) > 1 or phrases.extremes or (query.analysis == "correlation" and len(numbers) == 1):
            raise Unanswerable("Name the columns for that analysis, and at most one to split by.", ask=True)
        if query.analysis == "summary" and not numbers and not query.tests:
            query.describe, query.table = True, phrases.subject or query.table
            query.shown = labels
            return
        query.shown, query.groups = numbers, labels
        query.table = table_of(numbers[0]) if numbers else query.table
