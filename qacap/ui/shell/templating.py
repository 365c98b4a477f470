"""The one template environment, which escapes every value that it writes."""

import base64
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from qacap.compare import WITHOUT_CONTEXT, differing_words, where_it_looked, words_it_read
from qacap.feedback.judgement import MAX_TEXT_LENGTH
from qacap.photos.opening import PHOTO_SUFFIXES
from qacap.safety.flaws import likely
from qacap.safety.verdict import as_alt_text, meaning
from qacap.study.rating.fields import SIDES
from qacap.ui.captioning.pairs import CONTEXT_PAIRS
from qacap.ui.shell.assets import ROOTS
from qacap.ui.shell.pictures import heatmap_uri, photo_uri
from qacap.ui.shell.registry import PAGES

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
_VERDICT_LABELS = {"show": "Shown", "hedge": "Hedged", "withhold": "Withheld"}


def model_label(model: str) -> str:
    if model.removesuffix(WITHOUT_CONTEXT) in CONTEXT_PAIRS:
        return "Without the context" if model.endswith(WITHOUT_CONTEXT) else "With the context"
    return _MODEL_LABELS.get(model, model)


def percent(share: float | None) -> str:
    return "not given" if share is None else f"{share:.0%}"


def page_uri(page: str) -> str:
    return f"data:text/html;base64,{base64.b64encode(page.encode()).decode()}"


_templates = Environment(
    loader=FileSystemLoader(ROOTS),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(
    PLACES={page.address: page.label for page in PAGES if page.label},
    MAX_TEXT_LENGTH=MAX_TEXT_LENGTH,
    SIDES=SIDES,
    PHOTO_SUFFIXES=sorted(PHOTO_SUFFIXES),
    NOISE_LABELS=NOISE_LABELS,
    VERDICT_LABELS=_VERDICT_LABELS,
    differing_words=differing_words,
)
_FILTERS = (
    model_label,
    percent,
    page_uri,
    photo_uri,
    heatmap_uri,
    where_it_looked,
    likely,
    meaning,
    as_alt_text,
    words_it_read,
)
_templates.filters.update({each.__name__: each for each in _FILTERS})


def render(template: str, **values: Any) -> str:
    """Fill in a template, named by its folder and its name, such as "compare/view"."""
    return _templates.get_template(f"{template}.html").render(values)
