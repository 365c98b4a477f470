import pytest

from qacap import QacapError
from qacap.data import has_split, is_data_set, is_unsplit, read_split
from qacap.data.photo import split_by_name
from qacap.evaluation.photo_set import choose_split


def test_kaggle_s_flickr8k_is_split_by_name(write, listed):
    names = [f"{number}.jpg" for number in range(40)]
    rows = "".join(f'{name},A dog .\n{name},"A "" big "" , wet dog ."\n' for name in names)
    write("captions.txt", f"image,caption\n{rows}")
    write("Images/0.jpg")
    for split in ("train", "dev", "test"):
        assert listed(split) == {
            f"Images/{name}": ("A dog .", 'A " big " , wet dog .')
            for name in names
            if split_by_name(name) == split
        }


def test_photos_beside_the_table_in_images_or_missing(tmp_path, write, listed):
    write(
        "My photos.CSV",
        'image,caption,split\na.jpg,"One\nline",Val\nb.jpg,Two,dev\nimages\\b.jpg,Three,dev\n'
        "gone.jpg,Four,dev\ntrip\\gone.jpg,Five,dev\nc.jpg,Six,train\n",
    )
    write("._My photos.CSV", b"\xff")
    write("a.jpg")
    write("images/b.jpg")
    assert listed("dev") == {
        "a.jpg": ("One line",),
        "images/b.jpg": ("Two", "Three"),
        "images/gone.jpg": ("Four",),
        "trip/gone.jpg": ("Five",),
    }
    assert not has_split(tmp_path, "test")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",A dog,train", "the image is empty"),
        ("b.jpg,,train", "the caption is empty"),
        ("b.jpg,#N/A,train", "the caption is #N/A, which stands for no value"),
        ("1.23457E+11,A dog,train", "1.23457E.11 is a photo's name that a spreadsheet has rounded"),
        ("b.jpg,A dog", "the split is empty"),
        ("b.jpg,A dog,holdout", "'holdout' is not a split"),
        ("a.jpg,A dog,test", "a.jpg is in test here, but in train on line 2"),
        ("twice.jpg,A dog,train", "twice.jpg could be .* or "),
    ],
)
def test_a_bad_row_is_named(tmp_path, write, row, cause):
    write("captions.csv", f"image,caption,split\na.jpg,A cat,train\n{row}\n")
    write("twice.jpg")
    write("images/twice.jpg")
    with pytest.raises(QacapError, match=f"captions.csv, line 3: {cause}"):
        read_split(tmp_path, "train")


def test_among_several_tables_only_one_named_captions_is_read(tmp_path, write, listed):
    write("one.csv")
    write("two.tsv")
    with pytest.raises(QacapError, match=r"one\.csv and two\.tsv could hold"):
        read_split(tmp_path, "train")
    write("captions.csv", "image,caption,split\na.jpg,A cat,train\n")
    assert listed("train") == {"a.jpg": ("A cat",)}


def test_a_name_that_a_spreadsheet_respelt_finds_its_photo(write, listed):
    names = ["000000000009.jpg", "Jose\u0301.JPG", "7.jpg", "007.jpg"]
    for name in names:
        write(f"images/{name}")
    rows = ["9,A", "9.0,B", "josé.jpg,\"['C', 'D']\"", "007,E"]
    write("captions.csv", "split,image,caption\n" + "".join(f"dev,{row}\n" for row in rows))
    assert listed("dev") == {
        "images/000000000009.jpg": ("A", "B"),
        "images/Jose\u0301.JPG": ("C", "D"),
        "images/007.jpg": ("E",),
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("metadata.jsonl", '{"file_name": "a.jpg", "text": ["One", "Two"]}\n'),
        ("metadata.csv", "file_name,caption,source\na.jpg,One,web\na.jpg,Two,web\n"),
    ],
)
def test_a_hugging_face_image_folder(tmp_path, write, listed, name, content):
    write(f"validation/{name}", content)
    write("validation/a.jpg")
    assert (listed("dev"), is_unsplit(tmp_path)) == ({"validation/a.jpg": ("One", "Two")}, False)
    folder = tmp_path / "validation"
    (photo,) = read_split(folder, split_by_name("a.jpg"))
    assert (photo.captions, choose_split(folder, None, [], False)) == (("One", "Two"), "all")


def test_metadata_may_name_split_folders_or_hold_no_captions(tmp_path, write, listed):
    write("test/a.jpg")
    write("metadata.jsonl", '{"file_name": "test/a.jpg", "label": 3}')
    assert not is_data_set(tmp_path)
    write("metadata.jsonl", '{"file_name": "test/a.jpg", "text": "A cat"}')
    assert listed("test") == {"test/a.jpg": ("A cat",)}
