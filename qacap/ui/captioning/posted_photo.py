"""A photo that a plain page sent: described once, and then forgotten."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from qacap.compare import CaptionComparison
from qacap.errors import PhotoError
from qacap.models.naming import API, parse_model
from qacap.photos.opening import open_photo
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.views import ChosenPhoto, ViewRequest
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call


def posted_photo(services: Services, call: Call) -> Image.Image:
    """Open the form's `photo` file or its named `example`, unless too many people are waiting."""
    if example := example_photos().get(call.form.get("example", "")):
        return example
    with services.worker.holding_a_place():
        return _uploaded(call)


def compare_once(services: Services, photo: Image.Image, pair: str) -> CaptionComparison:
    """Caption a photo with a pair of models, without leaving it among the remembered views."""
    views = services.views
    if known := views.recall(ViewRequest(ChosenPhoto.of(photo), None, pair)):
        return known.comparison
    return services.worker.submit(lambda: views.comparers[pair].compare(photo)).result()


def sends_photos_on(models: Iterable[str]) -> bool:
    """Whether any of these models is behind an API, of which a visitor must be told."""
    return any(parse_model(model).prefix == API for model in models)


def _uploaded(call: Call) -> Image.Image:
    if not (uploads := call.files("photo")):
        raise PhotoError("Choose a photo first.")
    with tempfile.TemporaryDirectory(prefix="qacap-") as folder:
        with (file := Path(folder, "photo")).open("wb") as copy:
            shutil.copyfileobj(uploads[0].file, copy)
        return open_photo(file)
