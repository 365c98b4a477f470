"""A photo that a plain page sent. Its file is on disk only while it is being opened."""

import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO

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
        return open_upload(posted_file(call))


def posted_example(call: Call) -> Image.Image | None:
    """The named `example`, unless the button that was pressed is for the visitor's `own` photo."""
    return None if "own" in call.form else example_photos().get(call.form.get("example", ""))


def posted_file(call: Call) -> BinaryIO:
    if not (uploads := call.files("photo") or call.files("camera")):
        raise PhotoError("Choose a photo first.")
    uploads[0].file.seek(0)
    return uploads[0].file


def open_upload(upload: BinaryIO) -> Image.Image:
    with tempfile.TemporaryDirectory(prefix="qacap-") as folder:
        with (file := Path(folder, "photo")).open("wb") as copy:
            shutil.copyfileobj(upload, copy)
        return open_photo(file)
