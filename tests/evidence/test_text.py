import re
import shutil
from importlib.resources import files

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageDraw, ImageOps

from qacap import QacapError
from qacap.evidence.gathering import read_view
from qacap.evidence.ocr import Ocr
from qacap.evidence.text import read_photo
from qacap.models.cache import View
from qacap.reading import Barcode


def label(*pieces, size=(480, 256)):
    photo = Image.new("RGB", size, "#f4f1e8")
    for place, text, height in pieces:
        ImageDraw.Draw(photo).text(place, text, "#14325a", font_size=height)
    return photo


WARFARIN = label(((40, 30), "Warfarin tablets", 52), ((40, 140), "0.5 mg", 36))


@pytest.mark.parametrize("turns", range(4))
def test_a_label_reads_the_same_at_each_quarter_turn(turns):
    reading = read_photo(WARFARIN.rotate(-90 * turns, expand=True))
    assert "".join(reading.text.split()) == "Warfarintablets0.5mg"
    assert reading.quarter_turns == turns
    assert all(line.numbers_confirmed and not line.cut_at for line in reading.lines)


@pytest.mark.parametrize("reflect", [ImageOps.mirror, ImageOps.flip])
def test_a_label_in_a_mirror_is_read_the_right_way_round(reflect):
    reading = read_photo(reflect(WARFARIN))
    assert reading.was_mirrored
    assert "".join(reading.text.split()) == "Warfarintablets0.5mg"


@pytest.mark.parametrize("printed", ["68", "50 mg", "$9.99"])
def test_a_lone_number_upside_down_or_in_a_mirror_is_never_another_number(printed):
    photo = label(((20, 20), printed, 60), size=(224, 112))
    for view in (photo.rotate(180), ImageOps.mirror(photo), ImageOps.flip(photo)):
        told = "".join(line.text for line in read_photo(view).lines if line.numbers_confirmed)
        assert re.sub(r"\D", "", told) in ("", re.sub(r"\D", "", printed))


def test_closely_set_words_are_parted():
    photo = label(((20, 30), "THICKBLEACH", 52), ((20, 140), "DONOTDRINK", 36))
    assert read_photo(photo).text == "THICK BLEACH\n\nDO NOT DRINK"


def test_a_page_of_two_columns_is_read_to_its_end():
    places = [(20 + 300 * (at // 33), 12 + 28 * (at % 33)) for at in range(66)]
    rows = [(place, f"Room {101 + at}", 20) for at, place in enumerate(places)]
    numbers = re.findall(r"\d{3}", read_photo(label(*rows, size=(480, 960))).text)
    assert numbers == [str(101 + at) for at in range(66)]


def test_a_dark_label_is_brightened_and_read():
    reading = read_photo(WARFARIN.point(lambda level: level // 20))
    assert reading.was_brightened
    assert reading.lines[0].text == "Warfarin tablets"


def test_a_dose_that_runs_off_the_photo_is_not_confirmed():
    name, dose = read_photo(label(((-45, 30), "SOLAR LIGHT", 52), ((-29, 140), "250 mg", 52))).lines
    assert name.cut_at == ("left",)
    assert (dose.text.replace(" ", ""), dose.numbers_confirmed) == ("50mg", False)


def test_a_sideways_barcode_is_read_and_given_as_json():
    code = zxingcpp.create_barcode("4006381333931", zxingcpp.BarcodeFormat.EAN13)
    photo = label(size=(256, 480))
    bars = Image.fromarray(np.array(zxingcpp.write_barcode_to_image(code, scale=3)))
    photo.paste(bars.rotate(90, expand=True), (20, 40))
    reading = read_photo(photo)
    assert reading.codes == (Barcode("EAN-13", "4006381333931"),)
    assert reading.as_json()["codes"] == [{"format": "EAN-13", "text": "4006381333931"}]


def test_the_operators_folder_of_models_is_used_or_refused_by_name(tmp_path):
    with pytest.raises(QacapError, match=r"holds no \.onnx file"):
        Ocr(tmp_path)
    (tmp_path / "own_rec.onnx").write_text("not a model")
    with pytest.raises(QacapError, match=r"own_rec\.onnx"):
        Ocr(tmp_path)
    (shipped,) = (files("rapidocr") / "models").glob("*_rec_*.onnx")
    shutil.copy(shipped, tmp_path / "own_rec.onnx")
    assert Ocr(tmp_path).read(WARFARIN.crop((30, 30, 450, 100)))[0] == "Warfarin tablets"


def test_a_data_sets_photo_is_read_once(tmp_path, monkeypatch):
    WARFARIN.save(file := tmp_path / "label.png")
    first = read_view(View(file, cached=True))
    monkeypatch.setattr(Ocr, "find", None)
    assert read_view(View(file, cached=True)) == first
    assert first.lines[0].text == "Warfarin tablets"
