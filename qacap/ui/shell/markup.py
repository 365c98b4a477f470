"""Plain HTML inside Gradio, whose own radios, dropdowns and outputs fail screen readers."""

from typing import Any

import gradio as gr

from qacap.ui.shell.assets import script
from qacap.ui.shell.templating import render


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
