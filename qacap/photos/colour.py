"""Converting any kind of pixels to 8-bit sRGB, HDR's PQ and HLG curves (BT.2100) included."""

import io
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps

from qacap.photos.light import as_levels

_Colours = NDArray[np.float32]  # (rows, columns, 3)

# The code points of ITU-T H.273.
_PQ, _HLG = 16, 18
_BT2020, _DISPLAY_P3 = 9, 12
_TO_SRGB_PRIMARIES = {
    _BT2020: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    _DISPLAY_P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
}
# The brightness of white paper in an HDR photo, by BT.2408.
_WHITE_NITS = 203
# Light below this share of white is left as it is. Highlights are squeezed in above it.
_KNEE = 0.5
# A few rows are converted at a time, so that memory does not grow with the photo.
_ROWS_AT_ONCE = 64
_LEVELS = np.linspace(0, 1, 256)


@dataclass(frozen=True)
class ColourCoding:
    """What a file says its values mean, as the code points of an `nclx` box."""

    primaries: int
    transfer: int

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (_PQ, _HLG)


def to_srgb_on_white(image: Image.Image, coding: ColourCoding | None) -> Image.Image:
    """Convert an image to 8-bit sRGB, with white behind any transparency. It may be changed."""
    profile = image.info.get("icc_profile")
    image = _to_8_bit(image)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    photo = _to_srgb(image, profile, coding)
    if alpha is not None:
        photo.paste("white", mask=ImageOps.invert(alpha))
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


def _to_srgb(image: Image.Image, profile: bytes | None, coding: ColourCoding | None) -> Image.Image:
    if image.mode not in ("RGB", "CMYK", "L", "LAB"):
        image.info.pop("transparency", None)
        image = image.convert("RGB")
    if coding and coding.is_hdr:
        return _tone_map(image.convert("RGB"), coding)
    if profile:
        # Viewers ignore a profile that is broken or made for other channels.
        with suppress(ImageCms.PyCMSError, OSError, TypeError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(source, srgb, image.mode, "RGB").apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def _tone_map(image: Image.Image, coding: ColourCoding) -> Image.Image:
    """Convert an RGB image with HDR values to sRGB, keeping the detail in its highlights."""
    sample = np.asarray(image.resize((128, 128), Image.Resampling.NEAREST))
    peak = float(np.percentile(_light(sample, coding).max(axis=-1), 99.5))
    pixels = np.array(image)
    for top in range(0, image.height, _ROWS_AT_ONCE):
        rows = pixels[top : top + _ROWS_AT_ONCE]
        rows[:] = as_levels(_squeeze_highlights(_light(rows, coding), peak))
    return Image.fromarray(pixels)


def _light(pixels: NDArray[np.uint8], coding: ColourCoding) -> _Colours:
    """Linear light in sRGB's primaries, where white paper is 1."""
    nits = _pq_nits(pixels) if coding.transfer == _PQ else _hlg_nits(pixels)
    matrix = np.array(_TO_SRGB_PRIMARIES.get(coding.primaries, np.eye(3)), np.float32)
    return np.asarray(nits @ matrix.T / _WHITE_NITS)


def _pq_nits(pixels: NDArray[np.uint8]) -> _Colours:
    root = _LEVELS ** (32 / 2523)
    share = np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)
    return np.asarray(10_000 * share ** (8192 / 1305), np.float32)[pixels]


def _hlg_nits(pixels: NDArray[np.uint8]) -> _Colours:
    """As shown by the reference display of 1,000 nits."""
    upper = (np.exp((_LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(_LEVELS <= 0.5, _LEVELS**2 / 3, upper).astype(np.float32)[pixels]
    luminance = scene @ np.array([0.2627, 0.6780, 0.0593], np.float32)
    return np.asarray(1000 * luminance[..., None] ** 0.2 * scene)


def _squeeze_highlights(light: _Colours, peak: float) -> _Colours:
    """Reinhard's curve from the knee up, which takes `peak` to 1. Hues do not change."""
    brightest = np.maximum(light.max(axis=-1, keepdims=True), _KNEE)
    excess, most = ((each - _KNEE) / (1 - _KNEE) for each in (brightest, max(peak, 1)))
    squeezed = _KNEE + (1 - _KNEE) * excess * (1 + excess / most**2) / (1 + excess)
    return np.asarray(light * squeezed / brightest)
