"""Choosing a photo: an example, a file, a paste or the webcam. Gradio's own picker has no names."""

from typing import Any

from qacap.ui.events import PRIVATE, Parts
from qacap.ui.examples import example_photos
from qacap.ui.markup import block
from qacap.ui.templating import render
from qacap.ui.uploads import UPLOAD_MINUTES
from qacap.ui.visit import PhotoActions


class Picker:
    def __init__(
        self, parts: Parts, max_bytes: int, contexts: dict[str, str] | None = None
    ) -> None:
        """With `contexts`, only those examples are offered, and each brings its own."""
        photos = {n: p for n, p in example_photos().items() if contexts is None or n in contexts}
        values: dict[str, Any] = {"max_bytes": max_bytes, "minutes": UPLOAD_MINUTES}
        html = render("picker", photos=photos, contexts=contexts or {}, **values)
        self._parts, self._control = parts, block(html, "send_file", "picker", elem_id="photo")
        parts["chosen"] = block(elem_id="chosen")

    def connect(self, actions: PhotoActions, form_id: str) -> None:
        """Once a photo is open, the form that asks for its captions is sent."""
        chosen = self._parts.on(self._control.select, actions.choose)
        send = (
            f"(chosen) => {{ if (chosen) document.getElementById('{form_id}').requestSubmit(); }}"
        )
        chosen.then(None, self._parts["chosen"], js=send, **PRIVATE)
