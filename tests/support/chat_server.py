"""A stand-in for an OpenAI-compatible chat endpoint, on this machine."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

# A status, a JSON body and extra headers.
Reply = tuple[int, Any, dict[str, str]]


def completion(content: Any, logprobs: Any = None, finish: str = "stop", **message: Any) -> Reply:
    choice = {"message": {"content": content, **message}, "logprobs": logprobs}
    return 200, {"choices": [choice | {"finish_reason": finish}]}, {}


@dataclass
class ChatServer:
    """Gives the `queued` replies first, then those of `answer`, and records every request."""

    url: str = ""
    answer: Callable[[Any], Reply] = lambda request: completion("A cat on a table.")
    queued: list[Reply] = field(default_factory=list)
    requests: list[Any] = field(default_factory=list)
    authorizations: list[str | None] = field(default_factory=list)
    # The query and the api-key header of the last request, which Azure needs.
    azure: tuple[str, str | None] = ("", None)


@contextmanager
def serve_chat() -> Iterator[ChatServer]:
    chat = ChatServer()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            chat.requests.append(request)
            chat.authorizations.append(self.headers["Authorization"])
            path, _, query = self.path.partition("?")
            chat.azure = query, self.headers["api-key"]
            if path != "/v1/chat/completions":
                chat.queued.insert(0, (404, {}, {}))
            status, body, headers = chat.queued.pop(0) if chat.queued else chat.answer(request)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        chat.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield chat
        finally:
            server.shutdown()
