"""From a picture's address, perhaps a placeholder or a template, to its pixels on this machine."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import DataHandler, Request, url2pathname

from PIL import Image
from selectolax.lexbor import LexborNode

from qacap.errors import PhotoError
from qacap.photos.opening import PHOTO_SUFFIXES, open_photo

PICTURE_FILE = re.compile(
    rf"(?:{'|'.join(map(re.escape, sorted({*PHOTO_SUFFIXES, '.svg'})))})(?![\w.])", re.IGNORECASE
)
# Where scripts that load pictures late keep the address, most trusted first.
_LAZY_ATTRIBUTES = (
    *("data-src", "data-lazy-src", "data-lazy", "data-lazyload", "data-original", "data-echo"),
    *("data-srcset", "data-lazy-srcset"),
)
_LONGEST_EMBEDDED_PLACEHOLDER = 3000
_PLACEHOLDER_WORD = re.compile(
    "loading|loader|preloader|spinner|placeholder|blank|spacer|lazy|lazyload|transparent|1x1|lqip"
)
_FILLER_WORD = re.compile(r"ajax|image|img|icon|photo|gr[ae]y|pixel|px|small|load|min|[\dx]*")
_PLACEHOLDER_GIF = re.compile(r"(?:pixel|clear|empty|gr[ae]y|trans|px|dot)\.gif")
_SITE_ROOT = re.compile(
    r"(?:\{\{-?\s*+(?:site\.(?:baseurl|url|github\.url)|\.Site\.BaseURL)\s*+-?\}\}|\{static\})+/?"
)
_FROM_THE_ROOT = re.compile(
    r"""\{\{-?\s*+["']/?([^"']++)["']\s*+"""
    r"(?:\|\s*+(?:relative_url|absolute_url|relURL|absURL|url|prepend:\s*+site\.\w+)\s*+)++-?\}\}"
    r"|\{%-?\s*+link\s++/?([^\s%]++)\s*+-?%\}"
)
_NARROWEST = 5
_SITE_SETTINGS = ("_config.yml", "_config.yaml")


def attributes_of(node: LexborNode) -> dict[str, str]:
    return {name: (value or "").strip() for name, value in node.attributes.items()}


def real_address(image: LexborNode) -> str:
    """Return the address of what an <img> shows once the page's scripts have run."""
    given = attributes_of(image)
    src = given.get("src", "")
    if lazy := _lazy_address(given):
        # A browser that saves a page points `src` to its own copy of the picture.
        return src if _file_name(src) == _file_name(lazy) and "//" in lazy else lazy
    is_tiny = src.startswith("data:") and len(src) < _LONGEST_EMBEDDED_PLACEHOLDER
    if src and not (is_tiny or is_placeholder(src)):
        return src
    parent = image.parent
    siblings = parent.iter() if parent and parent.tag == "picture" else ()
    sources = [attributes_of(each) for each in siblings if each.tag == "source"]
    candidates = [
        _largest(given.get("srcset", "")),
        *(_lazy_address(each) or _largest(each.get("srcset", "")) for each in sources),
        # Each script has its own name for the attribute.
        *(
            _largest(value) if name.endswith("srcset") else value
            for name, value in given.items()
            if name.startswith("data-") and PICTURE_FILE.search(value)
        ),
    ]
    return next((each for each in candidates if each and not is_placeholder(each)), src)


def is_placeholder(address: str) -> bool:
    """Whether a file is named as a stand-in is: loading.gif is, and loading-dock.jpg is not."""
    name = _file_name(address)
    words = [word for word in re.split(r"[-_.@ ]", name)[:-1] if not _FILLER_WORD.fullmatch(word)]
    is_named_so = bool(words) and all(map(_PLACEHOLDER_WORD.fullmatch, words))
    return is_named_so or bool(_PLACEHOLDER_GIF.fullmatch(name))


def without_templates(address: str) -> str:
    """Turn Jekyll's, Hugo's and Pelican's ways to name the site's top folder into a plain /."""
    from_root = _FROM_THE_ROOT.sub(lambda found: f"/{found[1] or found[2]}", address)
    return (
        re.sub("^//", "/", plain) if (plain := _SITE_ROOT.sub("/", from_root)) != address else plain
    )


def _lazy_address(given: Mapping[str, str]) -> str:
    for name in _LAZY_ATTRIBUTES:
        # Some scripts use the same names for a switch, as in data-lazy="true".
        if re.search(r"[./{]", value := given.get(name, "")):
            return _largest(value) if name.endswith("srcset") else value
    return ""


def _largest(srcset: str) -> str:
    choices = re.findall(r"([^\s,]\S*?)(?:\s++(\d++(?:\.\d++)?)[wx]\b|,?\s|,?$)", srcset)
    return str(max(choices, key=lambda choice: float(choice[1] or 1))[0]) if choices else ""


def _file_name(address: str) -> str:
    if address.startswith("data:"):
        return ""
    return re.split(r"[/\\]", re.split("[?#]", address)[0])[-1].casefold()


def find_root(page: Path) -> Path:
    """Return the folder that "/" means: that of the Jekyll site, or else the page's own."""
    above = page.resolve().parents
    sites = (
        folder for folder in above if any((folder / name).is_file() for name in _SITE_SETTINGS)
    )
    return next(sites, page.parent)


def find_picture(address: str, page: Path, root: Path, base: str = "") -> Path | Image.Image:
    """A picture's file, or its pixels if the page holds them. Either can be read.

    `root` is the folder that "/" means, and `base` is the page's <base href>.
    """
    if not address:
        raise PhotoError("The picture has no address.")
    if is_placeholder(address):
        raise PhotoError('It is named like a placeholder. If it is only that, give it alt="".')
    address = without_templates(address)
    if "{{" in address or "{%" in address:
        raise PhotoError("Its address is filled in by a template. Run qacap on the built page.")
    picture = _locate(address, page, root, without_templates(base))
    if min(open_photo(picture).size) < _NARROWEST:
        raise PhotoError('It is only a dot or a line. If it is a spacer, give it alt="".')
    return picture


def _locate(address: str, page: Path, root: Path, base: str) -> Path | Image.Image:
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
        return Path(url2pathname(parts.path))
    path = unquote(parts.path).replace("\\", "/")
    return (root if path.startswith("/") else page.parent) / path.lstrip("/")


def _open_embedded(address: str) -> Image.Image:
    with tempfile.TemporaryDirectory(prefix="qacap-") as folder:
        file = Path(folder, "picture")
        file.write_bytes(DataHandler().data_open(Request(address)).read())
        return open_photo(file)
