"""Understand a whole question: its parts, what it follows on from, and what could not be placed."""

import re
from dataclasses import dataclass, field

from tabletrace.workspace import Workspace, listed, nearest

from ...reading import Unanswerable
from ..linker import Stream, Token, link
from ..parsed import Query
from .clause import ClauseReader
from .completion import Completion
from .phrases import Phrases
from .second_part import second_part

MAX_HISTORY = 8
DATA_TAGS = ("column", "value", "table", "definition", "period")
JOINING = re.compile(r"(?i)(?:join|merge|combine) (?P<tables>.+?)(?:,? (?:and )?then|, and|[.,;]),? ")
SEQUENCE = re.compile(r"(?i)^\s*first,? (?=(?:join|merge|combine|filter|group|calculate|compute|find)\b)")
POINTERS = {"other", "others", "previous", "former", "latter"}
FILE_WORDS = {"file", "data", "dataset", "table", "csv", "sheet", "spreadsheet", "here", "database"}


@dataclass
class Understanding:
    queries: list[Query]
    phrases: Phrases | None = None
    """The last clause, for a follow-up to build on."""
    matches: list[str] = field(default_factory=list)
    """In words, what each stretch of the question was matched to."""


def understand(workspace: Workspace, question: str, history: list[str], lenient: bool = False) -> Understanding:
    """Raises Unanswerable rather than drop a word that could change the answer.

    `lenient` passes over words that match nothing. That is only for a draft, which a model then has to judge.
    """
    history, question = history[-MAX_HISTORY:], _without_joining(workspace, question)
    linked = link(workspace, question)
    tokens = linked.tokens
    if wants_overview(tokens):
        return Understanding([Query(name, describe=True) for name in list(workspace.tables)[:5]])
    earlier = None
    if history and may_follow(workspace, question, linked.table):
        earlier = _earlier(workspace, history)
        if earlier is None and _points_back(tokens):
            raise Unanswerable("That builds on a question that I could not read. Ask it again in full.")
        if earlier:
            linked = link(workspace, question, near=earlier.table)
            tokens = linked.tokens
    if earlier is None:
        refuse_empty(tokens)
    for token in tokens if lenient else []:
        token.soft = token.soft or token.tag == "unknown"
    understanding = Understanding([])
    clauses = split_clauses(tokens)
    for index, clause in enumerate(clauses):
        own_words = question[clause[0].start : clause[-1].end]
        table = link(workspace, own_words, near=linked.table).table if len(clauses) > 1 else linked.table
        phrases = _read(workspace, Stream(question, clause), table, earlier)
        if index and earlier:
            queries = second_part(workspace, phrases, earlier, understanding.queries[-1], clause)
            if any(query in understanding.queries for query in queries):
                raise Unanswerable(f"I did not understand what “{own_words}” asks beyond the part before it.")
            understanding.queries += queries
            continue
        if earlier:
            phrases = _followed(workspace, phrases, earlier, clause, understanding)
        elif _points_at_nothing(clause):
            raise Unanswerable("Which rows do you mean? There is no earlier answer to refer to.", ask=True)
        understanding.queries = understanding.queries or [Completion(workspace, phrases).query()]
        understanding.phrases = earlier = phrases
    understanding.matches = [words for token in tokens if token.used and (words := _match_in_words(token))]
    return understanding


def _without_joining(workspace: Workspace, question: str) -> str:
    """ "Join sales and products, then ..." asks for nothing that the known keys do not bring anyway."""
    question = SEQUENCE.sub("", question).strip()
    match = JOINING.match(question)
    tokens = link(workspace, match["tables"]).tokens if match else []
    keys = {end for relationship in workspace.relationships for end in relationship.ends}
    plain = all(
        token.table
        or token.tag in ("filler", "and", "have", "to", "in", "by", "pause", "together")
        or token.text.lower() == "tables"
        or (token.columns and token.columns[0].column.origin in keys)
        for token in tokens
    )
    return question[match.end() :] if match and plain else question


def _points_back(tokens: list[Token]) -> bool:
    words = [token for token in tokens if token.tag not in ("filler", "pause")]
    if any(token.tag == "only" for token in words[-1:]):
        return True
    named = next((at for at, token in enumerate(words) if token.tag in DATA_TAGS), len(words))
    return any(
        token.tag in ("and", "only", "again", "them", "not") or token.text.lower() in ("that", "it")
        for token in words[:named]
    ) or (bool(words) and words[0].tag == "by")


def _points_at_nothing(clause: list[Token]) -> bool:
    first = next(
        (token for token in clause if token.tag in ("them", "table", "column", "value", "rows", "chart")), None
    )
    # In "how did that store do", unlike "stores that sell", the word points.
    that_one = any(
        lead.tag in ("be", "in", "of", "have")
        and word.text.lower() == "that"
        and noun.tag in ("table", "column")
        and not noun.soft
        for lead, word, noun in zip(clause, clause[1:], clause[2:], strict=False)
    )
    return (
        that_one
        or (first is not None and first.tag == "them")
        or clause[0].text.lower() in ("what about", "how about", "same")
    )


def _read(workspace: Workspace, stream: Stream, table: str, earlier: Phrases | None) -> Phrases:
    reader = ClauseReader(workspace, stream, table, earlier)
    unknown = list(stream.each("unknown"))
    try:
        phrases = reader.read()
    except Unanswerable:
        _refuse_causes(stream)
        # A word that means nothing here matters more than which Sam was meant.
        if not any(token.tag == "unknown" and not token.used for token in unknown):
            raise
        raise _unplaced(workspace, [token for token in unknown if token.tag == "unknown"]) from None
    _refuse_causes(stream)
    if unplaced := reader.unplaced():
        raise _unplaced(workspace, unplaced)
    return phrases


def _refuse_causes(stream: Stream) -> None:
    why = stream.first("why")
    if why and not stream.has("chart"):
        raise Unanswerable(
            f"The data cannot answer “{why.text}”: it records what happened, not the reasons or what comes next."
            + " To show a cause, it would need a like group that was left unchanged." * ("caus" in why.text.lower())
        )


def _unplaced(workspace: Workspace, tokens: list[Token]) -> Unanswerable:
    absent = [token for token in tokens if token.tag in ("unknown", "quoted")]
    words = listed([f"“{token.text}”" for token in (absent or tokens)[:4]])
    if not absent:
        return Unanswerable(f"I did not understand how {words} fits into the question, so I have not guessed.")
    if all(token.text.lower() in POINTERS for token in absent):
        return Unanswerable(f"What does {words} refer to? Name the value that you mean.", ask=True)
    labels = list({column.label: None for table in workspace.tables.values() for column in table.columns})
    columns = listed(labels if len(labels) <= 6 else nearest(absent[0].text, labels, 4))
    return Unanswerable(
        f"I found nothing in the data for {words}, so I cannot answer that. Its columns include {columns}."
    )


def wants_overview(tokens: list[Token]) -> bool:
    if any(token.tag in (*DATA_TAGS, "unknown", "extreme", "chart", "why") for token in tokens):
        return False
    tags = {token.tag for token in tokens}
    about_file = any(token.text.lower() in FILE_WORDS for token in tokens)
    return "describe" in tags or (about_file and not tags & {"count", "function", "rows", "blank"})


def refuse_empty(tokens: list[Token]) -> None:
    """Ask back where a question names nothing in the data, and only points."""
    tags = {token.tag for token in tokens if token.text.lower() != "one"}
    if not tags.isdisjoint(DATA_TAGS) or {"number", "count"} <= tags or ("rows" in tags and "them" not in tags):
        return
    if tags & {"compare", "versus", "them", "it", "again", "difference"} and "why" not in tags:
        raise Unanswerable("What does that refer to? Name the column, and the values or limit that you mean.", ask=True)
    if not tags - {"filler", "pause", "stop", "ask", "be"}:
        raise Unanswerable("What would you like to know about the data?", ask=True)


def split_clauses(tokens: list[Token]) -> list[list[Token]]:
    """Split before a second question word that follows "and" or the end of a sentence."""
    clauses: list[list[Token]] = [[]]
    for previous, token in zip([None, *tokens], tokens, strict=False):
        asks = token.tag in ("ask", "much") or token.text.lower().startswith("how many")
        has_content = any(earlier.tag in (*DATA_TAGS, "count") for earlier in clauses[-1])
        is_question = any(t.tag not in (*DATA_TAGS, "in", "by", "filler", "pause", "among", "of") for t in clauses[-1])
        after_break = previous and (previous.tag in ("and", "stop") or (previous.text == "." and is_question))
        if asks and after_break and has_content:
            clauses.append([])
        clauses[-1].append(token)
    return clauses


def may_follow(workspace: Workspace, question: str, table: str) -> bool:
    """Whether the question leans on the one before: it says so, or it asks for nothing by itself."""
    tokens = link(workspace, question).tokens
    words = [token for token in tokens if token.tag not in ("filler", "pause")]
    if not words or words[0].tag in (
        "and",
        "only",
        "again",
        "by",
        "not",
        "sort",
        "colour",
        "axis",
        "facet",
        "direction",
    ):
        return not (words and words[0].tag == "by" and words[0].meaning == "each")
    first = split_clauses(tokens)[0]
    if any(
        token.text.lower() in ("instead", "same", "them", "those", "these", "they", "add", "again") for token in first
    ):
        return True
    try:
        phrases = ClauseReader(workspace, Stream(question, first), table).read()
    except Unanswerable:
        return len(words) <= 3
    if phrases.conditions.tests and not (
        phrases.asks_something or phrases.amounts or phrases.marks - {"only"} or phrases.chart
    ):
        return True
    named = [token for token in first if token.tag in ("column", "table") and not token.soft]
    refers = any(token.tag in ("it", "them") and token.text.lower() not in ("there", "this") for token in first)
    said = [token for token in first if token.tag not in ("stop", "pause")]
    refers = refers or (len(said) > 1 and said[-1].text.lower() == "there" and said[-2].tag != "be")
    if (
        refers
        and not phrases.conditions.tests
        and not phrases.subject
        and not (phrases.extremes and phrases.labels)
        and len(named) < 2
    ):
        return True
    if phrases.chart and not phrases.amounts and (not phrases.subject or phrases.chart.color):
        return len(named) < 2
    return (
        not named
        and not (phrases.amounts and phrases.amounts[0].function == "count")
        and not phrases.marks & {"much", "share", "who"}
    )


def _earlier(workspace: Workspace, history: list[str]) -> Phrases | None:
    """The phrases of the question before. One that was only asked back about still counts."""
    question, before = history[-1], history[:-1]
    try:
        return understand(workspace, question, before).phrases
    except Unanswerable as error:
        if not error.ask:
            # A follow-up that failed leaves the subject as it was. A new question that failed does not.
            return (
                _earlier(workspace, before)
                if before and may_follow(workspace, question, link(workspace, question).table)
                else None
            )
    linked = link(workspace, question)
    earlier = _earlier(workspace, before) if before and may_follow(workspace, question, linked.table) else None
    try:
        phrases = _read(workspace, Stream(question, linked.tokens), linked.table, earlier)
    except Unanswerable:
        return earlier
    return phrases.after(earlier) if earlier else phrases


def _followed(
    workspace: Workspace, phrases: Phrases, earlier: Phrases, clause: list[Token], into: Understanding
) -> Phrases:
    points_back = any(token.tag in ("it", "them") for token in clause) and not phrases.chart
    if (
        earlier.ranks
        and points_back
        and "instead" not in phrases.marks
        and (phrases.amounts or phrases.marks & {"much", "who"})
    ):
        winner = Completion(workspace, earlier).query()
        into.queries = second_part(workspace, phrases, earlier, winner, clause) or [winner]
        return earlier
    return phrases.after(earlier)


def _match_in_words(token: Token) -> str:
    if token.tag == "value":
        return f"“{token.text}” is a value of {token.values[0].column.label}"
    column = token.column() if token.tag == "column" else None
    return f"“{token.text}” is {column.label}" if column and column.label.lower() != token.text.lower() else ""
