"""The safety page: its layout, and which control runs which action."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr

from qacap.errors import QacapError
from qacap.images import PhotoSource, is_photo_name
from qacap.ui.events import WAITS_FOR_MODELS, Changes, Parts
from qacap.ui.examples import example_photos
from qacap.ui.markup import block, status_line
from qacap.ui.pairs import PAIR_OF_MODEL
from qacap.ui.safety_actions import MAX_PHOTOS, Form, SafetyActions, Trial, Update
from qacap.ui.templating import render
from qacap.ui.uploads import UPLOAD_MINUTES


def build_safety_page(page: gr.Blocks, actions: SafetyActions) -> None:
    trial = gr.State(Trial())
    parts, controls = _lay_out(actions)

    def at_once(action: Callable[[Trial, Form], Update]) -> Callable[..., Any]:
        def handle(trial: Trial, event: gr.EventData) -> Any:
            try:
                return parts.changes(action(trial, event.form))
            except QacapError as error:
                return parts.failure(error)

        return handle

    def start(trial: Trial) -> Any:
        return parts.changes(actions.show(trial) | {"status": ""})

    def upload(trial: Trial, files: list[str]) -> Changes:
        names = ((Path(file).name, file) for file in files)
        photos: list[tuple[str, PhotoSource]] = [p for p in sorted(names) if is_photo_name(p[0])]
        yield from parts.show(actions.choose(trial, photos))

    def use_examples(trial: Trial) -> Changes:
        yield from parts.show(actions.choose(trial, list(example_photos().items())))

    def describe(trial: Trial) -> Changes:
        yield from parts.show(actions.describe(trial))

    parts.on(page.load, start, trial)
    adjusted = parts.on(controls["policy"].submit, at_once(actions.adjust), trial)
    parts.on(adjusted.then, describe, trial, trigger_mode="multiple", **WAITS_FOR_MODELS)
    parts.on(parts["photos"].submit, at_once(actions.mark), trial)
    parts.on(controls["report"].submit, at_once(actions.report), trial)
    parts.on(controls["examples"].click, use_examples, trial, **WAITS_FOR_MODELS)
    for button in (controls["files"], controls["folder"]):
        parts.on(button.upload, upload, trial, button, trigger_mode="multiple", **WAITS_FOR_MODELS)


def _lay_out(actions: SafetyActions) -> tuple[Parts, dict[str, Any]]:
    parts, controls = Parts(), dict[str, Any]()
    block(render("safety_introduction"))
    with gr.Row(elem_id="workbench"):
        with gr.Column(scale=3, min_width=290):
            policy = actions.policy
            form = render("safety_policy", models=PAIR_OF_MODEL, chosen=Trial.model, policy=policy)
            controls["policy"] = block(form, "policy")
            parts["status"] = status_line("safety")
        with gr.Column(scale=6, min_width=290, elem_classes="card"):
            block("<h2>What that buys</h2>")
            parts["chart"] = gr.Plot(container=False, elem_classes="chart")
            parts["curve"] = block()
    with gr.Column(elem_classes="card"):
        block(render("safety_upload", most=MAX_PHOTOS, minutes=UPLOAD_MINUTES))
        with gr.Row(elem_classes="buttons"):
            controls["examples"] = gr.Button("Use the example photos")
            controls["files"] = gr.UploadButton("Choose photos", file_count="multiple")
            controls["folder"] = gr.UploadButton("Choose a folder", file_count="directory")
        parts["photos"] = block(script="form")
    with gr.Column(elem_classes="card"):
        controls["report"] = block(render("safety_save"), "form")
        parts["download"] = block(script="download")
    block(render("disclaimer"))
    return parts, controls
