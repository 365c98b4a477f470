"""A photo that a plain page sent: described once, and then forgotten."""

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
    """Open the form's `photo` file or its named `example`."""
    example = example_photos().get(call.form.get("example", ""))
    return example or open_upload(services, posted_file(call))


def posted_file(call: Call) -> BinaryIO:
    if not (uploads := call.files("photo")):
        raise PhotoError("Choose a photo first.")
    uploads[0].file.seek(0)
    return uploads[0].file


def open_upload(services: Services, upload: BinaryIO) -> Image.Image:
    """Open a photo's file, unless too many people are waiting."""
    with services.worker.holding_a_place(), tempfile.TemporaryDirectory(prefix="qacap-") as folder:
        with (file := Path(folder, "photo")).open("wb") as copy:
            shutil.copyfileobj(upload, copy)
        return open_photo(file)
