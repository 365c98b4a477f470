"""Plain HTML inside Gradio, whose own radios, dropdowns and outputs fail screen readers."""

from pathlib import Path
from typing import Any

import gradio as gr

from qacap.ui.templating import render

STATIC = Path(__file__).parent / "static"


def block(html: str = "", script: str | None = None, **options: Any) -> gr.HTML:
    """A piece of the page, with the script from `static` that brings it to life."""
    source = script and (STATIC / f"{script}.js").read_text(encoding="utf-8")
    return gr.HTML(html, js_on_load=source, apply_default_css=False, **options)


def status_line(name: str) -> gr.HTML:
    """A live region: a screen reader speaks each `message` sent to it."""
    return block(script="status", elem_id=f"{name}-status")


def message(text: str, kind: str = "done") -> str:
    """Text for a status line. `kind` is busy, done or error."""
    return render("message", text=text, kind=kind)
