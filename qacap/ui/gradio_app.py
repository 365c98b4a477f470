"""The Gradio app, which holds every interactive page and the one public route, `/caption`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr
from gradio_client.utils import is_http_url_like
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from qacap.caption import caption_as_json
from qacap.errors import QacapError
from qacap.photos.opening import MAX_FILE_BYTES, open_photo
from qacap.safety.verdict import reason
from qacap.ui.captioning.views import Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.services import Services
from qacap.ui.shell.gradio_parts import WAITS_FOR_MODELS
from qacap.ui.shell.limits import MAX_PHOTO_BYTES
from qacap.ui.shell.registry import PAGES, GradioPage
from qacap.ui.shell.templating import render

_ADDRESSES = {page.address for page in PAGES if isinstance(page, GradioPage)}


def build_gradio_app(services: Services) -> gr.Blocks:
    """Lay out the registered Gradio pages, each at its address."""
    app = gr.Blocks(title="qacap", analytics_enabled=False, fill_width=True)
    with app:
        _add_caption_route(services.views, services.worker)
    for page in PAGES:
        if isinstance(page, GradioPage):
            with app if page.address == "/" else app.route(page.label, page.address):
                page.load().build(app, services)
    return app


class ShellMiddleware:
    """Writes the shell's header and stylesheet into the document of each Gradio page.

    Gradio can only draw inside its own `main`, and only once its scripts have run. In the document
    itself, the header is a landmark of its own and is there from the first paint.
    """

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
        body = _with_shell(document, address, most).encode()
        MutableHeaders(scope=start)["content-length"] = str(len(body))
        await send(start)
        await send({"type": "http.response.body", "body": body})


def _with_shell(document: str, address: str, max_photo_bytes: int) -> str:
    """Gradio's document for the page at `address`, with the shell added."""
    head = render("shell/gradio_head", here=address, max_photo_bytes=max_photo_bytes)
    header = render("shell/header", here=address)
    # Its <base> would send a link to a part of any page to the first page.
    document = re.sub(r"<base [^>]*>", "", document, count=1)
    document = document.replace("</head>", f"{head}</head>", 1)
    return document.replace("<gradio-app", f'{header}<gradio-app id="content" tabindex="-1"', 1)


def _add_caption_route(views: Views, worker: Worker) -> None:
    def describe(photo: str, model: str, context: str) -> dict[str, Any]:
        pixels, captioner = open_photo(photo), views.captioner(model)
        caption = captioner.describe_in_context(pixels, context)
        named = {"image": Path(photo).name, "model": model}
        return named | caption_as_json(caption) | {"reason": reason(caption)}

    def caption(photo: str | None, model: str, context: str) -> dict[str, Any]:
        """Caption a photo. The result is one line of `qacap caption --json`."""
        try:
            if photo is None:
                raise QacapError("Give a photo.")
            return worker.submit(lambda: describe(photo, model, context or "")).result()
        except QacapError as error:
            raise gr.Error(str(error), print_exception=False) from None

    inputs = [
        _upload_field(),
        gr.Textbox("dualnet", visible=False),
        gr.Textbox("", visible=False),
    ]
    gr.Button(visible=False).click(
        caption, inputs, gr.JSON(visible=False), api_name="caption", **WAITS_FOR_MODELS
    )


def _upload_field() -> gr.File:
    """Left alone, Gradio would download an address, of any size."""
    field = gr.File(visible=False)
    keep = field.async_move_resource_to_block_cache

    async def keep_unless_address(source: Any) -> str | None:
        if is_http_url_like(source):
            raise gr.Error("Upload the photo. qacap fetches nothing.", print_exception=False)
        return await keep(source)

    # Not a subclass, for which Gradio writes a stub file into the package.
    field.async_move_resource_to_block_cache = keep_unless_address  # type: ignore[assignment]
    return field
