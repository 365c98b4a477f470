"""The alt text page: its layout, and which control runs which action."""

import gradio as gr

from qacap.feedback.judgement_store import JudgementStore
from qacap.ui.captioning.examples import EXAMPLE_CONTEXTS
from qacap.ui.captioning.pairs import CONTEXT_PAIRS
from qacap.ui.captioning.picker import Picker
from qacap.ui.captioning.visit import Visit
from qacap.ui.pages.alt_text.actions import MAX_CONTEXT_LENGTH, AltTextActions
from qacap.ui.services import Services
from qacap.ui.shell.events import WAITS_FOR_MODELS, Parts
from qacap.ui.shell.markup import block, status_line
from qacap.ui.shell.templating import render


def build(app: gr.Blocks, services: Services) -> None:
    actions = AltTextActions(services.views, services.worker, JudgementStore(services.database))
    blank, parts = actions.blank(), Parts(Visit())
    block(render("alt_text/introduction"))
    with gr.Row(elem_id="workbench"):
        with gr.Column(scale=3, min_width=290):
            block("<h2>1. Choose a picture</h2>")
            picker = Picker(parts, services.max_photo_bytes, EXAMPLE_CONTEXTS)
            html = render("alt_text/context", pairs=CONTEXT_PAIRS, most=MAX_CONTEXT_LENGTH)
            form = block(html, "alt_text/context")
        with gr.Column(scale=8, min_width=290):
            block("<h2>3. Compare the alt text</h2>")
            parts["status"] = status_line("compare")
            parts["view"] = block(blank["view"], "captioning/heatmap", elem_id="view")
            with gr.Column(elem_classes="card"):
                parts["judgement"] = block(blank["judgement"], "captioning/judgement")
                parts["judgement_status"] = status_line("judgement")
    block(render("alt_text/limits"))

    picker.connect(actions, "context-form")
    parts.on(form.submit, actions.describe, trigger_mode="multiple", **WAITS_FOR_MODELS)
    parts.on(parts["judgement"].submit, actions.judge, "judgement_status")
