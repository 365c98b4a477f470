"""The one template environment, which escapes every value that it writes."""

from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from qacap.compare import (
    as_told,
    best_guess,
    differing_words,
    is_withheld_answer,
    where_it_looked,
    words_it_read,
)
from qacap.feedback.judgement import MAX_TEXT_LENGTH, without_names
from qacap.photos.opening import PHOTO_SUFFIXES
from qacap.safety.alt_text import alt_text_to_use, why_no_alt_text
from qacap.safety.flaws import likely
from qacap.safety.verdict import meaning, reason
from qacap.study.rating.fields import SIDES
from qacap.tables import file_stem
from qacap.ui.shell.assets import ROOTS
from qacap.ui.shell.labels import NOISE_GROUPS, NOISE_LABELS, VERDICT_LABELS, model_label, percent
from qacap.ui.shell.pictures import heatmap_uri, photo_uri
from qacap.ui.shell.registry import PAGES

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
    VERDICT_LABELS=VERDICT_LABELS,
    NOISE_GROUPS=NOISE_GROUPS,
    differing_words=differing_words,
)
_FILTERS = (
    model_label,
    percent,
    file_stem,
    photo_uri,
    heatmap_uri,
    where_it_looked,
    likely,
    meaning,
    reason,
    alt_text_to_use,
    why_no_alt_text,
    words_it_read,
    as_told,
    best_guess,
    without_names,
)
_templates.tests["withheld_answer"] = is_withheld_answer
_templates.filters.update({each.__name__: each for each in _FILTERS})


def render(template: str, **values: Any) -> str:
    """Fill in a template, named by its folder and its name, such as "compare/view".

    A name such as "compare/parts#heading" is that of one macro in a template.
    """
    file, _, macro = template.partition("#")
    found = _templates.get_template(f"{file}.html")
    return str(getattr(found.module, macro)(**values)) if macro else found.render(values)
