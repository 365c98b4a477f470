"""The one public HTTP route, `/caption`."""

from pathlib import Path
from typing import Any

import gradio as gr
from gradio_client.utils import is_http_url_like

from qacap.caption import caption_as_json
from qacap.errors import QacapError
from qacap.images import open_photo
from qacap.ui.events import WAITS_FOR_MODELS
from qacap.ui.views import Views
from qacap.ui.worker import Worker

from gradio.events import Dependency

class _Upload(gr.File):
    is_template = True

    async def async_move_resource_to_block_cache(self, url_or_file_path: Any) -> str | None:
        """Gradio would download an address, of any size."""
        if is_http_url_like(url_or_file_path):
            raise gr.Error("Upload the photo. qacap fetches nothing.", print_exception=False)
        return await super().async_move_resource_to_block_cache(url_or_file_path)
    from typing import Callable, Literal, Sequence, Any, TYPE_CHECKING
    from gradio.blocks import Block
    if TYPE_CHECKING:
        from gradio.components import Timer
        from gradio.components.base import Component


def add_caption_route(views: Views, worker: Worker) -> None:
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
        _Upload(visible=False),
        gr.Textbox("dualnet", visible=False),
        gr.Textbox("", visible=False),
    ]
    gr.Button(visible=False).click(
        caption, inputs, gr.JSON(visible=False), api_name="caption", **WAITS_FOR_MODELS
    )