"""The Gradio app, which holds every interactive page and the one public route, `/caption`."""

from pathlib import Path
from typing import Any

import gradio as gr
from gradio_client.utils import is_http_url_like

from qacap.caption import caption_as_json
from qacap.errors import QacapError
from qacap.photos.opening import open_photo
from qacap.ui.captioning.views import Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.services import Services
from qacap.ui.shell.events import WAITS_FOR_MODELS
from qacap.ui.shell.registry import PAGES, GradioPage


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


def _add_caption_route(views: Views, worker: Worker) -> None:
    def describe(photo: str, model: str, context: str) -> dict[str, Any]:
        pixels, captioner = open_photo(photo), views.captioner(model)
        caption = captioner.describe_in_context(pixels, context)
        return {"image": Path(photo).name, "model": model} | caption_as_json(caption)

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
