"""The alt text page: its layout, and which control runs which action."""

import gradio as gr

from qacap.ui.captioning.actions import Visit
from qacap.ui.captioning.choices import MAX_CONTEXT_LENGTH
from qacap.ui.captioning.examples import EXAMPLE_CONTEXTS, example_photos
from qacap.ui.captioning.layout import choices_block, judgement_card
from qacap.ui.captioning.pairs import CONTEXT_PAIRS
from qacap.ui.pages.alt_text.actions import AltTextActions
from qacap.ui.services import Services
from qacap.ui.shell.events import WAITS_FOR_MODELS, Parts
from qacap.ui.shell.markup import block, status_line
from qacap.ui.shell.templating import render


def build(app: gr.Blocks, services: Services) -> None:
    actions = AltTextActions(services.views, services.worker)
    blank, parts = actions.blank(), Parts(Visit())
    block(render("alt_text/introduction"))
    block("", "loading/bar")
    with gr.Column(min_width=0, elem_id="comparison", elem_classes="controls-first"):
        controls = choices_block(
            "alt_text",
            photos={name: example_photos()[name] for name in EXAMPLE_CONTEXTS},
            contexts=EXAMPLE_CONTEXTS,
            pairs=CONTEXT_PAIRS,
            most=MAX_CONTEXT_LENGTH,
        )
        with gr.Column(min_width=0):
            parts["heading"] = block(blank["heading"], "captioning/heading")
            parts["status"] = status_line("compare")
            parts["view"] = block(blank["view"], "captioning/heatmap", elem_id="view")
        parts["judgement"] = judgement_card(blank["judgement"])
    block(render("alt_text/limits"))

    parts.on(controls.submit, actions.answer, trigger_mode="multiple", **WAITS_FOR_MODELS)
