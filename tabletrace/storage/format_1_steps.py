"""The tool calls of format 1, whose arguments were lists of conditions and measures, as today's formulas."""

import re
from dataclasses import dataclass, field
from typing import Any

from tabletrace.query import is_relative, writing
from tabletrace.workspace import Relation, Result, safe_name

Arguments = dict[str, Any]
OPERATORS = {"==": "=", "in": "=", "equals": "=", "<>": "!=", "not_in": "!=", "not in": "!=", "like": "contains"}
FUNCTIONS = {"avg": "mean", "average": "mean", "total": "sum", "distinct": "count_distinct", "stddev": "std"}
READ_AS = re.compile(r"“(?P<words>.+?)” was read as .*, since .* ends on")


def _texts(value: Any) -> list[str]:
    items = [] if value in (None, "") else value if isinstance(value, list) else [value]
    return [str(item).lower() if isinstance(item, bool) else str(item) for item in items]


def condition_of(old: Arguments, name: str) -> str:
    operator = str(old.get("operator", "="))
    return writing.condition(name, OPERATORS.get(operator, operator), _texts(old.get("values")))


@dataclass
class OldTurn:
    """Format 1 wrote an average, or "this month", as the value that it had. Here each gets its meaning back."""

    notes: list[str]
    means: dict[str, str] = field(default_factory=dict)
    """The column of each whole-table average that was computed, by its value."""

    def saw(self, arguments: Arguments, result: Result, whole_table: bool) -> None:
        measures = arguments.get("measures") or [{}]
        if whole_table and result.rows == 1 and len(result.columns) == 1 and result.columns[0].function == "mean":
            self.means[str(result.preview[0][0])] = str(measures[0].get("column"))

    def step(self, tool: str, old: Arguments, source: Relation | None) -> tuple[str, Arguments]:
        convert = {"filter": _Step.filter, "aggregate": _Step.aggregate, "top": _Step.top}.get(tool)
        if convert is None:
            return tool, old
        tool, new = convert(_Step(self, old, source))
        return tool, {
            name: value for name, value in ({"source": old.get("source")} | new).items() if value or name == "n"
        }


@dataclass
class _Step:
    turn: OldTurn
    old: Arguments
    source: Relation | None

    def _name(self, name: str) -> str:
        column = self.source.find(name) if self.source else None
        return column.name if column else safe_name(name)

    def _is_date(self, name: str) -> bool:
        return bool(self.source and (column := self.source.find(name)) and column.temporal)

    def _where(self, conditions: list[Arguments], joiner: str = " AND ") -> str:
        said = [found["words"].lower() for note in self.turn.notes if (found := READ_AS.match(note))]
        dated = [old for old in conditions if self._is_date(old["column"]) and old.get("operator") in ("=", "between")]
        tests = []
        for old in conditions:
            name, values = self._name(old["column"]), _texts(old.get("values"))
            if len(values) == 1 and self.turn.means.get(values[0]) == name:
                tests.append(f"{name} {old['operator']} per(avg({name}))")
            elif (
                dated == [old]
                and len(said) == 1
                and is_relative(said[0])
                and (len(values) == 1 or old["operator"] == "between")
            ):
                tests.append(f"during({name}, {writing.text(said[0])})")
            else:
                tests.append(condition_of(old, name))
        return joiner.join(tests)

    def _keys(self, names: Any) -> list[str]:
        grain = self.old.get("grain", "none")
        cut = grain != "none"
        return [
            f"period({self._name(n)}, '{grain}')" if cut and self._is_date(n) else self._name(n) for n in _texts(names)
        ]

    def _figure(self, function: str, column: str, percentile: float = 50) -> str:
        name = self._name(column) if column not in ("", "*") else ""
        return writing.figure(FUNCTIONS.get(function.lower(), function.lower()), name, percentile)

    def filter(self) -> tuple[str, Arguments]:
        old, columns = self.old, [self._name(name) for name in _texts(self.old.get("columns"))]
        where = self._where(old.get("conditions") or [], " OR " if old.get("match") == "any" else " AND ")
        if not old.get("distinct"):
            return "filter", {"where": where, "show": columns}
        return "aggregate", {
            "where": where,
            "by": columns or [c.name for c in self.source.columns] if self.source else columns,
        }

    def aggregate(self) -> tuple[str, Arguments]:
        old = self.old
        measures = old.get("measures") or [{"function": "count"}]
        show = [self._figure(m["function"], m.get("column", ""), m.get("percentile", 50)) for m in measures]
        first = ranked = show[0]
        if test := self._where(old.get("share_where") or []):
            show = [ranked := f"share({first}, {test})", f"{first} FILTER (WHERE {test})", *show]
        if old.get("share"):
            show.append(f"share({first})")
        if old.get("change"):
            show += [f"change({first})", ranked := f"growth({first})"]
        by, sort, limit = self._keys(old.get("group_by")), old.get("sort", "auto"), old.get("limit", 0)
        order = {"label": by, "ascending": [ranked], "descending": [f"{ranked} DESC"]}.get(
            sort, [f"{ranked} DESC"] if limit else []
        )
        new = {"show": show, "by": by, "order": order if by else []}
        return ("top", new | {"n": limit}) if limit and by else ("aggregate", new)

    def top(self) -> tuple[str, Arguments]:
        old, down = self.old, " DESC" if self.old.get("order", "highest") == "highest" else ""
        new = {"n": old.get("n", 5), "within": self._keys(old.get("within"))}
        if by := self._keys(old.get("group_by")):
            figure = self._figure(old.get("function", "sum") if old.get("by") else "count", old.get("by", ""))
            return "top", new | {"show": [figure], "by": by, "order": [figure + down]}
        key, columns = self._name(old.get("by", "")), [self._name(name) for name in _texts(old.get("columns"))]
        return "top", new | {
            "show": list(dict.fromkeys([*new["within"], *columns, key])) if columns else [],
            "order": [key + down],
        }
