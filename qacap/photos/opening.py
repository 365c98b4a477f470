"""Opening a photo. Every page, command and training run does it here."""

import hashlib
import io
import os
import struct
from contextlib import suppress
from itertools import islice
from pathlib import Path

from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError
from pillow_heif import register_heif_opener

from qacap.errors import PhotoError
from qacap.photos.colour import ColourCoding, to_srgb_on_white
from qacap.photos.heif_boxes import read_colour_coding, read_crop
from qacap.photos.repair import with_end_marker, without_metadata

PhotoSource = str | os.PathLike[str] | Image.Image

MAX_PIXELS = 120_000_000
MAX_FILE_BYTES = 400_000_000
VIZWIZ_LONG_SIDE = 1296
FORMAT_NAMES = "JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP or GIF"
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".heic", ".heif", ".hif", ".avif"}
    | {".tif", ".tiff", ".bmp", ".gif"}
)
# Pillow knows many more formats, and hands some of them to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
_TOO_MANY_PIXELS = f"The photo is over the limit of {MAX_PIXELS // 10**6} megapixels."
_EMPTY = "The file is empty."
# Pillow's decoders report bad data with any of these.
_BAD_DATA = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    TypeError,
    LookupError,
    struct.error,
)
_TURN_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

register_heif_opener()


def open_photo(source: PhotoSource | bytes) -> Image.Image:
    """Return the photo as a viewer shows it: upright 8-bit sRGB on white, with no metadata."""
    try:
        if isinstance(source, Image.Image):
            return _as_shown(source, _stated_coding(source))
        if isinstance(source, bytes):
            return _read(source)
        _check_file(path := Path(source))
        return _read(path.read_bytes())
    except Image.DecompressionBombError:
        raise PhotoError(_TOO_MANY_PIXELS) from None
    except PermissionError:
        raise PhotoError("The file cannot be read: permission denied.") from None
    except _BAD_DATA as error:
        reason = " ".join(str(error).split())
        raise PhotoError(f"The photo is truncated or damaged ({reason}).") from error


def photo_hash(photo: Image.Image) -> str:
    """Return the SHA-256 of an opened photo's size and pixels, whatever file it came from."""
    digest = hashlib.sha256(f"{photo.width}x{photo.height}:".encode())
    digest.update(photo.tobytes())
    return digest.hexdigest()


def file_hash(path: Path) -> str:
    """Return the SHA-256 of a photo's file, which is far quicker than opening it."""
    _check_file(path)
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise PhotoError(f"The file cannot be read: {error.strerror}.") from None


def has_more_pages(path: Path) -> bool:
    """Whether the file is a TIFF with pages after the first, which is the one that is opened."""
    with (
        suppress(*_BAD_DATA, Image.DecompressionBombError),
        Image.open(path, formats=["TIFF"]) as tiff,
    ):
        # A thumbnail or a mask is a frame too, and says so in these bits.
        kinds = (
            each.getexif().get(ExifTags.Base.NewSubfileType, 0)
            for each in ImageSequence.Iterator(tiff)
        )
        return sum(not kind & 0b101 for kind in islice(kinds, 100)) > 1
    return False


def is_photo_name(name: str) -> bool:
    """Whether a file's name is a photo's."""
    # Hidden files are not photos: macOS leaves a "._photo.jpg" beside each one on a shared drive.
    return Path(name).suffix.lower() in PHOTO_SUFFIXES and not name.startswith(".")


def resize_long_side(photo: Image.Image, length: int) -> Image.Image:
    """Scale a photo so that its longer side has `length` pixels."""
    scale = length / max(photo.size)
    size = (max(1, round(photo.width * scale)), max(1, round(photo.height * scale)))
    return photo.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)


def no_longer_than(photo: Image.Image, length: int) -> Image.Image:
    """Scale a photo down if its longer side has more than `length` pixels."""
    return resize_long_side(photo, length) if max(photo.size) > length else photo


def as_jpeg(photo: Image.Image) -> bytes:
    """Encode an opened photo's pixels alone as a JPEG, no larger than a VizWiz photo."""
    no_longer_than(photo, VIZWIZ_LONG_SIDE).save(file := io.BytesIO(), "JPEG", quality=88)
    return file.getvalue()


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise PhotoError("This is not a file." if path.exists() else "The file does not exist.")
    size = path.stat().st_size
    if size == 0:
        raise PhotoError(_EMPTY)
    if size > MAX_FILE_BYTES:
        raise PhotoError(f"The file is over the limit of {MAX_FILE_BYTES // 10**6} MB.")


def _read(content: bytes) -> Image.Image:
    if not content:
        raise PhotoError(_EMPTY)
    if not _starts_like_a_photo(content[:16]):
        raise PhotoError(f"The file is not an image in {FORMAT_NAMES} format.")
    try:
        return _decode(content)
    except _BAD_DATA as error:
        for plainer in without_metadata(content):
            with suppress(*_BAD_DATA):
                return _decode(plainer)
        if isinstance(error, UnidentifiedImageError):
            raise PhotoError("The photo is truncated or damaged.") from None
        raise


def _starts_like_a_photo(signature: bytes) -> bool:
    Image.init()
    checks = (Image.OPEN[name][1] for name in _FORMATS)
    return any(accepts and accepts(signature) for accepts in checks)


def _decode(content: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(content), formats=_FORMATS)
    _check_size(image)
    if image.format in ("JPEG", "MPO") and (ended := with_end_marker(content)) is not content:
        image = Image.open(io.BytesIO(ended), formats=_FORMATS)
    is_heif = image.format in ("HEIF", "AVIF")
    # HEIC's decoder crops by itself.
    crop = read_crop(content, image.size) if image.format == "AVIF" else None
    return _as_shown(image, read_colour_coding(content) if is_heif else None, crop)


def _stated_coding(image: Image.Image) -> ColourCoding | None:
    nclx = image.info.get("nclx_profile")
    return ColourCoding(nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise PhotoError(_TOO_MANY_PIXELS)
    if 0 in image.size:
        raise PhotoError("The photo has no pixels.")


def _as_shown(
    image: Image.Image, coding: ColourCoding | None, crop: tuple[int, int, int, int] | None = None
) -> Image.Image:
    _check_size(image)
    image.load()
    turn = None
    # Viewers ignore EXIF that they cannot read.
    with suppress(*_BAD_DATA):
        turn = _TURN_UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    image = image.crop(crop) if crop else image
    # Both ways copy, so a caller's own image is never changed.
    photo = to_srgb_on_white(image.copy() if turn is None else image.transpose(turn), coding)
    photo.info = {}
    return photo
