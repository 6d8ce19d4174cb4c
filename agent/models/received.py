"""An assistant's message as a compatible server wrote it, put together from the pieces of a stream."""

import json
import re
from typing import Any
from uuid import uuid4

from .model import is_json_object

RUNNING_TEXT = {"content", "reasoning", "reasoning_content", "refusal", "arguments", "text", "summary"}
ONLY_IN_REPLIES = {"index", "refusal", "annotations", "channel", "token_id"}
"""Servers write these, and refuse them in a request."""
Json = dict[str, Any]


def _merge(whole: Json, piece: Json) -> None:
    for name, value in piece.items():
        if isinstance(value, str) and name in RUNNING_TEXT:
            whole[name] = whole.get(name, "") + value
        elif isinstance(value, dict):
            _merge(whole.setdefault(name, {}), value)
        elif value not in (None, "", []):
            whole[name] = value


def _text_in(content: Any, kind: str = "text") -> str:
    """Mistral's reasoning models give a list of parts, each of text or of thinking."""
    if not isinstance(content, list):
        return str(content or "") if kind == "text" else ""
    return "".join(_text_in(part.get(kind)) for part in content if part.get("type") == kind)


class Received:
    def __init__(self) -> None:
        self._fields: Json = {}
        self._calls: list[Json] = []
        self._details: list[Json] = []

    def add(self, delta: Json) -> tuple[str, str]:
        """Gives the piece's text and its reasoning."""
        fields, content = dict(delta), delta.get("content")
        for call in fields.pop("tool_calls", None) or []:
            self._add_call(call)
        for detail in fields.pop("reasoning_details", None) or []:
            self._add_detail(detail)
        _merge(self._fields, fields | {"content": _text_in(content)})
        reasoning = delta.get("reasoning_content") or delta.get("reasoning") or _text_in(content, "thinking")
        return _text_in(content), str(reasoning)

    def _add_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        if isinstance(function.get("arguments"), dict):
            piece = piece | {"function": function | {"arguments": json.dumps(function["arguments"])}}
        # Gemini sends each call whole, with no index or all under one.
        call = next((call for call in reversed(self._calls) if call.get("index") == piece.get("index")), None)
        is_another = call and piece.get("id") and piece["id"] != call.get("id")
        if not call or is_another or (function.get("name") and _is_whole(call)):
            self._calls.append(call := {"function": {}})
        _merge(call, piece)

    def _add_detail(self, piece: Json) -> None:
        """OpenRouter's signed reasoning, whose text comes in pieces."""
        last = self._details[-1] if self._details else {}
        if "data" in piece or not last or any(last.get(key) != piece.get(key) for key in ("type", "index")):
            self._details.append(last := {})
        _merge(last, piece)

    @property
    def refusal(self) -> str:
        return str(self._fields.get("refusal", ""))

    def calls(self) -> list[Json]:
        for call in self._calls:
            # Nine letters and digits are the one form that every provider takes.
            call.setdefault("id", uuid4().hex[:9])
        return self._calls

    def message(self) -> Json:
        """To send back. Only what a server would choke on is changed."""
        message = _for_request(self._fields) | {"role": "assistant"}
        if self._details:
            message["reasoning_details"] = self._details
        if self._calls:
            message["content"] = message.get("content") or None
            message["tool_calls"] = [
                _for_request(call) | {"type": "function", "function": _valid(call["function"])} for call in self.calls()
            ]
        return message


def _is_whole(call: Json) -> bool:
    return is_json_object(call["function"].get("arguments", ""))


def _for_request(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if name not in ONLY_IN_REPLIES}


def _valid(function: Json) -> Json:
    arguments = function.get("arguments", "")
    name = re.sub(r"[^\w-]", "_", function.get("name", ""))[:64] or "unknown"
    return function | {"name": name, "arguments": arguments if is_json_object(arguments) else "{}"}
