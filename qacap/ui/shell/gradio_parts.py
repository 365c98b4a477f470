"""Building a Gradio page from plain HTML, and showing an action's updates on it.

Gradio's own radios, dropdowns and outputs fail screen readers.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import gradio as gr

from qacap.errors import PhotoError, QacapError
from qacap.ui.shell.assets import script
from qacap.ui.shell.templating import render

Form = Mapping[str, Any]
Update = dict[str, Any]
Updates = Iterator[Update]

PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
# The worker keeps the line. Gradio's own would hide a visitor's place in it.
WAITS_FOR_MODELS: dict[str, Any] = {"concurrency_limit": None}


def block(html: str = "", *scripts: str, **options: Any) -> gr.HTML:
    """A piece of the page, with the scripts that bring it to life."""
    source = "\n".join(map(script, scripts))
    return gr.HTML(html, js_on_load=source or None, apply_default_css=False, **options)


def chart(**options: Any) -> gr.Plot:
    """gradio.js makes it one picture to a screen reader, so give its finding and table too."""
    return gr.Plot(container=False, elem_classes="chart", **options)


def status_line(name: str, first: str = "") -> gr.HTML:
    """A live region: a screen reader speaks each `message` sent to it."""
    return block(first, "shell/status", elem_id=f"{name}-status")


def message(text: str, kind: str = "done", field: str | None = None) -> str:
    """Text for a status line. `kind` is busy, done or error, and `field` the id at fault."""
    return render("shell/message", text=text, kind=kind, field=field)


def theme() -> gr.Theme:
    """System fonts, since Gradio's default themes fetch theirs from Google."""
    return gr.themes.Base(
        primary_hue="blue",
        neutral_hue="slate",
        font=["system-ui", "sans-serif"],
        font_mono=["ui-monospace", "monospace"],
    ).set(
        body_text_color_subdued="*neutral_600",
        body_text_color_subdued_dark="*neutral_300",
        block_label_text_color="*neutral_700",
        block_label_text_color_dark="*neutral_200",
    )


def form_of(event: gr.EventData) -> Form:
    """The form that a page's script sent with an event. Empty if it sent none."""
    try:
        form = event.form
    except (AttributeError, TypeError):  # A page's loading sends no data at all.
        return {}
    return form if isinstance(form, dict) else {}


class Parts(dict[str, Any]):
    """The components of a page that actions change, by name."""

    def __init__(self, state: object) -> None:
        """Each open page gets its own copy of `state`."""
        self.state = gr.State(state)

    def changes(self, update: Mapping[str, Any]) -> dict[Any, Any]:
        return {
            self[name]: gr.update(value=value, visible=value is not None)
            if isinstance(self[name], gr.Plot)
            else value
            for name, value in update.items()
        }

    def on(
        self,
        event: Any,
        action: Callable[[Any, Form], Updates],
        status: str = "status",
        **options: Any,
    ) -> Any:
        """Run `action` on the page's state and the event's form. Its errors go to `status`."""

        def handle(state: Any, data: gr.EventData) -> Iterator[Any]:
            try:
                yield from map(self.changes, action(state, form_of(data)))
            except QacapError as error:
                field = "photo-file" if isinstance(error, PhotoError) else None
                yield {self[status]: message(str(error), "error", field)}
            yield gr.skip()

        return self.listen(event, handle, **options)

    def listen(self, event: Any, handler: Callable[..., Any], **options: Any) -> Any:
        options = PRIVATE | {"trigger_mode": "always_last"} | options
        return event(handler, [self.state], list(self.values()), **options)
