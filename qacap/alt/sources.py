"""From a picture's address to its pixels, without the network."""

import tempfile
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import DataHandler, Request, url2pathname

from PIL import Image

from qacap.alt.addresses import is_placeholder, without_templates
from qacap.errors import PhotoError
from qacap.photos.opening import open_photo

_NARROWEST = 5
_SITE_SETTINGS = ("_config.yml", "_config.yaml")


def find_root(page: Path) -> Path:
    """Return the folder that "/" means: that of the Jekyll site, or else the page's own."""
    above = page.resolve().parents
    sites = (
        folder for folder in above if any((folder / name).is_file() for name in _SITE_SETTINGS)
    )
    return next(sites, page.parent)


def open_picture(address: str, page: Path, root: Path, base: str = "") -> Image.Image:
    """Open a page's picture. `root` is the folder that "/" means, and `base` its <base href>."""
    if not address:
        raise PhotoError("The picture has no address.")
    if is_placeholder(address):
        raise PhotoError('It is named like a placeholder. If it is only that, give it alt="".')
    address = without_templates(address)
    if "{{" in address or "{%" in address:
        raise PhotoError("Its address is filled in by a template. Run qacap on the built page.")
    picture = _open(address, page, root, without_templates(base))
    if min(picture.size) < _NARROWEST:
        raise PhotoError('It is only a dot or a line. If it is a spacer, give it alt="".')
    return picture


def _open(address: str, page: Path, root: Path, base: str) -> Image.Image:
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
    if parts.path.lower().endswith(".svg"):
        raise PhotoError("It is a drawing in SVG, which qacap cannot open.")
    if parts.scheme == "file":
        return open_photo(url2pathname(parts.path))
    path = unquote(parts.path).replace("\\", "/")
    return open_photo((root if path.startswith("/") else page.parent) / path.lstrip("/"))


def _open_embedded(address: str) -> Image.Image:
    with tempfile.TemporaryDirectory(prefix="qacap-") as folder:
        file = Path(folder, "picture")
        file.write_bytes(DataHandler().data_open(Request(address)).read())
        return open_photo(file)
