"""A photo that a plain page sent: described once, and then forgotten."""

import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from PIL import Image

from qacap.compare import CaptionComparison
from qacap.errors import PhotoError, QacapError
from qacap.models.naming import API, parse_model
from qacap.photos.opening import open_photo
from qacap.ui.captioning.examples import example_photos
from qacap.ui.captioning.views import ChosenPhoto, ViewRequest
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call

Result = TypeVar("Result")
# Each holds one of the threads that raters' pages need too.
_places = threading.Semaphore(16)


def with_posted_photo(call: Call, use: Callable[[Image.Image], Result]) -> Result:
    """Open the form's `photo` file or named `example` and use it, unless too many are waiting."""
    if not _places.acquire(blocking=False):
        raise QacapError("Many people are waiting. Try again in a minute.")
    try:
        return use(example_photos().get(call.form.get("example", "")) or _uploaded(call))
    finally:
        _places.release()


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
