"""Keep a terminal's control codes, which a file or a model may hold, out of text that is printed or exported."""

import re

from sqlglot import tokenize
from sqlglot.tokenizer_core import Token, TokenType

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
STRINGS = (TokenType.STRING, TokenType.BYTE_STRING, TokenType.HEREDOC_STRING, TokenType.NATIONAL_STRING)


def printable(text: str) -> str:
    return CONTROL.sub("\ufffd", text)


def printable_sql(sql: str) -> str:
    """SQL that gives the same rows, with each control code spelled out."""
    if not CONTROL.search(sql):
        return sql
    parts, at = [], 0
    for token in tokenize(sql, "duckdb"):
        if token.token_type in (*STRINGS, TokenType.IDENTIFIER):
            parts += [_spaced(sql[at : token.start]), _spelled(token, sql[token.start : token.end + 1])]
            at = token.end + 1
    return "".join([*parts, _spaced(sql[at:])])


def _spaced(sql: str) -> str:
    """Outside quotes, a carriage return ends a comment and the other codes mean nothing."""
    return CONTROL.sub(" ", re.sub(r"\r\n?", "\n", sql))


def _spelled(token: Token, written: str) -> str:
    if not CONTROL.search(written):
        return written
    # A name changes alike wherever it stands, and an escape string reads escapes already.
    if token.token_type in (TokenType.IDENTIFIER, TokenType.BYTE_STRING):
        return _escaped(written)
    # An escape string cannot hold a null.
    pieces = token.text.replace("\\", "\\\\").replace("'", "''").split("\0")
    joined = " || chr(0) || ".join(f"e'{_escaped(piece)}'" for piece in pieces)
    return f" ({joined})" if len(pieces) > 1 else f" {joined}"


def _escaped(text: str) -> str:
    return CONTROL.sub(lambda code: "".join(f"\\x{byte:02x}" for byte in code[0].encode()), text)
