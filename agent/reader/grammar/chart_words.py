"""The words that ask for a chart, and for its axes, colours, panels and bins."""

from tabletrace.workspace import Column, Workspace

from ..linker import Stream, Token
from ..linker.readings import settle_chart_words
from .phrases import ChartWords

BETWEEN = ("filler", "be", "of", "in", "by", "to", "have", "verb", "pause", "it", "them", "chart", "distinct", "used")


def read_chart_words(workspace: Workspace, stream: Stream, continues: bool) -> ChartWords | None:
    """`continues` says that the question before was a chart."""
    spread = stream.first("spread")
    if not (stream.has("chart", "axis", "colour", "stacked", "facet") or continues or spread):
        return None
    words = ChartWords()
    settle_chart_words(workspace, stream)
    panels = _panels(stream)
    for token in stream.take("chart"):
        words.kind = words.kind or token.meaning
    for token in stream.take("stacked", "log"):
        words.options["stacked" if token.tag == "stacked" else "log_y"] = True
        words.kind = words.kind or ("bar" if token.tag == "stacked" else "")
    for token in stream.take("bins"):
        number = stream.after(token, "number", "period", skipping=BETWEEN) or stream.before(
            token, "number", skipping=BETWEEN
        )
        words.kind = words.kind or "histogram"
        if number and number.number:
            number.used = True
            is_count = (
                token.meaning == "count" and number.number <= 200 and not stream.before(number, "of", skipping=())
            )
            words.options["bins" if is_count else "bin_width"] = (
                int(number.number) if is_count else float(number.number)
            )
    for token in stream.take("axis"):
        stream.use(stream.after(token, "compare", skipping=()))
        if column := _named_beside(stream, token, keep=True):
            setattr(words, token.meaning, column)
    for token in stream.take("colour"):
        words.color = _named_beside(stream, token) or words.color
    for token in [*stream.take("facet"), *panels]:
        words.facet = words.facet or _named_beside(stream, token)
    return words


def _panels(stream: Stream) -> list[Token]:
    """ "One chart per region" and "3 plots, one for each origin" ask for facets."""
    found = []
    for token in stream.each("chart"):
        count = stream.before(token, "number", skipping=("chart", "filler"))
        stream.use(count)
        each = stream.after(token, "by", skipping=("filler", "pause", "number"))
        if (
            each
            and (each.meaning != "by" or token.text.lower().endswith("s"))
            and (count or token.start > 20 or token.text.endswith("s"))
        ):
            found.append(token)
    return found


def _named_beside(stream: Stream, token: Token, keep: bool = False) -> Column | None:
    """The column in "colour by origin" or "origin as colour". An axis keeps its token, since it may be measured."""
    through = (*BETWEEN, "function", "count") if keep else (*BETWEEN, "count")
    after = stream.after(token, "column", skipping=through)
    before = stream.before(token, "column", skipping=("filler", "be", "in", "to"))
    points_back = (
        before
        and stream.before(token, "in", "to", "filler", skipping=())
        and not stream.after(token, "by", "be", skipping=())
    )
    named = before if points_back else after or before
    column = named.column() if named else None
    if named and not keep:
        named.used = True
        stream.use(*(other for other in stream.each("by", "count") if token.start < other.start < named.start))
    return column
