import hashlib
import json

import pytest

from qacap import QacapError
from qacap.data import has_split, parse_split, read_split
from qacap.errors import SettingError
from qacap.files import read_versioned


@pytest.mark.parametrize(
    ("name", "split"),
    [("Train", "train"), ("TEST", "test"), ("val", "dev"), ("Valid", "dev"), ("validation", "dev")],
)
def test_split_names(name, split):
    assert parse_split(name) == split


def test_an_unknown_split_is_a_setting_error():
    with pytest.raises(SettingError, match="'holdout' is not a split"):
        parse_split("holdout")


@pytest.mark.parametrize("read", [read_split, has_split])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("notes.txt", "", "not a data set"),
        ("annotations/instances_val2017.json", "{}", "not a data set"),
        ("captions.json", "{", "not valid JSON"),
        ("captions.json/inside", "", "Cannot read"),
        ("dataset_coco.json", {"images": [{"filename": "a.jpg"}]}, "images.0.split is missing"),
    ],
)
def test_a_bad_folder_is_explained(tmp_path, write, read, name, content, cause):
    write(name, content)
    with pytest.raises(QacapError, match=cause):
        read(tmp_path, "train")


def test_a_path_that_is_no_folder_is_explained(tmp_path, write):
    with pytest.raises(QacapError, match="does not exist"):
        read_split(tmp_path / "absent", "train")
    with pytest.raises(QacapError, match="is a file"):
        read_split(write("captions.csv"), "train")


@pytest.mark.parametrize(
    ("name", "split", "count", "digest"),
    [
        ("coco", "train", 954, "9dce0bc64eb5"),
        ("coco", "dev", 127, "22943801be7b"),
        ("coco", "test", 115, "507f9564ae37"),
        ("flickr8k", "train", 6000, "fd95a038423a"),
        ("flickr8k", "dev", 1000, "328d30f13056"),
        ("flickr8k", "test", 800, "7b7176f67e27"),
        ("vizwiz", "dev", 32, "ab5b48afadeb"),
    ],
)
def test_the_real_data_sets_keep_the_order_that_weights_were_trained_in(
    real_data, name, split, count, digest
):
    photos = read_split(real_data / name, split)
    assert len(photos) == count
    assert all(photo.path.is_file() for photo in photos)
    examples = json.dumps([(photo.path.name, photo.captions) for photo in photos])
    assert hashlib.sha256(examples.encode()).hexdigest().startswith(digest)


@pytest.mark.parametrize("version", ["1", 0, 1.5, None])
def test_a_version_that_no_qacap_writes_is_not_called_a_later_one(write, version):
    with pytest.raises(QacapError, match="must be a whole number without quotes"):
        read_versioned(write("a.json", {"format_version": version}), "result", 1)
