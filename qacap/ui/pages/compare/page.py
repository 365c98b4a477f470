"""The compare page: its layout, and which control runs which action."""

from typing import Any

import gradio as gr

from qacap.photos.noise import MAX_SEED
from qacap.ui.captioning.actions import Visit, choices_block, judgement_card
from qacap.ui.captioning.choices import has_severity
from qacap.ui.captioning.examples import example_photos
from qacap.ui.pages.compare.actions import CompareActions
from qacap.ui.pages.compare.gallery import gallery_values, opening_choices
from qacap.ui.services import Services
from qacap.ui.shell.gradio_parts import WAITS_FOR_MODELS, Parts, block, chart, form_of, status_line
from qacap.ui.shell.templating import render


def build(app: gr.Blocks, services: Services) -> None:
    actions = CompareActions(services.views, services.worker, services.hand_over)
    first = opening_choices(services.views)
    opening, parts = actions.opening(first), Parts(Visit())
    block(render("compare/parts#introduction"))
    block("", "loading/bar")
    with gr.Column(min_width=0, elem_id="comparison"):
        with gr.Column(min_width=0):
            parts["heading"] = block(opening["heading"], "captioning/heading")
            parts["status"] = status_line("compare", opening.get("status", ""))
            for view in ("noisy", "clean"):
                parts[view] = block(opening[view], "captioning/heatmap", elem_id=view)
        controls = choices_block(
            "compare",
            first=first,
            is_answered="status" in opening,
            photos=example_photos(),
            sent_on=services.views.sends_photos_on,
            max_seed=MAX_SEED,
            has_severity=has_severity,
            pairs=services.views.pairs,
            **gallery_values(),
        )
        with gr.Column(min_width=0):
            parts["hand_over"] = block(opening["hand_over"], "compare/hand_over")
            parts["hand_over_status"] = status_line("hand-over")
            parts["judgement"] = judgement_card(opening["judgement"])
            with gr.Column(min_width=0, elem_classes="card"):
                sweep = block(render("compare/parts#sweep"), "compare/sweep")
                parts["sweep_status"] = status_line("sweep")
                parts["sweep_chart"] = chart(visible=False, elem_id="sweep-chart")
                parts["sweep_table"] = block()
    block(render("compare/parts#limits"))

    def recall(visit: Visit, event: gr.EventData) -> Any:
        return parts.changes(actions.recall(visit, form_of(event))) or gr.skip()

    # Gradio's queue is polled twice, 50 ms apart, so captions seen before go round it.
    parts.listen(controls.submit, recall, trigger_mode="multiple", queue=False)
    parts.on(controls.submit, actions.answer, trigger_mode="multiple", **WAITS_FOR_MODELS)
    parts.on(sweep.submit, actions.sweep, "sweep_status", trigger_mode="once", **WAITS_FOR_MODELS)
    parts.on(parts["hand_over"].submit, actions.hand_over, "hand_over_status", trigger_mode="once")
