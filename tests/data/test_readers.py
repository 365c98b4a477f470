import json

import pytest

from qacap import QacapError
from qacap.data import read_split


def test_coco_splits_share_no_photo_and_a_limit_only_cuts(tmp_path):
    content = {
        "images": [{"id": number, "file_name": f"{number}.jpg"} for number in range(300)],
        "annotations": [{"image_id": number, "caption": "A cat."} for number in range(300)],
    }
    (tmp_path / "captions.json").write_text(json.dumps(content), encoding="utf-8-sig")
    train, dev, test = (read_split(tmp_path, split) for split in ("train", "dev", "test"))
    assert len({*train, *dev, *test}) == len(train) + len(dev) + len(test) == 300
    assert len(train) == pytest.approx(240, abs=20)
    assert read_split(tmp_path, "train", limit=10) == train[:10]


def test_vizwiz_drops_rejected_and_precanned_captions(data_folder):
    file = data_folder / "annotations" / "train.json"
    content = json.loads(file.read_text())
    content["annotations"][1]["is_precanned"] = True
    content["annotations"].append({"image_id": "Cat", "caption": "spam", "is_rejected": True})
    file.write_text(json.dumps(content))
    (photo,) = read_split(data_folder, "train")
    assert photo.captions == ("Tibbles waits for supper.",)


def test_flickr8k_as_windows_saves_it(tmp_path):
    tokens = "\ufeffa.jpg#0\tDog #1 runs .\r\n\r\na.jpg#1\tA dog .\r\nb.jpg#0\tA cat .\r\n"
    (tmp_path / "Flickr8k.token.txt").write_bytes(tokens.encode())
    (tmp_path / "Flickr_8k.trainImages.txt").write_bytes(b"a.jpg \r\n\r\n")
    (photo,) = read_split(tmp_path, "train")
    assert photo.path == tmp_path / "images" / "a.jpg"
    assert photo.captions == ("Dog #1 runs .", "A dog .")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("notes.txt", "", "not a data set"),
        ("captions.json", "{", "not JSON"),
        ("captions.json", "[]", "COCO's layout"),
        ("captions.json", '{"images": []}', "'annotations' is missing"),
        ("captions.json", '{"images": [], "annotations": []}', "no captioned photos"),
        ("Flickr8k.token.txt", "", "Cannot read .*trainImages"),
    ],
)
def test_a_bad_folder_is_explained(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(QacapError, match=cause):
        read_split(tmp_path, "train")


@pytest.mark.parametrize(("name", "count"), [("flickr8k", 1000), ("coco", 127), ("vizwiz", 32)])
def test_the_real_data_sets(real_data, name, count):
    photos = read_split(real_data / name, "dev")
    assert len(photos) == count
    assert all(photo.path.is_file() and photo.captions for photo in photos)
