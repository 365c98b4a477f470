"""From a picture's address to its pixels, without the network."""

import tempfile
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import DataHandler, Request, url2pathname

from PIL import Image

from qacap.errors import PhotoError
from qacap.photos.opening import open_photo


def open_picture(address: str, page: Path, root: Path, base: str = "") -> Image.Image:
    """`root` is the folder that "/" means, and `base` the page's <base href>."""
    if not address:
        raise PhotoError("The picture has no address.")
    try:
        # Browsers read a backslash as a slash, and two of them would reach another machine.
        whole = urljoin(base, address).replace("\\", "/")
        parts = urlsplit(whole)
        if parts.scheme == "data":
            return _open_embedded(address)
    except ValueError:
        raise PhotoError("The picture's address cannot be read.") from None
    if parts.netloc or parts.scheme not in ("", "file") or unquote(parts.path).startswith("//"):
        raise PhotoError("It is on the network, and qacap fetches nothing. Save it with the page.")
    if parts.scheme == "file":
        return open_photo(url2pathname(parts.path))
    path = unquote(parts.path).replace("\\", "/")
    return open_photo((root if path.startswith("/") else page.parent) / path.lstrip("/"))


def _open_embedded(address: str) -> Image.Image:
    with tempfile.TemporaryDirectory(prefix="qacap-") as folder:
        file = Path(folder, "picture")
        file.write_bytes(DataHandler().data_open(Request(address)).read())
        return open_photo(file)
