"""The shell's header and stylesheet, written into the document that Gradio serves.

Gradio can only draw inside its own `main`, and only once its scripts have run. In the document
itself, the header is a landmark of its own and is there from the first paint.
"""

import re

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from qacap.ui.shell.registry import PAGES, GradioPage
from qacap.ui.shell.templating import render

_ADDRESSES = {page.address for page in PAGES if isinstance(page, GradioPage)}


def with_shell(document: str, address: str) -> str:
    """Gradio's document for the page at `address`, with the shell added."""
    head, header = (render(f"shell/{part}", here=address) for part in ("gradio_head", "header"))
    # Its <base> would send a link to a part of any page to the first page.
    document = re.sub(r"<base [^>]*>", "", document, count=1)
    document = document.replace("</head>", f"{head}</head>", 1)
    return document.replace("<gradio-app", f'{header}<gradio-app id="content" tabindex="-1"', 1)


class ShellMiddleware:
    """Applies `with_shell` to each Gradio page, and lets everything else pass."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        address = scope.get("path", "").rstrip("/") or "/"
        if scope.get("method") != "GET" or address not in _ADDRESSES:
            return await self._app(scope, receive, send)
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        await self._app(scope, receive, collect)
        start = next(each for each in messages if each["type"] == "http.response.start")
        document = b"".join(each.get("body", b"") for each in messages).decode()
        body = with_shell(document, address).encode()
        MutableHeaders(scope=start)["content-length"] = str(len(body))
        await send(start)
        await send({"type": "http.response.body", "body": body})
