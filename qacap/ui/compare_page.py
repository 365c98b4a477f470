"""The compare page: its layout, and which control runs which action."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from qacap.errors import QacapError
from qacap.noise import MAX_SEED
from qacap.ui.compare_actions import CompareActions, Updates, Visit, blank_page
from qacap.ui.examples import example_photos
from qacap.ui.markup import block, message, render, status_line
from qacap.ui.pairs import PAIRS
from qacap.ui.uploads import UPLOAD_MINUTES

# Visitors who wait for the models hold a server thread each, and Gradio has 40.
_MOST_WAITING = 32
_COMPARE_NOW = "(photo) => { if (photo) document.getElementById('noise-form').requestSubmit(); }"
_Changes = Iterator[dict[Any, Any]]


def build_compare_page(actions: CompareActions) -> None:
    visit = gr.State(Visit())
    parts, controls = _lay_out()

    def show(updates: Updates, status: str) -> _Changes:
        try:
            for update in updates:
                if "sweep_chart" in update:
                    chart = update["sweep_chart"]
                    update["sweep_chart"] = gr.update(value=chart, visible=chart is not None)
                yield {parts[name]: value for name, value in update.items()}
        except QacapError as error:
            yield {parts[status]: message(str(error), "error")}

    def choose_upload(visit: Visit, upload: dict[str, Any] | None) -> _Changes:
        yield from show(actions.choose(visit, upload["path"] if upload else None), "status")

    def choose_example(visit: Visit, event: gr.EventData) -> _Changes:
        yield from show(actions.choose(visit, example_photos().get(event.name)), "status")

    def recall(visit: Visit, event: gr.EventData) -> Any:
        known = actions.recall(visit, event.form)
        return {parts[name]: value for name, value in known.items()} or gr.skip()

    def compare(visit: Visit, event: gr.EventData) -> _Changes:
        yield from show(actions.compare(visit, event.form), "status")

    def sweep(visit: Visit, event: gr.EventData) -> _Changes:
        yield from show(actions.sweep(visit, event.form), "sweep_status")

    def judge(visit: Visit, event: gr.EventData) -> _Changes:
        yield from show(actions.judge(visit, event.form), "judgement_status")

    def on(event: Any, handler: Any, *inputs: Any, **options: Any) -> Any:
        return event(
            handler,
            [visit, *inputs],
            list(parts.values()),
            api_visibility="private",
            show_progress="hidden",
            **{"trigger_mode": "always_last"} | options,
        )

    photo = parts["photo"]
    for chosen in (
        # Gradio would open the file itself, and fail without saying why. It still checks the path.
        on(photo.input, choose_upload, photo, preprocess=False),
        on(controls["examples"].select, choose_example),
    ):
        chosen.then(None, photo, js=_COMPARE_NOW, api_visibility="private")
    # Gradio's queue is polled twice, 50 ms apart, so captions seen before go round it.
    on(controls["noise"].submit, recall, trigger_mode="multiple", queue=False)
    waiting = {"concurrency_id": "models", "concurrency_limit": _MOST_WAITING}
    on(controls["noise"].submit, compare, trigger_mode="multiple", **waiting)
    on(controls["sweep"].submit, sweep, trigger_mode="once", **waiting)
    on(parts["judgement"].submit, judge)


def _lay_out() -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the parts that actions change, and the controls that start them, by name."""
    blank = blank_page()
    parts: dict[str, Any] = {}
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
