"""Formulas in plain words."""

import re

from sqlglot import exp

from tabletrace.workspace import QueryError, format_cell, format_number, label_key, listed, name_words, spoken

from .along_time import calendar_of, step_of
from .formulas import COMPARISONS, bare, compared, is_constant, ours, text_of
from .kinds import MOMENTS, is_time_between, kind_of, unit_of
from .names import ALIAS, DEFINITION, spelled
from .rules import STANDS_FOR
from .scope import Scope
from .shape import Shape
from .values import date_text, period_of

FUNCTIONS: dict[type[exp.Expr], tuple[str, str]] = {
    exp.Sum: ("sum", "total"),
    exp.Avg: ("mean", "average"),
    exp.Median: ("median", "median"),
    exp.Min: ("min", "lowest"),
    exp.Max: ("max", "highest"),
    exp.Count: ("count", "number of"),
    exp.Stddev: ("std", "standard deviation of"),
    exp.StddevSamp: ("std", "standard deviation of"),
    exp.Variance: ("variance", "variance of"),
    exp.Mode: ("mode", "commonest"),
    exp.Skewness: ("skew", "skew of"),
}
SIGNS: dict[type[exp.Expr], str] = {exp.Add: "+", exp.Sub: "−", exp.Mul: "×", exp.Div: "÷"}
DATE_PARTS: dict[type[exp.Expr], str] = {exp.Dayname: "weekday", exp.Hour: "hour", exp.Day: "day of the month"}
OF_NUMBERS = {">": "above", ">=": "at least", "<": "below", "<=": "at most", "=": "", "<>": "not"}
OF_DATES = {">": "after", ">=": "from", "<": "before", "<=": "up to", "=": "", "<>": "not"}
TEXT_TESTS: dict[type[exp.Expr], str] = {
    exp.Contains: "contain",
    exp.StartsWith: "start with",
    exp.EndsWith: "end with",
}
UNSEEN = (exp.Round, exp.Cast, exp.Nullif, exp.Coalesce, exp.Lower)
PLACES = {"region", "country", "state", "city", "town", "county", "province", "territory", "district", "area", "market"}
COMPASS = re.compile(r"(?i)(north|south|east|west|mid)[ -]?(east|west)?")
NEED_THEIR_COLUMN = {"yes", "no", "true", "false", "none", "other", "unknown", "high", "medium", "low", "all", "new"}


def ordinal(number: float) -> str:
    suffix = "th" if 10 <= number % 100 <= 20 else {"1": "st", "2": "nd", "3": "rd"}.get(f"{number:g}"[-1], "th")
    return f"{number:g}{suffix}"


class Words:
    def __init__(self, scope: Scope, shape: Shape) -> None:
        self._scope, self._shape = scope, shape

    def of(self, node: exp.Expr) -> str:
        """What a formula's value is, such as "total Revenue"."""
        scope = self._scope
        if name := node.meta.get(DEFINITION) or node.meta.get(ALIAS) or node.meta.get(STANDS_FOR, [""])[0]:
            return str(name)
        if column := scope.plain_column(node):
            rows = node.text("table")
            vague = scope.base.find(column.name) or column.name in ("name", "title", "description")
            return (
                f"{column.label} ({rows})"
                if rows in scope.hops and (vague or rows != scope.relation(rows).name)
                else column.label
            )
        if node.is_number:
            return format_number(node.to_py())
        if isinstance(node, (exp.Paren, *UNSEEN)) and (
            isinstance(node, exp.Paren | exp.Cast) or not self._chooses(node)
        ):
            return self.of(node.this)
        if isinstance(node, exp.Filter):
            return f"{self.of(node.this)} {self.setting([node.expression.this])}"
        if kind_of(scope, node) == "boolean" and not isinstance(node, exp.AggFunc):
            return self.condition(node)
        if (found := calendar_of(scope, node)) and found[0] is not node:
            return f"{self.of(found[0])} ({found[1]})"
        if type(node) in DATE_PARTS:
            return f"{self.of(node.this)} ({DATE_PARTS[type(node)]})"
        if ours(node):
            return self._ours(node)
        return self._aggregate(node) or self._arithmetic(node) or text_of(spelled(scope, node))

    @staticmethod
    def _chooses(node: exp.Expr) -> bool:
        return isinstance(node, exp.Coalesce) and not all(map(is_constant, node.expressions))

    def _aggregate(self, node: exp.Expr) -> str:
        scope = self._scope
        if isinstance(node, exp.Count) and isinstance(node.this, exp.Distinct):
            return f"number of distinct {listed([self.of(tree) for tree in node.this.expressions])}"
        if isinstance(node, exp.Count) and node.this.is_star:
            rows = node.this.text("table")
            is_named = len(scope.workspace.tables) > 1 and scope.relation(rows).name in scope.workspace.tables
            return f"number of {spoken(scope.relation(rows).name) if is_named and scope.hops else 'rows'}"
        if isinstance(node, exp.CountIf):
            return f"number of rows where {self.condition(node.this)}"
        if isinstance(node, exp.PercentileCont | exp.Quantile | exp.PercentileDisc):
            fraction = node.expression or node.args.get("quantile")
            return (
                f"{ordinal(round(100 * float(fraction.to_py()), 8))} percentile of {self.of(node.this)}"
                if fraction and fraction.is_number
                else ""
            )
        if isinstance(node, exp.Corr):
            return f"correlation of {self.of(node.this)} and {self.of(node.expression)}"
        if isinstance(node, exp.ArgMax | exp.ArgMin):
            end = "highest" if isinstance(node, exp.ArgMax) else "lowest"
            return f"{self.of(node.this)} with the {end} {self.of(node.expression)}"
        if type(node) not in FUNCTIONS:
            return ""
        word, subject = FUNCTIONS[type(node)][1], self.of(node.this)
        if type(bare(node.this)) in SIGNS and not node.this.meta and not is_time_between(scope, bare(node.this)):
            subject = f"({subject})"
        if isinstance(node, exp.Min | exp.Max) and kind_of(scope, node.this) in MOMENTS:
            word = "earliest" if isinstance(node, exp.Min) else "latest"
        return subject if word == "total" and subject.lower().startswith(("total", "net ")) else f"{word} {subject}"

    def _arithmetic(self, node: exp.Expr) -> str:
        if is_time_between(self._scope, node):
            return f"days from {self.of(node.expression)} to {self.of(node.this)}"
        if isinstance(node, exp.DateDiff):
            return f"{unit_of(self._scope, node)} from {self.of(node.expression)} to {self.of(node.this)}"
        if isinstance(node, exp.Case | exp.If) and not node.args.get("default") and not node.args.get("false"):
            (branch, *more) = node.args.get("ifs") or [node]
            return (
                f"{self.of(branch.args['true'])} where {self.condition(branch.this)}"
                if not more and (branch is node or not node.this)
                else ""
            )
        if type(node) not in SIGNS:
            return ""
        left, right = (self._operand(side, node) for side in (node.this, node.expression))
        if isinstance(node, exp.Div) and unit_of(self._scope, node) == "%" and left.startswith("100 × "):
            return f"{left.removeprefix('100 × ')} as a percentage of {right}"
        return f"{left} {SIGNS[type(node)]} {right}"

    def _operand(self, side: exp.Expr, whole: exp.Expr) -> str:
        bracketed = isinstance(side, exp.Paren) and not side.meta and type(bare(side)) in SIGNS
        return f"({self.of(side)})" if bracketed else self.of(side)

    def _ours(self, node: exp.Expr) -> str:
        name, (first, *rest) = ours(node), node.expressions
        subject = self.of(first)
        match name:
            case "raw":
                return subject
            case "outliers":
                return f"outliers in {subject}"
            case "net" | "latest":
                return f"{name} {subject}"
            case "rate":
                return f"rate of {subject}" if isinstance(bare(first), exp.Column) else f"share of rows where {subject}"
            case "share":
                within = [tree for tree in rest if bare(tree) in map(bare, self._shape.keys)]
                tests = [tree for tree in rest if tree not in within]
                whole = "rows" if subject == "number of rows" else subject.removeprefix("number of ")
                ending = f" within each {listed([self.of(tree) for tree in within])}" if within else ""
                return f"share of {whole}{ending} {self.setting(tests)}".strip()
            case "period":
                return f"{subject} ({rest[0].name.lower()})"
            case "band":
                return f"{subject} (band)"
            case "days" | "hours" | "minutes":
                return f"{name} from {subject} to {self.of(rest[0])}"
            case "per":
                return f"{subject} per {listed([self.of(tree) for tree in rest])}" if rest else f"overall {subject}"
            case "running":
                return f"{subject}, {rest[0].name.lower()} to date" if rest else f"running {subject}"
            case "moving":
                return f"moving average of {subject} over {self.of(rest[0])} periods"
        before = self._period_before(node)
        return f"{subject} {before}" if name == "previous" else f"{name} in {subject} on {before}"

    def _period_before(self, node: exp.Expr) -> str:
        try:
            _, count, unit = step_of(self._scope, self._shape, node)
        except QueryError:
            count, unit = 1, ""
        return f"the {unit or 'period'} before" if count == 1 else f"the {count} {unit}s before"

    def condition(self, tree: exp.Expr, negated: bool = False) -> str:
        """A condition as a clause, such as "Region is North"."""
        node, is_ = bare(tree), "is not" if negated else "is"
        if name := tree.meta.get(DEFINITION) or tree.meta.get(ALIAS):
            return f"the row {is_} “{name}”"
        if isinstance(node, exp.Not):
            return self.condition(node.this, not negated)
        if isinstance(node, exp.Connector):
            return self._connected(node, negated)
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return f"{self.of(node.this)} {is_} blank"
        if ours(node) == "during":
            return f"{self.of(node.expressions[0])} {is_} {self._when(node)}"
        if ours(node) == "in_group":
            return f"{self.of(node.expressions[0])} {is_} exactly {self._value(*node.expressions)}"
        if ours(node) in ("top", "bottom"):
            subject, figure, *count = node.expressions
            keys = listed(
                [self.of(key) for key in (subject.expressions if isinstance(subject, exp.Tuple) else [subject])]
            )
            place = (
                f"among the {ours(node)} {self.of(count[0])}"
                if count and count[0].name != "1"
                else f"the {ours(node)} one"
            )
            return f"{keys} {is_} {place} by {self.of(figure)}"
        if ours(node) == "has":
            rows, *tests = node.expressions
            which = f" where {self.condition(tests[0])}" if tests else ""
            return f"there is {'no' if negated else 'a'} matching row in {spoken(rows.text('table'))}{which}"
        if isinstance(node, exp.EQ) and ours(node.this) == "per" and node.expression == exp.Literal.number(0):
            count, *groups = node.this.expressions
            if isinstance(count, exp.CountIf) and groups:
                group = listed([self.of(key) for key in groups])
                return f"the {group} has {'a' if negated else 'no'} row where {self.condition(count.this)}"
        if column := self._scope.plain_column(node):
            return f"{column.label} is {'no' if negated else 'yes'}"
        found = self._comparison(node, negated) or self._text_test(node, negated)
        return found or f"{'not ' if negated else ''}{text_of(spelled(self._scope, node))}"

    def _connected(self, node: exp.Expr, negated: bool) -> str:
        either = isinstance(node, exp.Or) != negated
        parts = list(node.flatten(unnest=False))
        periods = [bare(part) for part in parts if ours(bare(part)) == "during"]
        if isinstance(node, exp.Or) and len(periods) == len(parts) and len({p.expressions[0] for p in periods}) == 1:
            whens = listed([self._when(period) for period in periods], "or")
            return f"{self.of(periods[0].expressions[0])} is {'not ' if negated else ''}{whens}"
        clauses = [self.condition(part, negated) for part in parts]
        nested = [isinstance(bare(part), exp.Connector) and not part.meta for part in parts]
        return (" or " if either else " and ").join(
            f"({c})" if inner else c for c, inner in zip(clauses, nested, strict=True)
        )

    def _when(self, during: exp.Expr) -> str:
        period = period_of(self._scope, during.expressions[0], during.expressions[1:])
        return f"from {period}" if period.count > 1 else f"{'on' if period.grain == 'day' else 'in'} {period}"

    def _value(self, subject: exp.Expr, value: exp.Expr) -> str:
        column = self._scope.plain_column(bare(subject))
        if kind_of(self._scope, subject) in MOMENTS and is_constant(value) and date_text(value):
            return str(period_of(self._scope, subject, [value]))
        if value.is_string:
            return value.name
        if isinstance(value, exp.Boolean):
            return "yes" if value.this else "no"
        if value.is_number:
            if calendar_of(self._scope, subject):
                return str(value.to_py())
            return (
                format_cell(value.to_py(), column)
                if column
                else format_number(value.to_py(), unit_of(self._scope, subject))
            )
        return f"the {self.of(value)}" if ours(bare(value)) == "per" else self.of(value)

    def _labels(self, test: exp.Expr) -> list[str]:
        subject, values = compared(test) or (test, [])
        labels = {label_key(text): text for text in reversed([self._value(subject, value) for value in values])}
        return list(reversed(labels.values()))

    def _comparison(self, node: exp.Expr, negated: bool) -> str:
        is_ = "is not" if negated != isinstance(node, exp.NEQ) else "is"
        if isinstance(node, exp.In) and compared(node):
            return f"{self.of(node.this)} {is_} {listed(self._labels(node), 'or')}"
        if isinstance(node, exp.Between):
            low, high = (self._value(node.this, node.args[end]) for end in ("low", "high"))
            return f"{self.of(node.this)} {is_} from {low} to {high}"
        if type(node) not in COMPARISONS:
            return ""
        in_order = kind_of(self._scope, node.this) in (*MOMENTS, "text")
        relation = "" if isinstance(node, exp.NEQ) else (OF_DATES if in_order else OF_NUMBERS)[COMPARISONS[type(node)]]
        return " ".join(filter(None, [self.of(node.this), is_, relation, self._value(node.this, node.expression)]))

    def _text_test(self, node: exp.Expr, negated: bool) -> str:
        if not isinstance(node, (exp.Like, exp.ILike, *TEXT_TESTS)) or not node.expression.is_string:
            return ""
        text, verb = node.expression.name, TEXT_TESTS.get(type(node), "match")
        if isinstance(node, exp.Like | exp.ILike) and not re.search("[%_]", text.strip("%")):
            verb = {(True, True): "contain", (False, True): "start with", (True, False): "end with"}.get(
                (text[:1] == "%", text[-1:] == "%"), "equal"
            )
            text = text.strip("%")
        first, _, rest = verb.partition(" ")
        verb = (
            f"does not {verb}"
            if negated != bool(node.args.get("negate"))
            else f"{first}{'es' if first == 'match' else 's'} {rest}".strip()
        )
        return f"{self.of(node.this)} {verb} {text!r}"

    def setting(self, tests: list[exp.Expr]) -> str:
        """Conditions as a colleague would say them: "for Furniture in the North in 2024"."""
        dated = {bare(t).expressions[0] for t in tests if ours(bare(t)) == "during"}
        several_dates = len(dated) > 1 or sum(c.temporal for c in self._scope.base.columns) > 1
        short = {at: phrase for at, test in enumerate(tests) if (phrase := self._in_short(test, several_dates))}
        clauses = [self.condition(test) for at, test in enumerate(tests) if at not in short]
        if len(clauses) > 1:
            clauses = [f"({clause})" if " or " in clause and clause.count(" is ") > 1 else clause for clause in clauses]
        phrases = sorted(
            short.values(), key=lambda phrase: (not phrase.startswith("for"), any(map(str.isdigit, phrase)))
        )
        labels = [phrase.removeprefix("for ") for phrase in phrases if phrase.startswith("for ")]
        phrases = ([f"for {', '.join(labels)}"] if labels else []) + phrases[len(labels) :]
        return " ".join([*phrases, *([f"where {listed(clauses)}"] if clauses else [])])

    def _in_short(self, test: exp.Expr, several_dates: bool) -> str:
        node = bare(test)
        if ours(node) == "during" and not test.meta:
            which = f" (by {self.of(node.expressions[0])})" if several_dates else ""
            return self._when(node) + which
        column = (
            self._scope.plain_column(bare(node.this)) if isinstance(node, exp.EQ | exp.In) and compared(node) else None
        )
        if column is None or test.meta:
            return ""
        labels = self._labels(node)
        if column.role == "time" and name_words(column.label) == ["year"]:
            return f"in {listed(labels)}"
        holders = [
            c
            for c in self._scope.relation(node.this.text("table")).columns
            if labels[0] in getattr(self._scope.workspace.profile(c), "values", ())
        ]
        speaks = all(
            len(label) > 1 and label[0].isupper() and label.lower() not in NEED_THEIR_COLUMN for label in labels
        )
        if column.kind != "text" or not speaks or len(holders) > 1:
            return ""
        if PLACES.isdisjoint(name_words(column.label)[-1:]):
            return f"for {listed(labels)}"
        return f"in {'the ' if all(COMPASS.fullmatch(label) for label in labels) else ''}{listed(labels)}"
