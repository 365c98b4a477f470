"""The alt text page: its layout, and which control runs which action."""

import gradio as gr

from qacap.ui.alt_text.actions import MAX_CONTEXT_LENGTH, AltTextActions
from qacap.ui.events import WAITS_FOR_MODELS, Parts
from qacap.ui.examples import EXAMPLE_CONTEXTS
from qacap.ui.markup import block, status_line
from qacap.ui.pairs import CONTEXT_PAIRS
from qacap.ui.picker import Picker
from qacap.ui.templating import render
from qacap.ui.visit import Visit


def build_alt_text_page(actions: AltTextActions, max_bytes: int) -> None:
    blank, parts = actions.blank(), Parts(Visit())
    block(render("alt_introduction"))
    with gr.Row(elem_id="workbench"):
        with gr.Column(scale=3, min_width=290):
            block("<h2>1. Choose a picture</h2>")
            picker = Picker(parts, max_bytes, EXAMPLE_CONTEXTS)
            html = render("alt_context", pairs=CONTEXT_PAIRS, most=MAX_CONTEXT_LENGTH)
            form = block(html, "context")
        with gr.Column(scale=8, min_width=290):
            block("<h2>3. Compare the alt text</h2>")
            parts["status"] = status_line("compare")
            parts["view"] = block(blank["view"], "heatmap", elem_id="view")
            with gr.Column(elem_classes="card"):
                parts["judgement"] = block(blank["judgement"], "judgement")
                parts["judgement_status"] = status_line("judgement")
    block(render("alt_limits"))

    picker.connect(actions, "context-form")
    parts.on(form.submit, actions.describe, trigger_mode="multiple", **WAITS_FOR_MODELS)
    parts.on(parts["judgement"].submit, actions.judge, "judgement_status")
