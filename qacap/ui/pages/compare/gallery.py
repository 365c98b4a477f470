"""The gallery as the compare page shows it."""

from typing import Any

from qacap.evaluation.results import SHIPPED_RESULTS, read_results
from qacap.ui.captioning.choices import Choices
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.gallery import Outcome, read_gallery
from qacap.ui.captioning.pairs import GALLERY_PAIR, PAIRS
from qacap.ui.captioning.views import Views
from qacap.ui.pages.results.headline import pair_headlines

_ROLES: dict[Outcome, str] = {
    "win": "DualNet wins",
    "tie": "Both right",
    "both-wrong": "Both wrong",
    "loss": "DualNet loses",
}


def opening_choices(views: Views) -> Choices:
    """The page opens on the gallery's first case."""
    case = read_gallery().cases[0]
    return Choices(case.photo, views.photo(case.photo), case.noise, views.default_pair)


def role_of(choices: Choices, views: Views) -> str:
    """What the gallery calls these choices, if they are one of its cases."""
    for case in read_gallery().cases:
        chosen = Choices(case.photo, views.photo(case.photo), case.noise, GALLERY_PAIR)
        if choices.request.key == chosen.request.key:
            return _ROLES[case.role]
    return ""


def gallery_values() -> dict[str, Any]:
    """What `gallery.html` is filled in with."""
    gallery = read_gallery()
    headlines = pair_headlines(read_results(SHIPPED_RESULTS), PAIRS[GALLERY_PAIR].models)
    return {
        "gallery": gallery,
        "gallery_pair": GALLERY_PAIR,
        "cases": [(case, case.noise.apply(example_photos()[case.photo])) for case in gallery.cases],
        "roles": _ROLES,
        "headline": headlines[0] if headlines else None,
    }
