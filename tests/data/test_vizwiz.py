from collections import Counter

import pytest

from qacap import QacapError
from qacap.data import has_split, read_split
from qacap.data.photo import DIFFICULTIES, FLAWS

CODES = ("BLR", "BRT", "DRK", "FRM", "OBS", "ROT", "OTH", "NON")


def caption_file(**answers):
    """An answer is a letter: a caption, precanned, rejected, or both of the last two."""
    return {
        "images": [{"id": name, "file_name": f"{name}.jpg"} for name in answers],
        "annotations": [
            {
                "image_id": name,
                "caption": letter,
                "is_precanned": letter in "pb",
                "is_rejected": letter in "rb",
            }
            for name, letters in answers.items()
            for letter in letters
        ],
    }


@pytest.mark.parametrize(
    ("answers", "difficulty"),
    [
        ("ccccc", "easy"),
        ("ccccp", "medium"),
        ("ccccr", "medium"),
        ("cccpb", "medium"),
        ("ccppr", "hard"),
        ("cpppp", "hard"),
        ("cc", None),
    ],
)
def test_usable_captions_are_kept_and_set_the_difficulty(tmp_path, write, answers, difficulty):
    write("annotations/val.json", caption_file(a=answers, unusable="ppppr"))
    (photo,) = read_split(tmp_path, "dev")
    assert photo.path == tmp_path / "val" / "a.jpg"
    assert photo.captions == ("c",) * answers.count("c")
    assert (photo.difficulty, photo.flaws) == (difficulty, None)


@pytest.mark.parametrize("split", ["train", "test"])
def test_two_votes_make_a_flaw(tmp_path, write, split):
    write(f"annotations/{split}.json", caption_file(one="c", two="c", unrated="c"))
    votes = [
        {"image": f"{name}.jpg", "flaws": dict.fromkeys(CODES, count), "unrecognizable": count}
        for name, count in (("one", 1), ("two", 2))
    ]
    write(f"quality/{split}.json", [*votes, {"image": "unrated.jpg"}])
    flaws = {photo.path.stem: photo.flaws for photo in read_split(tmp_path, split)}
    assert flaws == {"one": set(), "two": set(FLAWS), "unrated": None}


def test_bad_votes_are_explained(tmp_path, write):
    write("annotations/val.json", caption_file(a="c"))
    write("quality/val.json", caption_file(a="c"))
    with pytest.raises(QacapError, match="not in the layout of VizWiz-QualityIssues"):
        read_split(tmp_path, "dev")


def test_the_official_test_split_has_no_captions(tmp_path, write):
    write("annotations/val.json", caption_file(a="c"))
    write("annotations/test.json", {"images": [{"id": 1, "file_name": "b.jpg"}]})
    assert [has_split(tmp_path, each) for each in ("train", "dev", "test")] == [False, True, False]
    with pytest.raises(QacapError, match=r"test\.json has no annotations\. Use the dev split"):
        read_split(tmp_path, "test")


def test_the_real_difficulties_and_flaws(real_data):
    photos = read_split(real_data / "vizwiz", "dev")
    difficulties = Counter(photo.difficulty for photo in photos)
    assert [difficulties[level] for level in DIFFICULTIES] == [24, 5, 3]
    flaws = Counter(flaw for photo in photos for flaw in photo.flaws)
    assert [flaws[flaw] for flaw in FLAWS] == [18, 3, 0, 17, 1, 7, 4]
