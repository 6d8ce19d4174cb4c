"""A condition that removes rows must be mentioned, and a label that the question names must be used."""

import re
from contextlib import suppress
from decimal import Decimal

from sqlglot import exp

from tabletrace.workspace import Column, Result, Table, Workspace, fold, name_words, shortens, traits_of

from .cues import FILLERS, LOSS, any_of, is_english, words_in
from .filters import Filter, on_kept_rows
from .numerals import numerals_in
from .periods import speaks_of_time

FLAGS = {"yes", "no", "y", "n", "true", "false", "t", "f", "0", "1"}
# What people call the labels that files commonly have.
SYNONYMS = [
    words_in(group)
    for group in (
        "f female woman women girl lady",
        "m male man men boy",
        "active current currently still employed",
        "terminated inactive former left leaver quit churned departed attrition turnover",
        "open pending unresolved outstanding backlog still",
        "closed resolved solved completed complete done finished",
        "us usa united state america american",
        "uk gb united kingdom britain british",
        "survived survivor died dead death perished survival",
        "late delayed delay overdue",
        "online web website",
    )
]
UNFINISHED = any_of(
    "current\\w* active still open left leavers? former remain\\w* ongoing un\\w+ed yet never quit attrition turnover"
)
BLANKS = any_of("blank\\w* missing null\\w* empty without unknown recorded dropna na nan")
SIGNS = any_of("positive zeros? non-?zero free refund\\w* returns? profitable any at~least~one paid")
NEGATING = any_of("not no non except excluding exclude\\w* without outside other besides apart rest than vs versus")


class Said:
    """The question, those before it, and the answer."""

    def __init__(self, texts: list[str], known: set[str]) -> None:
        """`known` are values that need no mention: those of definitions in use, and cells of earlier steps."""
        self.text = " \n".join(texts)
        self.is_english, self._known = is_english(texts[0]), known
        self._words = words_in(self.text)
        self._words |= {word for group in SYNONYMS if group & {w for w in self._words if len(w) > 1} for word in group}
        numerals = numerals_in(self.text)
        self._numbers = {n.value for n in numerals} | {n.value / 100 for n in numerals if n.unit == "%"}
        self._numbers |= {1} if self._words & {"one", "once", "single", "first", "multiple", "repeat"} else set()
        self._numbers |= {
            number for word, number in (("second", 2), ("third", 3), ("half", 0.5)) if word in self._words
        }
        self._numbers |= {n.value / n.scale for n in numerals} | {n.value / 1e6 for n in numerals if n.scale > 1e6}

    def has_word(self, word: str) -> bool:
        """Also in another form, as "cancelled" is in "cancellations", or written out where it is an abbreviation."""
        stem = word[: max(4, len(word) - 3)]
        return word in self._words or any(
            (len(word) > 3 and said.startswith(stem)) or (len(word) > 2 and len(said) > 3 and shortens(word, said))
            for said in self._words
        )

    def names(self, column: Column) -> bool:
        words = words_in(column.label) - FILLERS - {"has", "flag", "code", "type", "date", "dt", "name"}
        return any(map(self.has_word, words or words_in(column.label)))

    def has_label(self, label: str) -> bool:
        words = words_in(label) - {"the", "of", "and"}
        initials = "".join(word[0] for word in self.text.split() if word[0].isupper())
        is_short = label.isupper() and 1 < len(label) < 4 and label in initials
        is_said = bool(words) and 2 * sum(map(self.has_word, words)) > len(words) - (len(words) > 2)
        return label.lower() in self._known or is_short or is_said or fold(label.strip("%")) in fold(self.text).split()

    def has_number(self, number: float) -> bool:
        """ "At least 3" may be written as > 2, and "over a day" as > 24."""
        forms = {number, -number, number - 1, number + 1, *(number / unit for unit in (7, 12, 24, 60, 365))}
        has_unit = any(
            self.has_word(unit) and number == size
            for unit, size in (("hour", 60), ("day", 24), ("week", 7), ("year", 365))
        )
        return bool(forms & self._numbers) or has_unit or f"{number:g}" in self._known


def unasked(workspace: Workspace, filters: list[Filter], said: Said, measured: set[str]) -> list[tuple[Result, str]]:
    """`measured` are the headers of the columns that the results show, rank or measure."""
    return [
        (found.result, f"A step keeps only the rows where {found.text}, which the question did not ask for.")
        for found in filters
        if not _is_mentioned(workspace, found, said, measured) and _removes_rows(workspace, found)
    ]


def _removes_rows(workspace: Workspace, found: Filter) -> bool:
    others = Filter(
        exp.not_(exp.Coalesce(this=found.test.copy(), expressions=[exp.false()])),
        found.columns,
        found.result,
        found.query,
    )
    # The copy must see the same tables as the test itself.
    others.test.parent = found.test.parent
    return on_kept_rows(workspace, [others], f"{found.columns[0].name} IS NULL") != []


def _is_mentioned(workspace: Workspace, found: Filter, said: Said, measured: set[str]) -> bool:
    columns, values = found.columns, [value for value in found.values if value.name.strip() or not value.is_string]
    is_named, is_measured = any(map(said.names, columns)), any(column.label in measured for column in columns)
    if not values and (found.test.find(exp.Null) or found.values):
        is_dropped = bool(found.test.find(exp.Not, exp.NEQ) or found.test.args.get("negate"))
        is_state = columns[0].temporal and UNFINISHED.search(said.text)
        return is_named or bool(is_state) or (is_dropped and bool(is_measured or BLANKS.search(said.text)))
    if not values and (len(columns) > 1 or found.test.find(exp.Query)):
        # Two columns held against each other are a join or a method.
        return True
    if any(column.temporal or column.role == "time" for column in columns):
        return speaks_of_time(said.text) or any(said.has_number(float(v.name)) for v in values if v.is_number)
    if found.test.find(exp.Query) or not said.is_english:
        return True
    if all(str(value.this).lower() in FLAGS for value in values) and _is_flag(workspace, columns[0]):
        return is_named or any(
            said.has_label(value.name) for value in values if value.name.isalpha() and value.name.lower() in "fm"
        )
    labels = [value.name for value in values if value.is_string]
    if labels:
        return _has_labels(workspace, found, labels, said)
    numbers = [float(value.name) for value in values if value.is_number]
    if not any(numbers):
        return _is_sign_meant(found, said, is_named, is_measured)
    return any(map(said.has_number, filter(None, numbers))) or (
        is_named and not is_measured and not re.search(r"\d", said.text[:200])
    )


def _is_flag(workspace: Workspace, column: Column) -> bool:
    profile = workspace.profile(column)
    return column.kind == "boolean" or bool(profile and profile.distinct <= 2)


def _has_labels(workspace: Workspace, found: Filter, labels: list[str], said: Said) -> bool:
    column = found.columns[0]
    table = workspace.tables.get(column.origin[0]) if column.origin else None
    totals = [member for _, member in traits_of(workspace, table).total_members()] if table else []
    if any(said.has_label(label) or label in totals for label in labels):
        return True
    # "Open" may be written as not 'Closed', and "outside the North" as a list of the others.
    profile = workspace.profile(column)
    others = [value for value in profile.values[:50] if value not in labels] if profile else []
    is_turned = bool(found.test.find(exp.Not, exp.NEQ) or NEGATING.search(said.text))
    is_code = all(len(label) <= 2 for label in labels) and said.names(column)
    return is_code or (is_turned and any(map(said.has_label, others)))


def _is_sign_meant(found: Filter, said: Said, is_named: bool, is_measured: bool) -> bool:
    if found.test.find(exp.LT, exp.LTE):
        return is_named or bool(LOSS.search(said.text))
    select, name = found.test.parent_select, found.columns[0].name
    divisors = [division.expression for division in select.find_all(exp.Div)] if select else []
    is_guard = any(not d.find(exp.AggFunc) and name in [c.name for c in d.find_all(exp.Column)] for d in divisors)
    stem = name_words(found.columns[0].label)[0][:5]
    is_trait = re.search(
        rf"(?i)\b(?:(?:with|without|no|had|has|have|got|received?) (?:an? )?{stem}|{stem}\w*ed\b)", said.text
    )
    return is_guard or bool(is_trait or SIGNS.search(said.text)) or (is_named and not is_measured)


def unused_labels(workspace: Workspace, question: str, results: list[Result], filters: list[Filter]) -> list[str]:
    """Only a label that is spelt out as in the data, and that no query uses, tests or groups by, counts."""
    sql = " ".join(result.sql for result in results).lower()
    tables = [
        workspace.tables[name] for name in {n for result in results for n in result.versions} & workspace.tables.keys()
    ]
    headers = words_in(" ".join(f"{t.name} {c.label}" for t in workspace.tables.values() for c in t.columns))
    used = words_in(" ".join(re.findall(r"'[^']*'", sql)))
    faults = []
    for table in tables:
        for column in [column for column in table.columns if column.role == "category"]:
            own = [found for found in filters if column.origin in [c.origin for c in found.columns]]
            name = re.compile(rf"\b{re.escape(column.name)}\b")
            is_only_filtered = len(name.findall(sql)) <= sum(len(name.findall(found.text.lower())) for found in own)
            is_shown = any(c.origin == column.origin for result in results for c in result.columns if result.rows > 1)
            if not is_only_filtered or is_shown or (own and NEGATING.search(question)):
                continue
            for label in _labels_in(question, table, column):
                if not words_in(label) <= headers | used and not any(f.test.find(exp.Not, exp.NEQ) for f in own):
                    faults.append(f"The question asks for {column.label} {label}, but no step used that.")
    return faults


def unused_flags(workspace: Workspace, question: str, results: list[Result]) -> list[str]:
    """ "How many churned" needs the yes-or-no column Churn, unless the query has the word in some other way."""
    sql = " ".join(result.sql for result in results).lower()
    tables = [workspace.tables[n] for n in sorted({n for r in results for n in r.versions} & workspace.tables.keys())]
    faults = []
    for column, values in [(c, table.profiles[c.name].values) for table in tables for c in table.columns]:
        words = words_in(column.label) - FILLERS - {"has"}
        is_flag = column.kind == "boolean" or (len(values) == 2 and {value.lower() for value in values} <= FLAGS)
        stem = min(words).removesuffix("ed") if is_flag and len(words) == 1 else ""
        if len(stem) > 3 and stem[:4] not in sql and re.search(rf"(?i)\b{re.escape(stem)}\w?ed\b", question):
            faults.append(f"The question asks about {column.label}, but no step used that.")
    return faults


def _labels_in(question: str, table: Table, column: Column) -> list[str]:
    found = []
    for label in table.profiles[column.name].values:
        with suppress(ArithmeticError):
            Decimal(label)
            continue
        if len(label) < 3 or label.lower() in FLAGS or label.lower() not in question.lower():
            continue
        spelt, header = re.escape(label), re.escape(column.label.split()[-1])
        as_name = rf"(?<=[a-z,] ){spelt}(?![\w-]| [A-Z])" if label[0].isupper() else "(?!)"
        by_place = rf"(?i:\b(?:in|for|from) (?:the )?{spelt}(?=\s*$|[?.,]| (?:in|by|for|and)\b)|\b{spelt}[ -]{header})"
        found += [label] if re.search(f"{as_name}|{by_place}", question) else []
    return found
