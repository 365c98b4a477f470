"""The compare page: its layout, and which control runs which action."""

from typing import Any

import gradio as gr

from qacap.feedback.judgement_store import JudgementStore
from qacap.photos.noise import MAX_SEED
from qacap.ui.captioning.picker import Picker
from qacap.ui.captioning.visit import Visit
from qacap.ui.pages.compare.actions import FIRST_NOISE, CompareActions
from qacap.ui.services import Services
from qacap.ui.shell.events import WAITS_FOR_MODELS, Parts
from qacap.ui.shell.markup import block, chart, status_line
from qacap.ui.shell.templating import render


def build(app: gr.Blocks, services: Services) -> None:
    judgements = JudgementStore(services.database)
    actions = CompareActions(services.views, services.worker, judgements, services.hand_over)
    blank, parts = actions.blank(), Parts(Visit())
    block(render("compare/introduction"))
    with gr.Row(elem_id="workbench"):
        with gr.Column(scale=3, min_width=290, elem_id="controls"):
            block("<h2>1. Choose a photo</h2>")
            picker = Picker(parts, services.max_photo_bytes)
            form = render(
                "compare/noise", first=FIRST_NOISE, max_seed=MAX_SEED, pairs=actions.views.pairs
            )
            noise = block(form, "compare/noise")
        with gr.Column(scale=8, min_width=290):
            block("<h2>3. Compare the captions</h2>")
            parts["status"] = status_line("compare")
            with gr.Row(elem_id="views"):
                for view in ("clean", "noisy"):
                    parts[view] = block(blank[view], "captioning/heatmap", elem_id=view)
            parts["hand_over"] = block("", "shell/form")
            parts["hand_over_status"] = status_line("hand-over")
    with gr.Row(elem_id="follow-up"):
        with gr.Column(min_width=290, elem_classes="card"):
            parts["judgement"] = block(blank["judgement"], "captioning/judgement")
            parts["judgement_status"] = status_line("judgement")
        with gr.Column(min_width=290, elem_classes="card"):
            sweep = block(render("compare/sweep"), "compare/sweep")
            parts["sweep_status"] = status_line("sweep")
            parts["sweep_chart"] = chart(visible=False, elem_id="sweep-chart")
            parts["sweep_table"] = block()
    block(render("compare/limits"))

    def recall(visit: Visit, event: gr.EventData) -> Any:
        return parts.changes(actions.recall(visit, event.form)) or gr.skip()

    picker.connect(actions, "noise-form")
    # Gradio's queue is polled twice, 50 ms apart, so captions seen before go round it.
    parts.listen(noise.submit, recall, trigger_mode="multiple", queue=False)
    parts.on(noise.submit, actions.compare, trigger_mode="multiple", **WAITS_FOR_MODELS)
    parts.on(sweep.submit, actions.sweep, "sweep_status", trigger_mode="once", **WAITS_FOR_MODELS)
    parts.on(parts["judgement"].submit, actions.judge, "judgement_status")
    parts.on(parts["hand_over"].submit, actions.hand_over, "hand_over_status")
