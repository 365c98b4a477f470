"""Photos as they are kept for people to look at."""

import io

from PIL import Image

from qacap.photos.opening import resize_long_side

LONG_SIDE = 1296


def as_jpeg(photo: Image.Image) -> bytes:
    """Encode an opened photo's pixels alone as a JPEG, no larger than a VizWiz photo."""
    small = resize_long_side(photo, LONG_SIDE) if max(photo.size) > LONG_SIDE else photo
    file = io.BytesIO()
    small.save(file, "JPEG", quality=88)
    return file.getvalue()
