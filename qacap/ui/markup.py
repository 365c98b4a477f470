"""Plain HTML inside Gradio, whose own radios, dropdowns and outputs fail screen readers."""

from pathlib import Path
from typing import Any

import gradio as gr
from jinja2 import Environment, PackageLoader, StrictUndefined

from qacap.compare import differing_words, where_it_looked
from qacap.ui.pictures import heatmap_uri, photo_uri

STATIC = Path(__file__).parent / "static"
NOISE_LABELS = {
    "motion-blur": "Motion blur",
    "defocus-blur": "Out of focus",
    "bright": "Too bright",
    "dark": "Too dark",
    "crop": "Badly framed",
    "cutout": "Partly covered",
    "rotate": "Tilted",
    "flip": "Upside down",
    "jpeg": "JPEG damage",
    "random": "Random, at real flaw rates",
}
_MODEL_LABELS = {
    "baseline": "Baseline",
    "dualnet": "DualNet",
    "aoanet": "AoANet",
    "aoanet-dualnet": "AoANet DualNet",
}


def model_label(model: str) -> str:
    return _MODEL_LABELS.get(model, model)


def percent(share: float | None) -> str:
    return "not given" if share is None else f"{share:.0%}"


_templates = Environment(
    loader=PackageLoader("qacap.ui"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(NOISE_LABELS=NOISE_LABELS, differing_words=differing_words)
_templates.filters.update(
    {
        each.__name__: each
        for each in (model_label, percent, photo_uri, heatmap_uri, where_it_looked)
    }
)


def render(template: str, **values: Any) -> str:
    return _templates.get_template(f"{template}.html").render(values)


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
