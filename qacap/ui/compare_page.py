"""The compare page: its layout, and which control runs which action."""

from typing import Any

import gradio as gr

from qacap.noise import MAX_SEED
from qacap.ui.compare_actions import CompareActions, Visit, blank_page
from qacap.ui.events import WAITS_FOR_MODELS, Changes, Parts
from qacap.ui.examples import example_photos
from qacap.ui.markup import block, status_line
from qacap.ui.pairs import PAIRS
from qacap.ui.templating import render
from qacap.ui.uploads import UPLOAD_MINUTES

_COMPARE_NOW = "(photo) => { if (photo) document.getElementById('noise-form').requestSubmit(); }"


def build_compare_page(actions: CompareActions) -> None:
    visit = gr.State(Visit())
    parts, controls = _lay_out()

    show = parts.show

    def choose_upload(visit: Visit, upload: dict[str, Any] | None) -> Changes:
        yield from show(actions.choose(visit, upload["path"] if upload else None), "status")

    def choose_example(visit: Visit, event: gr.EventData) -> Changes:
        yield from show(actions.choose(visit, example_photos().get(event.name)), "status")

    def recall(visit: Visit, event: gr.EventData) -> Any:
        return parts.changes(actions.recall(visit, event.form)) or gr.skip()

    def compare(visit: Visit, event: gr.EventData) -> Changes:
        yield from show(actions.compare(visit, event.form), "status")

    def sweep(visit: Visit, event: gr.EventData) -> Changes:
        yield from show(actions.sweep(visit, event.form), "sweep_status")

    def judge(visit: Visit, event: gr.EventData) -> Changes:
        yield from show(actions.judge(visit, event.form), "judgement_status")

    def hand_over(visit: Visit, event: gr.EventData) -> Changes:
        yield from show(actions.hand_over(visit, event.form), "hand_over_status")

    def on(event: Any, handler: Any, *inputs: Any, **options: Any) -> Any:
        return parts.on(event, handler, visit, *inputs, **options)

    photo = parts["photo"]
    for chosen in (
        # Gradio would open the file itself, and fail without saying why. It still checks the path.
        on(photo.input, choose_upload, photo, preprocess=False),
        on(controls["examples"].select, choose_example),
    ):
        chosen.then(None, photo, js=_COMPARE_NOW, api_visibility="private")
    # Gradio's queue is polled twice, 50 ms apart, so captions seen before go round it.
    on(controls["noise"].submit, recall, trigger_mode="multiple", queue=False)
    on(controls["noise"].submit, compare, trigger_mode="multiple", **WAITS_FOR_MODELS)
    on(controls["sweep"].submit, sweep, trigger_mode="once", **WAITS_FOR_MODELS)
    on(parts["judgement"].submit, judge)
    on(parts["hand_over"].submit, hand_over)


def _lay_out() -> tuple[Parts, dict[str, Any]]:
    """Return the parts that actions change, and the controls that start them, by name."""
    blank = blank_page()
    parts = Parts()
    controls: dict[str, Any] = {}
    block(render("introduction"))
    with gr.Row(elem_id="workbench"):
        with gr.Column(scale=3, min_width=290, elem_id="controls"):
            block("<h2>1. Choose a photo</h2>")
            controls["examples"] = block(render("examples", photos=example_photos()), "examples")
            parts["photo"] = _photo_input()
            block(render("privacy", minutes=UPLOAD_MINUTES), "paste")
            controls["noise"] = block(render("noise", max_seed=MAX_SEED, pairs=PAIRS), "noise")
        with gr.Column(scale=8, min_width=290):
            block("<h2>3. Compare the captions</h2>")
            parts["status"] = status_line("compare")
            with gr.Row(elem_id="views"):
                for view in ("clean", "noisy"):
                    parts[view] = block(blank[view], "heatmap", elem_id=view)
            parts["hand_over"] = block(script="form")
            parts["hand_over_status"] = status_line("hand-over")
    with gr.Row(elem_id="follow-up"):
        with gr.Column(min_width=290, elem_classes="card"):
            parts["judgement"] = block(blank["judgement"], "judgement")
            parts["judgement_status"] = status_line("judgement")
        with gr.Column(min_width=290, elem_classes="card"):
            controls["sweep"] = block(render("sweep"), "sweep")
            parts["sweep_status"] = status_line("sweep")
            parts["sweep_chart"] = gr.Plot(
                visible=False, container=False, elem_id="sweep-chart", elem_classes="chart"
            )
            parts["sweep_table"] = block()
    block(render("limits"))
    return parts, controls


def _photo_input() -> gr.Image:
    return gr.Image(
        label="Your photo",
        sources=["upload", "webcam", "clipboard"],
        format="jpeg",
        height=190,
        buttons=[],
        alt_text="The chosen photo",
        # A mirrored label cannot be read.
        webcam_options=gr.WebcamOptions(mirror=False),
        interactive=True,
        elem_id="photo",
    )
