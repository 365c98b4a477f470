"""Choosing a photo: an example, a file, a paste or the webcam. Gradio's own picker has no names."""

from typing import Any

from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.visit import PhotoActions
from qacap.ui.shell.events import PRIVATE, Parts
from qacap.ui.shell.markup import block
from qacap.ui.shell.templating import render
from qacap.ui.shell.uploads import UPLOAD_MINUTES


class Picker:
    def __init__(
        self, parts: Parts, max_bytes: int, contexts: dict[str, str] | None = None
    ) -> None:
        """With `contexts`, only those examples are offered, and each brings its own."""
        photos = {n: p for n, p in example_photos().items() if contexts is None or n in contexts}
        values: dict[str, Any] = {"max_bytes": max_bytes, "minutes": UPLOAD_MINUTES}
        html = render("captioning/picker", photos=photos, contexts=contexts or {}, **values)
        self._parts, self._control = (
            parts,
            block(html, "shell/send_file", "captioning/picker", elem_id="photo"),
        )
        parts["chosen"] = block(elem_id="chosen")

    def connect(self, actions: PhotoActions, form_id: str) -> None:
        """Once a photo is open, the form that asks for its captions is sent."""
        chosen = self._parts.on(self._control.select, actions.choose)
        send = (
            f"(chosen) => {{ if (chosen) document.getElementById('{form_id}').requestSubmit(); }}"
        )
        chosen.then(None, self._parts["chosen"], js=send, **PRIVATE)
