"""A photo that a plain page sent. It is opened in memory."""

from PIL import Image

from qacap.errors import PhotoError
from qacap.photos.opening import open_photo
from qacap.ui.captioning.examples import example_photos
from qacap.ui.services import Services
from qacap.ui.shell.plain import Call


def posted_photo(services: Services, call: Call) -> Image.Image:
    """Open the form's example or its file, unless too many people are waiting."""
    if example := posted_example(call):
        return example
    with services.worker.holding_a_place():
        return open_photo(posted_file(call))


def posted_example(call: Call) -> Image.Image | None:
    """The named `example`, unless the button that was pressed is for the visitor's `own` photo."""
    return None if "own" in call.form else example_photos().get(call.form.get("example", ""))


def posted_file(call: Call) -> bytes:
    if not (uploads := call.files("photo") or call.files("camera")):
        raise PhotoError("Choose a photo first.")
    uploads[0].file.seek(0)
    return uploads[0].file.read()
