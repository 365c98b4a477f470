"""Whole pixels open whatever surrounds them, and pixels that are cut short never do."""

import io
import random
import struct
import zlib

import pytest
from PIL import Image

from qacap.errors import PhotoError
from qacap.photos.opening import open_photo

NOISE = random.Random(0).randbytes(3000)
VIDEO = b"\0\0\0\x18ftypmp42" + NOISE
JPEGS = [{}, {"progressive": True}, {"restart_marker_rows": 1}]
AFTER_THE_PIXELS = {
    "nothing": b"",
    "a video": VIDEO,
    "a named video": b"\0\0\xe1\x08\x17\0\0\0Motion_Panorama_MP4_000" + VIDEO,
    "zeros": bytes(9000),
    "another photo": b"\xff\xd8\xff\xe0\0\x02\xff\xd9",
}


@pytest.fixture
def encode(photos):
    def _encode(kind, **options):
        file = io.BytesIO()
        photos["Cat"].resize((96, 64)).save(file, kind, **options)
        return file.getvalue()

    return _encode


@pytest.fixture
def pixels(tmp_path):
    def _pixels(content):
        (tmp_path / "photo").write_bytes(content)
        photo = open_photo(tmp_path / "photo")
        return photo.size, zlib.crc32(photo.tobytes())

    return _pixels


def chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif.tobytes()


@pytest.mark.parametrize("options", JPEGS, ids=str)
@pytest.mark.parametrize("after", AFTER_THE_PIXELS.values(), ids=AFTER_THE_PIXELS)
def test_a_jpeg_opens_with_or_without_its_end_marker(encode, pixels, options, after):
    whole = encode("JPEG", exif=turned(), **options)
    assert pixels(whole[:-2] + after) == pixels(whole + after) == pixels(whole)


@pytest.mark.parametrize("options", JPEGS, ids=str)
@pytest.mark.parametrize("after", [b"", VIDEO, bytes(9000)], ids=["nothing", "a video", "zeros"])
def test_a_jpeg_that_is_cut_short_is_refused(encode, pixels, options, after):
    whole = encode("JPEG", **options)
    # A cut just before a marker leaves nothing half finished to give it away.
    markers = [at for at in range(4, len(whole) - 2) if whole[at] == 0xFF and whole[at + 1]]
    for end in [*markers, *range(100, len(whole) - 20, 97), len(whole) - 20]:
        with pytest.raises(PhotoError, match="truncated or damaged"):
            pixels(whole[:end] + after)


@pytest.mark.parametrize(
    "segment",
    [b"\xff\xe0\0\x06JFIF", b"\xff\xee\0\x07Adobe", b"\xff\xe2\0\x0eICC_PROFILE\0"],
    ids=["JFIF", "Adobe", "ICC"],
)
def test_a_jpeg_with_a_broken_segment_opens_upright(encode, pixels, segment):
    whole = encode("JPEG", exif=turned())
    assert pixels(whole[:2] + segment + whole[2:]) == pixels(whole)


@pytest.mark.filterwarnings("ignore:.*EXIF")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF"])
def test_exif_that_cannot_be_read_is_ignored(encode, pixels, kind):
    exif = Image.Exif()
    exif[0x010F] = "A phone"
    whole = encode(kind, exif=exif.tobytes())
    broken = whole.replace(b"MM\0*\0\0\0\x08", b"not exif")
    assert broken != whole
    assert pixels(broken) == pixels(whole)


def test_a_wrong_exif_tag_does_not_hide_the_rotation(encode, pixels):
    # The resolution should be a fraction, and is text.
    tags = struct.pack(">HHIHH", 0x0112, 3, 1, 6, 0) + struct.pack(">HHI4s", 0x011A, 2, 3, b"72")
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x02" + tags + bytes(4)
    assert pixels(encode("JPEG", exif=exif)) == pixels(encode("JPEG", exif=turned()))


@pytest.mark.parametrize("place", [33, -12], ids=["before", "after"])
@pytest.mark.parametrize(
    "broken",
    [
        chunk(b"tEXt", b"Title\0Cat")[:-1] + b"?",
        chunk(b"zTXt", b"Layers\0\0" + zlib.compress(bytes(3_000_000))),
        chunk(b"iCCP", b"Screen\0\x07unknown compression"),
        chunk(b"pHYs", b"\0"),
        chunk(b"gAMA", b""),
    ],
    ids=["wrong checksum", "long text", "profile", "resolution", "gamma"],
)
def test_a_png_with_a_broken_chunk_opens_upright(encode, pixels, broken, place):
    whole = encode("PNG", exif=turned())
    assert pixels(whole[:place] + broken + whole[place:]) == pixels(whole)


def test_a_png_that_is_cut_after_its_pixels_opens(encode, pixels):
    whole = encode("PNG")
    assert pixels(whole[:-12]) == pixels(whole)
    assert pixels(whole[:-12] + chunk(b"tEXt", b"Title\0A long title")[:15]) == pixels(whole)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF"])
def test_a_video_after_any_photo_is_ignored(encode, pixels, kind):
    whole = encode(kind)
    assert pixels(whole + struct.pack(">I", len(VIDEO) + 8) + b"mpvd" + VIDEO) == pixels(whole)
    assert pixels(whole + NOISE) == pixels(whole)
