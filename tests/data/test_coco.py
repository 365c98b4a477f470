import json

import pytest

from qacap import QacapError
from qacap.data import has_split, read_split
from qacap.data.references import read_references


def caption_file(*names):
    return {
        "images": [{"id": number, "file_name": name} for number, name in enumerate(names)],
        "annotations": [{"image_id": number, "caption": "A cat."} for number in range(len(names))],
    }


def test_a_single_file_s_splits_share_no_photo_and_a_limit_only_cuts(tmp_path, write):
    content = caption_file(*(f"{number}.jpg" for number in range(300)))
    write("captions.json", json.dumps(content).encode("utf-8-sig"))
    train, dev, test = (read_split(tmp_path, split) for split in ("train", "dev", "test"))
    assert len({*train, *dev, *test}) == len(train) + len(dev) + len(test) == 300
    assert len(train) == pytest.approx(240, abs=20)
    assert read_split(tmp_path, "train", limit=10) == train[:10]


@pytest.mark.parametrize("parent", ["", "images/"])
@pytest.mark.parametrize("year", [2014, 2017])
def test_the_official_folder_with_a_photo_missing(write, listed, year, parent):
    write(f"annotations/captions_train{year}.json", caption_file("a.jpg", "missing.jpg"))
    write(f"annotations/captions_val{year}.json", caption_file("b.jpg"))
    write(f"{parent}train{year}/a.jpg")
    write(f"{parent}val{year}/b.jpg")
    assert set(listed("train")) == {f"{parent}train{year}/{name}.jpg" for name in ("a", "missing")}
    assert listed("dev") == {f"{parent}val{year}/b.jpg": ("A cat.",)}


def test_the_official_folder_has_no_test_split(tmp_path, write):
    write("annotations/captions_val2017.json", caption_file("b.jpg"))
    assert not has_split(tmp_path, "test")
    with pytest.raises(QacapError, match=r"does not publish.*Use the dev split"):
        read_split(tmp_path, "test")


def test_years_are_never_mixed_and_the_one_with_photos_wins(tmp_path, write, listed):
    write("annotations/captions_train2017.json", caption_file("a.jpg"))
    write("annotations/captions_val2014.json", caption_file("b.jpg"))
    write("val2014/b.jpg")
    assert set(listed("dev")) == {"val2014/b.jpg"}
    assert not has_split(tmp_path, "train")
    write("train2017/a.jpg")
    assert set(listed("train")) == {"train2017/a.jpg"}
    assert not has_split(tmp_path, "dev")


def test_references_keep_ids_and_images_with_no_usable_caption(write):
    content = {
        "images": [{"id": 7}, {"id": "7"}, {"id": 8}],
        "annotations": [
            {"image_id": 7, "caption": "A cat."},
            {"image_id": 7, "caption": "spam", "is_rejected": True},
            {"image_id": 7, "caption": " "},
            {"image_id": "7", "caption": "Quality issues.", "is_precanned": True},
        ],
    }
    assert read_references(write("val.json", content)).captions == {7: ("A cat.",), "7": (), 8: ()}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"images": None}, "images must be a list"),
        ({"images": [3]}, "images.0 must be a group of named values"),
        ({"annotations": []}, "has no annotations"),
        ({"annotations": [{"image_id": 0}]}, "annotations.0.caption is missing"),
        ({"annotations": [{"image_id": 0, "caption": None}]}, "caption must be text"),
        ({"annotations": [{"image_id": 9, "caption": "A."}]}, "image 9, which its images do not"),
        ({"images": [{"id": 0, "file_name": name} for name in "ab"]}, "id 0 to both a and b"),
    ],
)
def test_bad_references_are_explained(write, changes, cause):
    with pytest.raises(QacapError, match=cause):
        read_references(write("val.json", caption_file("a.jpg") | changes))


def test_absent_references_are_explained(tmp_path):
    with pytest.raises(QacapError, match=r"Cannot read .*val\.json"):
        read_references(tmp_path / "val.json")


def test_a_photo_needs_a_file_name(tmp_path, write):
    write("captions.json", caption_file(None))
    with pytest.raises(QacapError, match="no file_name for image 0"):
        read_split(tmp_path, "train")
