"""Where the SQL behind a figure goes against what the catalog knows, however that SQL is built."""

import re
from collections.abc import Iterator

from sqlglot import exp

from tabletrace.tools import behind, formula_of, in_any_group, is_repeated, passes_rows_on, sources_of, unfolded
from tabletrace.workspace import Column, Result, Traits, Workspace, build, fold, is_additive, select, traits_of

from .cues import FILLERS, any_of, words_in

KEEPS_VALUE = (exp.Paren, exp.Round, exp.Cast, exp.Coalesce, exp.Nullif)
ROW_BY_ROW = any_of(
    "unweighted simple~(?:average|mean) (?:row|order|line|item|transaction)-level"
    " (?:average|mean)~of~(?:the~)?(?:each|individual|per|row|\\w+['’]s?)"
    " averaged?~(?:across|over)~(?:the~)?\\w+s averaged~per"
)
TELLING_SHARE = 0.05
"""Of a label's rows, how many must be spelt otherwise for its figure to be in doubt."""
TELLING_GAP = 0.2
AVERAGE = any_of("averag\\w+ avg mean typical\\w*")


class Audit:
    def __init__(self, workspace: Workspace, question: str, answer: str) -> None:
        self._workspace, self._question, self._said = workspace, question, f"{question}\n{answer}"

    def breaches(self, result: Result, column: Column, is_freehand: bool) -> list[str]:
        """The typed tools apply the catalog's rules themselves, but compute any average that they are given."""
        formula, found = formula_of(result, column), list[str]()
        for node in unfolded(self._workspace, formula) if formula else []:
            if isinstance(node, exp.Avg):
                found += self._of_average(node, is_freehand)
            if isinstance(node, exp.Sum | exp.Avg) and is_freehand and not isinstance(node.parent, exp.Window):
                found += self._of_amount(node)
            if isinstance(node, exp.AggFunc) and is_freehand and node.parent_select:
                found += self._split_labels(node.parent_select)
        return list(dict.fromkeys(found))

    def _value(self, node: exp.Expr) -> exp.Expr | Column | None:
        """Without the rounding, casts, factors and names that change nothing about what it is."""
        while True:
            if isinstance(node, KEEPS_VALUE) or (isinstance(node, exp.Mul | exp.Div) and node.expression.is_number):
                node = node.this
            elif isinstance(node, exp.Mul) and node.this.is_number:
                node = node.expression
            elif isinstance(node, exp.Case) and len(node.args["ifs"]) == 1 and node.find(exp.Div):
                node = node.find(exp.Div) or node
            elif not isinstance(node, exp.Column):
                return node
            elif isinstance(found := behind(self._workspace, node), exp.Expr):
                node = found
            else:
                return found

    def _loaded(self, node: exp.Expr) -> tuple[Traits, Column] | None:
        value = self._value(node)
        table = self._workspace.tables.get(value.origin[0]) if isinstance(value, Column) and value.origin else None
        column = table.find(value.origin[1]) if table and isinstance(value, Column) and value.origin else None
        return (traits_of(self._workspace, table), column) if table and column else None

    def _of_average(self, average: exp.Avg, is_freehand: bool) -> Iterator[str]:
        if ROW_BY_ROW.search(self._said) or isinstance(average.parent, exp.Window):
            return
        value, loaded = self._value(average.this), self._loaded(average.this)
        if loaded and is_freehand and (ratio := loaded[0].ratio(loaded[1])):
            yield (
                f"This is the average of the rows' {loaded[1].label}, in which a small row counts as much as a large"
                f" one. The overall figure is total {ratio.above.label} over total {ratio.below.label}."
            )
        elif isinstance(value, exp.Avg) or (isinstance(value, exp.Div) and value.expression.find(exp.Count)):
            if not AVERAGE.search(self._question) or "overall" in self._question.lower():
                yield "This is an average of the groups' figures, in which a small group counts as much as a large one."
        elif isinstance(value, exp.Div):
            sides = [list(unfolded(self._workspace, side)) for side in (value.this, value.expression)]
            amounts = [[part for part in side if isinstance(part, Column) and is_additive(part)] for side in sides]
            if all(amounts) and self._is_overall_meant(average, value, amounts[1][0]):
                above, below = (side[0].label for side in amounts)
                yield (
                    f"This is an average of ratios, in which a small row counts as much as a large one."
                    f" The overall figure is total {above} over total {below}."
                )

    def _is_overall_meant(self, average: exp.Avg, ratio: exp.Div, below: Column) -> bool:
        """ "Average cost per click" may mean either, so it is in doubt only where the two are far apart."""
        if not AVERAGE.search(self._question):
            return True
        per, query = re.search(r"(?i)\bper (\w+)", self._question), average.parent_select
        if not (per and query and words_in(per[1]) & words_in(below.label) and ratio.parent_select is query):
            return False
        test = "ABS(AVG($a / NULLIF($b, 0)) * SUM($b) - SUM($a)) > $gap * ABS(SUM($a))"
        return in_any_group(self._workspace, query, build(test, a=ratio.this, b=ratio.expression, gap=TELLING_GAP))

    def _of_amount(self, figure: exp.Expr) -> Iterator[str]:
        loaded, query = self._loaded(figure.this), figure.parent_select
        if not loaded or not query:
            return
        (traits, column), label = loaded, loaded[1].label

        def in_a_group(test: str, **parts: exp.Expr | Column | str) -> bool:
            tree = build(test, **parts)
            for node in list(tree.find_all(exp.AggFunc)) if isinstance(figure.parent, exp.Filter) else []:
                node.replace(exp.Filter(this=node.copy(), expression=figure.parent.expression.copy()))  # type: ignore[union-attr]
            return in_any_group(self._workspace, query, tree)

        if (currency := traits.currency(column)) and in_a_group("COUNT(DISTINCT $x) > 1", x=currency):
            yield f"{label} is in several currencies, which this figure mixes. Give one for each {currency.label}."
        # A total that is divided is on its way to an average.
        if not isinstance(figure, exp.Sum) or isinstance(figure.parent, exp.Div):
            return
        if reason := {"id": "an id or a code", "rate": "a rate, a price or a score"}.get(traits.nature(column)):
            yield f"{label} is {reason}, so its total means nothing."
        if level := traits.level(column):
            holders = exp.Tuple(expressions=[*(exp.column(holder.name) for holder in level.holders), exp.true()])
            if in_a_group("COUNT(*) > COUNT(DISTINCT $holders)", holders=holders):
                yield f"{label} is a level at a date, so its total over several dates means nothing."
        for holder, member in traits.total_members():
            if in_a_group("BOOL_OR($x = $member) AND BOOL_OR($x <> $member)", x=holder, member=member):
                yield f"{member} is the sum of the others in {holder.label}, so this total counts them twice."

    def _split_labels(self, query: exp.Select) -> Iterator[str]:
        """A filter or a group that takes one spelling of a label, and leaves out the others."""
        where = query.args.get("where")
        tested = [test.this for test in where.find_all(exp.EQ, exp.In)] if where else []
        keys = [output.unalias() for output in query.expressions] if query.args.get("group") else []
        written = {literal.name for literal in query.find_all(exp.Literal)}
        for node in [node for node in (*tested, *keys) if isinstance(node, exp.Column)]:
            loaded = self._loaded(node)
            if not loaded:
                continue
            for variant, usual in loaded[0].spellings(loaded[1]).items():
                is_split = node in keys or (usual in written) != (variant in written)
                if (
                    is_split
                    and re.search(rf"\b{re.escape(fold(usual))}\b", fold(self._said))
                    and self._matters(loaded, usual, variant)
                ):
                    yield f"{usual} is also spelt {variant!r}, and the query counts those rows apart."
                    return

    def _matters(self, loaded: tuple[Traits, Column], usual: str, variant: str) -> bool:
        assert loaded[1].origin
        test = "LEAST(COUNT_IF($x = $variant), COUNT_IF($x = $usual)) >= $share * COUNT_IF($x IN ($variant, $usual))"
        parts = build(test, x=loaded[1], variant=variant, usual=usual, share=TELLING_SHARE)
        return any(row[0] for row in self._workspace.fetch(select(loaded[1].origin[0], parts)))

    def repeated_count(self, result: Result, column: Column, noun: set[str]) -> list[str]:
        """A count over a join counts the finest table's rows, whatever it is called. `noun` is what the text counts."""
        formula = formula_of(result, column)
        counts = [node for node in unfolded(self._workspace, formula) if isinstance(node, exp.Count)] if formula else []
        asked = re.search(r"(?i)\b(?:how many|number of) ((?:\w+ ?){1,2})", self._question)
        names = [noun, words_in(column.name), words_in(asked[1]) if asked else set()]
        for count in [count for count in counts if not count.find(exp.Distinct)]:
            query = self._joining(count)
            tables = {s.alias_or_name.lower(): s.name.lower() for s in sources_of(query) if s.name} if query else {}
            words = {alias: words_in(name) - FILLERS for alias, name in tables.items()}
            said = next((name for name in names if any(name & own for own in words.values())), set())
            # "Order lines" are not orders.
            if not query or said & {"line", "item", "row", "record"}:
                continue
            meant = [alias for alias, own in words.items() if own and own <= said]
            if meant and all(is_repeated(self._workspace, query, alias) for alias in meant):
                return [f"A join repeats the rows of {tables[meant[0]]}, so this count takes some more than once."]
        return []

    def _joining(self, count: exp.Expr) -> exp.Select | None:
        """The query whose join gives the rows that are counted."""
        query = count.parent_select
        if not query or query.args.get("joins"):
            return query
        inner = [cte.this for cte in query.ctes if cte.alias in [source.name for source in sources_of(query)]]
        inner += [source.this for source in sources_of(query) if isinstance(source, exp.Subquery)]
        is_whole = not query.args.get("group") and not query.args.get("where")
        return next((q for q in inner if is_whole and isinstance(q, exp.Select) and passes_rows_on(q)), None)
