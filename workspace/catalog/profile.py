"""Measure a table's columns, and tell measures from ids, labels and dates."""

from ..database import Cursor
from ..names import name_words, quoted
from ..schema import NO_END, Column, Role, decode
from .tables import Profile

EXACT_ROWS = 200_000
MAX_LISTED_VALUES = 5000
MAX_CATEGORIES = 60
ID_WORDS = {"id", "ids", "no", "nr", "num", "number", "code", "key", "sku", "ref", "uuid", "isbn", "ean"}
CODE_WORDS = {"zip", "zipcode", "postcode", "postal", "phone", "fips", "index", "unnamed"}
YEAR_WORDS = {"year", "yr", "fy", "jahr", "annee", "ano"}
EVENT_WORDS = {"founded", "established", "built", "born", "opened", "released", "published", "season", "vintage"}


def profile_columns(cursor: Cursor, source: str, columns: list[Column]) -> tuple[int, dict[str, Profile]]:
    """The row count and a profile for each column of the SQL relation `source`."""
    rows = cursor.execute(f"SELECT count(*) FROM {source}").fetchall()[0][0]
    exact = rows <= EXACT_ROWS
    profiles = {}
    # In groups, because each exact distinct count holds a hash table of its own.
    for start in range(0, len(columns), 25):
        group = columns[start : start + 25]
        terms = ", ".join(_terms(column, exact) for column in group)
        cells = cursor.execute(f"SELECT {terms} FROM {source}").fetchall()[0]
        for index, column in enumerate(group):
            filled, distinct, low, high, open_ended = cells[5 * index : 5 * index + 5]
            profiles[column.name] = Profile(
                blanks=rows - filled,
                distinct=min(distinct, filled),
                exact=exact,
                low=decode(low, column.kind),
                high=decode(high, column.kind),
                open_ended=open_ended,
            )
    for column in columns:
        profile, name = profiles[column.name], quoted(column.name)
        if column.kind == "text" and profile.distinct <= MAX_LISTED_VALUES:
            found = cursor.execute(
                f"SELECT {name} FROM {source} WHERE {name} IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1"
            ).fetchall()
            profile.values, profile.distinct, profile.exact = [value for (value,) in found], len(found), True
    return rows, profiles


def _terms(column: Column, exact: bool) -> str:
    name = quoted(column.name)
    distinct = f"count(DISTINCT {name})" if exact else f"approx_count_distinct({name})"
    extremes = "NULL, NULL" if column.kind == "text" else f"min({name}), max({name})"
    if column.temporal:
        extremes = f"min({name}) FILTER ({name} < DATE '{NO_END}'), max({name}) FILTER ({name} < DATE '{NO_END}')"
    open_ended = f"count(*) FILTER ({name} >= DATE '{NO_END}')" if column.temporal else "0"
    return f"count({name}), {distinct}, {extremes}, {open_ended}"


def named_like_id(label: str) -> bool:
    words = name_words(label)
    if not words or "of" in words:
        return False
    return words[-1] in ID_WORDS or words[0] == "id" or not CODE_WORDS.isdisjoint(words[:1] + words[-1:])


def role_of(column: Column, profile: Profile, rows: int) -> Role:
    words = name_words(column.label)
    if column.temporal:
        return "time"
    if column.kind == "boolean":
        return "category"
    if column.kind == "text":
        repeats = profile.distinct < rows - profile.blanks
        if named_like_id(column.label) and not (repeats and profile.distinct <= MAX_CATEGORIES):
            return "id"
        return "category" if profile.distinct <= MAX_CATEGORIES else "text"
    if column.kind != "integer" or column.unit or profile.low is None:
        return "measure"
    four_digits = profile.low >= 1000 and profile.high <= 2200
    if YEAR_WORDS.intersection(words) and (four_digits or (words[-1] in YEAR_WORDS and len(words) == 1)):
        return "time"
    if EVENT_WORDS.intersection(words[-1:]) and four_digits and profile.high <= 2100:
        return "time"
    counts_rows = rows >= 20 and profile.low in (0, 1) and profile.high - profile.low + 1 == rows == profile.distinct
    is_index = words[-1:] == ["index"] and profile.distinct < rows
    return "id" if (named_like_id(column.label) and not is_index) or counts_rows else "measure"
