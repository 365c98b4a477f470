"""The shell's header and stylesheet, written into the document that Gradio serves.

Gradio can only draw inside its own `main`, and only once its scripts have run. In the document
itself, the header is a landmark of its own and is there from the first paint.
"""

import re
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from qacap.photos.opening import MAX_FILE_BYTES
from qacap.ui.shell.limits import MAX_PHOTO_BYTES
from qacap.ui.shell.registry import PAGES, GradioPage
from qacap.ui.shell.templating import render

_ADDRESSES = {page.address for page in PAGES if isinstance(page, GradioPage)}


def with_shell(document: str, address: str, max_photo_bytes: int) -> str:
    """Gradio's document for the page at `address`, with the shell added."""
    head = render("shell/gradio_head", here=address, max_photo_bytes=max_photo_bytes)
    header = render("shell/header", here=address)
    # Its <base> would send a link to a part of any page to the first page.
    document = re.sub(r"<base [^>]*>", "", document, count=1)
    document = document.replace("</head>", f"{head}</head>", 1)
    return document.replace("<gradio-app", f'{header}<gradio-app id="content" tabindex="-1"', 1)


class ShellMiddleware:
    """Applies `with_shell` to each Gradio page, and lets everything else pass."""

    def __init__(self, app: ASGIApp, is_operator: Callable[[Request], bool]) -> None:
        self._app, self._is_operator = app, is_operator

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
        most = MAX_FILE_BYTES if self._is_operator(Request(scope)) else MAX_PHOTO_BYTES
        body = with_shell(document, address, most).encode()
        MutableHeaders(scope=start)["content-length"] = str(len(body))
        await send(start)
        await send({"type": "http.response.body", "body": body})
