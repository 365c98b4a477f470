"""The pieces that the compare page and the alt text page are both built from."""

from typing import Any

import gradio as gr

from qacap.ui.shell.markup import block
from qacap.ui.shell.templating import render
from qacap.ui.shell.uploads import UPLOAD_MINUTES

# They share one scope, in this order.
_SCRIPTS = ("shell/send_file", "captioning/choices", "captioning/picker", "captioning/camera")


def choices_block(folder: str, **values: Any) -> gr.HTML:
    """A page's `controls.html` and `controls.js`. Its `submit` event brings the choices."""
    html = render(f"{folder}/controls", minutes=UPLOAD_MINUTES, **values)
    return block(html, *_SCRIPTS, f"{folder}/controls", elem_id="controls")


def judgement_card(form: str) -> gr.HTML:
    """Add the judgement form and its status line, and return the form."""
    with gr.Column(min_width=0, elem_classes="card"):
        part = block(form, "judgement/form")
        block(render("judgement/status"))
    return part
