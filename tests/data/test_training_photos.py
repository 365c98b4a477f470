import json

import pytest

from qacap import QacapError
from qacap.data.training_photos import (
    RECORD_FILE,
    PhotoSignature,
    TrainingPhotos,
    record_training_photos,
)

FLICKR_NAME = "2258277193_586949ec62.jpg"


@pytest.fixture
def saved(tmp_path):
    def save(photo, name, **options):
        file = tmp_path / name
        file.parent.mkdir(exist_ok=True)
        photo.save(file, **options)
        return file

    return save


@pytest.fixture
def is_recognised(tmp_path, saved, photos):
    trained = [saved(photos["Cat"], "1.jpg"), saved(photos["Coffee"], FLICKR_NAME)]
    record_training_photos(tmp_path / "model", [*trained, tmp_path / "missing.jpg"])
    return lambda file: TrainingPhotos.read(tmp_path / "model").includes(PhotoSignature.of(file))


def test_a_copy_is_recognised_renamed_squashed_and_saved_again(is_recognised, saved, photos):
    assert is_recognised(saved(photos["Cat"].resize((224, 224)), "new/a.webp", quality=30))
    assert not is_recognised(saved(photos["Rocket"], "new/b.jpg"))


def test_a_name_is_enough_only_if_it_is_unique(is_recognised, saved, photos):
    assert is_recognised(saved(photos["Coffee"].crop((0, 0, 99, 99)), f"new/{FLICKR_NAME.upper()}"))
    assert not is_recognised(saved(photos["Rocket"], "new/1.jpg"))


def test_a_common_name_helps_to_recognise_a_cropped_copy(is_recognised, saved, photos):
    width, height = photos["Cat"].size
    cropped = photos["Cat"].crop((width * 0.04, height * 0.04, width * 0.96, height * 0.96))
    assert is_recognised(saved(cropped, "new/1.png"))
    assert not is_recognised(saved(cropped, "new/2.png"))


def test_a_checkpoint_keeps_the_photos_of_the_one_it_started_from(tmp_path, saved, photos):
    cat, rocket = saved(photos["Cat"], "cat.jpg"), saved(photos["Rocket"], "rocket.jpg")
    record_training_photos(tmp_path / "first", [cat], tmp_path / "no-record")
    record_training_photos(tmp_path / "second", [rocket], tmp_path / "first")
    second = TrainingPhotos.read(tmp_path / "second")
    assert all(second.includes(PhotoSignature.of(file)) for file in (cat, rocket))
    assert TrainingPhotos.read(tmp_path / "no-record") is None


def test_a_record_of_version_1_still_recognises_its_photo(tmp_path, write, saved, photos):
    entry = "77af778b51abbffcdb8c4a264292fcbda482c20a596ed711"
    write(RECORD_FILE, {"format_version": 1, "photos": [entry]})
    cat = PhotoSignature.of(saved(photos["Cat"], "other.png"))
    assert TrainingPhotos.read(tmp_path).includes(cat)


@pytest.mark.parametrize("entries", [["abcd"], ["not hex"], None])
def test_a_damaged_record_is_named(tmp_path, entries):
    (tmp_path / RECORD_FILE).write_text(json.dumps({"format_version": 1, "photos": entries}))
    with pytest.raises(QacapError, match="is damaged"):
        TrainingPhotos.read(tmp_path)
