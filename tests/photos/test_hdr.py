import io
import struct

import numpy as np
import pytest
from PIL import Image

from qacap.photos.colour import ColourCoding
from qacap.photos.heif_boxes import read_colour_coding
from qacap.photos.opening import open_photo

PQ, HLG, BT2020 = 16, 18, 9
# BT.2087.
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])


def pq(nits):
    power = (nits / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(nits):
    luminance = np.maximum(nits @ [0.2627, 0.678, 0.0593], 1e-6)[..., None] / 1000
    scene = nits / 1000 * luminance ** (-0.2 / 1.2)
    upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-6)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


def save_hdr(file, nits, transfer):
    values = {PQ: pq, HLG: hlg}[transfer](nits)
    content = io.BytesIO()
    kind = "AVIF" if file.suffix == ".avif" else "HEIF"
    Image.fromarray((values * 255).round().astype(np.uint8)).save(content, kind, quality=95)
    at = content.getvalue().index(b"nclx") + 4
    content.getbuffer()[at : at + 4] = struct.pack(">HH", BT2020, transfer)
    file.write_bytes(content.getvalue())
    return file


@pytest.mark.parametrize("name", ["photo.heic", "photo.avif"])
@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_an_hdr_photo_looks_like_its_ordinary_twin(tmp_path, photos, name, transfer):
    ordinary = np.asarray(photos["Coffee"].resize((96, 64))) / 255
    light = np.where(ordinary <= 0.04045, ordinary / 12.92, ((ordinary + 0.055) / 1.055) ** 2.4)
    shown = open_photo(save_hdr(tmp_path / name, 203 * light @ TO_BT2020.T, transfer))
    assert np.abs(np.asarray(shown) - 255 * ordinary).mean() < 6
    assert np.asarray(shown).mean() == pytest.approx(255 * ordinary.mean(), abs=2)


def test_highlights_stay_apart_and_shadows_stay_as_they_are(tmp_path):
    nits = np.repeat([0.18 * 203, 203, 400, 1000], 16)[None, :, None] * np.ones((16, 1, 3))
    file = save_hdr(tmp_path / "photo.heic", nits, PQ)
    grey, white, bright, peak = np.asarray(open_photo(file), int)[8, 8::16, 1]
    assert grey == pytest.approx(118, abs=3)
    assert 215 < white < bright - 5 < peak - 10
    assert peak >= 253
    assert open_photo(Image.open(file)).tobytes() == open_photo(file).tobytes()


def test_a_gain_maps_coding_is_not_taken_for_the_photos():
    def box(name, *parts):
        return struct.pack(">I", 8 + sum(map(len, parts))) + name + b"".join(parts)

    codings = [box(b"colr", b"nclx", struct.pack(">HH", *each)) for each in [(9, PQ), (1, 13)]]
    items = box(b"ipma", bytes(7), b"\x02", b"\0\x02\x01\x81", b"\0\x01\x01\x82")
    properties = box(b"iprp", box(b"ipco", *codings), items)
    meta = box(b"meta", bytes(4), box(b"pitm", bytes(4), b"\0\x01"), properties)
    assert read_colour_coding(box(b"ftyp", b"avif") + meta) == ColourCoding(1, 13)
