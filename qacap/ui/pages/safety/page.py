"""The safety page: its layout, and which control runs which action."""

import gradio as gr

from qacap.ui.pages.safety.actions import MAX_PHOTOS, SafetyActions, Trial
from qacap.ui.services import Services
from qacap.ui.shell.events import WAITS_FOR_MODELS, Parts
from qacap.ui.shell.markup import block, chart, status_line
from qacap.ui.shell.templating import render
from qacap.ui.shell.uploads import UPLOAD_MINUTES


def build(app: gr.Blocks, services: Services) -> None:
    actions, max_bytes = SafetyActions(services.views, services.worker), services.max_photo_bytes
    parts = Parts(Trial())
    block(render("safety/introduction"))
    with gr.Row(elem_id="workbench"):
        with gr.Column(scale=3, min_width=290):
            choices = {"models": actions.models, "chosen": Trial.model, "policy": actions.policy}
            policy = block(render("safety/policy", **choices), "safety/policy")
            parts["status"] = status_line("safety")
        with gr.Column(scale=6, min_width=290, elem_classes="card"):
            block("<h2>What that buys</h2>")
            parts["chart"] = chart()
            parts["curve"] = block()
    with gr.Column(elem_classes="card"):
        html = render("safety/upload", most=MAX_PHOTOS, minutes=UPLOAD_MINUTES, max_bytes=max_bytes)
        photos = block(html, "shell/send_file", "safety/many_photos")
        parts["photos"] = block("", "shell/form")
    with gr.Column(elem_classes="card"):
        report = block(render("safety/save"), "shell/form")
        parts["download"] = block("", "shell/download")
    block(render("shell/disclaimer"))

    parts.on(app.load, actions.start)
    adjusted = parts.on(policy.submit, actions.adjust)
    parts.on(adjusted.then, actions.describe, trigger_mode="multiple", **WAITS_FOR_MODELS)
    parts.on(parts["photos"].submit, actions.mark)
    parts.on(report.submit, actions.report)
    parts.on(photos.select, actions.choose, trigger_mode="multiple", **WAITS_FOR_MODELS)
