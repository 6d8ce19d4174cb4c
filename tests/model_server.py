"""A loopback server that speaks enough of Ollama's and OpenAI's protocols for the real clients."""

import json
import re
import select
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()
TRICKLE = object()
BREAK_OFF = object()
PROBE_REPLY = ("count_rows", {"table": "sales"})


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    """Each a tool's name and its arguments."""
    ending: str = "stop"
    fields: dict = field(default_factory=dict)
    """Others of the message, such as its reasoning."""
    error: dict | None = None
    """Sent after the text, when the status has been 200."""
    held: threading.Event | None = None
    """The last word waits for it."""


class Lenient:
    """A provider with no demands of its own."""

    streams = True

    def __init__(self):
        self.ids = []

    def objection(self, request):
        """A status and a message, for a request that breaks the contract."""

    def deltas(self, calls):
        for at, (name, arguments) in enumerate(calls):
            yield {"tool_calls": [{"index": at, "id": self.call_id(), "type": "function", "function": {"name": name}}]}
            for part in (arguments[:5], arguments[5:]):
                yield {"tool_calls": [{"index": at, "function": {"arguments": part}}]}

    def call_id(self):
        self.ids.append(f"call{len(self.ids):05}")
        return self.ids[-1]


class ModelServer(ThreadingHTTPServer):
    """Queue replies as text, (tool, arguments), a Reply, (status, message), HANG, TRICKLE or BREAK_OFF."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests, self.keys = [], [], []
        self.provider, self.objections = Lenient(), []
        self.models, self.parameters, self.abilities = ["big"], 8e9, ["completion", "tools"]
        self.remote_host, self.credentials = "", set()
        self.waiting, self.hung_up = threading.Event(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _begin(self, kind, status=200):
        self.server.credentials.add(self.headers.get("Authorization"))
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()

    def _send(self, *bodies, status=200):
        self._begin("application/json", status)
        self.wfile.write("\n".join(map(json.dumps, bodies)).encode())

    def _event(self, body):
        self.wfile.write(f"data: {json.dumps(body)}\n\n".encode())

    def do_GET(self):
        if self.path == "/v1/models":
            return self._send({"data": [{"id": name} for name in self.server.models]})
        if self.path == "/api/tags":
            return self._send({"models": [{"model": name} for name in self.server.models]})
        return self._send({"error": "not found"}, status=404)

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/pull":
            server.models.append(body["model"])
            return self._send({"status": "pulling", "completed": 1, "total": 4}, {"status": "success"})
        if self.path == "/api/show":
            if body["model"] not in server.models:
                return self._send({"error": "not found"}, status=404)
            about = {"model_info": {"general.parameter_count": server.parameters}, "capabilities": server.abilities}
            return self._send(about | {"remote_host": server.remote_host})
        server.requests.append(body)
        server.keys.append(self.headers.get("Authorization"))
        if objection := server.provider.objection(body):
            server.objections.append(objection[1])
        with suppress(ConnectionError):
            return self._reply(objection or server.replies.pop(0))

    def _reply(self, reply):
        is_ollama = self.path == "/api/chat"
        if reply is HANG:
            self.server.waiting.set()
            if select.select([self.connection], [], [], 30)[0]:
                self.server.hung_up.set()
            return None
        if isinstance(reply, tuple) and isinstance(reply[0], int):
            return self._send({"error": reply[1] if is_ollama else {"message": reply[1]}}, status=reply[0])
        if isinstance(reply, str | tuple):
            reply = Reply(reply) if isinstance(reply, str) else Reply(calls=[reply])
        if is_ollama:
            return self._ollama(reply)
        return self._responses(reply) if self.path == "/v1/responses" else self._completion(reply)

    def _words(self, reply):
        if reply is TRICKLE:
            while not select.select([self.connection], [], [], 0.02)[0]:
                yield "and "
            self.server.hung_up.set()
        elif reply is BREAK_OFF:
            yield "The total is"
        elif words := re.findall(r"\s*\S+\s*", reply.text):
            yield from words[:-1]
            if reply.held:
                reply.held.wait(60)
            yield words[-1]

    def _ollama(self, reply):
        def send(message, **ending):
            line = {"model": "big", "message": {"role": "assistant", "content": ""} | message, "done": False} | ending
            self.wfile.write(f"{json.dumps(line)}\n".encode())

        self._begin("application/x-ndjson")
        for word in self._words(reply):
            send({"content": word})
        if isinstance(reply, Reply):
            calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in reply.calls]
            message = reply.fields | {"tool_calls": calls}
            send(message, done=True, done_reason=reply.ending, prompt_eval_count=100, eval_count=10)

    def _completion(self, reply):
        def send(delta, ending=None):
            self._event({"choices": [{"index": 0, "delta": delta, "finish_reason": ending}]})

        provider, usage = self.server.provider, {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        calls = [(name, a if isinstance(a, str) else json.dumps(a)) for name, a in getattr(reply, "calls", [])]
        if not (provider.streams and self.server.requests[-1].get("stream")):
            made = [{"id": provider.call_id(), "function": {"name": name, "arguments": a}} for name, a in calls]
            message = {"role": "assistant", "content": reply.text or None, "tool_calls": made} | reply.fields
            return self._send({"choices": [{"message": message, "finish_reason": reply.ending}], "usage": usage})
        self._begin("text/event-stream")
        self.wfile.write(b": processing\n\n")
        send({"role": "assistant"} | getattr(reply, "fields", {}))
        for word in self._words(reply):
            send({"content": word})
        if not isinstance(reply, Reply):
            return None
        if reply.error:
            return self._event({"error": reply.error})
        for delta in provider.deltas(calls):
            send(delta)
        send({}, reply.ending)
        self._event({"choices": [], "usage": usage})
        return self.wfile.write(b"data: [DONE]\n\n")

    def _responses(self, reply):
        number = len(self.server.requests)
        items = [{"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"sealed{number}"}]
        for name, arguments in reply.calls:
            ids = {"id": f"fc_{number}", "call_id": self.server.provider.call_id()}
            items.append({"type": "function_call", "name": name, "arguments": json.dumps(arguments), **ids})
        if reply.text:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            items.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
        whole = {"id": f"resp_{number}", "object": "response", "model": "big", "status": "completed", "output": items}
        if not self.server.requests[-1].get("stream"):
            return self._send(whole)
        self._begin("text/event-stream")
        for at, item in enumerate(items):
            place = {"output_index": at, "item_id": item["id"], "content_index": 0}
            empty = {"function_call": {"arguments": ""}, "reasoning": {"encrypted_content": None}}.get(item["type"], {})
            self._event({"type": "response.output_item.added", "item": item | empty, **place})
            if item["type"] == "function_call":
                self._event({"type": "response.function_call_arguments.delta", "delta": item["arguments"], **place})
            for word in self._words(reply) if item["type"] == "message" else ():
                self._event({"type": "response.output_text.delta", "delta": word, **place})
            self._event({"type": "response.output_item.done", "item": item, **place})
        return self._event({"type": "response.completed", "response": whole})
