"""A loopback server that speaks enough of Ollama's and OpenAI's protocols for the real clients."""

import json
import select
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()
BREAK_OFF = object()
PROBE_REPLY = ("count_rows", {"table": "sales"})


class ModelServer(ThreadingHTTPServer):
    """Queue replies as text, (tool, arguments), (status, message), HANG or BREAK_OFF."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests, self.keys = [], [], []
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

    def _send(self, *bodies, status=200):
        self.server.credentials.add(self.headers.get("Authorization"))
        data = "\n".join(map(json.dumps, bodies)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        self._send({"models": [{"model": name} for name in self.server.models]})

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
        reply = server.replies.pop(0)
        if reply is HANG:
            server.waiting.set()
            if select.select([self.connection], [], [], 30)[0]:
                server.hung_up.set()
            return None
        if isinstance(reply, tuple) and isinstance(reply[0], int):
            return self._send(
                {"error": reply[1] if self.path == "/api/chat" else {"message": reply[1]}}, status=reply[0]
            )
        return self._ollama(reply) if self.path == "/api/chat" else self._openai(reply)

    def _ollama(self, reply):
        message = {"role": "assistant", "content": reply if isinstance(reply, str) else ""}
        if reply is BREAK_OFF:
            return self._send({"model": "big", "message": {**message, "content": "The total is"}, "done": False})
        if isinstance(reply, tuple):
            message["tool_calls"] = [{"function": {"name": reply[0], "arguments": reply[1]}}]
        ending = {"done": True, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 10}
        return self._send({"model": "big", "message": message, **ending})

    def _openai(self, reply):
        message = {"role": "assistant", "content": reply if isinstance(reply, str) else None}
        if isinstance(reply, tuple):
            function = {"name": reply[0], "arguments": reply[1] if isinstance(reply[1], str) else json.dumps(reply[1])}
            message["tool_calls"] = [{"id": "c1", "type": "function", "function": function}]
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return self._send({"id": "1", "object": "chat.completion", "model": "big", "choices": [choice], "usage": usage})
