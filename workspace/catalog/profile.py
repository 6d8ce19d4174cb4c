"""Measure a table's columns, and tell measures from ids, labels and dates."""

from ..database import Cursor
from ..names import name_words, quoted
from ..schema import NO_END, Column, Role, decode
from .tables import Profile

FEW_ROWS = 20_000
"""Up to here, setting up a query or a count(DISTINCT) takes longer than running it."""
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
    # In groups, because each exact distinct count holds a hash table or a list of its own.
    size = 250 if rows <= FEW_ROWS else 25
    profiles: dict[str, Profile] = {}
    for start in range(0, len(columns), size):
        profiles |= _profile_group(cursor, source, columns[start : start + size], rows)
    return rows, profiles


def _profile_group(cursor: Cursor, source: str, columns: list[Column], rows: int) -> dict[str, Profile]:
    cells = cursor.execute(f"SELECT {', '.join(_terms(c, rows) for c in columns)} FROM {source}").fetchall()[0]
    profiles = {}
    for index, column in enumerate(columns):
        filled, distinct, low, high, open_ended = cells[5 * index : 5 * index + 5]
        profiles[column.name] = Profile(
            blanks=rows - filled,
            distinct=min(distinct or 0, filled),
            exact=rows <= EXACT_ROWS,
            low=decode(low, column.kind),
            high=decode(high, column.kind),
            open_ended=open_ended,
        )
    listed = [c.name for c in columns if c.kind == "text" and profiles[c.name].distinct <= MAX_LISTED_VALUES]
    # A long column is grouped fastest alone, by its stored dictionary.
    for names in [listed] if listed and rows <= FEW_ROWS else [[name] for name in listed]:
        for name, values in zip(names, _values(cursor, source, names), strict=True):
            profiles[name].values, profiles[name].distinct, profiles[name].exact = values, len(values), True
    return profiles


def _values(cursor: Cursor, source: str, names: list[str]) -> list[list[str]]:
    """Each column's values, the most frequent first."""
    cells = ", ".join(f"{quoted(name)}::VARCHAR" for name in names)
    pairs = f"unnest({list(range(len(names)))}), unnest([{cells}])" if names[1:] else f"0, {cells}"
    found: list[list[str]] = [[] for _ in names]
    for place, value in cursor.execute(
        f"SELECT place, cell FROM (SELECT {pairs} FROM {source}) AS cells(place, cell)"
        " WHERE cell IS NOT NULL GROUP BY ALL ORDER BY count(*) DESC, cell"
    ).fetchall():
        found[place].append(value)
    return found


def _distinct(column: Column, rows: int) -> str:
    name = quoted(column.name)
    if rows <= FEW_ROWS:
        # A list cannot spill to disk, so it holds digests in place of text of any length.
        cell = f"md5_number({name}::VARCHAR)" if column.kind == "text" else name
        return f"list_unique(list({cell}))"
    return f"count(DISTINCT {name})" if rows <= EXACT_ROWS else f"approx_count_distinct({name})"


def _terms(column: Column, rows: int) -> str:
    name = quoted(column.name)
    extremes = "NULL, NULL" if column.kind == "text" else f"min({name}), max({name})"
    if column.temporal:
        extremes = f"min({name}) FILTER ({name} < DATE '{NO_END}'), max({name}) FILTER ({name} < DATE '{NO_END}')"
    open_ended = f"count(*) FILTER ({name} >= DATE '{NO_END}')" if column.temporal else "0"
    return f"count({name}), {_distinct(column, rows)}, {extremes}, {open_ended}"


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
