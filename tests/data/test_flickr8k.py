import pytest

from qacap import QacapError
from qacap.data import has_split, read_split


@pytest.mark.parametrize(
    ("text", "photos"),
    [
        ("", "images"),
        ("", "Flicker8k_Dataset"),
        ("Flickr8k_text/", "Flicker8k_Dataset"),
        ("Flickr8k_text/", "Flickr8k_Dataset/Flicker8k_Dataset"),
    ],
)
def test_the_zips_however_unpacked(tmp_path, write, listed, text, photos):
    write(f"{text}Flickr8k.token.txt", "a.jpg#0\tA dog .\nb.jpg.1#0\tStray .\nc.jpg#0\tA cat .\n")
    write(f"{text}Flickr_8k.devImages.txt", "a.jpg\nc.jpg\n")
    write(f"{photos}/a.jpg")
    assert listed("dev") == {f"{photos}/a.jpg": ("A dog .",), f"{photos}/c.jpg": ("A cat .",)}
    assert not has_split(tmp_path, "train")


def test_as_windows_saves_it(write, listed):
    tokens = "\ufeffa.jpg#0\tDog #1 runs .\r\n\r\na.jpg#1\tA dog .\r\nb.jpg#0\tA cat .\r\n"
    write("Flickr8k.token.txt", tokens)
    write("Flickr_8k.trainImages.txt", "a.jpg \r\n\r\n")
    assert listed("train") == {"images/a.jpg": ("Dog #1 runs .", "A dog .")}


def test_what_is_missing_is_named(tmp_path, write):
    write("Flickr8k.token.txt", "a.jpg#0\tA dog .\n")
    with pytest.raises(QacapError, match=r"trainImages\.txt does not exist"):
        read_split(tmp_path, "train")
    write("Flickr_8k.trainImages.txt", "b.jpg\n")
    with pytest.raises(QacapError, match=r"no caption for b\.jpg"):
        read_split(tmp_path, "train")
