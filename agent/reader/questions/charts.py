"""Requests for a chart: which kind, and which column goes where."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ...reading import Reading
from ..frame import Candidate, Misfit
from ..parsing import Built, Context, Rule
from ..phrase import Phrase
from ..rules.figures import NOUNS
from ..rules.groups import is_few_numbers
from .building import COLUMNS, Builder, names_rows
from .kinds import question_of

OF_ROWS = ("scatter", "histogram", "box")
MAX_SERIES = 24
DRAWN = f"{NOUNS}|figure|key|grain|count"


def _channel(_: Context, *parts: Phrase) -> Built:
    word = next(part for part in parts if part.kind == "channel")
    noun = next(part for part in parts if part is not word)
    noun = noun.parts[0] if noun.kind == "group" else noun
    return Phrase("placed", cost=-0.2 if word is parts[0] else -0.1, meaning=word.meaning, parts=(noun,))


def _binning(_: Context, *parts: Phrase) -> Built:
    word, numeral = (next(part for part in parts if (part.kind == "numeral") == wanted) for wanted in (False, True))
    # No chart has 500 bars: that is their width.
    return Phrase(
        "binning",
        meaning="bin_width" if word.kind == "bin_width" or (numeral.number or 0) > 200 else "bins",
        number=numeral.number,
    )


RULES = [
    Rule(f"channel group|{DRAWN}", _channel),
    Rule(f"{DRAWN} channel", _channel),
    Rule("bins|bin_width numeral", _binning),
    Rule("numeral bins", _binning),
]
USEFUL = {"placed", "stacked", "log", "binning"}
SILENT = {"drawing", "channel", "distinct", "record"}


def _options(b: Builder) -> dict[str, Any]:
    frame = b.frame
    options: dict[str, Any] = {
        word.meaning: float(word.number or 0) if word.meaning == "bin_width" else int(word.number or 0)
        for word in frame.take("binning")
    }
    return options | {name: True for name, kind in (("stacked", "stacked"), ("log_y", "log")) if frame.take(kind)}


def chart_of(b: Builder) -> Candidate:
    frame = b.frame
    kinds = list(dict.fromkeys(word.meaning for word in frame.take("chart") if word.meaning))
    kinds = [
        kind for kind in kinds if kind not in ("bar", "line") or ("histogram" not in kinds and "scatter" not in kinds)
    ]
    if len(kinds) > 1:
        raise Misfit
    kind, options, spread = "".join(kinds), _options(b), frame.take("spread")
    if frame.peek("ranking", "group_test", "share", "growth", "running", "moving", "per_each") and kind not in OF_ROWS:
        frame.phrases = [replace(p, kind="group") if p.kind == "placed" else p for p in frame.phrases]
        found = question_of(b)
        return replace(
            found, readings=tuple(replace(r, tool="chart", arguments={"kind": kind, **options}) for r in found.readings)
        )
    if "bins" in options or "bin_width" in options:
        kind = kind if kind not in ("", "bar") else "histogram"
    if any(word.meaning == "correlation" for word in frame.peek("analysis")):
        frame.take("analysis")
    if not kind or kind == "histogram":
        # Bands of one number, drawn, are a histogram.
        b.chooser.cost += 0.5 * any(key.formula.startswith("band(") for p in frame.phrases for key in (p, *p.parts))
    arguments = _Channels(b, kind, bool(spread)).arguments()
    return b.done(b.other_tables(b.rows()), tool="chart", arguments=arguments | options)


def _are_listed(b: Builder, first: Phrase, second: Phrase) -> bool:
    between = set(b.frame.words[first.end : second.start])
    return (
        {first.kind, second.kind} <= {"number", "figure"} and between <= {"and", ",", "&"} and first.end != second.start
    )


def _need_two_axes(b: Builder, nouns: list[Phrase]) -> bool:
    """Their units differ, or one would lie flat beside the other."""
    columns = [column for noun in nouns if (column := b.context.column(noun.parts[0] if noun.parts else noun))]
    sizes = [abs(float(profile.high or 0)) for column in columns if (profile := b.workspace.profile(column))]
    return len(sizes) != 2 or columns[0].unit != columns[1].unit or max(sizes) > 10 * min(sizes)


class _Channels:
    def __init__(self, b: Builder, kind: str, spread: bool) -> None:
        self._b, self._kind, self._spread, frame = b, kind, spread, b.frame
        self._placed = {phrase.meaning: phrase.parts[0] for phrase in frame.peek("placed")}
        grouped = [noun for phrase in frame.peek("group", "placed") for noun in phrase.parts]
        sortings = [noun for phrase in frame.take("sorting") for noun in phrase.parts]
        nouns = [
            n
            for p in frame.take(*COLUMNS, "figure", "key", "grain", "count", "group", "placed", "every")
            for n in (p.parts if p.kind in ("group", "placed") else (p,))
        ]
        nouns = [noun.but(kind="grain") if noun.kind == "every" else noun for noun in nouns]
        self._grouped, self._trend = grouped, bool(frame.take("trend"))
        self._function = next((word.meaning for word in frame.take("function")), "")
        self._counts = any(noun.kind in ("count", "rows", "record") for noun in nouns)
        b.as_rows([] if self._counts or frame.says("count", "number") else frame.peek("rows"))
        nouns = [noun for noun in nouns if noun.kind not in ("count", "rows", "record")]
        self._nouns = list({noun.formula or noun.meaning: noun for noun in reversed(nouns)}.values())[::-1]
        directions = [
            word.meaning for word in (*frame.take("direction"), *(p for p in frame.phrases if p.kind == "sorting"))
        ]
        sorts = frame.take("sort") or sortings
        self._sort = {"down": "descending", "up": "ascending", "alphabet": "label"}.get(
            "".join(directions[:1]), "descending" if sorts else ""
        )
        frame.take("compare", "breakdown")
        # "One each for Europe, Japan and USA" names the groups by their labels.
        for test in [test for test in frame.peek("test") if test.meaning in ("and", "versus") and test.field]:
            if not any(noun.field == test.field for noun in self._nouns):
                self._nouns.append(Phrase("label", formula=str(test.field), field=test.field))

    def _is_series(self, noun: Phrase) -> bool:
        column = self._b.context.column(noun)
        profile = self._b.workspace.profile(column) if column else None
        return noun.kind in ("grain", "key") or bool(profile and profile.distinct <= MAX_SERIES)

    def _is_time(self, noun: Phrase) -> bool:
        return noun.kind in ("date", "grain") or (noun.kind == "key" and bool(noun.meaning))

    def arguments(self) -> dict[str, Any]:
        b, nouns = self._b, self._nouns
        figures = [noun for noun in nouns if noun.kind == "figure"]
        numbers = [noun for noun in nouns if noun.kind == "number"]
        labels = [noun for noun in nouns if noun.kind not in ("figure", "number")]
        summed = bool(figures or self._counts or self._function)
        if self._trend and not any(map(self._is_time, labels)):
            labels.insert(0, Phrase("grain", meaning=b.dates.fitting_grain()))
        timed = any(map(self._is_time, labels))
        kind = self._kind
        if not kind and numbers and not summed and not timed:
            kind = (
                "scatter"
                if len(numbers) > 1
                and not (len(numbers) == 2 and numbers[1] in self._grouped and is_few_numbers(b.context, numbers[1]))
                else "box"
                if self._spread and labels and len(numbers) == 1
                else "histogram"
                if not labels and len(numbers) == 1
                else ""
            )
        if (
            not kind
            and not labels
            and len(numbers) == 1
            and not is_few_numbers(b.context, numbers[0])
            and all(f.values == ("count",) for f in figures)
        ):
            kind = "histogram"
        kind = kind or ("line" if timed else "bar")
        if kind == "histogram" and (not numbers or any(f.values != ("count",) for f in figures)):
            kind = "bar"
        if kind in OF_ROWS:
            return self._of_rows(kind, numbers, labels, figures)
        # Beside a figure, a number of few values is a label, as cylinders are.
        few = [n for n in numbers if is_few_numbers(b.context, n)]
        keys = numbers
        if not figures and (self._function or not self._counts):
            keys = sorted(few, key=lambda n: n not in self._grouped)[: len(numbers) - 1 or int(not labels)]
        # In "amount and quantity by month", both are drawn.
        listed = [second for first, second in pairwise(nouns) if _are_listed(b, first, second)] if labels else []
        keys = [noun for noun in keys if noun in self._grouped or noun not in listed + nouns[: bool(listed)]]
        values = [
            b.shown(noun, self._function if noun.kind == "number" else "")
            for noun in (*figures, *(n for n in numbers if n not in keys))
        ]
        labels = [noun for noun in nouns if noun in labels or noun in keys] + [
            noun for noun in labels if noun not in nouns
        ]
        if not labels or any(n in keys and n not in few for n in numbers):
            raise Misfit
        if not values[1:]:
            return self._of_groups(kind, labels, values[0] if values else "")
        if not listed or labels[1:] or kind not in ("bar", "line", "area"):
            raise Misfit
        more = {"y2": values[1]} if len(values) == 2 and _need_two_axes(b, figures + numbers) else {"also": values[1:]}
        return self._of_groups(kind, labels, values[0]) | more

    def _channels(self, labels: list[Phrase], free: list[str]) -> dict[str, str]:
        given = {
            name: noun
            for name, noun in self._placed.items()
            if name in free and any(noun.formula == label.formula for label in labels)
        }
        rest = [noun for noun in labels if not any(noun.formula == other.formula for other in given.values())]
        rest.sort(key=lambda noun: (not self._is_time(noun), self._is_series(noun)))
        if "x" in free and "x" not in given and not rest and given:
            rest = [given.pop(next(iter(given)))]
        names = [name for name in free if name not in given]
        if len(rest) > len(names):
            raise Misfit
        found = given | dict(zip(names, rest, strict=False))
        return {
            name: noun.formula if noun.kind in ("date", "number") else self._b.key(noun)[0]
            for name, noun in found.items()
        }

    def _of_groups(self, kind: str, labels: list[Phrase], value: str) -> dict[str, Any]:
        counts = re.fullmatch(r"count\(\w*\.?\*\)", value) and value.startswith((f"count({self._b.table}.", "count(*"))
        value = "" if counts else value
        if kind == "heatmap":
            return {"kind": kind, **self._channels(labels, ["x", "y", "facet"]), "color": value}
        free = ["x", "facet"] if kind == "pie" else ["x", "color", "facet"]
        return {"kind": kind, **self._channels(labels, free), "y": value, "sort": self._sort}

    def _of_rows(self, kind: str, numbers: list[Phrase], labels: list[Phrase], figures: list[Phrase]) -> dict[str, Any]:
        b = self._b
        if any(figure.values != ("count",) for figure in figures) or self._function:
            raise Misfit
        # A point for each model is what a scatter chart has anyway.
        labels = [
            label
            for label in labels
            if self._is_series(label)
            or (kind == "box" and not names_rows(b, b.context.column(label)))
            or self._is_time(label)
        ]
        if kind == "scatter":
            numbers = [*numbers, *(label for label in labels if label.kind == "date")][: max(2, len(numbers))]
            labels = [label for label in labels if label not in numbers] + numbers[2:]
            if len(numbers) < 2:
                raise Misfit
            y, x = numbers[:2]
            if self._placed.get("x") == y or self._placed.get("y") == x or (not self._placed and b.frame.says("and")):
                x, y = y, x
            return {"kind": kind, "x": x.formula, "y": y.formula, **self._channels(labels, ["color", "facet"])}
        if not numbers:
            raise Misfit
        labels += numbers[1:]
        if any(not is_few_numbers(b.context, number) for number in numbers[1:]):
            raise Misfit
        if kind == "histogram":
            return {"kind": kind, "x": numbers[0].formula, **self._channels(labels, ["color", "facet"])}
        return {
            "kind": kind,
            "y": numbers[0].formula,
            **(self._channels(labels, ["x", "color", "facet"]) if labels else {}),
        }


def redrawn(b: Builder, earlier: Reading) -> dict[str, Any]:
    """The earlier chart's arguments, with what this frame adds to them."""
    frame = b.frame
    arguments = dict(earlier.arguments) | _options(b)
    arguments["kind"] = next((word.meaning for word in frame.take("chart") if word.meaning), arguments["kind"])
    placed = [(phrase.meaning, phrase.parts[0]) for phrase in frame.take("placed")]
    placed += [
        ("", noun)
        for phrase in frame.take("group", "label", "flag")
        for noun in (phrase.parts if phrase.kind == "group" else (phrase,))
    ]
    for channel, noun in placed:
        key = noun.formula if noun.kind == "number" else b.key(noun)[0]
        holder = next(
            (name for name in ("x", "color", "facet") if str(arguments.get(name, "")).endswith(key.rpartition(".")[2])),
            "",
        )
        if holder and not channel:
            continue
        wanted = channel or (
            "x" if frame.says("instead") or noun.kind == "grain" else "facet" if arguments.get("color") else "color"
        )
        if holder and holder != wanted:
            arguments[holder] = arguments.get(wanted, "") or (key if holder == "x" else "")
        elif channel in ("color", "facet") and arguments.get(wanted) and not holder:
            arguments["facet" if wanted == "color" else "color"] = arguments[wanted]
        arguments[wanted] = key
    ways = [word.meaning for word in frame.take("direction", "sorting", "sort")]
    if ways:
        arguments["sort"] = "ascending" if "up" in ways else "label" if "alphabet" in ways else "descending"
    return arguments
