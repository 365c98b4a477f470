"""The one door through which a photo enters."""

import hashlib
import io
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from qacap.errors import PhotoError

PhotoSource = str | os.PathLike[str] | Image.Image

MAX_PIXELS = 120_000_000
MAX_FILE_BYTES = 400_000_000
FORMAT_NAMES = "JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP or GIF"
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".heic", ".heif", ".hif", ".avif"}
    | {".tif", ".tiff", ".bmp", ".gif"}
)
# Pillow knows many more formats, and hands some of them to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
_TOO_MANY_PIXELS = f"The photo is over the limit of {MAX_PIXELS // 10**6} megapixels."

register_heif_opener()


def open_photo(source: PhotoSource) -> Image.Image:
    """Return the photo as a viewer shows it: upright 8-bit sRGB on white, with no metadata."""
    try:
        if isinstance(source, Image.Image):
            return _as_seen(source)
        return _read(Path(source))
    except Image.DecompressionBombError:
        raise PhotoError(_TOO_MANY_PIXELS) from None
    except PermissionError:
        raise PhotoError("The file cannot be read: permission denied.") from None
    # Pillow's decoders report bad data with any of these.
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        reason = " ".join(str(error).split())
        raise PhotoError(f"The photo is truncated or damaged ({reason}).") from error


def photo_hash(photo: Image.Image) -> str:
    """SHA-256 of an opened photo's size and pixels, whatever file it came from."""
    digest = hashlib.sha256(f"{photo.width}x{photo.height}:".encode())
    digest.update(photo.tobytes())
    return digest.hexdigest()


def file_hash(path: Path) -> str:
    """SHA-256 of a photo's file, which is far quicker than opening it."""
    _check_file(path)
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise PhotoError(f"The file cannot be read: {error.strerror}.") from None


def is_photo_name(name: str) -> bool:
    """Hidden files are not, such as the "._photo.jpg" that macOS leaves on shared drives."""
    return Path(name).suffix.lower() in PHOTO_SUFFIXES and not name.startswith(".")


def resize_long_side(photo: Image.Image, length: int) -> Image.Image:
    scale = length / max(photo.size)
    size = (max(1, round(photo.width * scale)), max(1, round(photo.height * scale)))
    return photo.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise PhotoError("This is not a file." if path.exists() else "The file does not exist.")
    size = path.stat().st_size
    if size == 0:
        raise PhotoError("The file is empty.")
    if size > MAX_FILE_BYTES:
        raise PhotoError(f"The file is over the limit of {MAX_FILE_BYTES // 10**6} MB.")


def _read(path: Path) -> Image.Image:
    _check_file(path)
    with path.open("rb") as file:
        signature = file.read(16)
        try:
            return _as_seen(Image.open(file, formats=_FORMATS))
        except UnidentifiedImageError:
            if _starts_like_a_photo(signature):
                raise PhotoError("The photo is truncated or damaged.") from None
            raise PhotoError(f"The file is not an image in {FORMAT_NAMES} format.") from None


def _starts_like_a_photo(signature: bytes) -> bool:
    checks = (Image.OPEN[name][1] for name in _FORMATS)
    return any(accepts and accepts(signature) for accepts in checks)


def _as_seen(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_PIXELS:
        raise PhotoError(_TOO_MANY_PIXELS)
    if 0 in image.size:
        raise PhotoError("The photo has no pixels.")
    profile = image.info.get("icc_profile")
    # This copies, so a caller's own image is never changed.
    image = _to_8_bit(ImageOps.exif_transpose(image))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    photo = _to_srgb(image, profile)
    if alpha is not None:
        photo.paste("white", mask=ImageOps.invert(alpha))
    photo.info = {}
    return photo


def _to_8_bit(image: Image.Image) -> Image.Image:
    """Scale deep greyscale, which Pillow's own conversion would clip to white."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.asarray(image)
    white = 65535 if image.mode != "F" else 1 if values.max() <= 1 else 255
    grey = np.clip(values * np.float32(255 / white) + 0.5, 0, 255).astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode not in ("RGB", "CMYK", "L", "LAB"):
        image.info.pop("transparency", None)
        image = image.convert("RGB")
    if profile:
        # Viewers ignore a profile that is broken or made for other channels.
        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(source, srgb, image.mode, "RGB").apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")
