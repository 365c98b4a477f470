"""The safety page: its layout, and which control runs which action."""

import gradio as gr

from qacap.ui.events import WAITS_FOR_MODELS, Parts
from qacap.ui.markup import block, chart, status_line
from qacap.ui.safety.actions import MAX_PHOTOS, SafetyActions, Trial
from qacap.ui.templating import render
from qacap.ui.uploads import UPLOAD_MINUTES


def build_safety_page(page: gr.Blocks, actions: SafetyActions, max_bytes: int) -> None:
    parts = Parts(Trial())
    block(render("safety_introduction"))
    with gr.Row(elem_id="workbench"):
        with gr.Column(scale=3, min_width=290):
            choices = {"models": actions.models, "chosen": Trial.model, "policy": actions.policy}
            policy = block(render("safety_policy", **choices), "policy")
            parts["status"] = status_line("safety")
        with gr.Column(scale=6, min_width=290, elem_classes="card"):
            block("<h2>What that buys</h2>")
            parts["chart"] = chart()
            parts["curve"] = block()
    with gr.Column(elem_classes="card"):
        html = render("safety_upload", most=MAX_PHOTOS, minutes=UPLOAD_MINUTES, max_bytes=max_bytes)
        photos = block(html, "send_file", "many_photos")
        parts["photos"] = block("", "form")
    with gr.Column(elem_classes="card"):
        report = block(render("safety_save"), "form")
        parts["download"] = block("", "download")
    block(render("disclaimer"))

    parts.on(page.load, actions.start)
    adjusted = parts.on(policy.submit, actions.adjust)
    parts.on(adjusted.then, actions.describe, trigger_mode="multiple", **WAITS_FOR_MODELS)
    parts.on(parts["photos"].submit, actions.mark)
    parts.on(report.submit, actions.report)
    parts.on(photos.select, actions.choose, trigger_mode="multiple", **WAITS_FOR_MODELS)
