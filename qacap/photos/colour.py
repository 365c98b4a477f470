"""Converting any kind of pixels to 8-bit sRGB."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image, ImageCms, ImageOps

from qacap.photos.hdr import ColourCoding, tone_map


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
        return tone_map(image.convert("RGB"), coding)
    if profile:
        # Viewers ignore a profile that is broken or made for other channels.
        with suppress(ImageCms.PyCMSError, OSError, TypeError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(source, srgb, image.mode, "RGB").apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")
