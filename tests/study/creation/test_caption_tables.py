import json

import pytest
from PIL import Image

from qacap import QacapError
from qacap.study.creation.caption_tables import read_captions
from qacap.study.creation.photos import PhotoFolder

HEADER = "image,system,caption"


@pytest.fixture
def read(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "000000000009.jpg")

    def _read(text, name="t.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        (photo,) = read_captions(tmp_path / name, PhotoFolder(tmp_path))
        return photo

    return _read


def test_a_name_that_lost_its_zeros_finds_its_photo(read):
    assert read(f"{HEADER}\n9,x,A\n9.0,y,B\n9.jpg,z,C\n").file == "000000000009.jpg"


def test_two_spellings_of_a_system_are_one(read):
    photo = read(f"{HEADER},noise\n9,José,A,\n9,JOSE\u0301,B,dark\n")
    assert [list(systems) for systems in photo.captions.values()] == [["José"], ["José"]]
    with pytest.raises(QacapError, match="x already has a caption"):
        read(f"{HEADER}\n9,x,A\n9,X,B\n")


@pytest.mark.parametrize("mark", ["NA", "#N/A", "nan", "None", "null"])
def test_a_mark_for_no_value_never_reaches_a_rater(read, mark):
    photo = read(f"{HEADER},context,reference,noise,confidence\n9,x,A,{','.join([mark] * 4)}\n")
    assert (photo.context, photo.references, list(photo.captions)) == ("", [], ["none"])
    with pytest.raises(QacapError, match=f"line 2: the caption is {mark}, which stands for no"):
        read(f"{HEADER}\n9,x,{mark}\n")


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("Reference 1,Reference 12", "A dog,Rex"),
        ("ref0,Reference caption #2", '"A\ndog",Rex'),
        ("References", '"A dog\nRex\nNA"'),
        ("references", '"[""A dog"", ""Rex""]"'),
        ("references", "\"['A dog', 'Rex']\""),
    ],
)
def test_references_however_they_are_given(read, columns, cells):
    assert read(f"{HEADER},{columns}\n9,x,A,{cells}\n").references == ["A dog", "Rex"]


def test_a_column_that_is_not_used_is_named(read, caplog):
    read(f"{HEADER},Gold caption\n9,x,A,B\n")
    assert "are not used: Gold caption" in caplog.text


def test_a_nested_caption_gives_its_text_or_is_refused(read):
    def with_caption(caption):
        return read(json.dumps({"image": 9, "system": "x", "caption": caption}), "t.jsonl")

    assert with_caption({"text": "A dog", "score": 1}).captions["none"]["x"].text == "A dog"
    with pytest.raises(QacapError, match="line 1: the caption is a JSON object"):
        with_caption({"error": "timed out"})
    with pytest.raises(QacapError, match="line 1: the caption is a list"):
        with_caption(["A dog", "A cat"])


def test_none_can_be_a_right_answer(read):
    assert read(f"{HEADER},question,answer\n9,x,A,How many?,None\n").right_answer == "None"
