import io
import struct
import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from qacap.errors import PhotoError
from qacap.photos import heif_boxes
from qacap.photos.opening import MAX_FILE_BYTES, open_photo, photo_hash

FORMATS = ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF"]


def quarters():
    image = Image.new("RGB", (96, 64), (200, 30, 30))
    image.paste((30, 200, 30), (48, 0, 96, 32))
    image.paste((30, 30, 200), (0, 32, 48, 64))
    image.paste((120, 120, 120), (48, 32, 96, 64))
    return image


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.fixture
def reopen(tmp_path):
    def _reopen(content):
        (tmp_path / "photo.jpg").write_bytes(content)
        return open_photo(tmp_path / "photo.jpg")

    return _reopen


def assert_looks_like(photo, expected):
    assert (photo.mode, photo.size) == ("RGB", expected.size)
    assert np.abs(np.asarray(photo, float) - np.asarray(expected, float)).mean() < 6


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_opens_whatever_its_suffix(reopen, kind):
    assert_looks_like(reopen(encoded(quarters(), kind)), quarters())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF"])
@pytest.mark.parametrize(
    ("orientation", "as_stored"),
    [
        (2, Image.Transpose.FLIP_LEFT_RIGHT),
        (3, Image.Transpose.ROTATE_180),
        (6, Image.Transpose.ROTATE_90),
        (8, Image.Transpose.ROTATE_270),
    ],
)
def test_exif_rotation_is_applied_once(reopen, kind, orientation, as_stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    photo = reopen(encoded(quarters().transpose(as_stored), kind, exif=exif.tobytes()))
    assert_looks_like(photo, quarters())
    assert_looks_like(open_photo(photo), quarters())


@pytest.mark.parametrize(
    ("image", "kind", "options", "colour"),
    [
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG", {}, (255, 255, 255)),
        (Image.new("RGBA", (8, 8), (255, 0, 0, 128)), "PNG", {}, (255, 127, 127)),
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "WEBP", {}, (255, 255, 255)),
        (Image.new("LA", (8, 8), (0, 0)), "PNG", {}, (255, 255, 255)),
        (Image.new("P", (8, 8), 0), "GIF", {"transparency": 0}, (255, 255, 255)),
        (Image.new("P", (8, 8), 0), "PNG", {"transparency": b"\x80"}, (127, 127, 127)),
        (Image.new("RGB", (8, 8), (1, 2, 3)), "PNG", {"transparency": (1, 2, 3)}, (255, 255, 255)),
        (Image.new("I;16", (8, 8), 300), "PNG", {"transparency": 300}, (255, 255, 255)),
        (Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG", {}, (0, 255, 255)),
        (Image.new("CMYK", (8, 8), (0, 0, 0, 255)), "TIFF", {}, (0, 0, 0)),
        (Image.new("L", (8, 8), 90), "JPEG", {}, (90, 90, 90)),
        (Image.new("1", (8, 8), 1), "BMP", {}, (255, 255, 255)),
        (Image.new("I;16", (8, 8), 100 * 257), "PNG", {}, (100, 100, 100)),
        (Image.new("I;16B", (8, 8), 100 * 257), "TIFF", {}, (100, 100, 100)),
        (Image.new("F", (8, 8), 0.4), "TIFF", {}, (102, 102, 102)),
        (Image.new("RGB", (8, 8), (9, 8, 7)), "PNG", {"icc_profile": b"broken"}, (9, 8, 7)),
    ],
)
def test_colour_is_what_a_viewer_shows(reopen, image, kind, options, colour):
    assert reopen(encoded(image, kind, **options)).getpixel((4, 4)) == pytest.approx(colour, abs=2)


def test_an_embedded_colour_profile_is_followed(reopen):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_and_blue_swapped = (
        srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    )
    red = Image.new("RGB", (8, 8), (255, 0, 0))
    photo = reopen(encoded(red, "PNG", icc_profile=red_and_blue_swapped))
    assert photo.getpixel((4, 4)) == pytest.approx((0, 0, 255), abs=3)


def test_an_animation_gives_its_first_frame(reopen):
    later = [Image.new("RGB", (96, 64))]
    assert_looks_like(
        reopen(encoded(quarters(), "GIF", save_all=True, append_images=later)), quarters()
    )


def test_location_data_is_dropped(reopen):
    exif = Image.Exif()
    exif.get_ifd(0x8825)[1] = "N"
    photo = reopen(encoded(quarters(), "JPEG", exif=exif))
    assert not photo.info
    assert not photo.getexif()


def test_a_callers_image_is_left_alone():
    image = Image.new("RGB", (4, 4), (1, 2, 3))
    image.info["transparency"] = (1, 2, 3)
    open_photo(image)
    assert image.getpixel((0, 0)) == (1, 2, 3)
    assert image.info == {"transparency": (1, 2, 3)}


def test_the_hash_follows_pixels_and_shape_not_the_file(reopen):
    assert photo_hash(reopen(encoded(quarters(), "BMP"))) == photo_hash(quarters())
    assert photo_hash(Image.new("RGB", (2, 3))) != photo_hash(Image.new("RGB", (3, 2)))


@pytest.mark.parametrize("kind", FORMATS)
def test_a_truncated_photo_is_named_as_such(reopen, photos, kind):
    content = encoded(photos["Cat"], kind)
    with pytest.raises(PhotoError, match="truncated or damaged"):
        reopen(content[: len(content) // 2])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "is empty"), (b"hello", "not an image"), (b"%!PS-Adobe-3.0 EPSF-3.0", "not an image")],
)
def test_other_files_are_named_as_such(reopen, content, cause):
    with pytest.raises(PhotoError, match=cause):
        reopen(content)


def test_a_missing_file_and_a_folder_are_named_as_such(tmp_path):
    with pytest.raises(PhotoError, match="does not exist"):
        open_photo(tmp_path / "gone.jpg")
    with pytest.raises(PhotoError, match="not a file"):
        open_photo(tmp_path)


def test_a_50_megapixel_photo_opens(reopen):
    assert reopen(encoded(Image.new("RGB", (8160, 6144), "red"), "JPEG")).size == (8160, 6144)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(reopen, side):
    small = encoded(quarters(), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with pytest.raises(PhotoError, match="limit of 120 megapixels"):
        reopen(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


def test_too_many_bytes_are_refused(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(PhotoError, match="limit of 400 MB"):
        open_photo(tmp_path / "huge.jpg")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", FORMATS)
@given(damage=st.dictionaries(st.integers(0, 180), st.integers(0, 255), min_size=1, max_size=4))
def test_a_corrupt_file_opens_or_gets_a_message(tmp_path_factory, kind, damage):
    content = bytearray(encoded(quarters(), kind))
    for place, value in damage.items():
        content[place % len(content)] = value
    file = tmp_path_factory.getbasetemp() / "corrupt"
    file.write_bytes(content)
    with suppress(PhotoError):
        assert open_photo(file).mode == "RGB"


def avif_with_crop(photo, width, height, across, down, exif):
    """Pillow writes no crop, so a `clap` box takes the place of a colour profile of its size."""
    filler = b"#" * 28
    photo.save(content := io.BytesIO(), "AVIF", quality=100, icc_profile=filler, exif=exif)
    crop = struct.pack(">IIIIiIiI", width, 1, height, 1, across, 1, down, 1)
    saved = bytearray(content.getvalue().replace(b"colrprof" + filler, b"clap" + crop))
    # A decoder refuses a crop that is not marked as essential.
    boxes = [name for name, _ in heif_boxes._main_properties(bytes(saved))]
    saved[saved.index(b"ipma") + 15 + boxes.index(b"clap")] |= 0x80
    return saved


@pytest.mark.parametrize(("orientation", "size"), [(1, (32, 16)), (6, (16, 32))])
def test_an_avif_is_cropped_as_its_file_says_before_it_is_turned(tmp_path, orientation, size):
    photo, exif = Image.new("RGB", (64, 48)), Image.Exif()
    photo.paste("white", (0, 32, 32, 48))
    exif[0x0112] = orientation
    (tmp_path / "a.avif").write_bytes(avif_with_crop(photo, 32, 16, -16, 16, exif))
    shown = open_photo(tmp_path / "a.avif")
    assert (shown.size, np.asarray(shown).min() > 240) == (size, True)
