"""Read a small model's reply: its thought, its action, and how sure it was."""

import re
from dataclasses import dataclass

from langchain.messages import AIMessage

from ...models.model import was_cut_off
from ...models.writing import without_thinking
from .repair import sql_in

REFUSAL = re.compile(r"(?m)^\W*(?:SQL: )?(DECLINE|ASK)\b\W*(.*)")
ACTION = re.compile(r"(?im)^\W*(?:SQL|Action|DECLINE|ASK)\b|```|\bSQL:|^\s*(?:SELECT|WITH|PIVOT)\b")
WHOLE_QUERY = re.compile(r"(?s).*?\bSQL:(?:'[^']*'|[^;'])+;")


@dataclass(frozen=True)
class Reply:
    thought: str
    sql: str = ""
    refusal: str = ""
    asks: bool = False
    least_likely: float | None = None
    """The lowest log-probability of any token of the action, where the server gives them."""


def up_to_query(text: str) -> str:
    return whole[0] if (whole := WHOLE_QUERY.match(text)) else text


def runs_on(text: str) -> bool:
    """A small model may follow its query with second thoughts, for minutes. None of them is used."""
    said = without_thinking(text)
    return up_to_query(said) != said


def read_reply(message: AIMessage) -> Reply:
    text = up_to_query(message.text)
    start = action.start() if (action := ACTION.search(text)) else 0
    thought = " ".join(re.sub(r"(?i)^\W*thought\W*", "", text[:start]).split())
    if refusal := REFUSAL.search(text):
        return Reply(thought, refusal=refusal[2].strip() or "The data cannot answer that.", asks=refusal[1] == "ASK")
    sql = "" if was_cut_off(message) and not WHOLE_QUERY.match(text) else sql_in(text[start:])
    return Reply(thought, sql, least_likely=_lowest(message, start, len(text)))


def _lowest(message: AIMessage, start: int, end: int) -> float | None:
    tokens, at, found = message.response_metadata.get("logprobs"), 0, []
    for token in tokens if isinstance(tokens, list) else []:
        found += [token["logprob"]] if start <= at < end else []
        at += len(token["token"])
    return min(found, default=None)
